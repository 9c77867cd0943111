"""The baseline of a build: logistic regression on TF-IDF of words and word pairs."""

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from edgesent.labels import class_indices
from edgesent.metrics import Reals, evaluate
from edgesent.tokenizer import split_words
from edgesent_train.corpus import Corpus

_STRENGTHS = (1, 10, 100)
_MAX_FEATURES = 200_000


def tfidf_scores(corpus: Corpus) -> Reals:
    """For the test rows. Like the network, it uses balanced class weights and the dev rows."""
    vectorizer = TfidfVectorizer(
        tokenizer=split_words,
        token_pattern=None,
        ngram_range=(1, 2),
        max_features=_MAX_FEATURES,
        sublinear_tf=True,
    )
    train = vectorizer.fit_transform(corpus.train.texts)
    dev = vectorizer.transform(corpus.dev.texts)
    truth, dev_truth = (class_indices(s.labels, corpus.classes) for s in (corpus.train, corpus.dev))
    fitted = (
        LogisticRegression(C=strength, class_weight="balanced", max_iter=1000).fit(train, truth)
        for strength in _STRENGTHS
    )
    best = max(
        fitted, key=lambda fit: evaluate(dev_truth, fit.predict_proba(dev), corpus.classes).macro_f1
    )
    return np.asarray(best.predict_proba(vectorizer.transform(corpus.test.texts)))
