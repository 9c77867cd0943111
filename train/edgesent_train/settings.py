"""What to train and how. Nothing here needs TensorFlow."""

from dataclasses import dataclass

from edgesent.errors import EdgesentError

ARCHITECTURES = ("trapezoid", "normal", "single")
DEFAULT_N, DEFAULT_K = 128, 32

_DEPTH = 3
_MAX_UNITS = 1024


def layer_units(architecture: str, n: int = DEFAULT_N, k: int = DEFAULT_K) -> tuple[int, ...]:
    """Units a direction in each layer. The trapezoid's layer i has N - (i-1)(K-1)."""
    if not 1 <= n <= _MAX_UNITS:
        raise EdgesentError(f"N is {n}; it must be from 1 to {_MAX_UNITS}")
    if architecture != "trapezoid":
        return (n,) * {"normal": _DEPTH, "single": 1}[architecture]
    units = tuple(n - layer * (k - 1) for layer in range(_DEPTH))
    if k < 1 or units[-1] < 1:
        raise EdgesentError(f"K is {k}; with N = {n} it must be from 1 to {(n + 1) // 2}")
    return units


@dataclass(frozen=True)
class Settings:
    """The defaults were chosen on SST-2's dev split."""

    architecture: str = "trapezoid"
    units: tuple[int, ...] = layer_units("trapezoid")
    embedding_width: int = 128
    vocabulary_size: int = 8000
    epochs: int = 20
    patience: int = 3
    batch_rows: int = 128
    learning_rate: float = 0.002
    dropout: float = 0.3
    token_dropout: float = 0.1
    perturbation: float = 0.15
    seed: int = 0
