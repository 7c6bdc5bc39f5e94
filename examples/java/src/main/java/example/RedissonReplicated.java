package example;

import io.github.locksim.locksim.Locksim;

/** Redisson's RLock again, with the client in its mode for replicated servers. */
public final class RedissonReplicated {
    private RedissonReplicated() {}

    public static void main(String[] args) {
        Locksim.serve(
                node -> new RedissonWatchdog(
                        RedissonClients.replicatedServers(node).getLock(node.lockName())),
                RedissonWatchdog.declaration("redisson-replicated"));
    }
}
