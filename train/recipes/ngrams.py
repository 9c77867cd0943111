"""A cheap teacher for Chinese: logistic regression on naive-Bayes-weighted character n-grams."""

from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from edgesent.metrics import softmax
from edgesent.tokenizer import split_words
from edgesent_train.weights import Floats
from recipes.sources import Rated

# Fitted to whole reviews, it is too unsure of a clause, which has few n-grams to add up.
_SHARPENING = 2


class Ngrams:
    def __init__(self, rows: Sequence[Rated]) -> None:
        self._counter = CountVectorizer(
            tokenizer=split_words, token_pattern=None, ngram_range=(1, 3), min_df=2, binary=True
        )
        seen = self._counter.fit_transform([text for text, _ in rows])
        positive = np.array([rating > 0.5 for _, rating in rows])
        ups, downs = (1 + np.asarray(seen[side].sum(axis=0)) for side in (positive, ~positive))
        self._ratios = np.log(ups / ups.sum() * downs.sum() / downs)
        self._regression = LogisticRegression(C=0.5, solver="liblinear")
        self._regression.fit(seen.multiply(self._ratios).tocsr(), positive)

    def scores(self, texts: list[str]) -> Floats:
        seen = self._counter.transform(texts).multiply(self._ratios).tocsr()
        logits = np.outer(self._regression.decision_function(seen), [0, _SHARPENING])
        return softmax(logits).astype(np.float32)
