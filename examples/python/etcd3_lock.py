"""python-etcd3's Lock: one key, on an etcd lease that its holder refreshes."""

import json

import etcd3
import locksim

# While etcd cannot be reached, the client's watch thread opens one stream after another, and never sleeps. That takes a
# whole core, and simulated time cannot pass. This option of gRPC's makes a new stream wait for the connection.
WATCHES_WAIT = json.dumps({"methodConfig": [{"name": [{"service": "etcdserverpb.Watch"}], "waitForReady": True}]})


class Etcd3Lock:
    def __init__(self, node: locksim.Node) -> None:
        client = etcd3.client(node.host, node.port, grpc_options=[("grpc.service_config", WATCHES_WAIT)])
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
