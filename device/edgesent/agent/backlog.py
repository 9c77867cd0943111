"""Requests that wait to be scored, taken so that a large one does not hold up the small."""

import bisect
from collections import deque
from itertools import islice

from edgesent.agent.scorer import score
from edgesent.agent.ticket import Ticket

_MAX_TICKETS, _MAX_BYTES = 2_000, 4 << 20
# Work is counted in characters, with this many more for each text.
_TEXT_OVERHEAD = 32
_MAX_WORK_IF_SMALL, _WORK_A_TURN = 2_048, 16_384


class Backlog:
    def __init__(self) -> None:
        self._small: deque[Ticket] = deque()
        self._large: list[Ticket] = []
        self._bytes = 0
        self._is_larges_turn = False

    def __len__(self) -> int:
        return len(self._small) + len(self._large)

    @property
    def is_full(self) -> bool:
        return len(self) >= _MAX_TICKETS or self._bytes >= _MAX_BYTES

    def add(self, ticket: Ticket) -> None:
        if sum(map(_work, ticket.request.texts)) <= _MAX_WORK_IF_SMALL:
            self._small.append(ticket)
        else:
            # The least first, and to its end: each one finished makes room for another request.
            bisect.insort(self._large, ticket, key=lambda waiting: waiting.size)
        self._bytes += ticket.size

    def take_turn(self) -> list[Ticket]:
        """Score the small requests together or a slice of a large one. Returns those done."""
        if self._large and (self._is_larges_turn or not self._small):
            done, self._is_larges_turn = self._score_slice(), False
        elif self._small:
            done, self._is_larges_turn = self._score_small(), True
        else:
            return []
        self._bytes -= sum(ticket.size for ticket in done)
        return done

    def _score_small(self) -> list[Ticket]:
        tickets, work, scorer = [], 0, self._small[0].scorer
        while self._small and work < _WORK_A_TURN and self._small[0].scorer is scorer:
            tickets.append(self._small.popleft())
            work += sum(map(_work, tickets[-1].request.texts))
        results = iter(score(scorer, [text for t in tickets for text in t.request.texts]))
        for ticket in tickets:
            ticket.results += islice(results, len(ticket.request.texts))
        return tickets

    def _score_slice(self) -> list[Ticket]:
        ticket = self._large[0]
        texts, start = ticket.request.texts, len(ticket.results)
        end, work = start + 1, _work(texts[start])
        while end < len(texts) and (work := work + _work(texts[end])) <= _WORK_A_TURN:
            end += 1
        ticket.results += score(ticket.scorer, texts[start:end])
        return [self._large.pop(0)] if end == len(texts) else []


def _work(text: object) -> int:
    return _TEXT_OVERHEAD + (len(text) if isinstance(text, str) else 0)
