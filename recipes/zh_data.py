"""The Chinese corpora, and which of their rows serve for training, choosing and reporting."""

from collections.abc import Iterable
from pathlib import Path

from edgesent_train.corpus import identity
from recipes.sources import Language, Reserved, Sources, cases, rated, split, written

CREDITS = {
    "online_shopping_10_cats": "ChineseNlpCorpus (dirtycomputer/online_shopping_10_cats)",
    "weibo2018": "dengxiuqi/weibo2018 on GitHub",
    "weibo_senti_100k": "ChineseNlpCorpus (dirtycomputer/weibo_senti_100k); texts only",
}


def load(folder: Path, withheld: Iterable[str]) -> Language[float]:
    """Nothing learns from the `withheld` texts, and no setting is chosen with them."""
    sources = Sources(folder, CREDITS)
    distinct = {identity(row[0]): row for row in sources.polar("online_shopping_10_cats/all")}
    shopping_test, shopping = split(list(distinct.values()), len(distinct) // 5)
    test = {
        "shopping": shopping_test,
        "weibo": sources.polar("weibo2018/test"),
        **{kind: rated(rows) for kind, rows in cases("zh").items()},
    }
    unseen = [*withheld, *(text for rows in test.values() for text, _ in rows)]
    spare = Reserved(unseen).spare
    dev, train = {}, {}
    dev["shopping"], train["shopping"] = split(spare(shopping), 2000)
    dev["weibo"], train["weibo"] = split(spare(sources.polar("weibo2018/train")), 700)
    dev["written"], train["written"] = split(spare(written("zh")), 100)
    return Language.apart(sources, train, dev, test, unseen)
