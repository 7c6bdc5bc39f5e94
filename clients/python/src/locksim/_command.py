"""Works out the command that starts an adapter."""

import inspect
import os
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

Adapter = Callable[..., object] | ModuleType | os.PathLike[str] | str


def command(adapter: Adapter) -> str:
    """Return a shell command that runs the adapter with this interpreter, where it can import what the test can."""
    if isinstance(adapter, str | os.PathLike):
        file, module = Path(adapter).absolute(), None
    else:
        file, module = Path(inspect.getfile(adapter)).absolute(), inspect.getmodule(adapter)

    folders = added_folders()
    parts = module.__name__.split(".") if module else []
    importable = any(folder.joinpath(*parts) == file.with_suffix("") for folder in folders)
    if len(parts) > 1 and importable:
        program = ["-m", ".".join(parts)]  # run as a file, a module of a package could make no relative import
    else:
        program = [str(file)]
        folders = [folder for folder in folders if folder != file.parent]
    environment = ["env", "PYTHONPATH=" + os.pathsep.join(map(str, folders))] if folders else []
    return shlex.join([*environment, sys.executable, *program])


def added_folders() -> list[Path]:
    """Return the folders on sys.path that are not the interpreter's own, such as those that pytest adds."""
    own = [Path(prefix, name) for prefix in (sys.prefix, sys.base_prefix) for name in ("bin", "lib", sys.platlibdir)]
    folders = dict.fromkeys(Path(entry).absolute() for entry in sys.path)
    return [folder for folder in folders if not any(map(folder.is_relative_to, own))]
