"""The report that `edgesent build` leaves."""

from typing import Any
from xml.etree.ElementTree import Element

from edgesent_bench.pages.markup import note, page, section, table, tag, with_interval

_MAX_QUOTE_LENGTH = 600


def render(report: dict[str, Any]) -> bytes:
    return page(
        f"Your model, from {report['model']['data']['name']}",
        report["verdict"],
        _comparison(report),
        _confusion(report["results"][0]),
        _mistakes(report["mistakes"]),
        _facts(report),
    )


def _comparison(report: dict[str, Any]) -> Element:
    rows = (
        [
            result["name"],
            with_interval(result["accuracy"], result["accuracy_interval"]),
            with_interval(result["macro_f1"], result["macro_f1_interval"]),
        ]
        for result in report["results"]
    )
    sure = report["accuracy_when_sure"]
    rest = "" if sure is None else f", and got {sure:.1%} of the rest right"
    return section(
        "Did it help?",
        table(["", "accuracy", "macro-F1"], rows),
        tag("p", f"It was uncertain of {report['uncertain_share']:.0%} of the rows{rest}."),
        note(
            "Accuracy is the share of rows right. Macro-F1 counts every label alike, so neglecting "
            "a rare one lowers it. Other rows like these would very likely (95%) give a figure in "
            "the small range. TF-IDF is the usual simple method: it weighs words and their pairs."
        ),
    )


def _confusion(own: dict[str, Any]) -> Element:
    rows = (
        [
            label,
            *(tag("b" if i == at else "span", f"{n:,}") for i, n in enumerate(counts)),
            f"{own['per_label'][label]['f1']:.1%}",
        ]
        for at, (label, counts) in enumerate(zip(own["labels"], own["confusion"], strict=True))
    )
    head = ["your label", *(f"it said {label}" for label in own["labels"]), "F1"]
    return section("What it confuses", table(head, rows))


def _mistakes(mistakes: list[dict[str, Any]]) -> Element:
    title = "Its most confident mistakes"
    if not mistakes:
        return section(title, tag("p", "It made none on the held-out rows."))
    rows = (
        [_quote(m["text"]), m["label"], m["answer"], f"{m['confidence']:.0%}"] for m in mistakes
    )
    return section(
        title,
        tag("p", "Often it is the label that is wrong. If so, correct your file and build again."),
        table(["text", "your label", "it said", "confidence"], rows),
        note("These are your own texts: share this page only with those who may read them."),
    )


def _quote(text: str) -> str:
    more = len(text) - _MAX_QUOTE_LENGTH
    return text if more <= 0 else f"{text[:_MAX_QUOTE_LENGTH]}… ({more:,} more characters)"


def _facts(report: dict[str, Any]) -> Element:
    model, speed = report["model"], report["speed"]
    rows = "{train:,} to learn from, {dev:,} to choose by, {test:,} held out"
    facts = [
        ["started from", model["data"]["started_from"] or "nothing"],
        ["rows", rows.format(**model["data"]["rows"])],
        ["network", f"{model['architecture']} {'/'.join(map(str, model['units']))}"],
        ["file", f"{model['bytes']:,} bytes, {model['quantization']}"],
        ["time for a text", f"{speed['mean_us'] / 1000:.2f} ms on {speed['processor']}"],
        ["memory", f"{speed['resident_mib']:.0f} MiB"],
    ]
    return section("The model", table(["id", model["model"]], facts, words=2))
