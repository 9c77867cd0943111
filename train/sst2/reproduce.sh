#!/usr/bin/env bash
# The whole study of the trapezoid against the normal network, ending in runs/study.html.
# Run it from the project's root:  train/sst2/reproduce.sh [DATA [CORPORA]]
# With CORPORA (see docs/recipes.md) it also rebuilds the distilled pair.
set -euo pipefail
data=${1:-sst2}
result=bench/edgesent_bench/records/x86.json

python -m recipes.paper --data "$data"
if [ $# -gt 1 ]; then python -m recipes.en --data "$2"; fi
edgesent bench --data "$data" --rounds 7 --out "$result" --force
edgesent report "$result" --out runs/study.html --force
edgesent report "$result" --out docs/accuracy-and-time.svg --force
python -m recipes.speed_tables
