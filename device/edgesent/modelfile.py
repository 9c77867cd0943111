"""The model file: a LiteRT flatbuffer, then a zip of metadata, then a checksum of both."""

import hashlib
import io
import os
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from edgesent.errors import ModelError
from edgesent.formats import migrate

FORMAT_VERSION = 1

_METADATA = "edgesent.json"
_LITERT_MAGIC = b"TFL3"
# The zip's comment, which ends the file, is this mark and the SHA-256 of every byte before it.
_CHECKSUM_MARK = b"edgesent sha256 "
_CHECKSUM_DIGITS = 64


@dataclass(frozen=True)
class Metadata:
    name: str
    labels: list[str]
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
            "format": FORMAT_VERSION,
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
    file = io.BytesIO(graph)
    with zipfile.ZipFile(file, "a") as archive:
        # A bare ZipInfo has a fixed date, so one run always gives one file.
        entry = zipfile.ZipInfo(_METADATA)
        stored = orjson.dumps({"format": FORMAT_VERSION, **vars(metadata)})
        archive.writestr(entry, stored, zipfile.ZIP_DEFLATED)
        archive.comment = _CHECKSUM_MARK + bytes(_CHECKSUM_DIGITS)
    body = file.getvalue()[:-_CHECKSUM_DIGITS]
    return body + _checksum(body)


def unpack(contents: bytes, path: Path) -> ModelFile:
    body, checksum = contents[:-_CHECKSUM_DIGITS], contents[-_CHECKSUM_DIGITS:]
    if not body.endswith(_CHECKSUM_MARK):
        raise ModelError(f"{path} is cut short or damaged, or was not made by `edgesent convert`")
    if _checksum(body) != checksum:
        raise ModelError(f"{path} is damaged: its checksum does not match; copy it again")
    try:
        with zipfile.ZipFile(io.BytesIO(contents)) as archive:
            stored = orjson.loads(archive.read(_METADATA))
        stored = migrate(stored, f"{path} is a model", FORMAT_VERSION)
        del stored["format"]
        return ModelFile(path, contents, Metadata(**stored))
    except (zipfile.BadZipFile, KeyError, TypeError, ValueError) as error:
        raise ModelError(f"{path} has metadata that cannot be read ({error})") from None


def shipped_models() -> dict[str, Path]:
    return {path.stem: path for path in Path(__file__).with_name("models").glob("*.tflite")}


def read(model: str | os.PathLike[str]) -> ModelFile:
    """A shipped model by its name, or any model by its path."""
    shipped = shipped_models()
    path = shipped[model] if model in shipped else Path(model)
    try:
        with path.open("rb") as file:
            start = file.read(8)
            if start[4:] != _LITERT_MAGIC:
                raise ModelError(f"{path} is not a .tflite model file, or its start is damaged")
            return unpack(start + file.read(), path)
    except OSError as error:
        raise ModelError(
            f"cannot read the model {path}: {error.strerror}; give a file made by "
            f"`edgesent convert`, or one of: {', '.join(sorted(shipped))}"
        ) from None


def _checksum(body: bytes) -> bytes:
    return hashlib.sha256(body).hexdigest().encode()
