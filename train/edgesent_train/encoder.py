"""A Hugging Face transformer, as a teacher of labels or as a source of word vectors."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import torch
import transformers
from tqdm import tqdm

from edgesent.errors import ModelError
from edgesent_train.weights import Floats

_BATCH_TOKENS, _MAX_INPUT_LENGTH = 1024, 512


def fastest_precision() -> torch.dtype:
    """bfloat16 is much faster where the processor has it, and far slower where it has not."""
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


class _Transformer:
    def __init__(self, name: str, kind: Any, precision: torch.dtype | None = None) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            self.model, self._loading = kind.from_pretrained(
                name,
                dtype=precision or fastest_precision(),
                trust_remote_code=False,
                output_loading_info=True,
            )
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(
                name, trust_remote_code=False
            )
        except Exception as error:  # the hub, its HTTP client and each format raise their own
            reason = str(error).strip().partition("\n")[0] or type(error).__name__
            raise ModelError(
                f"cannot load {name!r} from a folder or from the Hugging Face hub ({reason})"
            ) from error
        self.model.requires_grad_(False).to("cuda" if torch.cuda.is_available() else "cpu")

    def _batches(self, ids: Sequence[Sequence[int]]) -> Iterator[tuple[list[int], torch.Tensor]]:
        """Row numbers and their ids. A batch has one length, since not every model can pad."""
        by_length = defaultdict(list)
        for row, sequence in enumerate(ids):
            by_length[len(sequence)].append(row)
        for length, rows in by_length.items():
            size = max(_BATCH_TOKENS // length, 1)
            for start in range(0, len(rows), size):
                batch = rows[start : start + size]
                yield batch, torch.tensor([ids[row] for row in batch], device=self.model.device)


class Teacher(_Transformer):
    def __init__(self, name: str, precision: torch.dtype | None = None) -> None:
        super().__init__(name, transformers.AutoModelForSequenceClassification, precision)
        config = self.model.config
        if self._loading["missing_keys"] or config.num_labels < 2:
            raise ModelError(f"{name} is not a trained classifier of two or more labels")
        if config.pad_token_id is None:
            config.pad_token_id = -1  # a decoder refuses batches without one
        self.labels = [config.id2label[at].removeprefix("LABEL_") for at in sorted(config.id2label)]
        positions = getattr(config, "max_position_embeddings", _MAX_INPUT_LENGTH)
        self._max_length = min(self.tokenizer.model_max_length, positions, _MAX_INPUT_LENGTH)

    def scores(self, texts: list[str]) -> Floats:
        """A text too long for the teacher gets the mean over its parts, weighted by length."""
        encoded = self.tokenizer(texts, return_special_tokens_mask=True)
        parts = list(map(self._parts, encoded["input_ids"], encoded["special_tokens_mask"]))
        text_of = np.repeat(np.arange(len(texts)), list(map(len, parts)))
        sums = np.zeros((len(texts), len(self.labels)), np.float32)
        for rows, ids in self._batches([*chain.from_iterable(parts)]):
            scores = self.model(ids).logits.float().softmax(-1).cpu().numpy()
            np.add.at(sums, text_of[rows], scores * ids.shape[1])
        return np.asarray(sums / sums.sum(axis=1, keepdims=True))

    def _parts(self, ids: list[int], is_special: list[int]) -> list[list[int]]:
        """Each with the special tokens. Only fast tokenizers can do this themselves."""
        if len(ids) <= self._max_length:
            return [ids]
        start, end = is_special.index(0), len(ids) - is_special[::-1].index(0)
        room = self._max_length - (len(ids) - (end - start))
        return [
            ids[:start] + ids[at : min(at + room, end)] + ids[end:]
            for at in range(start, end, room)
        ]


class Embedder(_Transformer):
    def __init__(self, name: str) -> None:
        super().__init__(name, transformers.AutoModel)

    def views(self, words: Sequence[str]) -> tuple[list[str], Floats]:
        """The words that the model can tokenize, with their first and last hidden states."""
        spelt = self.tokenizer([f" {word}" for word in words], return_special_tokens_mask=True)
        known = [
            row
            for row, ids in enumerate(spelt["input_ids"])
            if self.tokenizer.unk_token_id not in ids and 0 in spelt["special_tokens_mask"][row]
        ]
        views = np.empty((2, len(known), self.model.config.hidden_size), np.float32)
        batches = list(self._batches([spelt["input_ids"][row] for row in known]))
        for rows, ids in tqdm(batches, "vectors", unit="batch", leave=False, disable=None):
            states = self.model(ids, output_hidden_states=True).hidden_states
            own = np.array(spelt["special_tokens_mask"][known[rows[0]]]) == 0
            for view, state in zip(views, (states[0], states[-1]), strict=True):
                view[rows] = state.float().cpu().numpy()[:, own].mean(axis=1)
        return [words[row] for row in known], views
