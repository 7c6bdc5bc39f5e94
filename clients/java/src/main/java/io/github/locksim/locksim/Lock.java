package io.github.locksim.locksim;

import java.time.Duration;

/**
 * One worker's handle on the lock under test. It is opened and called on one thread, which is interrupted to cancel a
 * call.
 *
 * <p>{@link BusyException} and {@link NotHeldException} mean "certainly not". Any other exception means "unknown": the
 * call may have taken effect, or may yet.
 */
public interface Lock {
    /** Takes the lock, waiting for at most the timeout, or throws {@link BusyException}. */
    Grant acquire(Duration timeout) throws Exception;

    /**
     * Gives the lock up. It is called after every grant, even if the hold has been lost, and may be called again after
     * an exception unless {@link Declaration#releaseOnce} is declared.
     */
    void release() throws Exception;

    /** A lock that can extend its lease. Workers renew three times a TTL. */
    interface Renewable extends Lock {
        /** Extends the hold, or throws {@link NotHeldException}. Only the grant's {@code until} is used. */
        Grant renew() throws Exception;
    }

    /** A lock with a shared mode, which some workers use to read. */
    interface Shared extends Lock {
        /** Is like {@link #acquire}, for a hold that other shared holds may overlap. */
        Grant acquireShared(Duration timeout) throws Exception;
    }

    /** A lock that its holder can take again. */
    interface Reentrant extends Lock {
        /** Deepens the hold, which then needs one more release, or throws {@link NotHeldException}. */
        Grant reenter(Duration timeout) throws Exception;
    }
}
