"""python-etcd3's Lock: one key, on an etcd lease that its holder refreshes."""

import etcd3
import locksim


class Etcd3Lock:
    def __init__(self, node: locksim.Node) -> None:
        client = etcd3.client(node.host, node.port)
        node.cleanup(client.close)
        self.lock = client.lock(node.lock_name, ttl=int(node.ttl))

    def acquire(self, timeout: float) -> locksim.Grant:
        if not self.lock.acquire(timeout=timeout):
            raise locksim.Busy
        return locksim.Grant(session=self.lock.lease.id)

    def renew(self) -> locksim.Grant:
        (reply,) = self.lock.refresh()
        if reply.TTL <= 0:
            raise locksim.NotHeld
        return locksim.Grant()

    def release(self) -> None:
        if not self.lock.release():
            raise locksim.NotHeld


if __name__ == "__main__":
    locksim.serve(Etcd3Lock, name="python-etcd3", lease="session")
