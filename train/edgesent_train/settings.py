"""What to train and how. Nothing here needs TensorFlow."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from edgesent.errors import EdgesentError

if TYPE_CHECKING:
    from edgesent.plan import Window

ARCHITECTURES = ("trapezoid", "normal", "single")
DEFAULT_N, DEFAULT_K, DEFAULT_DEPTH = 128, 32, 3

_MAX_UNITS = 1024
_MAX_DEPTH = 8
_MIN_PIECES = 100
_MAX_WINDOW = 32
_FIXED_ON_RESUME = (
    "batch_rows",
    "learning_rate",
    "dropout",
    "token_dropout",
    "perturbation",
    "fewest_steps",
    "balance",
)


def layer_units(
    architecture: str, n: int = DEFAULT_N, k: int = DEFAULT_K, depth: int = DEFAULT_DEPTH
) -> tuple[int, ...]:
    """Each layer's units per direction. The trapezoid's layer i has N - (i-1)(K-1)."""
    if not 1 <= n <= _MAX_UNITS:
        raise EdgesentError(f"N is {n}; it must be from 1 to {_MAX_UNITS}")
    if not 2 <= depth <= _MAX_DEPTH:
        raise EdgesentError(f"the depth is {depth}; it must be from 2 to {_MAX_DEPTH}")
    if architecture != "trapezoid":
        return (n,) * {"normal": depth, "single": 1}[architecture]
    units = tuple(n - layer * (k - 1) for layer in range(depth))
    if k < 1 or units[-1] < 1:
        max_k = (n - 1) // (depth - 1) + 1
        raise EdgesentError(f"K is {k}; with N = {n} it must be from 1 to {max_k}")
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
    """The norm of the adversarial perturbation of a text's embeddings."""
    seed: int = 0
    window: int = 1
    stride: int = 1
    decay: bool = False
    """Whether the learning rate falls to zero over `epochs`, all of which then run."""
    fewest_steps: int = 64
    """Steps in an epoch. A small corpus gets smaller batches, or it would learn little."""
    keep_last: bool = False
    """Whether to keep the last epoch, since a few dev rows would choose one by chance."""
    balance: float = 0.0
    """Class weights are inverse frequencies to this power, so at 1 all classes count equally."""

    @property
    def time_window(self) -> "Window":
        from edgesent.plan import Window  # `--help` reads this module, and numpy is slow to load

        return Window(self.window, self.stride)

    def with_defaults_of(self, earlier: "Settings") -> "Settings":
        """A run resumes with the defaults of the release that began it."""
        return replace(self, **{name: getattr(earlier, name) for name in _FIXED_ON_RESUME})

    def __post_init__(self) -> None:
        if not 1 <= self.embedding_width <= _MAX_UNITS:
            raise EdgesentError(f"the embedding's width must be from 1 to {_MAX_UNITS}")
        if self.vocabulary_size < _MIN_PIECES:
            raise EdgesentError(f"the vocabulary must have room for {_MIN_PIECES} pieces")
        if not 1 <= self.stride <= self.window <= _MAX_WINDOW:
            raise EdgesentError(
                f"the window is {self.window} and the stride {self.stride}; a window may be up to "
                f"{_MAX_WINDOW} steps, and a longer stride than that would skip words"
            )


@dataclass(frozen=True)
class Shape:
    """A network as people describe it. The defaults are the paper's."""

    arch: str = "trapezoid"
    n: int = DEFAULT_N
    k: int = DEFAULT_K
    depth: int = DEFAULT_DEPTH
    embedding: int = Settings.embedding_width
    vocabulary: int = Settings.vocabulary_size
    window: int = 1
    stride: int = 1

    def applied_to(self, settings: Settings) -> Settings:
        return replace(
            settings,
            architecture=self.arch,
            units=layer_units(self.arch, self.n, self.k, self.depth),
            embedding_width=self.embedding,
            vocabulary_size=self.vocabulary,
            window=self.window,
            stride=self.stride,
        )
