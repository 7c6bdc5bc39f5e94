package locksim;

/** The simulated clocks, in milliseconds. They stand still unless they are set. */
public final class Clock {
    public static volatile long elapsed;
    /** How far the wall clock is ahead of elapsed. */
    public static volatile long wallOffset;

    private Clock() {}
}
