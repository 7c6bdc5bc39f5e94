"""A call into the adapter's code, and what runs it."""

from collections.abc import Callable
from dataclasses import dataclass
from types import FrameType
from typing import Protocol


@dataclass(frozen=True, eq=False)
class Call:
    """One call of `function`. Its runner gives the result to `returned`, or the exception to `raised`."""

    function: Callable[[], object]
    returned: Callable[[object], None]
    raised: Callable[[BaseException], None]


class Runner(Protocol):
    """A thread or a task, which makes calls one after another."""

    def submit(self, call: Call) -> None:
        """Make the call after those that were submitted before it."""

    def cancel(self, call: Call) -> None:
        """Interrupt the call if it has not ended. No later call is affected."""

    def frames(self, call: Call) -> list[FrameType]:
        """Return the frames in which the call waits, innermost first, or none if it is not running."""

    def stop(self) -> None:
        """Wait for the submitted calls, and end."""


class Executor(Protocol):
    """The runners of one case."""

    def runner(self) -> Runner:
        """Start a runner."""

    def close(self) -> None:
        """Free what the runners shared. They have all stopped."""
