package io.github.locksim.locksim;

import com.grack.nanojson.JsonParserException;
import java.io.IOException;

/** The entry points: {@code serve} for an adapter's main method, and {@code check} for a test. */
public final class Locksim {
    private static final int USAGE = 2;

    private Locksim() {}

    /** Serves a timed lock with the default promises. */
    public static void serve(Opener opener) {
        serve(opener, new Declaration());
    }

    /** Answers simrun until it has done, and then ends the process. */
    public static void serve(Opener opener, Declaration declaration) {
        Class<?> adapter = caller();
        try {
            if (!Connection.exists()) {
                System.err.printf(
                        "%1$s is a locksim adapter. Give its class to Locksim.check in a test, or run:%n"
                                + "  simrun run --exec 'java -cp CLASSPATH %1$s' --server NAME%n",
                        adapter.getName());
                System.exit(USAGE);
            }
            Connection connection = new Connection();
            connection.send(declaration.ready(adapter.getSimpleName()));
            connection.receive(new Dispatcher(opener, declaration, connection::send)::dispatch);
        } catch (IOException | JsonParserException | ReflectiveOperationException | RuntimeException e) {
            Fatal.halt(Thread.currentThread(), e);
        }
        // A library's shutdown hook could wait for a server, or on a clock, that has gone.
        Runtime.getRuntime().halt(0);
    }

    /** Runs the default search on an adapter, with these servers. */
    public static void check(Class<?> adapter, String... servers) {
        check(adapter, Search.on(servers));
    }

    /**
     * Replays an adapter's saved schedules, and then searches. The adapter is a class whose main method calls
     * {@code serve}. It runs in JVMs of its own, with the caller's class path.
     *
     * @throws AssertionError with the story, if the lock broke a promise
     * @throws IllegalStateException if simrun could not decide, or could not be run
     */
    public static void check(Class<?> adapter, Search search) {
        Simrun.find().run(search.arguments(adapter));
    }

    private static Class<?> caller() {
        return StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE)
                .walk(frames -> frames.map(StackWalker.StackFrame::getDeclaringClass)
                        .filter(type -> type != Locksim.class)
                        .findFirst())
                .orElseThrow();
    }
}
