"""Makes the language table, and measures how well the default classifier routes texts.

Its settings were chosen on the corpora's train splits, on `m_absa/other` and on the short comments.
"""

import argparse
import re
from collections import defaultdict
from operator import eq
from pathlib import Path
from statistics import fmean
from typing import Any

from edgesent import Classifier
from edgesent.files import write_atomically, write_json
from edgesent.languages import TABLE, accents, table
from edgesent.prediction import Prediction
from edgesent.tokenizer import split_words
from edgesent_bench.records import RECORDS
from recipes.language_table import frequencies, with_feedback, write_table
from recipes.sources import Rated, Sources, written_kinds, written_rows
from recipes.steps import parser_for, run

CREDITS = {
    "semeval16_restaurants": "SemEval-2016 task 5, Pontiki et al.",
    "tweets_umsab": "UMSAB, Barbieri et al. 2022",
    "m_absa": "M-ABSA, swaggy66/M-ABSA",
    "weibo2018": "dengxiuqi/weibo2018",
    "sst2": "SST-2, Socher et al. 2013",
    "tweets_vader": "VADER, Hutto and Gilbert 2014",
    "semeval14_restaurants": "SemEval-2014 task 4, Pontiki et al.",
}
_ENGLISH = ("sst2/dev", "tweets_vader/all", "semeval14_restaurants/test")
_OURS = {
    **{f"semeval16_restaurants/{code}/dev": code for code in ("es", "fr", "nl")},
    **{f"tweets_umsab/{code}/dev": code for code in ("de", "es", "fr", "pt")},
    "weibo2018/test": "zh",
    **dict.fromkeys(_ENGLISH, "en"),
}
_TRANSLATED = ("ar", "da", "hi", "hr", "ja", "ko", "ru", "sk", "sv", "sw", "th", "vi")
_ITALIAN, _ROWS_OF_EACH_TRANSLATION = "tweets_umsab/it/dev", 300
_PAGE = Path(__file__).parents[1] / "docs" / "languages.md"
_FIGURES = re.compile(r"(?<=<!-- figures -->\n\n).*(?=\n<!-- end of figures -->)", re.S)


def recipe(arguments: argparse.Namespace) -> None:
    if arguments.table:
        make_table()
    measure(Sources(arguments.data, CREDITS))


def make_table() -> None:
    import wordfreq

    shipped, languages = Classifier.load().languages, sorted(wordfreq.available_languages())
    words = {language: frequencies(language, split_words) for language in languages}
    for language in shipped:
        names = [f"{language}_{kind}" for kind in written_kinds(language)]
        texts = [text for name in names for text, _ in written_rows(name)]
        words[language] = with_feedback(words[language], texts)
    write_table(words, {code: frequencies(code, accents) for code in languages}, shipped, TABLE)
    table.cache_clear()


def measure(sources: Sources) -> None:
    classifier = Classifier.load()
    sets: dict[str, list[tuple[str, str | None]]] = defaultdict(list)
    for name, language in _OURS.items():
        sets[name] = [(text, language) for text in sources.texts(name)]
    sets[_ITALIAN] = [(text, None) for text in sources.texts(_ITALIAN)]
    for code in _TRANSLATED:
        texts = sources.texts(f"m_absa/other/{code}")[:_ROWS_OF_EACH_TRANSLATION]
        sets[f"m_absa, in {len(_TRANSLATED)} other languages"] += [(text, None) for text in texts]
    for text, code in written_rows("dev/languages"):
        is_ours = code in classifier.languages
        sets[f"short comments, in {'our' if is_ours else 'other'} languages"].append(
            (text, code if is_ours else None)
        )
    record: dict[str, Any] = {
        "model": classifier.model_id,
        "sets": {name: _routed(classifier, rows) for name, rows in sets.items()},
        "english": {name: _polarity(classifier, sources.polar(name)) for name in _ENGLISH},
    }
    write_json(RECORDS / "routing.json", record)
    page = _FIGURES.sub(lambda _: _markdown(record), _PAGE.read_text("utf-8"))
    write_atomically(_PAGE, page.encode())


def _markdown(record: dict[str, Any]) -> str:
    lines = ["| texts | rows | right `language` | `uncertain` |", "|---|--:|--:|--:|"]
    for name, each in record["sets"].items():
        shares = f"{each['right_language']:.1%} | {each['uncertain']:.1%}"
        lines.append(f"| {name} | {each['rows']:,} | {shares} |")
    lines += [
        "",
        "| English, right by polarity | routed | with the language stated |",
        "|---|--:|--:|",
    ]
    for name, each in record["english"].items():
        lines.append(f"| {name} | {each['routed']:.2%} | {each['pinned']:.2%} |")
    return "\n".join(lines) + "\n"


def _routed(classifier: Classifier, rows: list[tuple[str, str | None]]) -> dict[str, float]:
    predictions = classifier.predict_many(text for text, _ in rows)
    right = [p.language == language for p, (_, language) in zip(predictions, rows, strict=True)]
    return {
        "rows": len(rows),
        "right_language": round(fmean(right), 4),
        "uncertain": round(fmean(prediction.uncertain for prediction in predictions), 4),
    }


def _polarity(classifier: Classifier, rows: list[Rated]) -> dict[str, float]:
    """Accuracy with routing, and with the language stated."""

    def accuracy(predictions: list[Prediction]) -> float:
        said = [p.scores["positive"] > p.scores["negative"] for p in predictions]
        return round(fmean(map(eq, said, (rating for _, rating in rows))), 4)

    texts = [text for text, _ in rows]
    return {
        "routed": accuracy(classifier.predict_many(texts)),
        "pinned": accuracy(classifier.predict_many(texts, "en")),
    }


if __name__ == "__main__":
    parser = parser_for("routing", CREDITS)
    parser.add_argument("--table", action="store_true", help="first make the table again")
    run(parser, recipe)
