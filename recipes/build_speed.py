"""Times `build` and `convert` on 5,000 clothing reviews, beside another release of edgesent."""

import argparse
import random
import shlex
import sys

import orjson

from recipes.corrections import CREDITS, three_classes, write_rows
from recipes.sources import Sources
from recipes.steps import parser_for, run
from recipes.timed import timed

_ROWS = 5000


def recipe(arguments: argparse.Namespace) -> None:
    rows = three_classes(Sources(arguments.data, CREDITS), "womens_clothing/all")
    random.Random(5).shuffle(rows)
    data, out = write_rows(rows[:_ROWS], arguments.work / "clothing.csv"), arguments.work / "built"
    for command in filter(None, [[sys.executable, "-m", "edgesent_cli"], arguments.other]):
        build = timed([*command, "build", data, "--out", out, "--force"])
        convert = timed(
            [*command, "convert", out / "run", "--out", out / "again.tflite", "--force"]
        )
        own = orjson.loads((out / "report.json").read_bytes())["results"][0]
        print(
            f"{shlex.join(command)}: build {build.processor_seconds:.0f} s and convert "
            f"{convert.processor_seconds:.1f} s of processor time; "
            f"accuracy {own['accuracy']:.1%}, macro-F1 {own['macro_f1']:.1%}"
        )


if __name__ == "__main__":
    parser = parser_for("build_speed", {"womens_clothing": CREDITS["womens_clothing"]})
    parser.add_argument(
        "--other", type=shlex.split, metavar="COMMAND", help="the other release's `edgesent`"
    )
    run(parser, recipe)
