"""What the report of a build says, given how well the model did."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from edgesent.examples import Examples
from edgesent.metrics import evaluate
from edgesent_workflows.report.advice import next_steps, verdict
from edgesent_workflows.report.comparison import label_results
from edgesent_workflows.report.figures import (
    BASELINE,
    COMMONEST,
    OWN,
    LabelResult,
    Mistake,
    Report,
    Result,
)
from edgesent_workflows.report.page import render
from support.browser import SCREEN_HEIGHT, on_phone_and_laptop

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


def test_a_model_that_is_clearly_behind_the_baseline_is_not_recommended():
    results, labels = measured([[30, 1, 0], [0, 20, 1], [1, 0, 20]])
    baseline = replace(results[1], name=BASELINE, own_lead_interval=[-0.08, -0.01])
    assert "not good enough" in verdict([*results, baseline], labels, 0.0, results[0].accuracy)


@pytest.mark.parametrize(
    ("training_rows", "step"), [(20, "Add rows for “price”."), (300, "takes “price” for “food”")]
)
def test_a_weak_label_needs_rows_if_rare_and_otherwise_a_clearer_meaning(training_rows, step):
    assert step in next_steps(*measured([[60, 0, 0], [5, 2, 0], [0, 0, 40]], training_rows))[0]


def test_many_long_labels_fit_a_phone_and_a_laptop(classifier, tmp_path):
    results, _ = measured([[16, 2, 2], [2, 15, 3], [3, 2, 15]])
    names = [f"damaged_or_missing_luggage_{number}" for number in range(150)]
    labels = [LabelResult(name, 12_000, 1200, 500, 1900, names[0], True) for name in names]
    report = Report(
        verdict=verdict(results, labels, 0.15, 0.8),
        next_steps=next_steps(results, labels),
        model=classifier.file.describe(),
        results=results,
        notes=[],
        labels=labels,
        uncertain_share=0.15,
        accuracy_when_sure=0.8,
        mistakes=[Mistake(12, "x" * 5000, names[0], names[1], 0.9)],
        speed=SimpleNamespace(p50_us=70, resident_mib=50, processor="a processor"),
    )
    (page := tmp_path / "report.html").write_bytes(render(report))
    layout = """[
        [...page.querySelectorAll("html, .scroll")].map(e => e.scrollWidth - e.clientWidth),
        page.querySelector("section li").getBoundingClientRect().bottom,
    ]"""
    for overflows, end_of_weakest_label in on_phone_and_laptop(page, layout):
        assert overflows == [0] * 4
        assert end_of_weakest_label < SCREEN_HEIGHT
