"""One case of one node: its handles, its pending calls and its clean-ups."""

import gc
import math
import queue
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ._call import Call, Executor, Runner
from ._lock import Busy, Grant, NotHeld
from ._node import Node, Resources
from ._stack import describe, log
from ._wire import Message, Wire

OPTIONAL_CALLS = {"renew": "renew", "acquire-shared": "acquire_shared", "reenter": "reenter"}
METHODS = {"acquire": "acquire", **OPTIONAL_CALLS}
MAX_ERROR_LENGTH = 4096


@dataclass
class Handle:
    runner: Runner
    lock: Any = None


class Case:
    """Each method takes a request, and returns at once unless it says otherwise. The answer is sent later."""

    def __init__(self, wire: Wire, executor: Executor, node_name: str) -> None:
        self._wire = wire
        self._executor = executor
        self._node_name = node_name
        self._resources = Resources()
        self._runners: list[Runner] = []
        self._handles: dict[int, Handle] = {}
        self._pending: dict[int, tuple[Runner, Call]] = {}
        self._grants: dict[int, Grant] = {}
        self._closing = False

    def setup(self, request: Message, setup: Callable[[Node], object]) -> None:
        node = self._node(request)
        self._submit(self._runner(), request, lambda: setup(node), lambda _: self._ok(request))

    def open(self, request: Message, open_lock: Callable[[Node], object]) -> None:
        node = self._node(request)
        handle = self._handles[request["handle"]] = Handle(self._runner())

        def opened(lock: object) -> None:
            if not (hasattr(lock, "acquire") and hasattr(lock, "release")):
                raise TypeError(f"a lock needs acquire and release, and the adapter opened {lock!r}")
            handle.lock = lock
            self._ok(request, calls=[op for op, method in OPTIONAL_CALLS.items() if hasattr(lock, method)])

        self._submit(handle.runner, request, lambda: open_lock(node), opened)

    def hold(self, request: Message) -> None:
        """Make one of the calls that grant or extend a hold."""
        handle = self._handles[request["handle"]]
        method = getattr(handle.lock, METHODS[request["op"]])
        arguments = [] if request["op"] == "renew" else [request["timeout"] / 1000]
        self._submit(handle.runner, request, lambda: method(*arguments), lambda grant: self._granted(request, grant))

    def release(self, request: Message) -> None:
        handle = self._handles[request["handle"]]
        self._submit(handle.runner, request, handle.lock.release, lambda _: self._ok(request))

    def valid(self, request: Message) -> None:
        def answer(held: object) -> None:
            if not held:
                raise NotHeld
            self._ok(request)

        valid = self._grants[request["grant"]].valid
        if valid is None:
            raise ValueError("the grant has no valid")
        self._submit(self._handles[request["handle"]].runner, request, valid, answer)

    def cancel(self, request: Message) -> None:
        if pending := self._pending.get(request["call"]):
            runner, call = pending
            runner.cancel(call)

    def stack(self, request: Message) -> None:
        frames = []
        if pending := self._pending.get(request["call"]):
            runner, call = pending
            frames = runner.frames(call)
        self._ok(request, frames=describe(frames))

    def close(self, request: Message) -> None:
        """End the case. This blocks until the clean-ups and the pending calls have ended."""
        self._closing = True
        for runner, call in self._pending.copy().values():
            runner.cancel(call)
        cleaner = self._executor.runner()
        errors = self._clean(cleaner)
        for runner in self._runners:
            runner.stop()
        errors += self._clean(cleaner)  # those that a pending open added
        cleaner.stop()
        self._executor.close()
        self._handles.clear()
        self._grants.clear()
        self._resources.shared.clear()
        gc.collect()  # or this case's finalizers would run in the next
        if errors:
            log(errors[0])
            self._wire.send(failure(request, errors[0]))
        else:
            self._ok(request)

    def _clean(self, runner: Runner) -> list[BaseException]:
        errors = []
        outcome: queue.SimpleQueue[BaseException | None] = queue.SimpleQueue()
        while self._resources.cleanups:
            runner.submit(Call(self._resources.cleanups.pop(), lambda _: outcome.put(None), outcome.put))
            if error := outcome.get():
                errors.append(error)
        return errors

    def _node(self, request: Message) -> Node:
        return Node(
            name=self._node_name,
            worker=request.get("worker", 0),
            lock_name=request["name"],
            ttl=request["ttl"] / 1000,
            addrs=tuple(request["addrs"]),
            _resources=self._resources,
        )

    def _runner(self) -> Runner:
        self._runners.append(self._executor.runner())
        return self._runners[-1]

    def _submit(
        self, runner: Runner, request: Message, function: Callable[[], object], answer: Callable[[object], None]
    ) -> None:
        """Run `function`, and give its result to `answer`. If either raises, that is the answer."""

        def raised(error: BaseException) -> None:
            self._pending.pop(request["id"], None)
            if not (isinstance(error, Busy | NotHeld) or self._closing):
                log(error)
            self._wire.send(failure(request, error))

        def returned(result: object) -> None:
            del self._pending[request["id"]]
            try:
                answer(result)
            except Exception as error:
                raised(error)

        call = Call(function, returned, raised)
        self._pending[request["id"]] = runner, call
        runner.submit(call)

    def _granted(self, request: Message, grant: object) -> None:
        if not isinstance(grant, Grant):
            raise TypeError(f"{METHODS[request['op']]} must return a Grant or raise, and it returned {grant!r}")
        if grant.lost is not None and not hasattr(grant.lost, "add_done_callback"):
            raise TypeError(f"Grant.lost must be a Future, and it is {grant.lost!r}")

        def lost(future: Any) -> None:
            if not (future.cancelled() or self._closing):
                self._wire.send({"event": "lost", "grant": request["id"]})

        self._grants[request["id"]] = grant
        self._ok(
            request,
            token=grant.token,
            session=grant.session,
            until=None if grant.until is None else math.floor(grant.until * 1000),
            signals=[signal for signal in ("lost", "valid") if getattr(grant, signal) is not None],
        )
        if grant.lost is not None:
            grant.lost.add_done_callback(lost)

    def _ok(self, request: Message, **fields: object) -> None:
        self._wire.send({"id": request["id"], "result": "ok", **fields})


def failure(request: Message, error: BaseException) -> Message:
    """Return the answer that an exception stands for."""
    if isinstance(error, Busy):
        return {"id": request["id"], "result": "busy"}
    if isinstance(error, NotHeld):
        return {"id": request["id"], "result": "not-held"}
    text = "".join(traceback.format_exception_only(error)).strip()
    return {"id": request["id"], "result": "error", "error": text[:MAX_ERROR_LENGTH]}
