package io.github.locksim.locksim;

/** Says that an acquire certainly did not take the lock. */
public final class BusyException extends Exception {
    private static final long serialVersionUID = 1;

    public BusyException() {
        super("the lock is busy");
    }
}
