package example;

import io.github.locksim.locksim.Node;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.BaseMasterSlaveServersConfig;
import org.redisson.config.Config;
import org.redisson.config.ReadMode;

/** A node's Redisson client, with small pools. Its timeouts and retries are the defaults. */
final class RedissonClients {
    private RedissonClients() {}

    static RedissonClient singleServer(Node node) throws Exception {
        Config config = new Config();
        config.useSingleServer()
                .setAddress("redis://" + node.addr())
                .setConnectionMinimumIdleSize(1)
                .setConnectionPoolSize(4);
        return shared(node, config);
    }

    /** Is the mode for a managed Redis, whose nodes Redisson polls to find the master. */
    static RedissonClient replicatedServers(Node node) throws Exception {
        Config config = new Config();
        useOnlyTheMaster(config.useReplicatedServers().addNodeAddress("redis://" + node.addr()));
        return shared(node, config);
    }

    static RedissonClient sentinelServers(Node node) throws Exception {
        Config config = new Config();
        useOnlyTheMaster(config.useSentinelServers().setMasterName("mymaster").addSentinelAddress(urls(node)));
        return shared(node, config);
    }

    static RedissonClient clusterServers(Node node) throws Exception {
        Config config = new Config();
        useOnlyTheMaster(config.useClusterServers().addNodeAddress(urls(node)));
        return shared(node, config);
    }

    private static void useOnlyTheMaster(BaseMasterSlaveServersConfig<?> servers) {
        servers.setReadMode(ReadMode.MASTER);
        servers.setMasterConnectionMinimumIdleSize(1);
        servers.setMasterConnectionPoolSize(4);
    }

    private static String[] urls(Node node) {
        return node.addrs().stream().map(addr -> "redis://" + addr).toArray(String[]::new);
    }

    private static RedissonClient shared(Node node, Config config) throws Exception {
        config.setLockWatchdogTimeout(node.ttl().toMillis()).setNettyThreads(1).setThreads(1);
        return node.shared(RedissonClient.class, () -> {
            RedissonClient client = Redisson.create(config);
            node.cleanup(client::shutdown);
            return client;
        });
    }
}
