"""Logistic regression on naive-Bayes-weighted runs of one to three words or Chinese characters."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from edgesent.metrics import Reals
from edgesent.tokenizer import split_words

PHRASES = {"tokenizer": split_words, "token_pattern": None, "ngram_range": (1, 3), "binary": True}


class Ngrams:
    def __init__(self, grams: Sequence[str], kernel: Reals, bias: Reals) -> None:
        self.grams, self.kernel, self.bias = grams, kernel, bias
        self._counter = CountVectorizer(vocabulary=grams, **PHRASES)

    @classmethod
    def fit(cls, texts: Sequence[str], truth: NDArray[Any]) -> "Ngrams":
        """Each label against the rest. Two labels need only one column."""
        counter = CountVectorizer(min_df=2, **PHRASES)
        seen, labels = counter.fit_transform(texts), np.unique(truth)
        columns, biases = [], []
        for label in labels[1:] if len(labels) == 2 else labels:
            chosen = truth == label
            ups, downs = (1 + np.asarray(seen[side].sum(axis=0)) for side in (chosen, ~chosen))
            ratios = np.log(ups / ups.sum() * downs.sum() / downs)
            regression = LogisticRegression(C=0.5, solver="liblinear")
            regression.fit(seen.multiply(ratios).tocsr(), chosen)
            columns.append((regression.coef_ * ratios)[0])
            biases.append(regression.intercept_[0])
        return cls(counter.get_feature_names_out().tolist(), np.stack(columns, 1), np.array(biases))

    def logits(self, texts: Sequence[str]) -> Reals:
        return np.asarray(self._counter.transform(texts) @ self.kernel + self.bias)
