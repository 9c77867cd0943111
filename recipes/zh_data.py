"""The Chinese corpora, and which of their rows serve for training, choosing and reporting."""

import re
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from edgesent.examples import read_texts
from edgesent.tables import ReadOptions
from edgesent_train.corpus import identity
from recipes import feedback_data, languages
from recipes.sources import Language, Reserved, Sources, labelled, split
from recipes.steps import parser_for

CREDITS = languages.CREDITS | {
    "online_shopping_10_cats": "ChineseNlpCorpus (dirtycomputer/online_shopping_10_cats)",
    "weibo2018": "dengxiuqi/weibo2018 on GitHub",
    "weibo_senti_100k": "ChineseNlpCorpus (dirtycomputer/weibo_senti_100k); texts only",
}
_EMOTICON_OR_NAME = re.compile(r"\[[^]]{1,8}\]|(?://|回复)?@[^\s:：]+[:：]?")


def parser(recipe: str) -> ArgumentParser:
    parser = parser_for(recipe, feedback_data.CREDITS | CREDITS)
    parser.add_argument(
        "--withhold",
        type=Path,
        nargs="+",
        default=[],
        metavar="FILE",
        help="learn from no Chinese text of these files",
    )
    return parser


def of(arguments: Namespace) -> Language[str]:
    withheld = [text for path in arguments.withhold for text in read_texts(path, ReadOptions())]
    return load(arguments.data, withheld)


def load(folder: Path, withheld: Iterable[str]) -> Language[str]:
    """Nothing learns from the `withheld` texts, and no setting is chosen with them."""
    common = languages.load(folder, "zh")
    sources = replace(common.sources, credits=CREDITS)
    distinct = {identity(row[0]): row for row in sources.polar("online_shopping_10_cats/all")}
    shopping_test, shopping = split(labelled(distinct.values()), len(distinct) // 5)
    weibo_test, weibo = (labelled(sources.polar(f"weibo2018/{n}")) for n in ("test", "train"))
    test = common.test | {"shopping": shopping_test, "weibo": weibo_test}
    unseen = [*withheld, *(text for rows in test.values() for text, _ in rows)]
    spare = Reserved(unseen).spare
    dev, train = {name: spare(rows) for name, rows in common.dev.items()}, dict(common.train)
    dev["shopping"], train["shopping"] = split(spare(shopping), 2000)
    dev["weibo"], train["weibo"] = split(spare(weibo), 700)
    return Language.apart(sources, train, dev, test, [*unseen, *common.reserved.texts])


def posts(sources: Sources) -> list[str]:
    """A quarter of them, so that the others can compare `zh` with the ensemble."""
    return list(map(bare_post, sources.texts("weibo_senti_100k/partial")[::4]))


def bare_post(text: str) -> str:
    return _EMOTICON_OR_NAME.sub(" ", text)
