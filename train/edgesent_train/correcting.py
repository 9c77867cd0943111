"""Learning a few corrections without catastrophic forgetting.

Three things hold the network to what it knew. It rehearses its own scores for general texts. Of
the embedding, only words that are typical of the corrections move. And the weights go only as far
from their start as general texts allow (WiSE-FT; Wortsman et al. 2022).
"""

import logging
from collections.abc import Sequence
from functools import partial
from itertools import chain

import keras
import numpy as np

from edgesent.metrics import softmax
from edgesent_train import forward
from edgesent_train.corpus import Corpus
from edgesent_train.corrections import passage_targets
from edgesent_train.network import Network
from edgesent_train.rehearsal import Augmenter, Ids, general_rows
from edgesent_train.run import Run
from edgesent_train.trainer import Trainer
from edgesent_train.weights import Weights

log = logging.getLogger(__name__)

# A few corrections are repeated more often, or they would be lost among the rehearsed texts.
_ENOUGH_ROWS, _MIN_REPEATS, _MAX_REPEATS = 800, 4, 16
_MIN_OF_EACH_KIND = 2500
# How many times commoner than in general texts a word must be, and how much faster it learns.
_TYPICAL_RATIO, _WORD_GAIN = 3, 40
_CHECKED_TEXTS = 3000
# The public corpus that loses most accuracy loses about four times this estimate.
_MAX_EXPECTED_LOSS = 0.0015
_SHARES_OF_CHANGE = np.linspace(1, 0, 11)


class Corrector:
    """It can train many times from the same start, and traces the training step only once."""

    def __init__(self, run: Run, corpus: Corpus) -> None:
        settings, tokenizer = run.settings, run.tokenizer()
        keras.utils.set_random_seed(settings.seed)
        self._start = start = Weights.from_arrays(run.initial_arrays(), settings.time_window)
        general, unseen = (
            [tokenizer.encode(text).ids for text in rows.texts]
            for rows in general_rows(corpus.languages)
        )
        own, targets, sources = passage_targets(corpus.train, start, tokenizer)
        rehearsed = _rehearsed(Augmenter(general, settings.seed), own, len(start.embedding))
        own_scores = softmax(forward.logits(start, rehearsed))
        repeats = min(max(_ENOUGH_ROWS // len(own), _MIN_REPEATS), _MAX_REPEATS)
        targets = np.vstack([*[targets] * repeats, own_scores], dtype=np.float32)
        self._sources = sources * repeats

        checker = Augmenter(unseen, settings.seed)
        self._checked = unseen + [checker.spliced() for _ in range(_CHECKED_TEXTS - len(unseen))]
        temperature = run.data["calibration"]["temperature"]
        self._chances = softmax(forward.logits(start, self._checked) / temperature)

        self._network = Network.from_weights(start)
        self._network.freeze_words_except(_typical(own, general, len(start.embedding)), _WORD_GAIN)
        self._trainer = Trainer(self._network, settings, own * repeats + rehearsed, targets)
        self._state = [variable.numpy() for variable in self._trainer.state]

    def fit(self, held_out: Sequence[int] = ()) -> Weights:
        """From all the corrections but those in these rows."""
        self._trainer.restore(self._state)
        self._trainer.train_epoch(1, np.flatnonzero(np.isin(self._sources, held_out)))
        end = self._network.export_weights()
        blends = (self._start.towards(end, share) for share in _SHARES_OF_CHANGE)
        return next(each for each in blends if self._expected_loss(each) <= _MAX_EXPECTED_LOSS)

    def _expected_loss(self, weights: Weights) -> float:
        """In accuracy on general texts, if the first network's probabilities are true."""
        answers = forward.logits(weights, self._checked).argmax(axis=1)
        chances = self._chances[np.arange(len(answers)), answers]
        return float((self._chances.max(axis=1) - chances).mean())


def _rehearsed(augmenter: Augmenter, own: list[Ids], pieces: int) -> list[Ids]:
    """Texts with the owner's words pull against the corrections, so there are fewer of those."""
    general = augmenter.plain, augmenter.spliced, partial(augmenter.with_rare_words, pieces)
    near = augmenter.with_words_of, augmenter.with_phrase_of
    return [
        *(make() for make in general for _ in range(max(_MIN_OF_EACH_KIND, 3 * len(own)))),
        *(make(own) for make in near for _ in range(2 * len(own))),
    ]


def _typical(own: Sequence[Ids], general: Sequence[Ids], pieces: int) -> list[int]:
    ours, theirs = (np.bincount([*chain(*texts)], minlength=pieces) for texts in (own, general))
    smoothed = (theirs + 0.5) / (theirs + 0.5).sum()
    return list(map(int, np.flatnonzero(ours / ours.sum() > _TYPICAL_RATIO * smoothed)))
