"""The Lock of redis.asyncio, which has the design of redis-py's other Lock."""

import locksim
import redis.asyncio
from redis.exceptions import LockError


class RedisAsyncioLock:
    def __init__(self, node: locksim.Node) -> None:
        client = node.shared("client", lambda: redis.asyncio.Redis(host=node.host, port=node.port))
        node.cleanup(client.aclose)
        self.lock = client.lock(node.lock_name, timeout=node.ttl)

    async def acquire(self, timeout: float) -> locksim.Grant:
        # A blocking acquire does not say which of its tries won, so its caller cannot know when the lease ends.
        if not await self.lock.acquire(blocking=False):
            raise locksim.Busy
        return locksim.Grant()

    async def renew(self) -> locksim.Grant:
        try:
            await self.lock.reacquire()
        except LockError as error:
            raise locksim.NotHeld from error
        return locksim.Grant()

    async def release(self) -> None:
        try:
            await self.lock.release()
        except LockError as error:
            raise locksim.NotHeld from error


if __name__ == "__main__":
    locksim.serve(RedisAsyncioLock, name="redis-py-asyncio", fine_ttl=True, workers=2)
