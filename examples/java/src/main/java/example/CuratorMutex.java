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

/** Curator's InterProcessMutex. */
public final class CuratorMutex implements Lock.Reentrant {
    private final CuratorSession session;
    private final InterProcessMutex mutex;
    private Grant grant = new Grant();

    CuratorMutex(Node node) throws Exception {
        session = CuratorSession.of(node);
        mutex = new InterProcessMutex(session.client, "/locks/" + node.lockName());
    }

    public static void main(String[] args) {
        Locksim.serve(
                CuratorMutex::new,
                new Declaration()
                        .name("curator")
                        .lease(Lease.SESSION)
                        .releaseOnce()
                        .workers(2));
    }

    @Override
    public Grant acquire(Duration timeout) throws Exception {
        if (!mutex.acquire(timeout.toMillis(), TimeUnit.MILLISECONDS)) {
            throw new BusyException();
        }
        grant = session.grant();
        return grant;
    }

    @Override
    public Grant reenter(Duration timeout) throws Exception {
        mutex.acquire();
        return grant;
    }

    @Override
    public void release() throws Exception {
        mutex.release();
    }
}
