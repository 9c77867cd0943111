from argparse import Namespace

from edgesent.classifier import score_rows
from edgesent.labels import class_indices
from edgesent.metrics import doubt, evaluate
from edgesent_cli.console import print_json, print_table
from edgesent_cli.shared import load_classifier, read_options
from edgesent_train.sources import load_test_examples


def run(arguments: Namespace) -> None:
    classifier = load_classifier(arguments.model)
    examples = load_test_examples(arguments.data, read_options(arguments))
    truth = class_indices(examples.labels, classifier.labels)
    predictions = classifier.predict_many(examples.texts)
    result = evaluate(truth, score_rows(predictions), classifier.labels)
    right = [p.label == classifier.labels[at] for p, at in zip(predictions, truth, strict=True)]
    doubts = doubt(right, [prediction.uncertain for prediction in predictions])
    uncertain, when_sure = doubts.values()

    if arguments.json:
        print_json({"model": classifier.model_id, **vars(result), **doubts})
        return
    low, high = result.accuracy_interval
    print(f"accuracy {result.accuracy:.1%} on {result.rows:,} rows (95%: {low:.1%} to {high:.1%})")
    print(f"macro-F1 {result.macro_f1:.3f}, calibration error {result.calibration_error:.3f}")
    rest = "" if when_sure is None else f"; accuracy on the rest {when_sure:.1%}"
    print(f"uncertain {uncertain:.1%}{rest}\n")
    table: list[list[object]] = [["truth", *(f"said {label}" for label in result.labels), "F1"]]
    for label, counts in zip(result.labels, result.confusion, strict=True):
        table.append([label, *counts, f"{result.per_label[label].f1:.3f}"])
    print_table(table)
