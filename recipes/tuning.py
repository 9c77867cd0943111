"""Making a teacher: fine-tuning a pretrained encoder for one epoch."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import transformers
from tqdm import tqdm

from edgesent_train.batching import batches_by_length
from edgesent_train.encoder import fastest_precision
from edgesent_train.softlabels import SoftLabels

_BATCH_ROWS, _MAX_TOKENS, _WARM_UP_SHARE = 32, 128, 0.08
_FROZEN_LAYERS = 3


def tune(
    encoder: str | Path, rows: SoftLabels, labels: Sequence[str], out: Path, learning_rate: float
) -> None:
    """The embedding and the lowest layers are frozen, which saves a quarter of the time."""
    transformers.set_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        encoder, id2label=dict(enumerate(labels))
    )
    model.train()
    for frozen in (model.base_model.embeddings, model.base_model.encoder.layer[:_FROZEN_LAYERS]):
        frozen.requires_grad_(False).eval()
    ids = tokenizer(rows.texts, truncation=True, max_length=_MAX_TOKENS).input_ids
    targets = torch.tensor(rows.scores)
    batches = batches_by_length(ids, _BATCH_ROWS, np.random.default_rng(0))

    learning = [weight for weight in model.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(learning, learning_rate, fused=True)
    schedule = transformers.get_linear_schedule_with_warmup(
        optimizer, round(_WARM_UP_SHARE * len(batches)), len(batches)
    )
    for batch in tqdm(batches, "tuning", unit="batch", mininterval=10):
        inputs = tokenizer.pad({"input_ids": [ids[row] for row in batch]}, return_tensors="pt")
        with torch.autocast("cpu", enabled=fastest_precision() == torch.bfloat16):
            logits = model(**inputs).logits
        torch.nn.functional.cross_entropy(logits.float(), targets[batch]).backward()
        torch.nn.utils.clip_grad_norm_(learning, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    tokenizer.save_pretrained(out)
    model.save_pretrained(out)
