package io.github.locksim.locksim;

/** Makes a handle. It runs once for each worker and lock name, may block, and is tried again if it throws. */
@FunctionalInterface
public interface Opener {
    Lock open(Node node) throws Exception;
}
