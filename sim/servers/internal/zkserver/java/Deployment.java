package org.apache.zookeeper.server;

import java.util.List;

/** A single server or an ensemble, as the launcher drives it. Members count from zero. */
interface Deployment {
    int NO_LEADER = -1;

    /** Moves the clock on to the given elapsed time, and does what that makes due. */
    void advance(long elapsed) throws Exception;

    /** Does all that can be done without the clock moving. */
    void settle() throws Exception;

    /** Returns the elapsed time at which advance next has something to do, or Scheduler.NEVER. */
    long nextTimer();

    /** Starts a member on whatever it had persisted. */
    void start(int member) throws Exception;

    /** Stops a member at once, and drops its connections. */
    void kill(int member) throws Exception;

    /** Returns the factory of a member's client connections. */
    Connection.Factory factory(int member);

    /** Returns a letter for each member: L if it leads or serves alone, F if it follows, and otherwise a dash. */
    String roles();

    /** Returns a member's server, or null if it does not serve. */
    ZooKeeperServer server(int member);

    /** Returns the member that serves alone or is the newest leader, or NO_LEADER. */
    int leader();

    /** Returns the sessions that have ended since the last call. */
    List<Long> takeEndedSessions();
}
