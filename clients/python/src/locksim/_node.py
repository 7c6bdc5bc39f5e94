"""What an adapter is told, and what it may keep, when it opens a lock."""

import threading
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

T = TypeVar("T")


class Resources:
    """What a node's handles have made during one case."""

    def __init__(self) -> None:
        self.cleanups: list[Callable[[], object]] = []
        self.shared: dict[str, object] = {}
        self.making: dict[str, Any] = {}  # for each shared value, a mutex of threading or of asyncio


@dataclass(frozen=True, kw_only=True)
class Node:
    """One client machine, as one of its workers sees it."""

    name: str
    """The node's name in reports, such as "A"."""

    worker: int
    """Which of the node's workers this is, from 0."""

    lock_name: str
    """The name of the lock to open."""

    ttl: float
    """The lease or session timeout to ask for, in seconds."""

    addrs: tuple[str, ...]
    """The "host:port" of each server or, in a topology, of each sentinel or each of the cluster's nodes."""

    _resources: Resources = field(repr=False)

    @property
    def addr(self) -> str:
        """The "host:port" of the first server."""
        return self.addrs[0]

    @property
    def host(self) -> str:
        """The host of the first server."""
        return self.addr.rpartition(":")[0]

    @property
    def port(self) -> int:
        """The port of the first server."""
        return int(self.addr.rpartition(":")[2])

    def cleanup(self, close: Callable[[], object]) -> None:
        """Call `close` when the case ends, even if the open fails. The last to be added is called first.

        The process goes on to other cases, so clean-ups must end every thread and connection that the lock has.
        For an `AsyncLock`, `close` may be a coroutine function.
        """
        self._resources.cleanups.append(close)

    def shared(self, key: str, make: Callable[[], T]) -> T:
        """Return the node's one value for `key`, which the first caller makes. If `make` fails, the next tries."""
        resources = self._resources
        with resources.making.setdefault(key, threading.Lock()):
            if key not in resources.shared:
                resources.shared[key] = make()
            return cast(T, resources.shared[key])

    async def shared_async(self, key: str, make: Callable[[], Awaitable[T]]) -> T:
        """Like `shared`, for a value that is made by a coroutine."""
        import asyncio  # slow to import, and a crashed node starts again

        resources = self._resources
        async with resources.making.setdefault(key, asyncio.Lock()):
            if key not in resources.shared:
                resources.shared[key] = await make()
            return cast(T, resources.shared[key])
