package example;

import io.github.locksim.locksim.BusyException;
import io.github.locksim.locksim.Declaration;
import io.github.locksim.locksim.Grant;
import io.github.locksim.locksim.Lease;
import io.github.locksim.locksim.Lock;
import io.github.locksim.locksim.Locksim;
import io.github.locksim.locksim.NotHeldException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.redisson.api.RLock;

/** Redisson's RLock, taken with no lease time, so that its watchdog renews it. */
public final class RedissonWatchdog implements Lock.Reentrant {
    private final RLock lock;

    RedissonWatchdog(RLock lock) {
        this.lock = lock;
    }

    public static void main(String[] args) {
        Locksim.serve(
                node -> new RedissonWatchdog(RedissonClients.singleServer(node).getLock(node.lockName())),
                declaration("redisson"));
    }

    /**
     * An unlock throws if the server does not have this thread's hold. It takes one from a count, so a second after an
     * exception could take one too many.
     */
    static Declaration declaration(String name) {
        return new Declaration()
                .name(name)
                .lease(Lease.RENEWED)
                .reliableRelease()
                .releaseOnce()
                .workers(2);
    }

    @Override
    public Grant acquire(Duration timeout) throws InterruptedException, BusyException {
        if (!lock.tryLock(timeout.toMillis(), TimeUnit.MILLISECONDS)) {
            throw new BusyException();
        }
        return new Grant();
    }

    @Override
    public Grant reenter(Duration timeout) throws NotHeldException {
        if (!lock.tryLock()) {
            throw new NotHeldException();
        }
        return new Grant();
    }

    @Override
    public void release() throws NotHeldException {
        try {
            lock.unlock();
        } catch (IllegalMonitorStateException e) {
            throw new NotHeldException();
        }
    }
}
