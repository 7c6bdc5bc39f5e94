"""redis-py's Lock, on the primary that has its key's slot. Run it with --topology cluster."""

import locksim
from redis.cluster import ClusterNode, RedisCluster

from redis_lock import RedisLock


class ClusterLock(RedisLock):
    def connect(self, node: locksim.Node) -> RedisCluster:
        addrs = [addr.split(":") for addr in node.addrs]
        return RedisCluster(startup_nodes=[ClusterNode(host, int(port)) for host, port in addrs])


if __name__ == "__main__":
    locksim.serve(ClusterLock, name="redis-py-cluster", fine_ttl=True, workers=2)
