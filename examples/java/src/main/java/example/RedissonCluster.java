package example;

import io.github.locksim.locksim.Locksim;

/** Redisson's RLock again, on a Cluster. Run it with --topology cluster. */
public final class RedissonCluster {
    private RedissonCluster() {}

    public static void main(String[] args) {
        Locksim.serve(
                node -> new RedissonWatchdog(
                        RedissonClients.clusterServers(node).getLock(node.lockName())),
                RedissonWatchdog.declaration("redisson-cluster"));
    }
}
