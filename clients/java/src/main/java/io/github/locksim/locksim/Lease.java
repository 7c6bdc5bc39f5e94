package io.github.locksim.locksim;

/** How a hold ends when its holder does not end it. */
public enum Lease {
    /** After a TTL. */
    TIMED,
    /** When the server ends the holder's session. */
    SESSION,
    /** After a TTL, but the lock renews each hold by itself until it is released. */
    RENEWED
}
