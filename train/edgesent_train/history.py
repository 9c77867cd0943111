"""What each epoch achieved, and what follows from that: which to keep, and when to stop."""

from collections.abc import Sequence
from dataclasses import dataclass

# Until the training loss has fallen this far, a flat dev score means that learning has not begun.
_LOSS_RATIO_ONCE_LEARNING = 0.8


@dataclass(frozen=True)
class Epoch:
    """Training figures are means over the epoch, with dropout and before perturbation."""

    epoch: int
    train_loss: float
    train_accuracy: float
    dev_loss: float
    dev_accuracy: float
    dev_macro_f1: float
    seconds: float


def best_epoch(history: Sequence[Epoch], keep_last: bool = False) -> Epoch:
    if keep_last:
        return history[-1]
    # On imbalanced data, accuracy would favour an early epoch that always gives the common answer.
    return max(history, key=lambda epoch: (epoch.dev_macro_f1, -epoch.dev_loss))


def has_stalled(history: Sequence[Epoch], patience: int) -> bool:
    """Whether `patience` epochs have improved neither dev macro-F1 nor dev loss."""
    if not history or history[-1].train_loss > _LOSS_RATIO_ONCE_LEARNING * history[0].train_loss:
        return False
    lowest_loss = min(history, key=lambda epoch: epoch.dev_loss)
    return len(history) - max(best_epoch(history).epoch, lowest_loss.epoch) >= patience
