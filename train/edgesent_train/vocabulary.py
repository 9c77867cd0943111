"""Learning a WordPiece vocabulary as BPE does, by merging the most frequent pair.

Ties are broken by spelling, so the result is deterministic. Every piece follows `privacy`'s rule.
"""

import heapq
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise

from edgesent.errors import DataError
from edgesent.tokenizer import CONTINUATION, MAX_WORD_LENGTH, RESERVED_PIECES, split_words
from edgesent_train.privacy import MIN_TEXTS, VocabularyRule

Pair = tuple[str, str]


def learn_vocabulary(texts: Iterable[str], size: int) -> list[str]:
    documents = [list(map(sys.intern, split_words(text))) for text in texts]
    rule = VocabularyRule(documents)
    counts = Counter(word for words in documents for word in words if len(word) <= MAX_WORD_LENGTH)
    spellings = {word: [word[0], *(CONTINUATION + c for c in word[1:])] for word in counts}
    letters: Counter[str] = Counter()
    words_with_letter: defaultdict[str, list[str]] = defaultdict(list)
    pair_counts: Counter[Pair] = Counter()
    words_with: defaultdict[Pair, set[str]] = defaultdict(set)
    for word, spelling in spellings.items():
        for letter in spelling:
            letters[letter] += counts[word]
            words_with_letter[letter].append(word)
        for pair in pairwise(spelling):
            pair_counts[pair] += counts[word]
            words_with[pair].add(word)

    alphabet = [letter for letter in letters if rule.allows(letter, words_with_letter[letter])]
    if not alphabet:
        raise DataError("there are too few different texts to learn words from; add rows")
    pieces = dict.fromkeys([*RESERVED_PIECES, *sorted(alphabet, key=lambda c: (-letters[c], c))])
    queue = [(-count, pair) for pair, count in pair_counts.items()]
    heapq.heapify(queue)
    while queue and len(pieces) < size:
        queued_count, best = heapq.heappop(queue)
        if -queued_count != pair_counts[best]:
            continue  # a newer entry holds this pair's count
        if pair_counts[best] < MIN_TEXTS:
            break
        words = sorted(word for word in words_with[best] if best in pairwise(spellings[word]))
        if not rule.allows(_joined(best), words):
            continue
        pieces[_joined(best)] = None
        changes: Counter[Pair] = Counter()
        for word in words:
            for pair in pairwise(spellings[word]):
                changes[pair] -= counts[word]
            spellings[word] = _merged(spellings[word], best)
            for pair in pairwise(spellings[word]):
                changes[pair] += counts[word]
                words_with[pair].add(word)
        for pair, change in changes.items():
            if change:
                pair_counts[pair] += change
                heapq.heappush(queue, (-pair_counts[pair], pair))
    return list(pieces)[:size]


def _joined(pair: Pair) -> str:
    return pair[0] + pair[1].removeprefix(CONTINUATION)


def _merged(spelling: list[str], pair: Pair) -> list[str]:
    merged: list[str] = []
    for piece in spelling:
        if merged and (merged[-1], piece) == pair:
            merged[-1] = _joined(pair)
        else:
            merged.append(piece)
    return merged
