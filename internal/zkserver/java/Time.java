package org.apache.zookeeper.common;

import java.util.Date;

/** Takes the place of ZooKeeper's clock class, by coming first on the class path. */
public final class Time {
    private static volatile long elapsed;
    private static volatile long wall;

    private Time() {}

    /** Sets both clocks, in milliseconds. They stand still until the next call. */
    public static void set(long elapsedMillis, long wallMillis) {
        elapsed = elapsedMillis;
        wall = wallMillis;
    }

    public static long currentElapsedTime() {
        return elapsed;
    }

    public static long currentWallTime() {
        return wall;
    }

    public static Date elapsedTimeToDate(long then) {
        return new Date(wall - (elapsed - then));
    }
}
