"""The check, for every command, that `--out` does not replace one of the command's inputs."""

from argparse import Namespace
from pathlib import Path

from edgesent.files import check_not_replaced

# Every Path is checked. These arguments are strings, since they may also name a shipped model.
_MAY_BE_PATHS = ("data", "model", "models", "parent", "target", "teacher")


def check_inputs_are_kept(arguments: Namespace) -> None:
    out: Path | None = getattr(arguments, "out", None)
    if out is None:
        return
    inputs = [
        Path(value)
        for name, values in vars(arguments).items()
        for value in (values if isinstance(values, list) else [values])
        if name != "out" and (isinstance(value, Path) or (value and name in _MAY_BE_PATHS))
    ]
    entries = getattr(arguments, "replaces", ())
    check_not_replaced(inputs, [out / name for name in entries] if out.is_dir() else [out])
