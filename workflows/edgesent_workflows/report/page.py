"""The report as one HTML page. Plain words come first, and statistics last."""

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element

from edgesent_bench.reports.markup import Child, note, page, section, table, tag, with_interval
from edgesent_workflows.report.figures import LabelResult, Mistake, Report, Result
from edgesent_workflows.report.twins import twins_section

_MAX_QUOTE_LENGTH = 600
_MAX_WEAK_LABELS_ON_TOP = 4


def render(report: Report) -> bytes:
    steps = section("What to do next", tag("ol", *(tag("li", step) for step in report.next_steps)))
    if report.corrections:
        mistakes = _mistakes(
            "Corrections that it did not learn", "There are none.", report.mistakes
        )
        parts = [steps, mistakes, _cross_validation(report)]
    else:
        none = "It made no mistake in this test."
        mistakes = _mistakes("Its most confident mistakes", none, report.mistakes)
        labels = report.labels
        parts = [_weak_labels(labels), steps, mistakes, _every_label(labels), _statistics(report)]
    return page(
        f"Your model, from {report.model['data']['name']}",
        report.verdict,
        *(tag("p", words) for words in report.language_notes),
        twins_section(report.results[0], report.twins) if report.twins else None,
        *parts,
        _facts(report),
    )


def _weak_labels(labels: Sequence[LabelResult]) -> Element:
    weak = [label for label in labels if label.is_weak]
    if not weak:
        return section("Weak labels", tag("p", "No label was weak in this test."))
    shown = weak[:_MAX_WEAK_LABELS_ON_TOP]
    items = [tag("li", tag("b", label.label), f": {_weakness(label)}") for label in shown]
    if more := len(weak) - len(shown):
        items.append(tag("li", f"The table of every label, below, has {more} more."))
    return section("Weak labels", tag("ul", *items))


def _weakness(label: LabelResult) -> str:
    wrongly_given = label.given - label.found
    if wrongly_given > label.test_rows - label.found:
        return f"it gave this label to {label.given:,} texts, and was wrong for {wrongly_given:,}."
    found = f"it found {label.found:,} of {label.test_rows:,}"
    return f"{found}, and its usual wrong answer was “{label.mistaken_for}”."


def _mistakes(title: str, if_none: str, mistakes: Sequence[Mistake]) -> Element:
    if not mistakes:
        return section(title, tag("p", if_none))
    items = (
        tag(
            "li",
            tag("b", f"Row {mistake.row}: ") if mistake.row else None,
            tag("bdi", _quote(mistake.text)),
            note(
                f"You said “{mistake.label}”. It said “{mistake.answer}”, "
                f"and was {mistake.confidence:.0%} sure."
            ),
        )
        for mistake in mistakes
    )
    return section(
        title,
        tag(
            "p",
            "Sometimes the label is wrong, and not the model. Row numbers are those of your file.",
        ),
        tag("ul", *items, class_="quotes"),
        note("These are your own texts. Share this page only with people who may read them."),
    )


def _quote(text: str) -> str:
    more = len(text) - _MAX_QUOTE_LENGTH
    return text if more <= 0 else f"{text[:_MAX_QUOTE_LENGTH]}… ({more:,} more characters)"


def _every_label(labels: Sequence[LabelResult]) -> Element:
    rows = (
        [
            tag("span", tag("b", label.label), " (weak)") if label.is_weak else label.label,
            label.mistaken_for,
            f"{label.found:,} of {label.test_rows:,}",
            f"{label.given - label.found:,}",
            f"{label.training_rows:,}",
        ]
        for label in labels
    )
    head = ["label", "usual wrong answer", "found", "given wrongly", "rows learned"]
    return section("Every label, weakest first", _compact(table(head, rows, words=2)))


def _statistics(report: Report) -> Element:
    own, *others = report.results
    rows: Iterable[list[Child]] = (
        [
            result.name,
            with_interval(result.accuracy, result.accuracy_interval),
            with_interval(result.macro_f1, result.macro_f1_interval),
        ]
        for result in (own, *others)
    )
    return section(
        "Statistics",
        _compact(table(["", "accuracy", "macro-F1"], rows)),
        tag("p", f"By macro-F1, your model is {', and '.join(map(_standing, others))}."),
        *map(note, report.notes),
        note(
            "Accuracy is the share of rows that are right. Macro-F1 counts every label equally, so "
            "neglecting a rare one lowers it. The small figures are 95% intervals. TF-IDF is the "
            "usual simple method, which weighs words and pairs of words."
        ),
    )


def _cross_validation(report: Report) -> Element:
    rows: Iterable[list[Child]] = (
        [each.name, with_interval(each.accuracy, each.accuracy_interval)] for each in report.results
    )
    return section(
        "How it was tested",
        _compact(table(["", "right, of corrections not seen"], rows)),
        note(
            "This is cross-validation: the corrections were put in four groups, and each group was "
            "tested on a model that learned only the others. They are hard cases, so expect a "
            "higher share on all your comments. The small figures are 95% intervals."
        ),
        note(
            "The general texts are model-written and model-labelled. The shipped model has learned "
            "them, so they show only how much is forgotten."
        ),
    )


def _standing(other: Result) -> str:
    low, high = other.own_lead_interval
    words = "better than" if low > 0 else "worse than" if high < 0 else "too close to tell from"
    return f"{words} {other.name}"


def _facts(report: Report) -> Element:
    model, speed = report.model, report.speed
    rows = "{train:,} to learn from, {dev:,} to calibrate on, {test:,} to test on"
    rows = "{train:,} corrections" if report.corrections else rows
    facts = [
        ["started from", model["data"]["started_from"] or "nothing"],
        ["languages", ", ".join(model["languages"])],
        ["rows", rows.format(**model["data"]["rows"])],
        ["network", f"{model['architecture']} {'/'.join(map(str, model['units']))}"],
        ["file", f"{model['bytes']:,} bytes, {model['quantization']}"],
        ["time for a text", f"{speed.p50_us / 1000:.2f} ms on {speed.processor}"],
        ["memory", f"{speed.resident_mib:.0f} MiB"],
    ]
    return section("The model", _compact(table(["id", model["model"]], facts, words=2)))


def _compact(element: Element) -> Element:
    return tag("div", element, class_="compact")
