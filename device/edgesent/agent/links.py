"""The connections that an agent's settings call for, and what each one hears."""

import hashlib
from dataclasses import dataclass, field
from itertools import combinations, product

from edgesent.agent.home_assistant import BIRTH_TOPIC
from edgesent.agent.routes import Listening, Requests, Route, TypedText
from edgesent.agent.suspects import Suspects
from edgesent.config import AgentConfig
from edgesent.errors import ConfigError
from edgesent.mqtt.message import Message
from edgesent.mqtt.topics import OFFLINE, Topics, filters_overlap
from edgesent.mqtt.transport import Identity


@dataclass(frozen=True)
class Link:
    identity: Identity
    subscriptions: dict[str, int]
    """Filters, and the QoS of each."""
    routes: dict[str, Route] = field(default_factory=dict)
    other_topics: Route | None = None
    suspects: Suspects = field(default_factory=Suspects)


def plan_links(config: AgentConfig, topics: Topics) -> list[Link]:
    """The first is the agent's own. A slash keeps each client id apart from any name's."""
    client_id = f"edgesent-{topics.name}"
    routes: dict[str, Route] = {topics.request: Requests(topics.reply, config.allow_reply)}
    notices = {topics.health: 0}
    if config.home_assistant:
        routes[topics.ask] = TypedText(topics.state)
        notices[BIRTH_TOPIC] = 0
    will = Message(topics.status, OFFLINE, retain=True)
    links = [Link(Identity(client_id, True, will), dict.fromkeys(routes, 1) | notices, routes)]

    if config.pool is not None:
        pool = Topics.of(config.pool)
        if pool == topics:
            raise ConfigError("a pool needs a name of its own, not the agent's")
        # No stored session, or the broker would go on dealing requests to a dead member.
        links.append(
            Link(
                Identity(f"{client_id}/pool"),
                {f"$share/{pool.name}/{pool.request}": 1},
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
        identity = Identity(f"{client_id}/listen-{digest}", keep_session=True)
        links.append(Link(identity, dict.fromkeys(config.listen, 1), other_topics=listening))
    return links
