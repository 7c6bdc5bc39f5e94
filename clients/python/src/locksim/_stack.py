"""Describes where a call waits."""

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
