package locksim;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.function.BooleanSupplier;

/**
 * Runs threads one at a time, each until it blocks, in an order that depends on nothing but what
 * they do. Only the thread whose turn it is touches this state, so none of it needs a lock.
 */
public final class Scheduler {
    public static final long NEVER = Long.MAX_VALUE;

    private static final List<Task> tasks = new ArrayList<>();
    private static final Semaphore idle = new Semaphore(0);

    private Scheduler() {}

    /** Runs threads until all are blocked. */
    public static void run() {
        Task first = next();
        if (first != null) {
            first.wake();
            idle.acquireUninterruptibly();
        }
    }

    /** Returns the elapsed time at which a blocked thread next times out. */
    public static long nextTimer() {
        return tasks.stream().filter(t -> !t.machine.frozen).mapToLong(t -> t.deadline).min().orElse(NEVER);
    }

    static Task spawn(Machine machine, Runnable body) {
        Task task = new Task(machine, body);
        tasks.add(task);
        task.start();
        return task;
    }

    static Task current() {
        return (Task) Thread.currentThread();
    }

    /** Blocks until ready holds, and returns false if the given milliseconds pass first. */
    static boolean await(BooleanSupplier ready, long millis) throws InterruptedException {
        return current().await(ready, millis, null);
    }

    /** Like await, for a socket, which an interrupt does not wake. */
    static boolean awaitIO(BooleanSupplier ready, long millis) {
        current().block(ready, millis, null);
        return ready.getAsBoolean();
    }

    /** Reads a timeout for which zero means none. */
    static long orNever(long millis) {
        return millis == 0 ? NEVER : millis;
    }

    private static Task next() {
        // Monitors are the JVM's own, and ZooKeeper holds some while it joins a thread. So a join
        // runs to its end before anybody who might want them gets a turn.
        for (Task task : tasks) {
            if (task.joining != null && task.canRun()) {
                return task;
            }
            if (task.joining != null && task.joining.canRun()) {
                return task.joining;
            }
        }
        for (Task task : tasks) {
            if (task.canRun()) {
                return task;
            }
        }
        return null;
    }

    private static void handOver(Task to) {
        if (to == null) {
            idle.release();
        } else {
            to.wake();
        }
    }

    /** Unwinds a thread of a machine that has been killed. */
    private static final class Killed extends Error {
        Killed() {
            super("killed", null, false, false);
        }
    }

    /** The real thread that carries a simulated one. */
    static final class Task extends Thread {
        final Machine machine;
        Task joining;
        boolean done;
        boolean interruptPending;

        private final Runnable body;
        private final Semaphore turn = new Semaphore(0);
        private BooleanSupplier ready = () -> true;
        private long deadline = NEVER;
        private Object monitor;

        private Task(Machine machine, Runnable body) {
            this.machine = machine;
            this.body = body;
        }

        @Override
        public void run() {
            turn.acquireUninterruptibly();
            try {
                if (!machine.dead) {
                    body.run();
                }
            } catch (RuntimeException | Error e) {
                // A stock server outlives a thread's exception, but an Error means that we have broken it.
                if (!machine.dead) {
                    e.printStackTrace();
                    if (e instanceof Error) {
                        Runtime.getRuntime().halt(1);
                    }
                }
            }
            done = true;
            tasks.remove(this);
            handOver(next());
        }

        /** Like Scheduler.await. A monitor, if given, is released meanwhile. */
        boolean await(BooleanSupplier until, long millis, Object held) throws InterruptedException {
            block(() -> interruptPending || until.getAsBoolean(), millis, held);
            if (interruptPending) {
                interruptPending = false;
                throw new InterruptedException();
            }
            return until.getAsBoolean();
        }

        private void block(BooleanSupplier until, long millis, Object held) {
            ready = until;
            deadline = millis >= NEVER - Clock.elapsed ? NEVER : Clock.elapsed + millis;
            monitor = held;
            if (!canRun()) {
                handOver(next());
                awaitTurn(held);
            }
            if (machine.dead) {
                throw new Killed();
            }
        }

        private boolean canRun() {
            if (done || machine.frozen) {
                return false;
            }
            return machine.dead || deadline <= Clock.elapsed || ready.getAsBoolean();
        }

        // Only Object.wait lets go of a monitor, and only an interrupt ends it without taking the monitor.
        private void awaitTurn(Object held) {
            if (held == null) {
                turn.acquireUninterruptibly();
                return;
            }
            try {
                while (true) {
                    held.wait();
                }
            } catch (InterruptedException woken) {
                // The interrupt came from wake, so this thread has the turn.
            }
        }

        private void wake() {
            if (monitor == null) {
                turn.release();
            } else {
                super.interrupt();
            }
        }

        @Override
        public void interrupt() {
            interruptPending = true;
        }
    }
}
