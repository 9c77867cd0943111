"""The models and texts that a benchmark uses by default."""

from pathlib import Path

from edgesent import modelfile
from edgesent.examples import Examples

BUNDLED_MODELS = Path(__file__).with_name("models")
TEXT_FILES = {path.stem: path for path in Path(__file__).with_name("texts").glob("*.txt")}


def bundled_models() -> dict[str, Path]:
    """The shipped models, `en` with all layers at full width, and the paper's two networks."""
    own = {path.stem: path for path in BUNDLED_MODELS.glob("*.tflite")}
    return dict(sorted((modelfile.shipped_models() | own).items()))


def bundled_texts(language: str) -> Examples:
    return Examples(TEXT_FILES[language].read_text("utf-8").splitlines())
