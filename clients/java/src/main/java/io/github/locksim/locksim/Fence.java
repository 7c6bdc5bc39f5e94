package io.github.locksim.locksim;

/** The protected resource's defence against a stale holder. */
public enum Fence {
    /** Rejects a token below the highest that it has seen, in a read or a write. */
    TOKENS,
    /** Is like {@link #TOKENS}, but counts only the tokens of writes, which is not enough. */
    WRITES,
    /** Needs no token, and rejects a write if the value has changed since the writer read it. */
    VERSIONS
}
