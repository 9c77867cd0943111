"""What the report of a build says, given how well the model did."""

import numpy as np
import pytest

from edgesent.examples import Examples
from edgesent.metrics import evaluate
from edgesent_workflows.report.advice import next_steps, verdict
from edgesent_workflows.report.comparison import label_results
from edgesent_workflows.report.figures import COMMONEST, OWN, Result

LABELS = ("food", "price", "staff")


def measured(confusion, training_rows=50, lead=0.1):
    truth, answers = (np.repeat(at.ravel(), np.ravel(confusion)) for at in np.indices((3, 3)))
    figures = vars(evaluate(truth, np.eye(3)[answers], LABELS)) | {"macro_f1_interval": [0, 1]}
    results = [Result(**figures, name=n, own_lead_interval=[lead, 1]) for n in (OWN, COMMONEST)]
    return results, label_results(results[0], Examples([], [*LABELS] * training_rows))


@pytest.mark.parametrize(
    ("confusion", "lead", "words"),
    [
        ([[30, 1, 0], [0, 20, 1], [1, 0, 20]], 0.1, "is good enough to use. It was tested on 73 "),
        ([[60, 0, 0], [5, 2, 0], [0, 0, 40]], 0.1, "good enough to use, except for “price”."),
        ([[16, 2, 2], [2, 15, 3], [3, 2, 15]], 0.1, "check its answers"),
        ([[10, 5, 5], [5, 10, 5], [5, 5, 10]], 0.1, "not good enough"),
        ([[96, 0, 0], [2, 0, 0], [2, 0, 0]], 0.0, "not good enough"),
        ([[3, 0, 0], [0, 3, 0], [0, 0, 3]], 0.1, "too few rows to tell"),
    ],
    ids=["good", "one weak label", "fair", "poor", "only the commonest label", "tiny"],
)
def test_the_verdict_follows_the_figures(confusion, lead, words):
    results, labels = measured(confusion, lead=lead)
    assert words in verdict(results, labels, 0.0, results[0].accuracy)


@pytest.mark.parametrize(
    ("training_rows", "step"), [(20, "Add rows for “price”."), (300, "takes “price” for “food”")]
)
def test_a_weak_label_needs_rows_if_rare_and_otherwise_a_clearer_meaning(training_rows, step):
    assert step in next_steps(*measured([[60, 0, 0], [5, 2, 0], [0, 0, 40]], training_rows))[0]
