package example;

import io.github.locksim.locksim.BusyException;
import io.github.locksim.locksim.Declaration;
import io.github.locksim.locksim.Grant;
import io.github.locksim.locksim.Lease;
import io.github.locksim.locksim.Lock;
import io.github.locksim.locksim.Locksim;
import io.github.locksim.locksim.Node;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.framework.recipes.locks.InterProcessReadWriteLock;

/** Curator's InterProcessReadWriteLock. */
public final class CuratorReadWrite implements Lock.Shared {
    private final CuratorSession session;
    private final InterProcessReadWriteLock lock;
    private InterProcessMutex held;

    CuratorReadWrite(Node node) throws Exception {
        session = CuratorSession.of(node);
        lock = new InterProcessReadWriteLock(session.client, "/locks/" + node.lockName());
        held = lock.writeLock();
    }

    public static void main(String[] args) {
        Locksim.serve(
                CuratorReadWrite::new,
                new Declaration()
                        .name("curator-read-write")
                        .lease(Lease.SESSION)
                        .releaseOnce()
                        .workers(2));
    }

    @Override
    public Grant acquire(Duration timeout) throws Exception {
        return take(lock.writeLock(), timeout);
    }

    @Override
    public Grant acquireShared(Duration timeout) throws Exception {
        return take(lock.readLock(), timeout);
    }

    @Override
    public void release() throws Exception {
        held.release();
    }

    private Grant take(InterProcessMutex side, Duration timeout) throws Exception {
        if (!side.acquire(timeout.toMillis(), TimeUnit.MILLISECONDS)) {
            throw new BusyException();
        }
        held = side;
        return session.grant();
    }
}
