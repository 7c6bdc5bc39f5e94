package io.github.locksim.locksim;

/** Creates a schema or the like. It runs before each case, in a process of its own, with no faults. */
@FunctionalInterface
public interface Setup {
    void run(Node node) throws Exception;
}
