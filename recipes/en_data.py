"""The English corpora, and which of their rows serve for training, choosing and reporting."""

from pathlib import Path

from recipes.sources import Language, Rated, Sources, cases, split, written

CREDITS = {
    "sst2": "Socher et al. 2013 (stanfordnlp/sst2 and SetFit/sst2 on the Hugging Face hub)",
    "imdb": "Maas et al. 2011 (stanfordnlp/imdb)",
    "semeval14_restaurants": "Pontiki et al. 2014, SemEval-2014 task 4",
    "semeval14_laptops": "Pontiki et al. 2014, SemEval-2014 task 4",
    "dynasent": "Potts et al. 2021 (dynabench/dynasent), round 1 dev",
    "amazon_electronics": "Blitzer et al. 2007, the Multi-Domain Sentiment Dataset",
    "tweets_semeval": "Rosenthal et al. 2017, SemEval-2017 task 4",
    "tweets_vader": "Hutto and Gilbert 2014, VADER's rated tweets",
}
_TEST_FILES = {
    "films": "sst2/test",
    "restaurants": "semeval14_restaurants/test",
    "laptops": "semeval14_laptops/test",
    "tweets": "tweets_vader/all",
}
# Each of these gives its dev rows from its polar and its neutral file, in these numbers.
_SHARED_FILES = {
    "restaurants": ("semeval14_restaurants/train", 300, 80),
    "laptops": ("semeval14_laptops/train", 200, 40),
    "services": ("dynasent/round1-dev", 300, 150),
    "tweets": ("tweets_semeval/train", 1000, 500),
}


def load(folder: Path) -> Language[float]:
    sources = Sources(folder, CREDITS)

    def whole(name: str) -> list[Rated]:
        return sources.polar(name) + sources.neutral(name)

    test = {subject: whole(name) for subject, name in _TEST_FILES.items()}
    dev = {"films": whole("sst2/dev")}
    train = {"films": whole("sst2/train-sentences"), "phrases": sources.polar("sst2/train")}
    for subject, (name, polar_rows, neutral_rows) in _SHARED_FILES.items():
        polar = split(sources.polar(name), polar_rows)
        neutral = split(sources.neutral(name), neutral_rows)
        dev[subject], train[subject] = polar[0] + neutral[0], polar[1] + neutral[1]
    dev["electronics"], train["electronics"] = split(sources.polar("amazon_electronics/all"), 200)
    dev["written"], train["written"] = split(written("en_reviews") + written("en_casual"), 400)
    return Language.apart(
        sources, train, dev, test, (text for rows in cases("en").values() for text, _ in rows)
    )
