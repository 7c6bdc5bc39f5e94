"""Describes where a call waits, or where it failed."""

import traceback
from collections.abc import Iterable
from pathlib import PurePath
from sys import stdlib_module_names
from types import FrameType

from ._wire import Message


def describe(frames: Iterable[FrameType]) -> list[Message]:
    """Return the frames as the protocol has them, without those of Python's own library and of this package."""
    described = []
    for frame in frames:
        module = frame.f_globals.get("__name__", "")
        package = module.partition(".")[0]
        if package in stdlib_module_names or package == __package__:
            continue
        code = frame.f_code
        entry: Message = {"function": f"{module}.{code.co_name}", "place": f"{code.co_filename}:{frame.f_lineno}"}
        if not {"site-packages", "dist-packages"}.isdisjoint(PurePath(code.co_filename).parts):
            entry["library"] = True
        described.append(entry)
    return described


def log(error: BaseException) -> None:
    """Write the error's traceback to standard error, from where this package called the adapter."""
    entry = error.__traceback__
    while entry and entry.tb_frame.f_globals.get("__package__") == __package__:
        entry = entry.tb_next
    traceback.print_exception(type(error), error, entry)
