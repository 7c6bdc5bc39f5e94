package io.github.locksim.locksim;

import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.locks.ReentrantLock;

/** What a node's workers have made in one case: the clients that they share, and those to close. */
final class Clients {
    private final Deque<AutoCloseable> cleanups = new ConcurrentLinkedDeque<>();
    private final Map<Class<?>, Object> shared = new HashMap<>();
    private final ReentrantLock creating = new ReentrantLock(true);

    void cleanup(AutoCloseable client) {
        cleanups.push(client);
    }

    <T> T shared(Class<T> type, Callable<? extends T> create) throws Exception {
        creating.lockInterruptibly();
        try {
            if (!shared.containsKey(type)) {
                shared.put(type, create.call());
            }
            return type.cast(shared.get(type));
        } finally {
            creating.unlock();
        }
    }

    /** Runs every clean-up that has not run, newest first, and throws if any did. */
    void close() {
        IllegalStateException failure = null;
        for (AutoCloseable client = cleanups.poll(); client != null; client = cleanups.poll()) {
            try {
                client.close();
            } catch (Exception e) {
                if (failure == null) {
                    failure = new IllegalStateException("a clean-up failed: " + e, e);
                } else {
                    failure.addSuppressed(e);
                }
            }
        }
        if (failure != null) {
            throw failure;
        }
    }
}
