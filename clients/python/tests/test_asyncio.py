"""What differs for a lock whose methods are coroutines."""

OK = {"result": "ok"}


def lock(acquire="return Grant()", release="pass", init="pass"):
    return f"""
class Lock:
    def __init__(self, node): {init}
    async def acquire(self, timeout): {acquire}
    async def release(self): {release}
serve(Lock)
"""


def test_each_handle_has_one_task_in_the_nodes_loop(start):
    acquire = "return Grant(token=id(asyncio.current_task()), session=id(asyncio.get_running_loop()))"
    peer = start(lock(acquire, init="print(id(asyncio.current_task()))"))
    peer.open(2)
    tasks = [int(peer.printed()), int(peer.printed())]
    grants = [peer.call("acquire", handle) for handle in (1, 2, 1, 2)]
    assert tasks[0] != tasks[1]
    assert [grant["token"] for grant in grants] == tasks * 2
    assert len({grant["session"] for grant in grants}) == 1


def test_an_async_open_shares_a_value_and_awaits_its_cleanup(start):
    peer = start(
        """
        class Lock:
            async def acquire(self, timeout): raise Busy
            async def release(self): raise NotHeld
        async def say(word):
            await asyncio.sleep(0)
            print(word)
        async def open_lock(node):
            await node.shared_async("client", lambda: say("connect"))
            node.cleanup(lambda: say("close"))
            return Lock()
        serve(open_lock)
        """,
        opened=False,
    )
    peer.begin()
    peer.send_open(1)
    peer.send_open(2)
    assert [peer.receive()["result"], peer.receive()["result"]] == ["ok", "ok"]
    assert peer.call("acquire") == {"result": "busy"}
    assert peer.ask("close") == OK
    assert [peer.printed() for _ in range(3)] == ["connect", "close", "close"]


WAIT = "asyncio.get_running_loop().call_soon(print, 'waiting'); await asyncio.Event().wait()"


def test_cancel_cancels_the_call_and_not_the_next(start):
    peer = start(lock(WAIT, "await asyncio.wait_for(asyncio.sleep(0.001), 60)"))
    call = peer.start("acquire")
    assert peer.printed() == "waiting"
    peer.send("cancel", call=call)
    assert "CancelledError" in peer.answer(call)["error"]
    release = peer.start("release")
    peer.send("cancel", call=call)
    assert peer.answer(release) == OK


def test_a_cancel_that_comes_at_once_is_not_lost(start):
    peer = start(lock(WAIT))
    call = peer.start("acquire")
    peer.send("cancel", call=call)
    assert "CancelledError" in peer.answer(call)["error"]


def test_a_watchdogs_task_can_be_the_loss(start):
    peer = start(lock("return Grant(lost=asyncio.create_task(asyncio.sleep(0)))"))
    grant = peer.start("acquire")
    assert peer.answer(grant)["signals"] == ["lost"]
    assert peer.receive() == {"event": "lost", "grant": grant}


def test_stack_follows_the_awaits(start):
    peer = start(f"async def inner(): {WAIT}" + lock("await inner()"))
    call = peer.start("acquire")
    assert peer.printed() == "waiting"
    assert peer.ask("stack", call=call)["frames"] == [
        {"function": "__main__.inner", "place": f"{peer.file}:3"},
        {"function": "__main__.acquire", "place": f"{peer.file}:6"},
    ]


def test_close_ends_pending_calls_and_stray_tasks(start):
    init = "self.t = asyncio.create_task(asyncio.Event().wait()); self.t.add_done_callback(lambda _: print('end'))"
    peer = start(lock(WAIT, init=init))
    call = peer.start("acquire")
    assert peer.printed() == "waiting"
    close = peer.send("close")
    assert peer.answer(call)["result"] == "error"
    assert peer.answer(close) == OK
    assert peer.printed() == "end"
    peer.begin()
    assert peer.open()["result"] == "ok"
