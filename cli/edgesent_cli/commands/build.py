import shlex
from argparse import Namespace
from collections.abc import Sequence

from edgesent_cli.console import mute_native_stderr, print_table, printable
from edgesent_cli.shared import read_options
from edgesent_workflows import build


def run(arguments: Namespace) -> None:
    with mute_native_stderr():
        built = build(
            arguments.data,
            arguments.out,
            parent=arguments.parent,
            architecture=arguments.arch,
            epochs=arguments.epochs,
            seed=arguments.seed,
            options=read_options(arguments),
            force=arguments.force,
        )
    rows = [
        [r.name, _cell(r.accuracy, r.accuracy_interval), _cell(r.macro_f1, r.macro_f1_interval)]
        for r in built.report.results
    ]
    print_table([["", "accuracy", "macro-F1"], *rows])
    print(f"\n{printable(built.report.verdict)}\n\nreport: {built.page_path}")
    print(f"next: edgesent predict --model {shlex.quote(str(built.model_path))} 'a text of yours'")


def _cell(figure: float, interval: Sequence[float]) -> str:
    return f"{figure:.1%} ({interval[0]:.1%} to {interval[1]:.1%})"
