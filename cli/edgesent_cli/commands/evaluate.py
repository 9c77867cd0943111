from argparse import Namespace

from edgesent.evaluation import ModelEvaluation
from edgesent_cli.console import print_json, print_table, printable
from edgesent_cli.shared import load_classifier, read_options
from edgesent_workflows.evaluating import evaluate


def run(arguments: Namespace) -> None:
    result = evaluate(arguments.data, load_classifier(arguments.model), read_options(arguments))
    print_evaluation(result, arguments.json)


def print_evaluation(result: ModelEvaluation, as_json: bool) -> None:
    if as_json:
        print_json(vars(result))
        return
    low, high = result.accuracy_interval
    print(f"accuracy {result.accuracy:.1%} on {result.rows:,} rows (95%: {low:.1%} to {high:.1%})")
    print(f"macro-F1 {result.macro_f1:.3f}, calibration error {result.calibration_error:.3f}")
    when_sure = result.accuracy_when_sure
    rest = "" if when_sure is None else f"; accuracy on the rest {when_sure:.1%}"
    print(f"uncertain {result.uncertain_share:.1%}{rest}\n")
    table: list[list[object]] = [["truth", *(f"said {label}" for label in result.labels), "F1"]]
    for label, counts in zip(result.labels, result.confusion, strict=True):
        table.append([label, *counts, f"{result.per_label[label].f1:.3f}"])
    print_table(table)
    notes = list(result.notes)
    if others := [f"{label} for {rows:,}" for label, rows in result.other_answers.items()]:
        notes.append(f"The model's own label was {' and '.join(others)} of these rows.")
    if notes:
        print("", *map(printable, notes), sep="\n")
