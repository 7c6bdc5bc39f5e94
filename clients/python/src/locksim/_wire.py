"""JSON lines on the socket that simrun gives an adapter."""

import contextlib
import json
import socket
import threading
from collections.abc import Iterator
from typing import Any

Message = dict[str, Any]


class Wire:
    """One thread reads requests, and any thread may send."""

    def __init__(self, descriptor: int) -> None:
        """Raises OSError if the descriptor is not a socket."""
        self._socket = socket.socket(fileno=descriptor)
        self._socket.setblocking(True)  # whatever socket.setdefaulttimeout says
        self._socket.set_inheritable(False)
        self._sending = threading.Lock()

    def requests(self) -> Iterator[Message]:
        """Yield each request until the socket closes."""
        with contextlib.suppress(ConnectionError), self._socket.makefile("rb") as lines:
            yield from map(json.loads, lines)

    def send(self, message: Message) -> None:
        """Send the message, without the fields that are None."""
        line = json.dumps({name: value for name, value in message.items() if value is not None}) + "\n"
        with self._sending, contextlib.suppress(ConnectionError):
            self._socket.sendall(line.encode())
