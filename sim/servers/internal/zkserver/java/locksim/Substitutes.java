package locksim;

import java.util.ArrayList;
import java.util.List;
import java.util.TimerTask;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import locksim.Scheduler.Task;

/**
 * What ZooKeeper's classes get in place of the parts of the JDK that block or tell the time. Each
 * class here replaces its superclass, and each public method the JDK's of the same name.
 */
public final class Substitutes {
    private static final List<Waiter> waiters = new ArrayList<>();

    private Substitutes() {}

    public static long nanoTime() {
        return TimeUnit.MILLISECONDS.toNanos(Clock.elapsed);
    }

    public static void sleep(long millis) throws InterruptedException {
        Scheduler.await(() -> false, millis);
    }

    public static void join(java.lang.Thread thread) throws InterruptedException {
        join(thread, 0);
    }

    public static void join(java.lang.Thread thread, long millis) throws InterruptedException {
        Task self = Scheduler.current();
        self.joining = ((Thread) thread).task;
        try {
            Scheduler.await(() -> !isAlive(thread), Scheduler.orNever(millis));
        } finally {
            self.joining = null;
        }
    }

    public static boolean isAlive(java.lang.Thread thread) {
        Task task = ((Thread) thread).task;
        return task != null && !task.done;
    }

    public static void wait(Object monitor) throws InterruptedException {
        wait(monitor, 0);
    }

    public static void wait(Object monitor, long millis) throws InterruptedException {
        awaitSignal(monitor, Scheduler.orNever(millis), monitor);
    }

    public static void notify(Object monitor) {
        waiters.stream().filter(w -> w.on == monitor && !w.signalled).findFirst().ifPresent(w -> w.signalled = true);
    }

    public static void notifyAll(Object monitor) {
        waiters.forEach(w -> w.signalled |= w.on == monitor);
    }

    public static ExecutorService newFixedThreadPool(int threads) {
        return new ThreadPoolExecutor(threads, threads, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), java.lang.Thread::new);
    }

    private static void awaitSignal(Object on, long millis, Object monitor) throws InterruptedException {
        Waiter waiter = new Waiter();
        waiter.on = on;
        waiters.add(waiter);
        try {
            Scheduler.current().await(() -> waiter.signalled, millis, monitor);
        } finally {
            waiters.remove(waiter);
        }
    }

    private static final class Waiter {
        Object on;
        boolean signalled;
    }

    public static class Thread extends java.lang.Thread {
        private Task task;

        public Thread() {}
        public Thread(String name) { super(name); }
        public Thread(Runnable body) { super(body); }
        public Thread(Runnable body, String name) { super(body, name); }

        @Override
        public void start() {
            task = Scheduler.spawn(Scheduler.current().machine, this);
        }

        @Override
        public void interrupt() {
            if (task != null) {
                task.interrupt();
            }
        }

        @Override
        public boolean isInterrupted() {
            return task != null && task.interruptPending;
        }
    }

    public static class LinkedBlockingQueue<E> extends java.util.concurrent.LinkedBlockingQueue<E> {
        public LinkedBlockingQueue() {}
        public LinkedBlockingQueue(int capacity) { super(capacity); }

        @Override
        public E take() throws InterruptedException {
            return poll(Scheduler.NEVER, TimeUnit.MILLISECONDS);
        }

        @Override
        public E poll(long timeout, TimeUnit unit) throws InterruptedException {
            Scheduler.await(() -> size() > 0, unit.toMillis(timeout));
            return poll();
        }
    }

    public static class CountDownLatch extends java.util.concurrent.CountDownLatch {
        public CountDownLatch(int count) { super(count); }

        @Override
        public void await() throws InterruptedException {
            await(Scheduler.NEVER, TimeUnit.MILLISECONDS);
        }

        @Override
        public boolean await(long timeout, TimeUnit unit) throws InterruptedException {
            return Scheduler.await(() -> getCount() == 0, unit.toMillis(timeout));
        }
    }

    public static class ReentrantLock extends java.util.concurrent.locks.ReentrantLock {
        @Override
        public Condition newCondition() {
            return new Condition() {
                @Override
                public long awaitNanos(long nanos) throws InterruptedException {
                    long start = nanoTime();
                    unlock();
                    try {
                        awaitSignal(this, nanos == Scheduler.NEVER ? nanos : (nanos + 999_999) / 1_000_000, null);
                    } finally {
                        lock();
                    }
                    return nanos - (nanoTime() - start);
                }

                @Override
                public boolean await(long timeout, TimeUnit unit) throws InterruptedException {
                    return awaitNanos(unit.toNanos(timeout)) > 0;
                }

                @Override public void await() throws InterruptedException { awaitNanos(Scheduler.NEVER); }
                @Override public void signal() { Substitutes.notify(this); }
                @Override public void signalAll() { Substitutes.notifyAll(this); }
                @Override public void awaitUninterruptibly() { throw new AssertionError("not simulated"); }
                @Override public boolean awaitUntil(java.util.Date date) { throw new AssertionError("not simulated"); }
            };
        }
    }

    /** Gives each job a thread. ZooKeeper sizes these pools so that no job waits. */
    public static class ThreadPoolExecutor extends java.util.concurrent.ThreadPoolExecutor {
        private final List<Task> running = new ArrayList<>();

        public ThreadPoolExecutor(int core, int most, long linger, TimeUnit unit,
                BlockingQueue<Runnable> queue, ThreadFactory factory) {
            super(core, most, linger, unit, queue, factory);
        }

        @Override
        public void execute(Runnable job) {
            running.removeIf(task -> task.done);
            running.add(Scheduler.spawn(Scheduler.current().machine, job));
        }

        @Override
        public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
            return Scheduler.await(() -> running.stream().allMatch(task -> task.done), unit.toMillis(timeout));
        }
    }

    public static class Timer extends java.util.Timer {
        private boolean cancelled;

        public Timer(String name, boolean daemon) {
            super(name, true);
            super.cancel();
        }

        @Override
        public void scheduleAtFixedRate(TimerTask job, long delay, long period) {
            Scheduler.spawn(Scheduler.current().machine, () -> {
                for (long wait = delay; !Scheduler.awaitIO(() -> cancelled, wait); wait = period) {
                    job.run();
                }
            });
        }

        @Override
        public void cancel() {
            cancelled = true;
        }
    }

    public static class Socket extends PeerSocket {}

    public static class ServerSocket extends PeerSocket.Listener {
        public ServerSocket() throws java.io.IOException {}
    }
}
