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
            corrections=arguments.corrections,
            compare=arguments.compare,
        )
    report = built.report
    rows = [
        [r.name, _cell(r.accuracy, r.accuracy_interval), _cell(r.macro_f1, r.macro_f1_interval)]
        for r in (*report.results, *([report.twins.normal] if report.twins else []))
    ]
    print_table(
        [["corrections not seen" if report.corrections else "", "accuracy", "macro-F1"], *rows]
    )
    for paragraph in (report.verdict, *report.language_notes):
        print(f"\n{printable(paragraph)}")
    if report.twins:
        print(f"\n{printable(report.twins.recommendation)}")
    print(f"\nreport: {built.page_path}")
    print(f"next: edgesent predict --model {shlex.quote(str(built.model_path))} 'a text of yours'")


def _cell(figure: float, interval: Sequence[float]) -> str:
    return f"{figure:.1%} ({interval[0]:.1%} to {interval[1]:.1%})"
