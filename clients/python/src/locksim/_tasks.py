"""Runs the calls of an AsyncLock, in one task for each handle."""

import asyncio
import concurrent.futures
import inspect
import sys
import threading
from types import FrameType

from ._call import Call


class TaskRunner:
    """A Runner that is a task. Its methods are called from outside the loop's thread."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop
        self._queue: asyncio.Queue[Call | None] = asyncio.Queue()
        self._running: Call | None = None
        self._task: asyncio.Task[None] | None = None
        self._cancelled: set[Call] = set()
        self._coroutine = self._run()
        self._done = asyncio.run_coroutine_threadsafe(self._coroutine, loop)

    def submit(self, call: Call) -> None:
        self._loop.call_soon_threadsafe(self._queue.put_nowait, call)

    def cancel(self, call: Call) -> None:
        self._loop.call_soon_threadsafe(self._cancel, call)

    def frames(self, call: Call) -> list[FrameType]:
        frames: list[FrameType] = []
        awaited: object = self._coroutine
        while call is self._running and inspect.iscoroutine(awaited) and awaited.cr_frame:
            frames.append(awaited.cr_frame)
            awaited = awaited.cr_await
        return frames[::-1]

    def stop(self) -> None:
        self._loop.call_soon_threadsafe(self._queue.put_nowait, None)
        self._done.result()

    def _cancel(self, call: Call) -> None:
        # The task is suspended, so if this is its call the CancelledError is raised inside that call.
        if call is self._running and self._task:
            self._task.cancel()
        else:
            self._cancelled.add(call)

    async def _run(self) -> None:
        self._task = asyncio.current_task()
        while call := await self._queue.get():
            try:
                result = await self._make(call)
            except BaseException as error:
                call.raised(error)
            else:
                call.returned(result)

    async def _make(self, call: Call) -> object:
        if call in self._cancelled:
            raise asyncio.CancelledError
        self._running = call
        try:
            result = call.function()
            return await result if inspect.isawaitable(result) else result
        finally:
            self._running = None
            if sys.version_info >= (3, 11):
                while self._task and self._task.uncancel():
                    pass


class TaskExecutor:
    """An Executor whose runners share an event loop, which has a thread of its own."""

    def __init__(self) -> None:
        started: concurrent.futures.Future[asyncio.AbstractEventLoop] = concurrent.futures.Future()
        self._closed = asyncio.Event()

        async def run() -> None:
            started.set_result(asyncio.get_running_loop())
            await self._closed.wait()

        self._thread = threading.Thread(target=asyncio.run, args=(run(),), name="locksim-loop", daemon=True)
        self._thread.start()
        self._loop = started.result()

    def runner(self) -> TaskRunner:
        return TaskRunner(self._loop)

    def close(self) -> None:
        """End the loop, which cancels the tasks that the lock left behind."""
        self._loop.call_soon_threadsafe(self._closed.set)
        self._thread.join()
