package io.github.locksim.locksim;

import java.util.ArrayDeque;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.function.Consumer;

/** A thread that makes calls one at a time. An interrupt that is meant for one call never reaches the next. */
final class CallThread {
    private static final class Call {
        final long id;
        final Callable<Answer> body;
        final Consumer<Answer> reply;
        boolean started;
        boolean cancelled;

        Call(long id, Callable<Answer> body, Consumer<Answer> reply) {
            this.id = id;
            this.body = body;
            this.reply = reply;
        }
    }

    private final Thread thread;
    private final Queue<Call> pending = new ArrayDeque<>();
    private boolean stopping;

    CallThread(String name) {
        thread = new Thread(this::run, name);
        thread.setUncaughtExceptionHandler(Fatal::halt);
        thread.start();
    }

    /** Queues a call, whose answer goes to {@code reply} on this thread. */
    synchronized void submit(long id, Callable<Answer> body, Consumer<Answer> reply) {
        pending.add(new Call(id, body, reply));
        notifyAll();
    }

    /** Interrupts a call if it is pending here. One that has not started will start interrupted. */
    synchronized void cancel(long id) {
        for (Call call : pending) {
            if (call.id == id) {
                call.cancelled = true;
                if (call.started) {
                    thread.interrupt();
                }
            }
        }
    }

    /** Returns the stack of a call, which is empty unless the call is running here. */
    synchronized List<StackTraceElement> stack(long id) {
        boolean running = pending.stream().anyMatch(call -> call.id == id && call.started);
        return running ? List.of(thread.getStackTrace()) : List.of();
    }

    /** Cancels every pending call, and lets the thread end once they have answered. */
    synchronized void stop() {
        stopping = true;
        pending.forEach(call -> cancel(call.id));
        notifyAll();
    }

    void join() throws InterruptedException {
        thread.join();
    }

    private void run() {
        for (Optional<Call> call = start(); call.isPresent(); call = start()) {
            Answer answer = Answer.of(call.get().body);
            finish();
            call.get().reply.accept(answer);
        }
    }

    private synchronized Optional<Call> start() {
        while (pending.isEmpty()) {
            if (stopping) {
                return Optional.empty();
            }
            try {
                wait();
            } catch (InterruptedException ignored) {
                // The library interrupted an idle worker, so there is no call to tell.
            }
        }
        Call call = pending.element();
        call.started = true;
        if (call.cancelled) {
            thread.interrupt();
        }
        return Optional.of(call);
    }

    private synchronized void finish() {
        pending.remove();
        Thread.interrupted();
    }
}
