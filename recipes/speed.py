"""Renews the recorded benchmarks on SST-2 and on tweets, their tables, and the README's chart."""

import argparse
import shutil
import subprocess

from edgesent_bench.processes import EDGESENT
from edgesent_bench.records import RECORDS
from recipes.speed_tables import DOCS, renew_pages
from recipes.steps import parser_for, run

_CREDITS = {
    "sst2": "the Stanford Sentiment Treebank (Socher et al. 2013)",
    "tweets_vader": "the tweets of VADER's paper (Hutto and Gilbert 2014)",
    "tweets_semeval": "SemEval-2017 task 4 (Rosenthal et al. 2017), from which fastText learns",
}
_NOT_ON_TWEETS = ("stock", "distilbert", "lengths", "cold-start")


def recipe(arguments: argparse.Namespace) -> None:
    def edgesent(*words: object) -> None:
        subprocess.run([*EDGESENT, *map(str, words), "--force"], check=True)

    data, tweets, rounds = arguments.data, arguments.work / "tweets", ("--rounds", arguments.rounds)
    tweets.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(data / "tweets_semeval" / "train.jsonl.gz", tweets / "train.jsonl.gz")
    shutil.copyfile(data / "tweets_vader" / "all.jsonl.gz", tweets / "test.jsonl.gz")
    edgesent(
        *("bench", "auto", "en", "--data", tweets, "--without", *_NOT_ON_TWEETS, *rounds),
        *("--out", RECORDS / "x86-tweets.json"),
    )
    edgesent("bench", "--data", data / "sst2", *rounds, "--out", RECORDS / "x86.json")
    edgesent("report", RECORDS / "x86.json", "--out", DOCS / "accuracy-and-time.svg")
    renew_pages()


if __name__ == "__main__":
    parser = parser_for("speed", _CREDITS)
    parser.add_argument("--rounds", type=int, default=7, help="default: %(default)s")
    run(parser, recipe)
