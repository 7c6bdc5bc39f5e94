package io.github.locksim.locksim;

/** Ends an adapter that cannot go on. simrun then says "could not decide", with the end of its standard error. */
final class Fatal {
    private Fatal() {}

    static void halt(Thread thread, Throwable cause) {
        cause.printStackTrace(System.err);
        System.err.println("thread " + thread.getName() + " died of " + cause);
        Runtime.getRuntime().halt(1);
    }
}
