"""The one rule for what a vocabulary may hold, because people share model files.

A word or piece must come from three different texts, and a digit is never joined to anything.
Near-duplicates, such as a message that was sent again or quoted in a reply, count as one text.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

from edgesent.tokenizer import CONTINUATION, carries_meaning

MIN_TEXTS = 3
# Stop words and a form's fixed wording would make all texts look alike, so they are not compared.
_STOP_WORD_SHARE, _MIN_TEXTS_OF_A_STOP_WORD = 0.2, 20


def allowed_words(documents: Iterable[Sequence[str]]) -> set[str]:
    """The words that a vocabulary may hold. Each document is the words of one text."""
    rule = VocabularyRule(documents)
    return {word for word in rule.words if rule.allows(word, [word])}


class VocabularyRule:
    def __init__(self, documents: Iterable[Sequence[str]]) -> None:
        # Texts that differ only in numbers, punctuation or word order are the same text.
        texts: defaultdict[frozenset[str], set[str]] = defaultdict(set)
        for words in documents:
            texts[frozenset(filter(carries_meaning, filter(None, words)))].update(words)
        frequent = max(_STOP_WORD_SHARE * len(texts), _MIN_TEXTS_OF_A_STOP_WORD)
        counts = Counter(chain.from_iterable(texts))
        stop_words = {word for word, count in counts.items() if count >= frequent}
        self._content_words = [text - stop_words for text in texts]

        self.words: defaultdict[str, list[int]] = defaultdict(list)
        """For each word, the texts that hold it."""
        for index, held in enumerate(texts.values()):
            for word in held:
                self.words[word].append(index)

    def allows(self, piece: str, found_in: Iterable[str]) -> bool:
        """Whether a vocabulary may hold `piece`, which is a part of the words `found_in`."""
        spelling = piece.removeprefix(CONTINUATION)
        if len(spelling) > 1 and any(map(str.isdigit, spelling)):
            return False
        different: list[int] = []
        for text in chain.from_iterable(self.words[word] for word in found_in):
            if not any(self._are_near_duplicates(text, other) for other in different):
                different.append(text)
                if len(different) == MIN_TEXTS:
                    return True
        return False

    def _are_near_duplicates(self, first: int, second: int) -> bool:
        """By the overlap coefficient, which also finds a text that is quoted in a longer one."""
        ours, theirs = self._content_words[first], self._content_words[second]
        shared = len(ours & theirs)
        return first == second or (shared > 1 and 2 * shared > min(len(ours), len(theirs)))
