import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties, VariableByteIntegers

from edgesent.agent.features.requests import Requests
from edgesent.agent.scoring import score
from edgesent.config import AgentConfig
from edgesent.mqtt.message import Message
from edgesent.mqtt.packets import decode_publish, encode_publish
from edgesent.mqtt.topics import Topics
from edgesent.mqtt.wire import encode_reply, parse_request

TOPICS = Topics.of("kiosk")


@pytest.fixture
def answer(classifier):
    def answer(payload, allowed=()):
        payload = json.dumps(payload) if isinstance(payload, dict) else payload
        payload = payload.encode() if isinstance(payload, str) else payload
        feature = Requests(AgentConfig("mqtt://hub", "kiosk", allow_reply=allowed))
        pending = feature.handle(Message(TOPICS.request, payload))
        pending.model = classifier
        pending.add_results(score(classifier, pending.request.texts))
        reply = encode_reply(pending.request, pending.results, classifier.model_id, pending.parts)
        return Message(pending.reply_topic, reply)

    return answer


def body(reply):
    return json.loads(reply.payload)


def nested(depth):
    return '{"text": "good", "extra": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}"


@pytest.mark.parametrize("text", ["42", "null", "{sigh} awful", '["a"]', '"quoted"', "{"])
def test_what_only_resembles_json_is_text(text):
    assert parse_request(text.encode()).texts == [text]


def test_json_may_follow_a_byte_order_mark_and_white_space():
    assert parse_request('\ufeff \n{ "text": "good"}'.encode()).texts == ["good"]


def test_a_reply_has_the_documented_shape(answer, classifier):
    expected = classifier.predict("good")
    assert body(answer({"id": 7, "text": "good"})) == {
        "id": 7,
        "label": expected.label,
        "confidence": pytest.approx(expected.confidence, abs=1e-6),
        "scores": pytest.approx(expected.scores, abs=1e-6),
        "uncertain": expected.uncertain,
        "language": "en",
        "model": classifier.models["en"],
    }


def test_a_batch_is_answered_item_by_item(answer):
    results = body(answer({"texts": ["awful", "", 5, "x" * 50_001, "great"]}))["results"]
    assert [result.get("label") or result["error"]["code"] for result in results] == [
        "negative",
        "empty_text",
        "bad_request",
        "too_large",
        "positive",
    ]


def test_parts_are_code_point_offsets_and_never_words(answer, classifier):
    text = "😀 The secret cake was great. The secret toilets were awful."
    reply = answer({"texts": [text, ""], "parts": True})
    scored, empty = body(reply)["results"]
    shown = [(text[part["start"] : part["end"]], part["label"]) for part in scored["parts"]]
    assert shown == [(text[p.start : p.end], p.label) for p in classifier.parts(text)]
    assert shown[-1][0] == "The secret toilets were awful."
    assert set(scored["parts"][0]) == {"start", "end", "label", "confidence"}
    assert "parts" not in empty
    assert "parts" not in body(answer({"text": text, "parts": False}))
    assert b"secret" not in reply.payload


@pytest.mark.parametrize("id_", ['"a"', "1.10", "1e999", "123456789012345678901234", '{"k":[1]}'])
def test_an_id_comes_back_as_written(answer, id_):
    for rest in ('"text": "good"', '"texts": 5'):
        assert answer(f'{{"id": {id_}, {rest}}}').payload.startswith(f'{{"id":{id_},'.encode())


REFUSALS = {
    "nothing": (b"", "empty_text"),
    "not UTF-8": (b"caf\xe9", "bad_request"),
    "no text": ("{}", "bad_request"),
    "cut JSON": ('{"text": "secret', "bad_request"),
    "both fields": ({"text": "secret", "texts": []}, "bad_request"),
    "texts not a list": ({"texts": "secret"}, "bad_request"),
    "text not a string": ({"text": ["secret"]}, "bad_request"),
    "parts not a switch": ({"text": "secret", "parts": "no"}, "bad_request"),
    "NaN": ('{"id": NaN, "text": "secret"}', "bad_request"),
    "half a character as id": ('{"id": "\\ud83d", "text": "secret"}', "bad_request"),
    "long text": ("secret " * 8000, "too_large"),
    "many texts": ({"texts": ["secret"] * 1001}, "too_large"),
    "many bytes": ({"texts": ["secret " * 200] * 1000}, "too_large"),
    "too deep": (nested(33), "too_large"),
    "far too deep": (nested(100_000), "too_large"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_a_bad_request_gets_its_code_and_is_not_quoted(answer, case):
    payload, code = REFUSALS[case]
    reply = answer(payload)
    assert body(reply)["error"]["code"] == code
    assert b"secret" not in reply.payload


def test_requests_at_the_limits_are_answered(answer):
    assert "label" in body(answer(nested(32)))
    assert "label" in body(answer({"text": "[{" * 100}))
    assert len(body(answer({"texts": ["good"] * 1000}))["results"]) == 1000


@pytest.mark.parametrize(
    "topic",
    [
        "home/door/unlock",
        "edgesent/kiosk/request",
        "edgesent/kiosk/replyx",
        "edgesent/kiosk/reply/#",
        "edgesent/kiosk/reply/+/a",
        "edgesent/kiosk/reply/\0",
        "edgesent/kiosk/reply/\uffff",
        pytest.param("edgesent/kiosk/reply" + "/a" * 230, id="deep"),
        "",
        5,
    ],
)
def test_a_reply_topic_elsewhere_is_refused_on_the_default_one(answer, topic):
    reply = answer({"id": 1, "text": "good", "reply_to": topic})
    assert reply.topic == TOPICS.reply
    assert (body(reply)["id"], body(reply)["error"]["code"]) == (1, "bad_reply_topic")


def test_a_fault_in_one_request_does_not_fail_the_others(classifier, monkeypatch, caplog):
    real = classifier._encode

    def faulty(text):
        if text == "secret":
            raise RuntimeError("secret")
        return real(text)

    monkeypatch.setattr(classifier, "_encode", faulty)
    good, bad = score(classifier, ["great", "secret"])
    assert (good.label, bad.code) == ("positive", "internal")
    assert "secret" not in caplog.text + str(bad)


@pytest.mark.parametrize(
    ("allowed", "topic", "is_allowed"),
    [
        ("apps/+/inbox", "apps/till/inbox", True),
        ("apps/+/inbox", "apps/till/door", False),
        ("#", "edgesent/other/reply/me", True),
        ("#", "edgesent/kiosk/request", False),
        ("#", "edgesent/kiosk/status", False),
    ],
)
def test_the_operator_can_allow_more_reply_topics(answer, allowed, topic, is_allowed):
    assert (answer({"text": "good", "reply_to": topic}, [allowed]).topic == topic) is is_allowed


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)
requests = st.dictionaries(st.sampled_from(["id", "text", "texts", "reply_to", "parts"]), values)


@given(st.binary() | st.text() | requests | requests.map(lambda r: json.dumps(r)[:-2]))
def test_any_payload_gets_one_valid_reply(answer, payload):
    reply = body(answer(payload))
    assert len({"label", "results", "error"} & reply.keys()) == 1
    assert reply.get("error", {}).get("code") != "internal"


@given(st.integers(0x30, 0x35), st.binary(max_size=40), st.booleans())
def test_any_publish_packet_decodes(header, packet, has_properties):
    assert packet.endswith(decode_publish(header, packet, has_properties).payload)


@given(st.text("ab/é", min_size=1), st.binary(max_size=300), st.binary(), st.text("ab"))
def test_what_paho_packs_is_decoded(reply_to, correlation, payload, noise):
    properties = Properties(PacketTypes.PUBLISH)
    properties.PayloadFormatIndicator, properties.MessageExpiryInterval = 1, 9
    properties.ContentType, properties.UserProperty = noise, [(noise, noise)] * 2
    properties.ResponseTopic, properties.CorrelationData = reply_to, correlation
    packet = b"\0\1t\0\7" + properties.pack() + payload
    expected = Message("t", payload, 1, True, correlation, reply_to, 7, is_duplicate=True)
    assert decode_publish(0x3B, packet, True) == expected


@given(st.text("ab/é", min_size=1), st.binary(max_size=300), st.none() | st.binary(max_size=300))
def test_what_we_pack_has_its_length_and_is_decoded(topic, payload, correlation):
    message = Message(topic, payload, 1, True, correlation, None, 7)
    packet = encode_publish(message, 7, True)
    length, length_bytes = VariableByteIntegers.decode(packet[1:])
    assert len(body := packet[1 + length_bytes :]) == length
    assert decode_publish(packet[0], body, True) == message
