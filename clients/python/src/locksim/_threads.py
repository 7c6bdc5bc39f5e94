"""Runs the calls of a Lock, on one thread for each handle."""

import inspect
import queue
import sys
import threading
import traceback
from types import FrameType

from ._call import Call
from ._cancel import CancelHooks, current_hooks


class ThreadRunner:
    """A Runner that is a thread."""

    def __init__(self) -> None:
        self._queue: queue.SimpleQueue[Call | None] = queue.SimpleQueue()
        self._hooks: dict[Call, CancelHooks] = {}
        self._running: Call | None = None
        self._thread = threading.Thread(target=self._run, name="locksim-handle", daemon=True)
        self._thread.start()

    def submit(self, call: Call) -> None:
        self._hooks[call] = CancelHooks()
        self._queue.put(call)

    def cancel(self, call: Call) -> None:
        if hooks := self._hooks.get(call):
            hooks.cancel()

    def frames(self, call: Call) -> list[FrameType]:
        innermost = sys._current_frames().get(self._thread.ident or 0)
        if call is not self._running or innermost is None:
            return []
        return [frame for frame, _ in traceback.walk_stack(innermost)]

    def stop(self) -> None:
        self._queue.put(None)
        self._thread.join()

    def _run(self) -> None:
        while call := self._queue.get():
            try:
                result = self._make(call)
            except BaseException as error:
                call.raised(error)
            else:
                call.returned(result)

    def _make(self, call: Call) -> object:
        current_hooks.set(self._hooks[call])
        self._running = call
        try:
            result = call.function()
        finally:
            self._running = None
            self._hooks.pop(call).end()
        if inspect.iscoroutine(result):
            result.close()
            raise TypeError(f"{result.__qualname__} is a coroutine, so open the lock with an async def")
        return result


class ThreadExecutor:
    """An Executor whose runners share nothing."""

    def runner(self) -> ThreadRunner:
        return ThreadRunner()

    def close(self) -> None:
        pass
