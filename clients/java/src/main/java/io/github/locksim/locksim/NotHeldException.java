package io.github.locksim.locksim;

/** Says that the lock was certainly not held. */
public final class NotHeldException extends Exception {
    private static final long serialVersionUID = 1;

    public NotHeldException() {
        super("the lock is not held");
    }
}
