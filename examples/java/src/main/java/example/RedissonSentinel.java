package example;

import io.github.locksim.locksim.Locksim;

/** Redisson's RLock again, behind Sentinel. Run it with --topology sentinel. */
public final class RedissonSentinel {
    private RedissonSentinel() {}

    public static void main(String[] args) {
        Locksim.serve(
                node -> new RedissonWatchdog(
                        RedissonClients.sentinelServers(node).getLock(node.lockName())),
                RedissonWatchdog.declaration("redisson-sentinel"));
    }
}
