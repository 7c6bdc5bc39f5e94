"""redis-py's Lock: a key that is set with NX and PX, and deleted by its owner."""

import locksim
import redis
from redis.exceptions import LockError


class RedisLock:
    def __init__(self, node: locksim.Node) -> None:
        client = node.shared("client", lambda: self.connect(node))
        node.cleanup(client.close)
        self.lock = client.lock(node.lock_name, timeout=node.ttl)

    def connect(self, node: locksim.Node) -> redis.Redis | redis.RedisCluster:
        return redis.Redis(node.host, node.port)

    def acquire(self, timeout: float) -> locksim.Grant:
        # A blocking acquire does not say which of its tries won, so its caller cannot know when the lease ends.
        if not self.lock.acquire(blocking=False):
            raise locksim.Busy
        return locksim.Grant()

    def renew(self) -> locksim.Grant:
        try:
            self.lock.reacquire()
        except LockError as error:
            raise locksim.NotHeld from error
        return locksim.Grant()

    def release(self) -> None:
        try:
            self.lock.release()
        except LockError as error:
            raise locksim.NotHeld from error


if __name__ == "__main__":
    locksim.serve(RedisLock, name="redis-py", fine_ttl=True, workers=2)
