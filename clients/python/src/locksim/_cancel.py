"""Cancelling a call that runs on a thread."""

import threading
from collections.abc import Callable
from contextvars import ContextVar


class CancelHooks:
    """The hooks of one call on a thread. Each runs at most once, and none runs after `end` has returned."""

    def __init__(self) -> None:
        self._mutex = threading.Lock()
        self._hooks: list[Callable[[], object]] = []
        self._threads: list[threading.Thread] = []
        self._cancelled = False

    def add(self, hook: Callable[[], object]) -> None:
        with self._mutex:
            self._hooks.append(hook)
            if self._cancelled:
                self._start()

    def cancel(self) -> None:
        with self._mutex:
            self._cancelled = True
            self._start()

    def end(self) -> None:
        with self._mutex:
            self._hooks.clear()
        for thread in self._threads:
            thread.join()

    def _start(self) -> None:
        # A hook may block, as one does that asks the server to cancel a query.
        while self._hooks:
            thread = threading.Thread(target=self._hooks.pop(), name="locksim-cancel", daemon=True)
            thread.start()
            self._threads.append(thread)


current_hooks: ContextVar[CancelHooks] = ContextVar("current_hooks")


def on_cancel(hook: Callable[[], object]) -> None:
    """Have another thread call `hook` if the present call of a `Lock` is cancelled, or already has been.

    The hook is forgotten when the call ends. An `AsyncLock` needs none: its task is cancelled.
    """
    hooks = current_hooks.get(None)
    if hooks is None:
        raise RuntimeError("on_cancel works only inside a call of a Lock, on that call's own thread")
    hooks.add(hook)
