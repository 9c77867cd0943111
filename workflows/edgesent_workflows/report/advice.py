"""A build's figures in plain words: whether to use the model, and what to do next."""

from collections.abc import Sequence

from edgesent_workflows.report.figures import BASELINE, COMMONEST, Corrections, LabelResult, Result

_MIN_TEST_ROWS = 30
# Of the answers that are not uncertain.
_GOOD_ACCURACY, _FAIR_ACCURACY = 0.85, 0.7
_MAX_UNCERTAIN_SHARE = 0.35
_ENOUGH_ROWS_OF_A_LABEL = 100
_MAX_NAMED_LABELS = 3
_MIN_CORRECTIONS = 20


def verdict(
    results: Sequence[Result],
    labels: Sequence[LabelResult],
    uncertain_share: float,
    accuracy_when_sure: float | None,
) -> str:
    own, sure = results[0], accuracy_when_sure or 0
    weak = [label for label in labels if label.is_weak]
    beats_guessing = all(r.own_lead_interval[0] > 0 for r in results if r.name == COMMONEST)
    if own.rows < _MIN_TEST_ROWS:
        grade = "There are too few rows to tell whether your model is good enough to use."
    elif not beats_guessing or max(sure, own.accuracy) < _FAIR_ACCURACY:
        grade = "Your model is not good enough to use yet."
    elif any(r.own_lead_interval[1] < 0 for r in results if r.name == BASELINE):
        grade = "Your model is not good enough to use yet: the simplest method did clearly better."
    elif (
        sure < _GOOD_ACCURACY
        or uncertain_share > _MAX_UNCERTAIN_SHARE
        or 2 * len(weak) >= len(labels)
    ):
        grade = "Your model is good enough for sorting texts roughly, but check its answers."
    elif weak:
        grade = f"Your model is good enough to use, except for {_named(weak)}."
    else:
        grade = "Your model is good enough to use."
    words = (
        f"{grade} It was tested on {own.rows:,} of your rows that it had not seen, "
        f"and got {round(own.accuracy * own.rows):,} right ({own.accuracy:.0%})."
    )
    if uncertain_share and accuracy_when_sure is not None:
        words += (
            f" It said “uncertain” for {uncertain_share:.0%}, and got {sure:.0%} of the rest right."
        )
    return words


def next_steps(results: Sequence[Result], labels: Sequence[LabelResult]) -> list[str]:
    own, steps = results[0], []
    for other in results[1:]:
        if other.name not in (BASELINE, COMMONEST) and other.macro_f1 >= own.macro_f1:
            steps.append(f"You can keep using {other.name}: it did at least as well on your rows.")
    weak = [label for label in labels if label.is_weak]
    if own.rows < _MIN_TEST_ROWS:
        steps.append(f"Add rows, until each label has about {_ENOUGH_ROWS_OF_A_LABEL}.")
    elif rare := [label for label in weak if label.training_rows < _ENOUGH_ROWS_OF_A_LABEL]:
        steps.append(f"Add rows for {_named(rare)}. Aim for {_ENOUGH_ROWS_OF_A_LABEL} of each.")
    confused = [each for each in weak if each.training_rows >= _ENOUGH_ROWS_OF_A_LABEL]
    if label := next((each for each in confused if each.mistaken_for), None):
        steps.append(
            f"It often takes “{label.label}” for “{label.mistaken_for}”. Check that your rows keep "
            "the two apart, or give them one label if the difference does not matter to you."
        )
    if own.accuracy < 1:
        steps.append(
            "Read the mistakes in the report, and correct any label of yours that is wrong."
        )
    if steps:
        steps.append("After any change to your file, build again.")
    return [*steps, "When you use the model, let a person read the texts that it calls uncertain."]


def corrections_verdict(results: Sequence[Result], figures: Corrections) -> str:
    own, earlier = results
    right, right_before = (round(each.accuracy * each.rows) for each in results)
    if own.rows < _MIN_CORRECTIONS:
        grade = "There are too few corrections to tell whether your model is better."
    elif _avoids_mistakes(results):
        grade = "Your model makes fewer mistakes of the kind that you corrected."
    elif right > right_before:
        grade = "Your model seems a little better, but it takes more corrections to be sure."
    else:
        grade = "Your model did no better on corrections that it had not seen."
    return (
        f"{grade} It now gives your label for {figures.learned:,} of the {own.rows:,}. When each "
        f"was hidden from it, it got {right:,} right, and {earlier.name} gets {right_before:,}. "
        f"On {figures.general_rows:,} general texts it gets {figures.general_accuracy:.1%} right, "
        f"against {figures.general_accuracy_before:.1%} before."
    )


def corrections_steps(results: Sequence[Result], figures: Corrections) -> list[str]:
    is_better = results[0].accuracy > results[1].accuracy
    steps = [
        "Try it, and go on correcting. Build again from all your corrections, old and new."
        if is_better
        else "Correct more comments, and build again from all of them.",
        "Corrections are mostly mistakes, so they cannot show how many right answers have become "
        "wrong. For that, label 100 new comments that you choose at random, and run "
        "“edgesent evaluate” on them with each model.",
    ]
    if figures.learned < results[0].rows:
        steps.append("Read the corrections that it did not learn, and check that you meant them.")
    return steps


def _avoids_mistakes(results: Sequence[Result]) -> bool:
    """Any change puts a few mistakes right by chance, so the two intervals must lie apart."""
    own, earlier = results
    return own.accuracy_interval[0] > earlier.accuracy_interval[1]


def _named(labels: Sequence[LabelResult]) -> str:
    names = [f"“{label.label}”" for label in labels[:_MAX_NAMED_LABELS]]
    if more := len(labels) - len(names):
        names.append(f"{more} more")
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
