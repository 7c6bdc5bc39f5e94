package example;

import io.github.locksim.locksim.BusyException;
import io.github.locksim.locksim.Fence;
import io.github.locksim.locksim.Grant;
import io.github.locksim.locksim.Lock;
import io.github.locksim.locksim.Locksim;
import io.github.locksim.locksim.Node;
import io.github.locksim.locksim.NotHeldException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.redisson.api.RFencedLock;

/** Redisson's RFencedLock, with its watchdog, in front of a resource that checks its tokens. */
public final class RedissonFenced implements Lock {
    private final RFencedLock lock;

    RedissonFenced(Node node) throws Exception {
        lock = RedissonClients.singleServer(node).getFencedLock(node.lockName());
    }

    public static void main(String[] args) {
        Locksim.serve(
                RedissonFenced::new,
                RedissonWatchdog.declaration("redisson-fenced").fence(Fence.TOKENS));
    }

    @Override
    public Grant acquire(Duration timeout) throws BusyException {
        Long token = lock.tryLockAndGetToken(timeout.toMillis(), TimeUnit.MILLISECONDS);
        if (token == null) {
            throw new BusyException();
        }
        return new Grant().token(token);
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
