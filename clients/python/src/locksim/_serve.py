"""The entry point of an adapter."""

import gc
import inspect
import os
import random
import shlex
import sys
import threading
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Literal, NoReturn

from ._call import Executor
from ._case import METHODS, Case, failure
from ._lock import AsyncLock, Lock
from ._node import Node
from ._threads import ThreadExecutor
from ._wire import Message, Wire

Open = Callable[[Node], Lock | AsyncLock | Awaitable[AsyncLock]]
Setup = Callable[[Node], object]


def serve(
    open: Open,
    *,
    name: str | None = None,
    lease: Literal["timed", "session", "renewed"] = "timed",
    ttl: float | None = None,
    fine_ttl: bool = False,
    reliable_release: bool = False,
    release_once: bool = False,
    workers: int = 1,
    permits: int | None = None,
    fence: Literal["tokens", "writes", "versions"] | None = None,
    promises: Mapping[str, Sequence[str] | None] | None = None,
    setup: Setup | None = None,
) -> NoReturn:
    """Answer simrun's requests until it goes, and then end the process.

    Args:
        open: Makes one worker's handle on the lock. It is tried again if it fails. If it is an `async def`, or a
            class whose `acquire` is one, then it and all else run in an event loop.
        name: The lock's name in reports and saved seeds.
        lease: How a hold ends when its holder does not end it: after a TTL, with the holder's session, or after a
            TTL that the lock renews by itself.
        ttl: A TTL, in seconds, that is fixed in the lock's code. Otherwise each case has its own.
        fine_ttl: The lock takes a TTL that is not whole seconds.
        reliable_release: `release` returns only if the lock was still held, and raises NotHeld only if it was not.
        release_once: `release` must not be called again after an error.
        workers: The most workers that one process may run, each with handles of its own.
        permits: For a semaphore, how many may hold it at once: up to 16. It can then have no fence.
        fence: How the protected resource defends itself against a stale holder.
        promises: For each property that it names, the kinds of fault under which it holds. None promises nothing.
        setup: Runs before each case, in a process of its own and with no faults, to create a schema or the like.
    """
    try:
        wire = Wire(3)
    except OSError:
        command = shlex.join([sys.executable, *sys.orig_argv[1:]])
        sys.exit(
            "This is a locksim adapter. Give it to locksim.check in a test, or run:\n"
            f"    simrun run --exec {shlex.quote(command)} --server NAME"
        )
    dispatcher = Dispatcher(wire, open, setup)
    gc.freeze()  # the collection that ends each case need not look at the imported modules
    wire.send(
        {
            "event": "ready",
            "version": 1,
            "now": time.time_ns() // 1_000_000,
            "name": name,
            "lease": lease,
            "ttl": None if ttl is None else round(ttl * 1000),
            "fine_ttl": fine_ttl,
            "reliable_release": reliable_release,
            "release_once": release_once,
            "workers": workers,
            "permits": permits,
            "fence": fence,
            "promises": None if promises is None else dict(promises),
            "setup": setup is not None,
        }
    )
    for request in wire.requests():
        try:
            dispatcher.dispatch(request)
        except Exception as error:
            wire.send(failure(request, error))
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)  # an ordinary exit would wait for the library's threads


class Dispatcher:
    """Gives each request to the present case. It never waits for the adapter's code."""

    def __init__(self, wire: Wire, open: Open, setup: Setup | None) -> None:
        self._wire = wire
        self._open = open
        self._setup = setup
        self._executor = executor_for(open)
        self._case: Case | None = None

    def dispatch(self, request: Message) -> None:
        match request["op"], self._case:
            case "begin", _:
                random.seed(request["seed"])
                self._case = Case(self._wire, self._executor(), request["node"])
                self._wire.send({"id": request["id"], "result": "ok"})
            case "setup", Case() as case if self._setup:
                case.setup(request, self._setup)
            case "open", Case() as case:
                case.open(request, self._open)
            case op, Case() as case if op in METHODS:
                case.hold(request)
            case "release", Case() as case:
                case.release(request)
            case "valid", Case() as case:
                case.valid(request)
            case "cancel", Case() as case:
                case.cancel(request)
            case "stack", Case() as case:
                case.stack(request)
            case "close", Case() as case:
                threading.Thread(target=case.close, args=(request,), name="locksim-close", daemon=True).start()
            case op, _:
                raise ValueError(f"unexpected request {op!r}")


def executor_for(open: Open) -> Callable[[], Executor]:
    """Return the kind of executor that the adapter's locks need."""
    if inspect.iscoroutinefunction(open) or inspect.iscoroutinefunction(getattr(open, "acquire", None)):
        from ._tasks import TaskExecutor  # asyncio is slow to import, and a crashed node starts again

        return TaskExecutor
    return ThreadExecutor
