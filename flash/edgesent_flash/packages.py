"""The part of edgesent that a Pi runs, found by following the imports of its commands."""

import ast
import io
import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from importlib import resources
from pathlib import Path

from edgesent_flash.wheels import LIBRARIES

COMMANDS = (
    *("predict", "evaluate", "inspect"),
    *("serve", "ask", "status", "doctor"),
    *("hub", "console", "digest"),
    *("bench", "report", "compare", "soak"),
)
# These have data files, and modules that are loaded by name or run as other processes.
_WHOLE_PACKAGES = ("edgesent", "edgesent_bench", "edgesent_console")
# What a function imports from these is for training, which needs the full install anyway.
_TRAINING_PACKAGES = {"edgesent_convert", "edgesent_ensemble", "edgesent_train"}


def own_packages() -> bytes:
    """A zip file, made from wherever edgesent is installed, so that no checkout is needed."""
    files = {
        path.relative_to(folder.parent).as_posix(): path
        for folder in map(_folder, _WHOLE_PACKAGES)
        for path in folder.rglob("*")
        if path.is_file() and path.parent.name != "__pycache__"
    }
    modules = [name[:-3].replace("/", ".") for name in files if name.endswith(".py")]
    modules += ["edgesent_cli.__main__", *(f"edgesent_cli.commands.{name}" for name in COMMANDS)]
    files = {name: path for name, path in files.items() if path.suffix != ".py"}
    needed = _reachable(filter(_runs_on_a_pi, modules), _needed_by)
    files |= dict(filter(None, map(_source, needed)))
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packing:
        for name in sorted(files):
            packing.writestr(zipfile.ZipInfo(name), files[name].read_bytes(), zipfile.ZIP_DEFLATED)
    return archive.getvalue()


def _needed_by(module: str) -> list[str]:
    skipped = _TRAINING_PACKAGES - {_package(module)}
    lazy = (name for name in _imports(module, in_functions=True) if _package(name) not in skipped)
    return [*_imports(module), *filter(_runs_on_a_pi, lazy)]


@cache
def _runs_on_a_pi(module: str) -> bool:
    """Whether importing it needs only Python and the libraries on the card."""
    packages = set(map(_package, _reachable([module], _imports)))
    return all(map(_is_ours, packages - sys.stdlib_module_names - LIBRARIES.keys()))


def _reachable(modules: Iterable[str], imports: Callable[[str], Iterable[str]]) -> set[str]:
    found, waiting = set(), list(modules)
    while waiting:
        if (module := waiting.pop()) not in found:
            found.add(module)
            waiting += imports(module)
    return found


@cache
def _imports(module: str, in_functions: bool = False) -> list[str]:
    """With its parent package. Of `from a import b`, `a.b` counts, since it may be a module."""
    names = [module.rpartition(".")[0] or module]
    if source := _source(module):
        tree = ast.parse(source[1].read_bytes())
        for node in _walk(tree) if in_functions else tree.body:
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                names += [f"{node.module}.{alias.name}" for alias in node.names]
    return names


def _walk(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    if not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from _walk(child)


def _source(module: str) -> tuple[str, Path] | None:
    """The file of one of our modules: its name in the zip file, and its path."""
    package, name = _package(module), module.replace(".", "/")
    for file in (f"{name}.py", f"{name}/__init__.py") if _is_ours(package) else ():
        if (path := _folder(package).parent / file).is_file():
            return file, path
    return None


def _package(module: str) -> str:
    return module.partition(".")[0]


def _folder(package: str) -> Path:
    return Path(str(resources.files(package)))


def _is_ours(package: str) -> bool:
    return package.startswith("edgesent")
