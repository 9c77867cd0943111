"""Pages are built as trees, so that no text can ever become markup."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

Child = Element | str | None

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def tag(name: str, /, *children: Child, **attributes: object) -> Element:
    """`text_anchor` gives text-anchor, and `class_` gives class."""
    named = {key.rstrip("_").replace("_", "-"): value for key, value in attributes.items()}
    element = Element(name, {key: _value(v) for key, v in named.items() if v is not None})
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif len(element):
            element[-1].tail = (element[-1].tail or "") + (child or "")
        else:
            element.text = (element.text or "") + (child or "")
    return element


def section(title: str, *children: Child) -> Element:
    return tag("section", tag("h2", title), *children)


def note(text: str) -> Element:
    return tag("p", text, class_="note")


def table(head: Sequence[str], rows: Iterable[Sequence[Child]], words: int = 1) -> Element:
    """The first columns hold `words`, and the rest figures."""

    def line(kind: str, cells: Sequence[Child]) -> Element:
        kinds = ["words"] * words + [None] * len(cells)
        return tag("tr", *(tag(kind, c, class_=k) for c, k in zip(cells, kinds, strict=False)))

    body = tag("tbody", *(line("td", row) for row in rows))
    return tag("div", tag("table", tag("thead", line("th", head)), body), class_="scroll")


def with_interval(share: float, interval: Sequence[float]) -> Element:
    low, high = interval
    return tag("span", f"{share:.1%} ", tag("small", f"{100 * low:.1f} to {100 * high:.1f}"))


def page(title: str, verdict: str, *children: Child) -> bytes:
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("title", title),
        tag("style", Path(__file__).with_name("style.css").read_text()),
    )
    body = tag("body", tag("h1", title), tag("p", verdict, class_="verdict"), *children)
    html = tostring(tag("html", head, body, lang="en"), "unicode", method="html")
    return f"<!doctype html>\n{html}\n".encode(errors="replace")


def _value(value: object) -> str:
    return f"{value:.1f}" if isinstance(value, float) else str(value)
