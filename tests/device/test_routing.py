import hashlib
import io
import json
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgesent import Classifier, Client, ModelError, RequestError, modelfile
from edgesent.agent.models import ModelSet
from edgesent.config import load_config
from edgesent.languages import MAX_CHARACTERS, TABLE, identify, main_languages
from support.mqtt import Caller

RELEASED = Path(__file__).parents[1] / "stored" / "model-1.tflite"
COMPLAINTS = {
    "en": "The food was terrible and the staff were rude",
    "de": "Das Essen war schrecklich und das Personal unfreundlich",
    "es": "La comida estaba horrible y el camarero fue muy maleducado",
    "fr": "Le repas était horrible et le serveur très désagréable",
    "nl": "Het eten was vreselijk en het personeel onvriendelijk",
    "pt": "A comida estava horrível e o atendimento foi péssimo",
    "zh": "菜很难吃，服务态度也很差",
}
OTHERS = {
    "it": "Il cibo era terribile e il personale scortese",
    "ca": "El menjar era molt dolent i el cambrer maleducat",
    "pl": "Jedzenie było okropne, a obsługa niemiła",
    "tr": "Yemek berbattı ve personel çok kabaydı",
    "ro": "Mâncarea a fost groaznică și personalul nepoliticos",
    "id": "Makanannya tidak enak dan pelayannya kasar",
    "ja": "店員の対応が最悪",
    "ko": "맛없어요",
    "ru": "Очень вкусно",
    "und": "อร่อยมาก",
}


@pytest.fixture(scope="module")
def released_german(tmp_path_factory):
    """A file as 0.3.0 wrote them, with two labels and a German vocabulary."""
    with zipfile.ZipFile(RELEASED) as archive:
        stored = json.loads(archive.read("edgesent.json"))
        graph = RELEASED.read_bytes()[: archive.infolist()[0].header_offset]
    words = COMPLAINTS["de"].lower().split()
    pieces = [piece for piece in stored["tokenizer"]["pieces"] if len(piece) < 3 or "[" in piece]
    stored["tokenizer"]["pieces"], stored["probes"] = pieces + words, {}
    file = io.BytesIO(graph)
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("edgesent.json", json.dumps(stored | {"name": "kantine"}))
        archive.comment = b"edgesent sha256 " + bytes(64)
    body, path = file.getvalue()[:-64], tmp_path_factory.mktemp("released") / "kantine.tflite"
    path.write_bytes(body + hashlib.sha256(body).hexdigest().encode())
    return path


def test_each_language_goes_to_its_model_alone_and_in_a_batch(classifier):
    together = classifier.predict_many(COMPLAINTS.values())
    for (language, text), among_others in zip(COMPLAINTS.items(), together, strict=True):
        prediction = classifier.predict(text)
        assert (prediction.language, prediction.label) == (language, "negative")
        assert prediction.model == among_others.model == classifier.models[language]
        assert prediction.scores == pytest.approx(among_others.scores, abs=1e-5)
        assert prediction == classifier.predict(text, language)


@pytest.mark.parametrize(("language", "text"), OTHERS.items())
def test_another_language_is_uncertain(classifier, language, text):
    prediction = classifier.predict(text)
    assert (identify(text), prediction.language, prediction.uncertain) == (language, None, True)
    assert [part.label for part in classifier.parts(text)] == [prediction.label]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        *[(text, "en") for text in ("ok", "top", "no", "sad", "5/5", "👍", "Thanks Maria")],
        *[(text, "en") for text in ("Great paella", "Loved the crème brûlée", "sooo goood")],
        *[(text, "de") for text in ("Super langsamer Service", "Toll", "Kundenunfreundlich")],
        *[(text, "zh") for text in ("差", "價格太貴", "謝謝", "wifi太慢")],
        ("Muy caro", "es"),
        ("Délicieux", "fr"),
        ("Te duur", "nl"),
        ("Ótimo", "pt"),
    ],
)
def test_short_feedback_goes_to_its_language(classifier, text, language):
    assert classifier.predict(text).language == language


@pytest.mark.parametrize("text", ["Super", "Perfect", "Excellent", "😍"])
def test_a_word_that_languages_agree_on_is_not_in_doubt(classifier, text):
    prediction = classifier.predict(text)
    assert (prediction.label, prediction.uncertain) == ("positive", False)


def test_a_word_that_close_languages_disagree_on_is_in_doubt(classifier):
    english = classifier.file.metadata
    swapped = {"wow": "awful", "awful": "wow"}
    pieces = [swapped.get(piece, piece) for piece in english.tokenizer["pieces"]]

    def model(language, name, **changes):
        metadata = replace(english, name=name, languages=[language], probes={}, **changes)
        return replace(classifier.file, metadata=metadata)

    # "Wow" is about as common in German as in Dutch, and neither is favoured.
    first, contrary = modelfile.read("zh"), english.tokenizer | {"pieces": pieces}
    agreeing = Classifier(first, model("de", "a"), model("nl", "b"))
    disputing = Classifier(first, model("de", "a"), model("nl", "b", tokenizer=contrary))
    assert [c.predict("wow").uncertain for c in (agreeing, disputing)] == [False, True]


@pytest.mark.parametrize("language", ["de", "es", "zh"])
def test_a_complaint_in_a_second_language_is_not_passed_over(classifier, language):
    praise = "We had a lovely time at your place, the food was great and we will come back soon."
    assert not classifier.predict(praise).uncertain
    assert classifier.predict(f"{praise} {COMPLAINTS[language]}").uncertain


def test_a_text_goes_to_a_model_that_can_read_it(released_german):
    prediction = Classifier.load(released_german, "en").predict("😍")
    assert (prediction.language, prediction.uncertain) == ("en", False)


@given(st.text(min_size=1), st.integers(1, MAX_CHARACTERS))
def test_any_text_gets_a_loaded_language_or_is_uncertain(classifier, text, times):
    prediction = classifier.predict(f"{text * times:.700}!")
    assert prediction.language in classifier.languages or prediction.uncertain


def test_parts_use_the_language_of_the_whole_text(classifier):
    text = "Das Essen war wirklich ausgezeichnet und sehr lecker. Great. Wir kommen gerne wieder."
    assert classifier.parts(text) == Classifier.load("de").parts(text)


def test_a_stated_language_is_believed(classifier):
    stated = [classifier.predict("Super", tag).language for tag in ("de", "pt-BR", "ZH_tw", "auto")]
    assert stated == ["de", "pt", "zh", "en"]
    (italian,) = classifier.predict_many(["Great"], language="it")
    assert (italian.language, italian.uncertain) == (None, True)
    with pytest.raises(RequestError, match="language must be a code"):
        classifier.predict("Super", "German")


def test_one_language_gets_every_text_and_two_are_routed():
    assert Classifier.load("de").predict(COMPLAINTS["en"]).language == "de"
    two = Classifier.load(["fr", "de"]).predict_many(COMPLAINTS.values())
    assert [prediction.language for prediction in two] == [None, "de", None, "fr", None, None, None]


def test_released_files_replace_the_shipped_models_for_their_language(classifier, released_german):
    mixed = Classifier.load("auto", RELEASED, released_german)
    own = {"en": modelfile.read(RELEASED).id, "de": modelfile.read(released_german).id}
    assert mixed.models == classifier.models | own
    assert Classifier.load("multi", released_german).models["de"] == own["de"]
    german, french = mixed.predict_many([COMPLAINTS["de"], COMPLAINTS["fr"]])
    assert (len(german.scores), len(french.scores), len(mixed.labels)) == (2, 4, 4)
    assert mixed.parts(COMPLAINTS["de"])[0].label == german.label


def test_two_models_for_one_language_are_refused():
    with pytest.raises(ModelError, match="both for the language en"):
        Classifier.load(RELEASED, "en")


def test_an_override_changes_one_language_and_outlasts_a_reload(classifier, released_german):
    models, german = ModelSet(lambda: classifier), Classifier.load(released_german)
    models.override([german])
    models.reload()
    assert models.languages == classifier.models | german.models
    models.override([])
    assert models.id == classifier.model_id


def test_the_main_languages_leave_out_a_few_strays():
    texts = [COMPLAINTS["de"]] * 7 + [COMPLAINTS["fr"]] * 3 + [COMPLAINTS["en"], "👍", "5/5"]
    assert main_languages(texts) == ["de", "fr"]


def test_all_the_model_files_take_at_most_7_mb():
    assert sum(path.stat().st_size for path in TABLE.parent.iterdir()) <= 7_000_000


def test_texts_may_follow_the_models_on_the_command_line(cli):
    done = cli("predict", "--json", "--model", RELEASED, "de", "great", COMPLAINTS["de"])
    assert [json.loads(line)["language"] for line in done.out.splitlines()] == ["en", "de"]
    assert len(cli("predict", "--model", "en", "auto").out.splitlines()) == 1
    assert json.loads(cli("predict", "--json", "--language", "nl", "top").out)["language"] == "nl"


def test_a_file_of_settings_may_list_names_and_paths(tmp_path):
    (tmp_path / "a.toml").write_text('broker = "mqtt://hub"\nmodel = ["mine", "de", "auto"]')
    assert load_config({}, tmp_path / "a.toml").model == (str(tmp_path / "mine"), "de", "auto")


def test_models_with_different_labels_are_evaluated_on_the_main_ones(cli, tmp_path):
    rows = ["the staff was rude,0", "the room was great,1", "it was very dirty,0"]
    (data := tmp_path / "a.csv").write_text(
        "\n".join(["text,label", *rows, f"{COMPLAINTS['de']},0"])
    )
    result = json.loads(cli("evaluate", "--model", RELEASED, "auto", data, "--json").out)
    assert (result["rows"], result["accuracy"]) == (4, 1)
    assert result["notes"][-2] == "Rows by language: en 3, de 1."


def test_an_agent_answers_in_every_language(mosquitto, start_agent, keep, classifier):
    start_agent(mosquitto.url, "--listen", "forms/#", "--keep", "language")
    client = keep(Client(mosquitto.url, "kiosk"))
    reply = client.ask([*COMPLAINTS.values(), OTHERS["it"]])
    assert [result["language"] for result in reply["results"]] == [*COMPLAINTS, None]
    assert reply["model"] == classifier.model_id
    stated = client.ask("Super", language="fr")
    assert (stated["language"], stated["model"]) == ("fr", classifier.models["fr"])
    with pytest.raises(RequestError, match="language must be a code"):
        client.ask("Super", language=5)

    listener = keep(Caller(mosquitto.port, listen="edgesent/kiosk/scored/#"))
    scored = listener.ask({"text": COMPLAINTS["de"], "language": "Deutsch"}, topic="forms/1")
    assert (scored["language"], scored["edgesent_language"]) == ("Deutsch", "de")
