"""What check asks of simrun, and how it ends. The guide's test covers a broken promise and a pass."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import locksim

SAVED = Path(__file__).parent / "testdata" / "locksim" / "test_check"


@pytest.fixture
def arguments(tmp_path, monkeypatch, capsys):
    """Put a program that prints its arguments in simrun's place, and return a function that reads them."""
    echo = tmp_path / "simrun"
    echo.write_text(f"#!{sys.executable}\nimport json, sys; print(json.dumps(sys.argv[1:]))")
    echo.chmod(0o755)
    monkeypatch.delenv("LOCKSIM_SIMRUN", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    return lambda: json.loads(capsys.readouterr().out)


def test_each_option_becomes_a_flag(arguments):
    locksim.check(
        "lock.py",
        "redis",
        "etcd",
        topology="sentinel",
        server_config=[Path("redis.conf"), "a,b.yml"],
        faults=["pause", "crash"],
        cases=5,
        depth=0,
        seed=0,
        accept="orphan:acquire:SET",
        first=True,
        wall_clock=True,
        workers=2,
        regressions="-a folder",
    )
    verb, command, *flags = arguments()
    assert verb == "run"
    assert command.startswith("--exec=")
    assert flags == [
        "--regressions=-a folder",
        "--topology=sentinel",
        "--faults=pause,crash",
        "--cases=5",
        "--depth=0",
        "--seed=0",
        "--accept=orphan:acquire:SET",
        "--clock=wall",
        "--workers=2",
        "--server=redis",
        "--server=etcd",
        "--server-config=redis.conf",
        "--server-config=a,b.yml",
        "--first",
        "--until-stdin-closes",
    ]


@pytest.mark.parametrize("file", ["redis.conf", Path("redis.conf")])
def test_one_file_of_settings_needs_no_list(arguments, file):
    locksim.check("lock.py", "redis", server_config=file)
    assert [flag for flag in arguments() if flag.startswith("--server-config")] == ["--server-config=redis.conf"]


def check_in_a_helper():
    locksim.check("lock.py", "redis")


def test_schedules_are_saved_beside_the_test(arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    check_in_a_helper()
    assert f"--regressions={SAVED / 'test_schedules_are_saved_beside_the_test'}" in arguments()


class TestInAClass:
    @pytest.mark.parametrize("name", ["../a b"])
    def test_one(self, arguments, name):
        locksim.check("lock.py", "redis")
        assert f"--regressions={SAVED / 'TestInAClass.test_one[..%2Fa%20b]'}" in arguments()


def test_without_pytest_the_folder_is_named_after_the_function(arguments, monkeypatch):
    monkeypatch.delenv("PYTEST_CURRENT_TEST")
    check_in_a_helper()
    assert f"--regressions={SAVED / 'test_without_pytest_the_folder_is_named_after_the_function'}" in arguments()


@pytest.mark.parametrize("named", ["", "no-such-simrun"])
def test_a_missing_simrun_fails_and_says_how_to_install_it(tmp_path, monkeypatch, named):
    monkeypatch.setenv("LOCKSIM_SIMRUN", named)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(locksim.Undecided, match=f"(?s){named}.*go install"):
        locksim.check("lock.py", "redis")


def test_an_adapter_that_cannot_start_is_no_pass(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("lock.py").write_text("import no_such_library")
    with pytest.raises(locksim.Undecided, match=r"(?s)status 3.*No module named 'no_such_library'"):
        locksim.check("lock.py", "redis", cases=1, workers=1, regressions="saved")


def test_bad_usage_is_no_pass(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(locksim.Undecided, match=r"(?s)status 2.*rediss"):
        locksim.check("lock.py", "rediss", regressions="saved")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_simrun_ends_with_the_test_runner(tmp_path, ending):
    # The wrapper gives the FIFO to the real simrun, so it reads as ended once simrun has. The adapter writes to it.
    os.mkfifo(tmp_path / "alive")
    (tmp_path / "simrun").write_text('#!/bin/sh\nexec "$REAL_SIMRUN" "$@" 9>alive\n')
    (tmp_path / "simrun").chmod(0o755)
    (tmp_path / "lock.py").write_text(
        "import locksim\n"
        "class Lock:\n"
        "    def __init__(self, node): pass\n"
        "    def acquire(self, timeout):\n"
        "        with open('alive', 'w') as alive: alive.write('x')\n"
        "        raise locksim.Busy\n"
        "    def release(self): pass\n"
        "locksim.serve(Lock)\n"
    )
    test = (
        "import locksim, signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "locksim.check('lock.py', 'redis', cases=10**6, workers=1, wall_clock=True, regressions='saved')"
    )
    real = os.environ.get("LOCKSIM_SIMRUN", "simrun")
    environment = {**os.environ, "REAL_SIMRUN": real, "LOCKSIM_SIMRUN": str(tmp_path / "simrun")}
    with (
        subprocess.Popen([sys.executable, "-c", test], cwd=tmp_path, env=environment) as runner,
        (tmp_path / "alive").open("rb", buffering=0) as alive,
    ):
        assert alive.read(1) == b"x"
        runner.send_signal(ending)
        alive.read()
        assert runner.wait() == -ending
