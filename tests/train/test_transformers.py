"""`teach` and `vectors` with real models from the Hugging Face hub."""

import subprocess

import pytest

from edgesent_train.softlabels import read_soft_labels
from edgesent_train.vectors import read_vectors
from support.tools import EDGESENT, output_of, require_module

CLASSIFIER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture(autouse=True)
def teach_extra():
    require_module("transformers", "install the `teach` extra")


@pytest.fixture
def texts(tmp_path):
    long_text = "a fine day. " * 130 + "This was awful. " * 400
    (tmp_path / "texts.txt").write_text(f"Wonderful, kind staff\nTerrible soup 😡\n{long_text}\n")
    return tmp_path / "texts.txt"


def test_a_classifier_labels_every_text_to_its_end(texts, tmp_path):
    output_of(*EDGESENT, "teach", texts, "--teacher", CLASSIFIER, "--out", tmp_path / "soft.jsonl")
    rows = read_soft_labels([tmp_path / "soft.jsonl"], ("negative", "positive"))
    assert rows.texts == texts.read_text().splitlines()
    assert rows.scores[:, 1] == pytest.approx([1, 0, 0.25], abs=0.1)


def test_an_encoder_gives_like_words_like_vectors(texts, tmp_path):
    output_of(*EDGESENT, "vectors", texts, "--teacher", ENCODER, "--out", tmp_path / "words.vec")
    awful, terrible, soup, emoji = read_vectors(
        tmp_path / "words.vec", ["awful", "terrible", "soup", "😡"]
    )
    assert awful @ terrible > awful @ soup
    assert not emoji.any()


@pytest.mark.parametrize(
    ("teacher", "cause"),
    [(ENCODER, "not a trained classifier"), ("./no/such/folder", "cannot load")],
)
def test_what_cannot_teach_is_refused_in_one_line(texts, tmp_path, teacher, cause):
    command = [*EDGESENT, "teach", texts, "--teacher", teacher, "--out", tmp_path / "soft.jsonl"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert cause in done.stderr.splitlines()[-1]
    assert list(tmp_path.iterdir()) == [texts]


def test_a_teacher_with_a_slow_tokenizer_reads_a_long_text_to_its_end(tmp_path):
    import transformers

    from edgesent_train.encoder import Teacher

    (tmp_path / "vocab.txt").write_text("a 1\nb 1\n")
    (tmp_path / "bpe.codes").write_text("")
    tokenizer = transformers.BertweetTokenizer(
        str(tmp_path / "vocab.txt"), str(tmp_path / "bpe.codes"), model_max_length=12
    )
    assert not tokenizer.is_fast
    transformers.set_seed(0)
    sizes = {"hidden_size": 12, "intermediate_size": 12, "num_hidden_layers": 1}
    config = transformers.RobertaConfig(vocab_size=8, initializer_range=0.5, **sizes)
    transformers.RobertaForSequenceClassification(config).save_pretrained(tmp_path / "teacher")
    tokenizer.save_pretrained(tmp_path / "teacher")
    first, last, both = Teacher(str(tmp_path / "teacher")).scores(
        ["a " * 10, "b " * 10, "a " * 10 + "b " * 10]
    )
    assert both == pytest.approx((first + last) / 2, abs=0.002)
    assert both != pytest.approx(first, abs=0.005)
