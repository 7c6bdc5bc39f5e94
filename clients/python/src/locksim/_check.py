"""Runs simrun from a test."""

import inspect
import os
import shutil
import subprocess
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from ._command import Adapter, command

File = os.PathLike[str] | str


class BrokenPromise(AssertionError):
    """The lock broke a promise. The message is the story."""

    __module__ = "locksim"


class Undecided(Exception):
    """simrun gave no verdict, or could not be run. This is never a pass."""

    __module__ = "locksim"


def check(
    adapter: Adapter,
    server: str,
    *more_servers: str,
    topology: str | None = None,
    server_config: File | Sequence[File] = (),
    faults: str | Sequence[str] = (),
    cases: int | None = None,
    depth: int | None = None,
    seed: int | None = None,
    accept: str | Sequence[str] = (),
    first: bool = False,
    wall_clock: bool = False,
    workers: int | None = None,
    regressions: File | None = None,
) -> None:
    """Replay the test's saved schedules, and then search for a broken promise. On a pass, print what was covered.

    Args:
        adapter: The program that calls `serve`: its path, its module, or a class or function that it defines.
        server: "redis", "valkey", "zookeeper", "etcd", "postgres" or "mysql". Name one for each of `Node.addrs`.
        topology: "sentinel" or "cluster", for Redis or Valkey. `Node.addrs` then has the sentinels, or the nodes.
        server_config: A file of your own settings, in the server's format: one for all the servers, or one for each.
        faults: The kinds of fault to try, as `simrun run --faults` takes them.
        cases: How many cases to run.
        depth: Try every placement of up to this many faults.
        seed: The search's seed. By default each run has a new one.
        accept: The ids of known findings, which are reported and do not fail.
        first: Stop at the first broken promise.
        wall_clock: Run on real time, against stock servers.
        workers: How many processes run cases. The default is one for each core.
        regressions: The folder of the saved schedules, to which each broken promise is added. The default is
            testdata/locksim/FILE/TEST, beside the test's file.

    Raises:
        BrokenPromise: The lock broke a promise.
        Undecided: simrun could not decide, refused its arguments, or is not installed.
    """
    __tracebackhide__ = True  # pytest then shows the test's line, and not this function
    options = {
        "exec": command(adapter),
        "regressions": regressions or default_regressions(),
        "topology": topology,
        "faults": commas(faults),
        "cases": cases,
        "depth": depth,
        "seed": seed,
        "accept": commas(accept),
        "clock": "wall" if wall_clock else None,
        "workers": workers,
    }
    arguments = [f"--{name}={value}" for name, value in options.items() if value is not None]
    arguments += [f"--server={name}" for name in (server, *more_servers)]
    files = [server_config] if isinstance(server_config, (str, os.PathLike)) else server_config
    arguments += [f"--server-config={os.fspath(file)}" for file in files]
    if first:
        arguments.append("--first")
    status, story, log = simrun(["run", *arguments])
    if status == 0:
        print(story, end="")
        print(log, end="", file=sys.stderr)
    elif status == 1:
        print(log, end="", file=sys.stderr)
        raise BrokenPromise(f"the lock broke a promise\n\n{story}")
    else:
        raise Undecided(f"simrun gave no verdict, and ended with status {status}\n\n{story}{log}")


def commas(words: str | Sequence[str]) -> str | None:
    return (words if isinstance(words, str) else ",".join(words)) or None


def default_regressions() -> Path:
    """Return the folder for the test that is running, which is the outermost caller that is named as a test."""
    __tracebackhide__ = True
    callers = [frame.f_code for frame, _ in traceback.walk_stack(inspect.currentframe())]
    # pytest's name for the test has its class and its parameters: "test_a.py::TestLock::test_b[x] (call)".
    name = os.environ.get("PYTEST_CURRENT_TEST", "").partition("::")[2].rpartition(" ")[0].replace("::", ".")
    function = name.partition("[")[0].rpartition(".")[2]
    tests = [code for code in callers if (code.co_name == function if name else code.co_name.startswith("test"))]
    if not tests:
        raise Undecided("check was not called by a test, so give it a folder as regressions")
    file = Path(tests[-1].co_filename).absolute()
    return file.parent / "testdata" / "locksim" / file.stem / quote(name or tests[-1].co_name, safe="[]")


def simrun(arguments: list[str]) -> tuple[int, str, str]:
    """Run simrun, and return its status, output and errors. It ends if this process does, or is interrupted."""
    __tracebackhide__ = True
    named = os.environ.get("LOCKSIM_SIMRUN")
    program = shutil.which(named or "simrun")
    if program is None:
        problem = f"LOCKSIM_SIMRUN is {named!r}, which is not a program" if named else "simrun is not on PATH"
        raise Undecided(
            f"{problem}. Download it from\n"
            "https://github.com/locksim/locksim/releases, or run\n"
            "    go install github.com/locksim/locksim/cmd/simrun@latest\n"
            "and put it on PATH, or name it in LOCKSIM_SIMRUN."
        )
    reader, writer = os.pipe()
    with os.fdopen(reader, "rb") as stdin, os.fdopen(writer, "wb") as lifeline:
        process = subprocess.Popen(
            [program, *arguments, "--until-stdin-closes"],
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )
        try:
            story, log = process.communicate()
        except BaseException:
            lifeline.close()
            process.communicate()
            raise
    return process.returncode, story, log
