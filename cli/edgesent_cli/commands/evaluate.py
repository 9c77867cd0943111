from argparse import Namespace

from edgesent.classifier import Prediction, score_rows
from edgesent.examples import Examples
from edgesent.labels import class_indices
from edgesent.metrics import doubt, evaluate
from edgesent_cli.console import print_json, print_table
from edgesent_cli.shared import load_classifier, read_options
from edgesent_train.sources import load_test_examples


def run(arguments: Namespace) -> None:
    classifier = load_classifier(arguments.model)
    examples = load_test_examples(arguments.data, read_options(arguments))
    class_indices(examples.labels, classifier.labels)  # to refuse other labels before the work
    predictions = classifier.predict_many(examples.texts)
    print_evaluation(classifier.model_id, examples, predictions, arguments.json)


def print_evaluation(
    model_id: str, examples: Examples, predictions: list[Prediction], as_json: bool
) -> None:
    labels = list(predictions[0].scores)
    truth = class_indices(examples.labels, labels)
    result = evaluate(truth, score_rows(predictions), labels)
    right = [p.label == labels[at] for p, at in zip(predictions, truth, strict=True)]
    doubts = doubt(right, [prediction.uncertain for prediction in predictions])
    uncertain, when_sure = doubts.values()

    if as_json:
        print_json({"model": model_id, **vars(result), **doubts})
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
