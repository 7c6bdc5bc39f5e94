"""redis-py's Lock, on the primary that the sentinels name. Run it with --topology sentinel."""

import locksim
import redis
from redis.sentinel import Sentinel

from redis_lock import RedisLock


class SentinelLock(RedisLock):
    def connect(self, node: locksim.Node) -> redis.Redis:
        addrs = [addr.split(":") for addr in node.addrs]
        sentinel = Sentinel([(host, int(port)) for host, port in addrs])
        for client in sentinel.sentinels:
            node.cleanup(client.close)
        primary: redis.Redis = sentinel.master_for("mymaster")
        return primary


if __name__ == "__main__":
    locksim.serve(SentinelLock, name="redis-py-sentinel", fine_ttl=True, workers=2)
