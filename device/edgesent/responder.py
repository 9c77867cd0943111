"""Requests to replies: what to answer, and where the answer may go."""

import logging
from collections.abc import Sequence
from itertools import islice

from edgesent import wire
from edgesent.classifier import Classifier
from edgesent.errors import RequestError
from edgesent.transport import Message

log = logging.getLogger(__name__)


class Responder:
    def __init__(self, classifier: Classifier, topics: wire.Topics) -> None:
        self._classifier = classifier
        self._topics = topics

    def answer(self, messages: Sequence[Message]) -> list[Message]:
        """One reply for each message. Their texts are scored together."""
        requests = [wire.parse_request(message.payload) for message in messages]
        topics = list(map(self._route, messages, requests))
        return [
            Message(topic, payload, message.qos, correlation=message.correlation)
            for message, topic, payload in zip(messages, topics, self._score(requests), strict=True)
        ]

    def _route(self, message: Message, request: wire.Request) -> str:
        """A requester must not be able to publish with the agent's rights."""
        default = self._topics.reply
        topic = request.reply_to if message.response_topic is None else message.response_topic
        if topic is None:
            return default
        if (
            isinstance(topic, str)
            and wire.is_plain_topic(topic)
            and f"{topic}/".startswith(f"{default}/")
        ):
            return topic
        request.texts = []
        request.error = RequestError(
            "bad_reply_topic", f"the reply topic must be {default} or a plain topic below it"
        )
        return default

    def _score(self, requests: Sequence[wire.Request]) -> list[bytes]:
        try:
            texts = [text for request in requests for text in request.texts]
            results = iter(self._classifier.predict_each(texts))
            return [
                wire.encode_error(request, request.error)
                if request.error
                else wire.encode_reply(
                    request, list(islice(results, len(request.texts))), self._classifier.model_id
                )
                for request in requests
            ]
        except Exception as error:
            if len(requests) > 1:
                return [payload for request in requests for payload in self._score([request])]
            # The type alone: an exception's message might quote the text.
            log.error("a request failed with %s", type(error).__name__)
            return [wire.encode_error(requests[0], RequestError("internal", "the agent failed"))]
