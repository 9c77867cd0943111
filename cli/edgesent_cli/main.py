"""`edgesent COMMAND`. Each command imports what it needs when it runs, so that help is instant."""

import io
import logging
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from edgesent.errors import EdgesentError
from edgesent_cli.arguments import build_parser
from edgesent_cli.arguments.common import one_model_each
from edgesent_cli.console import show_log
from edgesent_cli.overwriting import check_inputs_are_kept
from edgesent_cli.signals import signals_as_interrupts

_EXTRA_BY_MODULE = {
    **dict.fromkeys(("datasets", "keras", "scipy", "sklearn", "tensorflow", "tqdm"), "train"),
    **dict.fromkeys(("openpyxl", "pyarrow", "xlsxwriter"), "tables"),
    **dict.fromkeys(("onnx", "onnxruntime"), "bench"),
    **dict.fromkeys(("torch", "transformers"), "teach"),
    **dict.fromkeys(("cheroot", "flask", "jinja2", "segno", "werkzeug"), "console"),
    "amqtt": "demo",
    "pip": "flash",
    "cryptography": "fleet",
    **dict.fromkeys(("gensim", "jieba"), "ensemble"),
}
_KILLED_BY = 128  # plus the number of the signal, as shells report it
_BROKEN_PIPE = 141


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(one_model_each(sys.argv[1:] if argv is None else argv))
    show_log(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for labels that it cannot encode
    try:
        with signals_as_interrupts():
            check_inputs_are_kept(arguments)
            command = import_module(f"edgesent_cli.commands.{arguments.command}")
            status: int | None = command.run(arguments)
        sys.stdout.flush()
    except ModuleNotFoundError as error:
        if remedy := _remedy_for_missing(error.name or "", arguments.command):
            return _fail(remedy)
        raise
    except BrokenPipeError:
        # The reader has gone. Without this, Python complains as it flushes on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _BROKEN_PIPE
    except (EdgesentError, OSError) as error:
        return _fail(str(error))
    except MemoryError:
        return _fail("there is not enough memory; use a smaller file or a larger computer")
    except KeyboardInterrupt as interrupt:
        return _KILLED_BY + getattr(interrupt, "number", signal.SIGINT)
    return status or 0


def _remedy_for_missing(module: str, command: str) -> str | None:
    if module.startswith("edgesent"):
        return (
            "a flashed Pi does not have this part of edgesent; "
            "run it on a computer with a full install"
        )
    if command == "ensemble" and sys.version_info >= (3, 14):
        return (
            "the ensemble needs Python 3.11 to 3.13, because gensim has no wheel for later versions"
        )
    if module not in _EXTRA_BY_MODULE:
        return None
    extra = (
        "ensemble" if command == "ensemble" else _EXTRA_BY_MODULE[module]
    )  # it includes the others
    return f"this needs the {extra!r} extra; in a clone of edgesent, run: pip install '.[{extra}]'"


def _fail(message: str) -> int:
    print("edgesent: error:", " ".join(message.splitlines()), file=sys.stderr)
    return 1
