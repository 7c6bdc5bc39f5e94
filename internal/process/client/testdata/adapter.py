"""An adapter with no helper package, for a Redis lock with no library. Each argument names a quirk."""

import json
import os
import queue
import signal
import socket
import subprocess
import sys
import threading
import time

QUIRKS = dict((word + "=").split("=")[:2] for word in sys.argv[1:])
IF_OWNER = "if redis.call('GET', KEYS[1]) == ARGV[1] then return redis.call(%s) end return 0"
FRAMING = "\ufeff%s\r\n\r\n" if "windows" in QUIRKS else "%s\n"
writing = threading.Lock()


def say(**message):
    with writing:
        os.write(3, (FRAMING % json.dumps(message)).encode())


class Lock:
    def __init__(self, m):
        host, port = m["addr"].split(":")
        self.address, self.name, self.ttl = (host, int(port)), m["name"], m["ttl"]
        self.connection = None
        self.cancelled, self.released = threading.Event(), threading.Event()
        self.mutex = threading.Lock()

    def ask(self, *words):
        with self.mutex:
            try:
                if self.connection is None:
                    self.connection = socket.create_connection(self.address, timeout=5)
                    if "keep-alive" in QUIRKS:
                        self.keep_alive()
                request = [f"*{len(words)}"] + [f"${len(str(w))}\r\n{w}" for w in words]
                self.connection.sendall("\r\n".join(request).encode() + b"\r\n")
                reply = self.connection.recv(4096).decode().strip()
                if reply[:1] in ("", "-"):
                    raise OSError(reply or "closed")
                return reply
            except OSError:
                self.disconnect()
                raise

    def keep_alive(self):
        self.connection.settimeout(None)
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for option, value in ((socket.TCP_KEEPIDLE, 2), (socket.TCP_KEEPINTVL, 1), (socket.TCP_KEEPCNT, 3)):
            self.connection.setsockopt(socket.IPPROTO_TCP, option, value)

    def disconnect(self):
        if self.connection is not None:
            self.connection.close()
        self.connection = None

    def acquire(self, m):
        misbehave()
        self.owner, end = os.urandom(8).hex(), time.monotonic() + m["timeout"] / 1000
        while True:
            until = time.time() * 1000 + self.ttl
            if self.ask("SET", self.name, self.owner, "NX", "PX", self.ttl) == "+OK":
                break
            if time.monotonic() + 0.1 > end or self.cancelled.wait(0.1):
                return {"result": "busy"}
        if "clock" in QUIRKS:
            return {"token": str(time.time_ns())}
        if "watchdog" in QUIRKS:
            self.released = threading.Event()
            self.watchdog = threading.Thread(target=self.watch, args=(m["id"], self.owner, self.released))
            return {"signals": ["lost"]}
        return {"until": until}

    def watch(self, grant, owner, released):
        while not released.wait(self.ttl / 3000):
            if self.ask("EVAL", IF_OWNER % "'PEXPIRE', KEYS[1], ARGV[2]", 1, self.name, owner, self.ttl) == ":0":
                say(event="lost", grant=grant)
                return

    def release(self, m):
        self.released.set()
        if "blind" in QUIRKS:
            self.ask("DEL", self.name)  # whoever has it
        elif self.ask("EVAL", IF_OWNER % "'DEL', KEYS[1]", 1, self.name, self.owner) == ":0":
            return {"result": "not-held"}
        return {}


def misbehave():
    if QUIRKS.keys() & {"exit", "spin", "hang", "send", "real-timeout", "hang-up"}:
        print("about to misbehave", file=sys.stderr)
    if "exit" in QUIRKS:
        os._exit(7)
    while "spin" in QUIRKS:
        pass
    if "hang" in QUIRKS:
        threading.Event().wait()
    if "send" in QUIRKS:
        os.write(3, QUIRKS["send"].encode() * int(QUIRKS.get("times", 1)) + b"\n")
    if "real-timeout" in QUIRKS:
        signal.sigtimedwait([signal.SIGUSR1], 3600)
    if "real-timer" in QUIRKS:
        signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
    if "hang-up" in QUIRKS:
        os.dup2(os.open(os.devnull, os.O_RDWR), 3)
        os.kill(os.getpid(), signal.SIGUSR2)
    if "child" in QUIRKS:
        subprocess.run(["sleep", "10"], check=True)
    if "look-up" in QUIRKS:
        socket.getaddrinfo("redis.invalid", 6379)
    if "dial" in QUIRKS:
        host, port = QUIRKS["dial"].split(":")
        socket.create_connection((host, int(port)), timeout=5).close()


def work(lock, requests):
    for m in iter(requests.get, None):
        lock.watchdog = None
        try:
            say(id=m["id"], **{"result": "ok", **getattr(lock, m["op"])(m)})
        except OSError as error:
            say(id=m["id"], result="error", error=repr(error))
        if lock.watchdog:
            lock.watchdog.start()
    lock.released.set()
    lock.disconnect()


def frames(thread):
    frame = sys._current_frames()[thread.ident]
    while frame:
        if frame.f_code.co_filename == __file__ and frame.f_code.co_name != "work":
            yield {"function": frame.f_code.co_name, "place": f"{__file__}:{frame.f_lineno}"}
        frame = frame.f_back


def main():
    for ignored in (signal.SIGALRM, signal.SIGUSR2):
        signal.signal(ignored, lambda *_: None)
    declared = json.loads(QUIRKS.get("declare", "{}"))
    say(**{"event": "ready", "version": 1, "now": time.time() * 1000, "name": "plain", **declared})
    handles, calls = {}, {}
    for m in map(json.loads, os.fdopen(3, closefd=False)):
        answer = {}
        if m["op"] == "open":
            lock, requests = Lock(m), queue.Queue()
            handles[m["handle"]] = lock, requests, threading.Thread(target=work, args=(lock, requests), daemon=True)
            handles[m["handle"]][2].start()
        elif m["op"] == "cancel":
            calls[m["call"]][0].cancelled.set()
            continue
        elif m["op"] == "stack":
            answer = {"frames": list(frames(calls[m["call"]][2]))}
        elif m["op"] == "close":
            for _, requests, thread in handles.values():
                requests.put(None)
                thread.join(10)
            handles.clear()
            if "bad-close" in QUIRKS:
                answer = {"result": "error", "error": "it would not"}
        elif "handle" in m:
            lock, requests, _ = calls[m["id"]] = handles[m["handle"]]
            lock.cancelled.clear()
            requests.put(m)
            continue
        say(id=m["id"], **{"result": "ok", **answer})
    threading.Event().wait(3600 if "hang-up" in QUIRKS else 0)


main()
