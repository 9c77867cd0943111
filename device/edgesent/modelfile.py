"""The model file: a LiteRT flatbuffer, then a zip of metadata, then a checksum of both."""

import hashlib
import io
import json
import math
import os
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import orjson

from edgesent.errors import ModelError
from edgesent.formats import Document, migrate
from edgesent.languages import vocabulary_language
from edgesent.vocabulary import Vocabulary

FORMAT_VERSION = 2
AUTO = "auto"
"""Stands for the shipped models, in every language that no other model is given for."""

_METADATA, _PIECES = "edgesent.json", "pieces.txt"
_LITERT_MAGIC = b"TFL3"
# The zip's comment, which ends the file, is this mark and the SHA-256 of every byte before it.
_CHECKSUM_MARK = b"edgesent sha256 "
_CHECKSUM_DIGITS = 64


@dataclass(frozen=True)
class Metadata:
    name: str
    labels: list[str]
    languages: list[str]
    quantization: str
    temperature: float
    """Already folded into the graph."""
    threshold: float
    provenance: dict[str, Any]
    probes: dict[str, list[float]]
    """Texts, and the scores that the graph gave them when it was verified."""
    tokenizer: dict[str, Any]
    window: int = 1
    stride: int = 1


@dataclass(frozen=True)
class ModelFile:
    path: Path
    contents: bytes
    metadata: Metadata
    format: int = FORMAT_VERSION

    @property
    def sha256(self) -> str:
        return self.contents[-_CHECKSUM_DIGITS:].decode()

    @property
    def id(self) -> str:
        return f"{self.metadata.name}-{self.sha256[:6]}"

    def describe(self) -> dict[str, Any]:
        return {
            "model": self.id,
            "path": str(self.path),
            "bytes": len(self.contents),
            "sha256": self.sha256,
            "format": self.format,
            "languages": self.metadata.languages,
            "labels": self.metadata.labels,
            "quantization": self.metadata.quantization,
            "vocabulary": len(self.metadata.tokenizer["pieces"]),
            "window": self.metadata.window,
            "stride": self.metadata.stride,
            "temperature": self.metadata.temperature,
            "threshold": self.metadata.threshold,
            **self.metadata.provenance,
        }


def pack(graph: bytes, metadata: Metadata) -> bytes:
    file, tokenizer = io.BytesIO(graph), dict(metadata.tokenizer)
    pieces = Vocabulary.of(tokenizer.pop("pieces")).lines
    stored = orjson.dumps({"format": FORMAT_VERSION, **vars(metadata), "tokenizer": tokenizer})
    with zipfile.ZipFile(file, "a") as archive:
        for name, contents in (_METADATA, stored), (_PIECES, pieces):
            # A bare ZipInfo has a fixed date, so one run always gives one file.
            archive.writestr(zipfile.ZipInfo(name), contents, zipfile.ZIP_DEFLATED)
        archive.comment = _CHECKSUM_MARK + bytes(_CHECKSUM_DIGITS)
    body = file.getvalue()[:-_CHECKSUM_DIGITS]
    return body + _checksum(body)


def unpack(contents: bytes, path: Path) -> ModelFile:
    body, checksum = memoryview(contents)[:-_CHECKSUM_DIGITS], contents[-_CHECKSUM_DIGITS:]
    if body[-len(_CHECKSUM_MARK) :] != _CHECKSUM_MARK:
        raise ModelError(f"{path} is cut short or damaged, or was not made by `edgesent convert`")
    if _checksum(body) != checksum:
        raise ModelError(f"{path} is damaged: its checksum does not match; copy it again")
    try:
        with zipfile.ZipFile(io.BytesIO(contents)) as archive:
            stored = json.loads(archive.read(_METADATA))  # orjson would keep its buffer
            listed = stored.get("tokenizer", {}).get("pieces")  # as format 1 has them
            pieces = Vocabulary.of(listed) if listed else Vocabulary(archive.read(_PIECES))
        stored["tokenizer"]["pieces"] = pieces
        current = migrate(stored, f"{path} is a model", FORMAT_VERSION, [_add_languages])
        del current["format"]
        if not current["languages"]:
            raise ValueError("it names no language")
        return ModelFile(path, contents, Metadata(**current), stored["format"])
    except (zipfile.BadZipFile, AttributeError, KeyError, TypeError, ValueError) as error:
        raise ModelError(f"{path} has metadata that cannot be read ({error})") from None


def shipped_models() -> dict[str, Path]:
    """English first."""
    paths = Path(__file__).with_name("models").glob("*.tflite")
    return {path.stem: path for path in sorted(paths, key=lambda p: (p.stem != "en", p.stem))}


def is_shipped(model: str | os.PathLike[str]) -> bool:
    """Whether it names what comes with edgesent, and so is not a path."""
    is_name = isinstance(model, str) and model.isalpha()
    return is_name and (model in (AUTO, *shipped_models()) or model in _shipped_languages())


def read(model: str | os.PathLike[str]) -> ModelFile:
    """A shipped model by its name or language, or any model by its path."""
    path = Path(model)
    if isinstance(model, str) and model != AUTO and is_shipped(model):
        path = shipped_models().get(model) or _shipped_languages()[model]
    try:
        with path.open("rb") as file:
            if file.peek(8)[4:8] != _LITERT_MAGIC:
                raise ModelError(f"{path} is not a .tflite model file, or its start is damaged")
            return unpack(file.read(), path)
    except OSError as error:
        raise ModelError(
            f"cannot read the model {path}: {error.strerror}; give a file made by "
            f"`edgesent convert`, or one of: {', '.join(_shipped_languages())}"
        ) from None


def read_by_language(models: Iterable[str | os.PathLike[str]]) -> dict[str, ModelFile]:
    """In the order given. Of two models for a language, the one with fewer languages gets it."""
    claims: dict[str, list[tuple[float, ModelFile]]] = defaultdict(list)
    read_once: Callable[[Any], ModelFile] = cache(read)
    for model in models:
        for file in map(read_once, shipped_models() if model == AUTO else [model]):
            languages = file.metadata.languages
            if model in languages:
                languages = [str(model)]
            for language in languages:
                claims[language].append((math.inf if model == AUTO else len(languages), file))
    chosen = {}
    for language, rivals in claims.items():
        fewest = min(count for count, _ in rivals)
        chosen[language], *others = {f.sha256: f for n, f in rivals if n == fewest}.values()
        if others:
            raise ModelError(
                f"{chosen[language].path} and {others[0].path} are both for the language "
                f"{language}; give one model for each language"
            )
    return chosen


@cache
def _shipped_languages() -> dict[str, Path]:
    paths = shipped_models().values()
    return {language: path for path in paths for language in read(path).metadata.languages}


def _add_languages(stored: Document) -> Document:
    return stored | {"languages": [vocabulary_language(stored["tokenizer"]["pieces"])]}


def _checksum(body: bytes | memoryview) -> bytes:
    return hashlib.sha256(body).hexdigest().encode()
