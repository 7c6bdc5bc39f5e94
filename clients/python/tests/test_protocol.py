"""The requests and answers of docs/adapter-protocol.md, for a lock on threads."""

import subprocess
import sys
import time

import pytest

OK = {"result": "ok"}


def lock(acquire="return Grant()", release="pass", init="pass", more="", declaration=""):
    return f"""
class Lock:
    def __init__(self, node): {init}
    def acquire(self, timeout): {acquire}
    def release(self): {release}
    {more}
serve(Lock, {declaration})
"""


def test_ready_declares_the_lock(start):
    before = time.time()
    declaration = """name="orders", lease="renewed", ttl=1.5, fine_ttl=True, reliable_release=True, release_once=True,
        workers=3, permits=2,
        fence="tokens", promises={"lease": ["pause"], "data": [], "notice": None}, setup=print"""
    ready = start(lock(declaration=declaration), opened=False).ready
    assert int(before * 1000) <= ready.pop("now") <= time.time() * 1000
    assert ready == {
        "event": "ready",
        "version": 1,
        "name": "orders",
        "lease": "renewed",
        "ttl": 1500,
        "fine_ttl": True,
        "reliable_release": True,
        "release_once": True,
        "workers": 3,
        "permits": 2,
        "fence": "tokens",
        "promises": {"lease": ["pause"], "data": [], "notice": None},
        "setup": True,
    }


def test_the_node_has_what_open_gave(start):
    init = "print(ascii([node.name, node.worker, node.lock_name, node.ttl, node.host, node.port, node.addrs]))"
    peer = start(lock(init=init))
    assert peer.printed() == ascii(["A", 0, "jöbs", 2.5, "127.0.0.1", 7, ("127.0.0.1:7", "127.0.0.2:8")])


def test_setup_gets_a_node_whose_cleanups_run(start):
    peer = start(lock(declaration="setup=lambda node: node.cleanup(lambda: print(node.addr))"), opened=False)
    peer.begin()
    assert peer.ask("setup", addr="127.0.0.1:7", addrs=["127.0.0.1:7"], name="jobs", ttl=1000) == OK
    assert peer.ask("close") == OK
    assert peer.printed() == "127.0.0.1:7"


@pytest.mark.parametrize(
    ("op", "method"),
    [
        ("renew", "def renew(self): return Grant(token=1500)"),
        ("reenter", "def reenter(self, timeout): return Grant(token=int(timeout * 1000))"),
        ("acquire-shared", "def acquire_shared(self, timeout): return Grant(token=int(timeout * 1000))"),
    ],
)
def test_an_optional_call_is_listed_and_made(start, op, method):
    peer = start(lock(more=method))
    assert peer.open(2)["calls"] == [op]
    assert peer.call(op)["token"] == 1500


def test_a_grant_keeps_all_64_bits_and_claims_no_more_time_than_it_has(start):
    peer = start(lock("return Grant(token=2**63 - 1, session=-(2**63), until=2082758431.0009)"))
    assert peer.call("acquire") == {
        "result": "ok",
        "token": 2**63 - 1,
        "session": -(2**63),
        "until": 2082758431000,
        "signals": [],
    }


def test_the_certain_answers(start):
    peer = start(lock("raise Busy", "raise NotHeld"))
    assert peer.call("acquire") == {"result": "busy"}
    assert peer.call("release") == {"result": "not-held"}
    assert peer.errors.read_text() == ""


@pytest.mark.parametrize("error", ["OSError", "SystemExit"])
def test_any_other_exception_is_unknown_and_logged(start, error):
    peer = start(lock(f"raise {error}('no route')"))
    assert peer.call("acquire") == {"result": "error", "error": f"{error}: no route"}
    assert peer.errors.read_text().splitlines()[1] == f'  File "{peer.file}", line 6, in acquire'
    assert peer.call("release") == OK


def test_a_long_error_fits_in_a_message(start):
    assert len(start(lock("raise OSError('é' * 2**20)")).call("acquire")["error"]) == 4096


@pytest.mark.parametrize(
    ("result", "complaint"),
    [
        ("False", "must return a Grant"),
        ("None", "must return a Grant"),
        ("Grant(token=b'7')", "not JSON serializable"),
        ("Grant(lost=threading.Event())", "must be a Future"),
        ("asyncio.sleep(0)", "async def"),
    ],
)
def test_a_mistaken_result_is_no_grant(start, result, complaint):
    answer = start(lock(f"return {result}")).call("acquire")
    assert answer["result"] == "error"
    assert complaint in answer["error"]


def test_an_open_that_returns_no_lock_fails(start):
    peer = start("serve(lambda node: None)", opened=False)
    peer.begin()
    assert "needs acquire and release" in peer.open()["error"]


def test_an_unknown_request_is_an_error(start):
    assert "unexpected request 'dance'" in start(lock()).ask("dance")["error"]


def test_each_handle_has_one_thread_of_its_own(start):
    peer = start(lock("return Grant(token=threading.get_ident())", init="print(threading.get_ident())"))
    peer.open(2)
    threads = [int(peer.printed()), int(peer.printed())]
    assert threads[0] != threads[1]
    assert [peer.call("acquire", handle)["token"] for handle in (1, 2, 1, 2)] == threads * 2


def test_valid_asks_the_grant(start):
    peer = start(lock("self.held = True; return Grant(valid=lambda: self.held)", "self.held = False"))
    grant = peer.start("acquire")
    assert peer.answer(grant)["signals"] == ["valid"]
    assert peer.ask("valid", handle=1, grant=grant) == OK
    peer.call("release")
    assert peer.ask("valid", handle=1, grant=grant) == {"result": "not-held"}


FUTURE = "self.lost = concurrent.futures.Future()"


@pytest.mark.parametrize("loss", ["set_result(None)", "set_exception(OSError())"])
def test_a_loss_is_sent(start, loss):
    peer = start(lock("return Grant(lost=self.lost)", f"self.lost.{loss}", FUTURE))
    grant = peer.start("acquire")
    assert peer.answer(grant)["signals"] == ["lost"]
    peer.start("release")
    assert peer.receive() == {"event": "lost", "grant": grant}


def test_an_early_loss_follows_its_grant(start):
    peer = start(lock("self.lost.set_result(None); return Grant(lost=self.lost)", init=FUTURE))
    grant = peer.start("acquire")
    assert peer.answer(grant)["result"] == "ok"
    assert peer.receive() == {"event": "lost", "grant": grant}


def test_a_cancelled_future_is_no_loss(start):
    peer = start(lock("return Grant(lost=self.lost)", "self.lost.cancel()", FUTURE))
    peer.call("acquire")
    assert peer.call("release") == OK


def test_closing_the_client_is_no_loss(start):
    peer = start(lock("return Grant(lost=self.lost)", init=f"{FUTURE}; node.cleanup(lambda: self.lost.set_result(0))"))
    peer.call("acquire")
    assert peer.ask("close") == OK


# Handle 1 waits in acquire until its hook runs, or until handle 2 releases.
WAITER = """
wake = threading.Event()
class Lock:
    def __init__(self, node): pass
    def acquire(self, timeout):
        on_cancel(lambda: (print("hook"), wake.set()))
        print("waiting")
        wake.wait()
        wake.clear()
        raise Busy
    def release(self): wake.set()
serve(Lock)
"""


def test_cancel_runs_the_hook(start):
    peer = start(WAITER)
    call = peer.start("acquire")
    assert peer.printed() == "waiting"
    peer.send("cancel", call=call)
    assert peer.answer(call) == {"result": "busy"}


def test_a_hook_that_comes_after_the_cancel_still_runs(start):
    peer = start("""
        go, wake = threading.Event(), threading.Event()
        class Lock:
            def __init__(self, node): pass
            def acquire(self, timeout):
                go.wait()
                on_cancel(wake.set)
                wake.wait()
                raise Busy
            def release(self): go.set()
        serve(Lock)
    """)
    peer.open(2)
    call = peer.start("acquire")
    peer.send("cancel", call=call)
    release = peer.start("release", 2)
    assert {m["id"]: m["result"] for m in (peer.receive(), peer.receive())} == {call: "busy", release: "ok"}


def test_a_late_cancel_does_not_reach_the_next_call(start):
    peer = start(WAITER)
    peer.open(2)
    peer.call("release", 2)
    first = peer.start("acquire")
    peer.answer(first)
    peer.start("acquire")
    assert [peer.printed(), peer.printed()] == ["waiting", "waiting"]
    peer.send("cancel", call=first)
    peer.start("release", 2)
    assert {peer.receive()["result"], peer.receive()["result"]} == {"ok", "busy"}
    assert peer.ask("close") == OK
    peer.hang_up()
    assert peer.process.stdout.read() == ""


def test_stack_has_the_adapters_frames_and_marks_a_librarys(start, tmp_path):
    library = tmp_path / "site-packages" / "waits.py"
    library.parent.mkdir()
    library.write_text("import threading\ndef forever(): print('waiting'); threading.Event().wait()\n")
    peer = start(f"import sys; sys.path.append({str(library.parent)!r}); import waits" + lock("waits.forever()"))
    call = peer.start("acquire")
    assert peer.printed() == "waiting"
    assert peer.ask("stack", call=call)["frames"] == [
        {"function": "waits.forever", "place": f"{library}:2", "library": True},
        {"function": "__main__.acquire", "place": f"{peer.file}:6"},
    ]
    assert peer.ask("stack", call=999)["frames"] == []


def test_begin_seeds_random(start):
    peer = start(lock("return Grant(token=random.getrandbits(60))"), opened=False)
    tokens = []
    for seed in (5, 6, 5):
        peer.begin(seed)
        peer.open()
        tokens.append(peer.call("acquire")["token"])
        peer.ask("close")
    assert tokens[0] == tokens[2] != tokens[1]


def test_a_shared_value_lasts_for_one_case(start):
    init = "self.value = node.shared('client', lambda: random.getrandbits(60))"
    peer = start(lock("return Grant(token=self.value)", init=init))
    peer.open(2)
    first = peer.call("acquire", 1)
    assert peer.call("acquire", 2) == first
    peer.ask("close")
    peer.begin(seed=2)
    peer.open()
    assert peer.call("acquire") != first


def test_a_shared_value_that_failed_is_made_again(start):
    peer = start(lock(init="node.shared('client', lambda: 1 / node.worker)"), opened=False)
    peer.begin()
    assert "ZeroDivisionError" in peer.open(1)["error"]
    assert peer.open(2)["result"] == "ok"
    assert peer.open(1)["result"] == "ok"


def test_close_runs_every_cleanup_last_first_and_reports_a_failure(start):
    init = "[node.cleanup(f) for f in (lambda: print(1), lambda: 1 / 0, lambda: print(2))]; raise OSError"
    peer = start(lock(init=init), opened=False)
    peer.begin()
    assert peer.open()["result"] == "error"
    assert "ZeroDivisionError" in peer.ask("close")["error"]
    assert [peer.printed(), peer.printed()] == ["2", "1"]


def test_close_ends_pending_calls_before_it_answers(start):
    peer = start(WAITER)
    call = peer.start("acquire")
    close = peer.send("close")
    assert peer.answer(call) == {"result": "busy"}
    assert peer.answer(close) == OK


def test_close_runs_a_cleanup_that_a_pending_open_adds(start):
    init = "e = threading.Event(); node.cleanup(e.set); print('opening'); e.wait(); node.cleanup(lambda: print('late'))"
    peer = start(lock(init=init), opened=False)
    peer.begin()
    opening = peer.send_open()
    assert peer.printed() == "opening"
    close = peer.send("close")
    peer.answer(opening)
    assert peer.answer(close) == OK
    assert peer.printed() == "late"


def test_close_leaves_no_thread_of_a_handle(start):
    peer = start(lock("return Grant(token=sum(t.name == 'locksim-handle' for t in threading.enumerate()))"))
    peer.open(2)
    assert peer.call("acquire")["token"] == 2
    peer.ask("close")
    peer.begin()
    peer.open()
    assert peer.call("acquire")["token"] == 1


def test_the_process_ends_with_the_socket_whatever_is_running(start):
    forever = "threading.Event().wait"
    peer = start(lock(init=f"threading.Thread(target={forever}, daemon=False).start(); node.cleanup({forever})"))
    peer.send("close")
    peer.hang_up()
    assert peer.process.wait(60) == 0


def test_an_adapter_that_is_run_by_hand_says_how_to_run_it(tmp_path):
    (tmp_path / "my lock.py").write_text("import locksim; locksim.serve(print)")
    result = subprocess.run([sys.executable, "my lock.py"], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 1
    assert "simrun run --exec" in result.stderr
    assert "my lock.py" in result.stderr
