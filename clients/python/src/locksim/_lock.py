"""What an adapter's lock provides, and what it may answer."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    import asyncio
    import concurrent.futures


class Busy(Exception):
    """An acquire certainly did not take the lock."""


class NotHeld(Exception):
    """The lock was certainly not held."""


@dataclass(frozen=True, kw_only=True)
class Grant:
    """What the lock claims about a hold. Every field is optional."""

    token: int | None = None
    """The fencing token: above zero, and higher for each new holder."""

    until: float | None = None
    """When the lease ends, by `time.time`. Without it a timed lock claims one TTL from the start of the call."""

    session: int | None = None
    """The server's id for the session that the hold lives on, such as an etcd lease or a ZooKeeper session."""

    lost: concurrent.futures.Future[Any] | asyncio.Future[Any] | None = None
    """Gets a result or an exception when the lock learns that the hold is gone. Cancelling it reports nothing."""

    valid: Callable[[], bool] | None = None
    """The lock's own "do I still hold it?", for a lock that answers with no call to the server."""


class Lock(Protocol):
    """One worker's handle on the lock under test. It is made on a thread of its own, and all its calls run there.

    `Busy` and `NotHeld` mean "certainly not". Any other exception means "unknown": the call may have taken
    effect, or may yet. Times are in seconds. A lock may also have these methods:

        renew() -> Grant                   extends the hold, or raises NotHeld
        acquire_shared(timeout) -> Grant   takes a hold that other shared holds may overlap
        reenter(timeout) -> Grant          deepens the hold, which then needs one more release
    """

    def acquire(self, timeout: float, /) -> Grant:
        """Take the lock, or raise Busy. It may wait for up to `timeout`."""

    def release(self) -> None:
        """Give the lock up. It follows every grant, even one that was lost."""


class AsyncLock(Protocol):
    """A `Lock` whose methods are coroutines. Each handle has one task, and a node's handles share an event loop."""

    async def acquire(self, timeout: float, /) -> Grant:
        """Take the lock, or raise Busy. It may wait for up to `timeout`."""

    async def release(self) -> None:
        """Give the lock up. It follows every grant, even one that was lost."""
