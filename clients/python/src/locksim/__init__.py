"""Test a distributed lock against real servers, on simulated time.

An adapter is a program that calls `serve`. A test gives it to `check`.
"""

from ._cancel import on_cancel
from ._check import BrokenPromise, Undecided, check
from ._lock import AsyncLock, Busy, Grant, Lock, NotHeld
from ._node import Node
from ._serve import serve

__all__ = [
    "AsyncLock",
    "BrokenPromise",
    "Busy",
    "Grant",
    "Lock",
    "Node",
    "NotHeld",
    "Undecided",
    "check",
    "on_cancel",
    "serve",
]
