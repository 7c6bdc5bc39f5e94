package org.apache.zookeeper.server;

import java.io.File;
import java.util.ArrayList;
import java.util.List;
import locksim.Clock;
import locksim.Scheduler;

/** One server on its own. */
final class Standalone implements Deployment {
    private final File dir;
    private final List<Long> ended = new ArrayList<>();
    private Connection.Factory factory;
    private SteppedServer server;

    Standalone(File dir) {
        this.dir = dir;
    }

    @Override
    public void advance(long elapsed) throws Exception {
        Clock.elapsed = elapsed;
        if (server != null) {
            server.runTimers();
        }
    }

    @Override
    public void settle() throws Exception {
        if (server != null) {
            server.runRequests();
        }
    }

    @Override
    public long nextTimer() {
        return server == null ? Scheduler.NEVER : server.nextTimer();
    }

    @Override
    public void start(int member) throws Exception {
        factory = new Connection.Factory();
        server = new SteppedServer(dir, Integer.getInteger("locksim.tickTime"), factory, ended::add);
    }

    @Override
    public void kill(int member) throws Exception {
        if (server != null) {
            factory.abandon();
            server.kill();
        }
        server = null;
    }

    @Override
    public Connection.Factory factory(int member) {
        return factory;
    }

    @Override
    public String roles() {
        return server == null ? "-" : "L";
    }

    @Override
    public ZooKeeperServer server(int member) {
        return server;
    }

    @Override
    public int leader() {
        return server == null ? NO_LEADER : 0;
    }

    @Override
    public List<Long> takeEndedSessions() {
        List<Long> taken = List.copyOf(ended);
        ended.clear();
        return taken;
    }
}
