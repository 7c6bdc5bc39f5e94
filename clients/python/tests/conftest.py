"""Plays simrun's side of the protocol to an adapter in a real process."""

import json
import socket
import subprocess
import sys
import textwrap

import pytest

PRELUDE = """\
import asyncio, concurrent.futures, random, threading, time
from locksim import Busy, Grant, NotHeld, on_cancel, serve
"""
ADDRS = ["127.0.0.1:7", "127.0.0.2:8"]  # never dialled


class Peer:
    def __init__(self, folder, source):
        self.file = folder / "adapter.py"
        self.file.write_text(PRELUDE + textwrap.dedent(source))
        self.errors = folder / "stderr"
        self.socket, theirs = socket.socketpair()
        self.socket.settimeout(60)
        with theirs, self.errors.open("w") as errors:
            self.process = subprocess.Popen(
                ["sh", "-c", 'exec "$@" 3<&0 </dev/null', "sh", sys.executable, "-u", self.file],
                stdin=theirs,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            )
        self.lines = self.socket.makefile("rb")
        self.last_id = 0
        self.ready = self.receive()

    def send(self, op, **fields):
        self.last_id += 1
        self.socket.sendall(json.dumps({"id": self.last_id, "op": op, **fields}).encode() + b"\n")
        return self.last_id

    def receive(self):
        line = self.lines.readline()
        assert line, self.errors.read_text()
        return json.loads(line)

    def answer(self, request):
        message = self.receive()
        assert message.pop("id", None) == request, message
        return message

    def ask(self, op, **fields):
        return self.answer(self.send(op, **fields))

    def begin(self, seed=1):
        assert self.ask("begin", node="A", seed=seed) == {"result": "ok"}

    def send_open(self, handle=1):
        return self.send("open", handle=handle, worker=handle - 1, addr=ADDRS[0], addrs=ADDRS, name="jöbs", ttl=2500)

    def open(self, handle=1):
        return self.answer(self.send_open(handle))

    def start(self, op, handle=1):
        return self.send(op, handle=handle, timeout=1500)

    def call(self, op, handle=1):
        return self.answer(self.start(op, handle))

    def printed(self):
        """Wait for the adapter's next line of output."""
        return self.process.stdout.readline().rstrip("\n")

    def hang_up(self):
        self.lines.close()
        self.socket.close()


@pytest.fixture
def start(tmp_path):
    """Start an adapter from its source and, unless told not to, begin a case and open a handle."""
    peers = []

    def start(source, opened=True):
        peer = Peer(tmp_path, source)
        peers.append(peer)
        if opened:
            peer.begin()
            assert peer.open()["result"] == "ok"
        return peer

    yield start
    for peer in peers:
        peer.hang_up()
        peer.process.kill()
        peer.process.communicate()
