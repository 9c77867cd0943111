"""A bilingual dictionary for each language, which carries what `en` knows over to it."""

import random
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from sklearn.preprocessing import normalize

from edgesent.tokenizer import split_words
from edgesent_train.weights import Floats
from recipes.sources import written_rows

# As in CSLS (Conneau et al. 2018), a word that is near to many others counts for less.
_HUB_NEIGHBOURS = 10
_DO_NOT = re.compile(r"\b(?:do|does|did) ?(?:n'?t|not)\b")
_CONTRACTIONS = {
    "can't": "can not",
    "won't": "will not",
    "n't": " not",
    "'m": " am",
    "'re": " are",
    "'ve": " have",
    "'ll": " will",
    "'d": " would",
    "'s": " is",
}


def lexicon(code: str) -> list[tuple[str, str]]:
    """Everyday words and words of opinion, each with an English word. They are model-written."""
    return [
        (words[0], english.lower())
        for forms, english in written_rows(f"{code}_lexicon")
        for words in map(split_words, forms.split())
        if len(words) == 1
    ]


class Dictionary:
    """The lexicon, and for all other words the nearest neighbour among the teacher's vectors."""

    def __init__(
        self,
        code: str,
        frequencies: Mapping[str, float],
        english: Sequence[str],
        vectors: Mapping[str, Floats],
    ) -> None:
        self._random, self._frequencies = random.Random(0), frequencies
        known = set(english)
        pairs = [pair for pair in lexicon(code) if pair[0] in frequencies and pair[1] in known]
        self.to_english, self._from_english = defaultdict(list), defaultdict(list)
        for word, gloss in pairs:
            self.to_english[word].append(gloss)
            self._from_english[gloss].append(word)
        words = [word for word in frequencies if word.isalpha() and word not in self.to_english]
        for word, gloss in zip(words, _nearest(words, english, vectors), strict=True):
            self.to_english[word].append(gloss)
        # Going the other way, only a match in both directions is safe enough.
        missing = [gloss for gloss in english if gloss not in self._from_english]
        for gloss, word in zip(missing, _nearest(missing, words, vectors), strict=True):
            if self.to_english[word] == [gloss]:
                self._from_english[gloss].append(word)

    def coverage(self, text: str) -> float:
        words = [word for word in split_words(_spelt_out(text)) if word.isalpha()]
        return sum(word in self._from_english for word in words) / max(len(words), 1)

    def translated(self, text: str) -> str:
        """Word by word, as in code-switching augmentation (Qin et al. 2020)."""
        return " ".join(map(self._word_for, split_words(_spelt_out(text))))

    def _word_for(self, english: str) -> str:
        words = self._from_english.get(english) or ["" if english.isalpha() else english]
        return self._random.choices(words, [self._frequencies.get(w, 1) ** 0.4 for w in words])[0]


def _spelt_out(text: str) -> str:
    """Other languages negate with one word, and have no "do"."""
    text = _DO_NOT.sub("not", text.lower().replace("’", "'"))
    for short, full in _CONTRACTIONS.items():
        text = text.replace(short, full)
    return text


def _nearest(
    words: Sequence[str], others: Sequence[str], vectors: Mapping[str, Floats]
) -> list[str]:
    queries, keys = (
        normalize([vectors[word] for word in side]).astype(np.float32) for side in (words, others)
    )
    likenesses = (keys[at : at + 2000] @ queries.T for at in range(0, len(keys), 2000))
    closest = (np.partition(block, -_HUB_NEIGHBOURS)[:, -_HUB_NEIGHBOURS:] for block in likenesses)
    crowding = np.concatenate([block.mean(axis=1) for block in closest])
    return [
        others[best]
        for block in np.array_split(queries, 10)
        for best in (2 * block @ keys.T - crowding).argmax(axis=1)
    ]
