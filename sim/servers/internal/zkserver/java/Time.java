package org.apache.zookeeper.common;

import java.util.Date;
import locksim.Clock;

/** Takes the place of ZooKeeper's clock class, by coming first on the class path. */
public final class Time {
    private Time() {}

    public static long currentElapsedTime() {
        return Clock.elapsed;
    }

    public static long currentWallTime() {
        return Clock.elapsed + Clock.wallOffset;
    }

    public static Date elapsedTimeToDate(long then) {
        return new Date(then + Clock.wallOffset);
    }
}
