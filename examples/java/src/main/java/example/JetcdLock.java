package example;

import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.Client;
import io.etcd.jetcd.lease.LeaseKeepAliveResponse;
import io.etcd.jetcd.support.CloseableClient;
import io.etcd.jetcd.support.Observers;
import io.github.locksim.locksim.Declaration;
import io.github.locksim.locksim.Grant;
import io.github.locksim.locksim.Lease;
import io.github.locksim.locksim.Lock;
import io.github.locksim.locksim.Locksim;
import io.github.locksim.locksim.Node;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** jetcd's lock client. Each hold has a lease of its own, which is kept alive until the release revokes it. */
public final class JetcdLock implements Lock {
    private final Client etcd;
    private final ByteSequence name;
    private final long ttl;
    private long lease;
    private CloseableClient keepAlive = new CloseableClient() {};
    private ByteSequence key = ByteSequence.EMPTY;

    JetcdLock(Node node) throws Exception {
        etcd = node.shared(
                Client.class,
                () -> node.cleanup(
                        Client.builder().endpoints("http://" + node.addr()).build()));
        name = ByteSequence.from(node.lockName(), StandardCharsets.UTF_8);
        ttl = node.ttl().toSeconds();
    }

    public static void main(String[] args) {
        Locksim.serve(
                JetcdLock::new,
                new Declaration()
                        .name("jetcd")
                        .lease(Lease.SESSION)
                        .releaseOnce()
                        .workers(2));
    }

    @Override
    public Grant acquire(Duration timeout) throws Exception {
        lease = etcd.getLeaseClient()
                .grant(ttl)
                .get(timeout.toMillis(), TimeUnit.MILLISECONDS)
                .getID();
        CompletableFuture<Void> lost = new CompletableFuture<>();
        keepAlive = etcd.getLeaseClient()
                .keepAlive(
                        lease,
                        Observers.<LeaseKeepAliveResponse>builder()
                                .onError(lost::completeExceptionally)
                                .onCompleted(() -> lost.complete(null))
                                .build());
        try {
            key = etcd.getLockClient()
                    .lock(name, lease)
                    .get(timeout.toMillis(), TimeUnit.MILLISECONDS)
                    .getKey();
        } catch (Exception e) {
            endLease();
            throw e;
        }
        return new Grant().session(lease).lost(lost);
    }

    @Override
    public void release() throws Exception {
        try {
            etcd.getLockClient().unlock(key).get();
        } finally {
            endLease();
        }
    }

    /** Does not wait for the answer: a lease that is not revoked runs out. */
    private void endLease() {
        keepAlive.close();
        var unused = etcd.getLeaseClient().revoke(lease);
    }
}
