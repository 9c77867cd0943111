"""The connections that an agent's settings call for. Requests come in by its links."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations, product

from edgesent.agent.routes import Listening, Requests, Route, TypedText
from edgesent.config import AgentConfig
from edgesent.errors import ConfigError
from edgesent.mqtt.message import Message
from edgesent.mqtt.topics import OFFLINE, Topics, filters_overlap
from edgesent.mqtt.transport import Identity


@dataclass(frozen=True)
class Link:
    identity: Identity
    filters: Sequence[str]
    routes: dict[str, Route] = field(default_factory=dict)
    other_topics: Route | None = None


def outlet_identity(topics: Topics) -> Identity:
    will = Message(topics.status, OFFLINE, retain=True)
    return Identity(_client_id(topics, "/out"), will=will)


def plan_links(config: AgentConfig, topics: Topics) -> list[Link]:
    routes: dict[str, Route] = {topics.request: Requests(topics.reply, config.allow_reply)}
    if config.home_assistant:
        routes[topics.ask] = TypedText(topics.state)
    links = [Link(Identity(_client_id(topics), keep_session=True), list(routes), routes)]

    if config.pool is not None:
        pool = Topics.of(config.pool)
        if pool == topics:
            raise ConfigError("a pool needs a name of its own, not the agent's")
        # No stored session, or the broker would go on dealing requests to a dead member.
        links.append(
            Link(
                Identity(_client_id(topics, "/pool")),
                [f"$share/{pool.name}/{pool.request}"],
                {pool.request: Requests(pool.reply, config.allow_reply)},
            )
        )

    listening = Listening(topics.scored, config.listen, config.field, config.keep)
    for first, second in combinations(set(config.listen), 2):
        if filters_overlap(first, second):
            raise ConfigError(
                f"--listen {first} and {second} overlap, and would score a text twice"
            )
    for heard, written in product(config.listen, config.allow_reply):
        if filters_overlap(heard, written):
            raise ConfigError(f"--listen {heard} would hear the replies on --allow-reply {written}")
    if config.listen:
        # A stored session keeps its filters, so other filters need another session.
        digest = hashlib.sha256("\0".join(sorted(config.listen)).encode()).hexdigest()[:6]
        identity = Identity(_client_id(topics, f"/listen-{digest}"), keep_session=True)
        links.append(Link(identity, config.listen, other_topics=listening))
    return links


def _client_id(topics: Topics, role: str = "") -> str:
    """A role starts with a slash, which no name has, so no two agents' ids can meet."""
    return f"edgesent-{topics.name}{role}"
