"""The order in which waiting requests are scored, so that no caller can starve another.

Small requests are taken from each caller in turn, and scored together. This is stochastic fairness
queueing (McKenney, 1990), where a caller is known by its reply topic. Large requests are scored a
slice at a time, between batches of small ones, by shortest job first with aging.
"""

import bisect
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby, islice
from operator import attrgetter

from edgesent.agent.pending import PendingRequest
from edgesent.agent.scoring import score
from edgesent.agent.subscriber import Delivery
from edgesent.mqtt import wire

_BUFFER_BYTES = 32 << 20
_BYTES_PER_DELIVERY = 400  # its Python objects
# A request may take an eighth of the free buffer, so large ones leave room for small ones.
_MAX_SHARE_OF_FREE_BUFFER = 8
_MAX_SMALL_BYTES = 4_096
_CALLER_QUEUES = 1_024
_AGING_RATIO = 256  # a large request is overtaken by at most this many times its own cost
# Cost is counted in characters.
_COST_PER_TEXT, _COST_PER_STEP = 32, 16_384
_PASSES_FOR_PARTS = 32  # about 2 for most texts, and up to 100 for a mixed sentence


@dataclass(slots=True)
class _LargeRequest:
    priority: int
    """The lowest goes first."""
    cost: int
    delivery: Delivery
    pending: PendingRequest | None = None


class Scheduler:
    def __init__(self, parse: Callable[[Delivery], PendingRequest | None]) -> None:
        """A request waits as bytes, to save memory. `parse` is called when its turn comes."""
        self._parse = parse
        self._small: dict[int, deque[Delivery]] = {}
        self._large: list[_LargeRequest] = []
        self._count = 0
        self._free_bytes = _BUFFER_BYTES
        self._age = 0
        self._large_is_next = False

    def __len__(self) -> int:
        return self._count

    @property
    def is_mostly_free(self) -> bool:
        return self._free_bytes >= _BUFFER_BYTES * 3 // 4

    def has_room_for(self, delivery: Delivery) -> bool:
        return _bytes_of(delivery) * _MAX_SHARE_OF_FREE_BUFFER <= self._free_bytes

    def add(self, delivery: Delivery) -> None:
        self._count += 1
        self._free_bytes -= _bytes_of(delivery)
        if delivery.size > _MAX_SMALL_BYTES:
            self._add_large(delivery, delivery.size)
            return
        message = delivery.message
        caller = message.response_topic or wire.peek_reply_to(message.payload) or message.topic
        if (queue := self._small.get(index := hash(caller) % _CALLER_QUEUES)) is None:
            queue = self._small[index] = deque()
        queue.append(delivery)

    def step(self) -> list[PendingRequest]:
        """Score a batch of small requests, or a slice of a large one. Returns those completed."""
        if self._large and (self._large_is_next or not self._small):
            self._large_is_next = False
            return self._score_slice()
        self._large_is_next = True
        return self._score_batch()

    def _score_batch(self) -> list[PendingRequest]:
        batch, cost = [], 0
        while self._small and cost < _COST_PER_STEP:
            queue = self._small.pop(index := next(iter(self._small)))
            delivery = queue.popleft()
            if queue:
                self._small[index] = queue  # now the last in line
            cost += _COST_PER_TEXT
            if pending := self._parse(delivery):
                own_cost = sum(_cost(text, pending.request) for text in pending.request.texts)
                if own_cost > _COST_PER_STEP:  # few bytes, and much work
                    self._add_large(delivery, own_cost, pending)
                    continue
                batch.append(pending)
                cost += own_cost
            self._remove(delivery)
        for model, grouped in groupby(batch, key=attrgetter("model")):
            group = list(grouped)
            results = iter(score(model, [text for each in group for text in each.request.texts]))
            for pending in group:
                pending.add_results(islice(results, len(pending.request.texts)))
        return batch

    def _score_slice(self) -> list[PendingRequest]:
        large = self._large[0]
        if pending := large.pending or self._parse(large.delivery):
            large.pending, request = pending, pending.request
            start, cost = len(pending.results), 0
            texts: list[object] = []
            for text in request.texts[start:]:
                if (cost := cost + _cost(text, request)) > _COST_PER_STEP and texts:
                    break
                texts.append(text)
            pending.add_results(score(pending.model, texts))
            if len(pending.results) < len(request.texts):
                return []
        del self._large[0]
        self._remove(large.delivery)
        self._age += large.cost // _AGING_RATIO
        return [pending] if pending else []

    def _add_large(
        self, delivery: Delivery, cost: int, pending: PendingRequest | None = None
    ) -> None:
        large = _LargeRequest(self._age + cost, cost, delivery, pending)
        bisect.insort(self._large, large, key=lambda each: each.priority)

    def _remove(self, delivery: Delivery) -> None:
        self._count -= 1
        self._free_bytes += _bytes_of(delivery)


def _bytes_of(delivery: Delivery) -> int:
    return delivery.size + _BYTES_PER_DELIVERY


def _cost(text: object, request: wire.Request) -> int:
    passes = _PASSES_FOR_PARTS if request.wants_parts else 1
    return passes * (_COST_PER_TEXT + (len(text) if isinstance(text, str) else 0))
