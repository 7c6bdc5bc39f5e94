package example;

import io.github.locksim.locksim.Grant;
import io.github.locksim.locksim.Node;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.ExponentialBackoffRetry;

/** A node's Curator client. Curator's manual tells a holder to watch for SUSPENDED and LOST, and this does. */
final class CuratorSession {
    final CuratorFramework client;
    private volatile CompletableFuture<Void> disconnected = new CompletableFuture<>();

    private CuratorSession(Node node) {
        // Curator's own thread for waking waiters would outlive the client.
        ExecutorService notifier = Executors.newSingleThreadExecutor();
        node.cleanup(notifier::shutdown);
        client = node.cleanup(CuratorFrameworkFactory.builder()
                .connectString(node.addr())
                .sessionTimeoutMs((int) node.ttl().toMillis())
                .retryPolicy(new ExponentialBackoffRetry(1000, 3))
                .runSafeService(notifier)
                .build());
        client.getConnectionStateListenable().addListener((source, state) -> {
            if (!state.isConnected()) {
                disconnected.complete(null);
            } else if (disconnected.isDone()) {
                disconnected = new CompletableFuture<>();
            }
        });
        client.start();
    }

    static CuratorSession of(Node node) throws Exception {
        return node.shared(CuratorSession.class, () -> new CuratorSession(node));
    }

    /** Describes a hold that has just been taken. */
    Grant grant() throws Exception {
        return new Grant()
                .session(client.getZookeeperClient().getZooKeeper().getSessionId())
                .lost(disconnected);
    }
}
