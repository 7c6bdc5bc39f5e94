"""kazoo's Lock: a queue of ephemeral nodes in ZooKeeper."""

from concurrent.futures import Future

import locksim
from kazoo.client import KazooClient, KazooState
from kazoo.exceptions import LockTimeout


class Connection:
    """A client with the state listener that kazoo asks for. Any hold is lost once the session is in doubt."""

    def __init__(self, node: locksim.Node) -> None:
        self.client = KazooClient(hosts=node.addr, timeout=node.ttl)
        node.cleanup(self.client.close)
        node.cleanup(self.client.stop)
        self.lost: Future[None] = Future()
        self.client.add_listener(self.changed)
        self.client.start()

    def changed(self, state: str) -> None:
        if state == KazooState.CONNECTED:
            self.session, self.lost = self.client.client_id[0], Future()
        elif not self.lost.done():
            self.lost.set_result(None)


class KazooLock:
    def __init__(self, node: locksim.Node) -> None:
        self.connection = node.shared("connection", lambda: Connection(node))
        self.lock = self.connection.client.Lock(f"/locks/{node.lock_name}", node.name)

    def acquire(self, timeout: float) -> locksim.Grant:
        locksim.on_cancel(self.lock.cancel)
        try:
            acquired = self.lock.acquire(timeout=timeout)
        except LockTimeout as error:
            raise locksim.Busy from error
        if not acquired:
            raise locksim.Busy
        return locksim.Grant(session=self.connection.session, lost=self.connection.lost)

    def release(self) -> None:
        if not self.lock.release():
            raise locksim.NotHeld


if __name__ == "__main__":
    locksim.serve(KazooLock, name="kazoo", lease="session", workers=2)
