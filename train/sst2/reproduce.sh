#!/usr/bin/env bash
# Train the paper's three networks, then rewrite their records here.
# Run it from the project's root:  train/sst2/reproduce.sh [DATA]
set -euo pipefail
data=${1:-sst2}

for arch in trapezoid normal single; do
  edgesent train "$data" --arch "$arch" --out "runs/$arch"
  edgesent convert "runs/$arch" --out "runs/$arch.tflite" --force
  mkdir -p "train/sst2/$arch"
  cp "runs/$arch/settings.json" "runs/$arch/history.json" "train/sst2/$arch"
  edgesent inspect "runs/$arch.tflite" --json >"train/sst2/$arch/model.json"
done
