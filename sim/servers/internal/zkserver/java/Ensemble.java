package org.apache.zookeeper.server;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import locksim.Clock;
import locksim.Machine;
import locksim.Scheduler;
import org.apache.zookeeper.jmx.MBeanRegistry;
import org.apache.zookeeper.jmx.ZKMBeanInfo;
import org.apache.zookeeper.server.quorum.LeaderZooKeeperServer;
import org.apache.zookeeper.server.quorum.QuorumPeer;

/** Real QuorumPeers, whose threads the Scheduler runs. It needs classes that the Rewriter has loaded. */
final class Ensemble implements Deployment {
    private static final int FAST_LEADER_ELECTION = 3;

    static {
        // A killed member would leave its beans, and with them all its memory, behind.
        MBeanRegistry.setInstance(new MBeanRegistry() {
            @Override public void register(ZKMBeanInfo bean, ZKMBeanInfo parent) {}
            @Override public void unregister(ZKMBeanInfo bean) {}
        });
    }

    private final File dir;
    private final Member[] members;
    private long newestEpoch;
    private Set<Long> sessions = Set.of();

    private static final class Member {
        final Machine machine = new Machine();
        final Connection.Factory factory = new Connection.Factory();
        QuorumPeer peer;
    }

    Ensemble(File dir, int size) {
        this.dir = dir;
        members = new Member[size];
    }

    @Override
    public void advance(long elapsed) {
        do {
            Clock.elapsed = Math.max(Clock.elapsed, Math.min(Scheduler.nextTimer(), elapsed));
            Scheduler.run();
        } while (Clock.elapsed < elapsed);
    }

    @Override public void settle() { Scheduler.run(); }
    @Override public long nextTimer() { return Scheduler.nextTimer(); }
    @Override public Connection.Factory factory(int member) { return members[member].factory; }

    @Override
    public void start(int index) {
        if (members[index] != null) {
            return;
        }
        Member member = new Member();
        members[index] = member;
        member.machine.boot(() -> {
            try {
                member.peer = newPeer(index + 1, member.factory);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            member.peer.start();
        });
        Scheduler.run();
    }

    private QuorumPeer newPeer(long id, ServerCnxnFactory factory) throws IOException {
        Map<Long, QuorumPeer.QuorumServer> view = new TreeMap<>();
        for (int i = 1; i <= members.length; i++) {
            view.put((long) i, new QuorumPeer.QuorumServer(i, port(2000 + i), port(3000 + i)));
        }
        File data = new File(dir, "member" + id);
        QuorumPeer peer = new QuorumPeer(view, data, data, FAST_LEADER_ELECTION, id, Integer.getInteger("locksim.tickTime"),
            Integer.getInteger("locksim.initLimit"), Integer.getInteger("locksim.syncLimit"), 0, factory);
        peer.setMinSessionTimeout(Integer.getInteger("locksim.minSessionTimeout"));
        peer.setMaxSessionTimeout(Integer.getInteger("locksim.maxSessionTimeout"));
        peer.setMultiAddressReachabilityCheckEnabled(false);
        return peer;
    }

    /** Names a PeerSocket.Listener. No real port is opened. */
    private static InetSocketAddress port(int number) {
        return new InetSocketAddress(InetAddress.getLoopbackAddress(), number);
    }

    @Override
    public void kill(int index) throws IOException {
        Member member = members[index];
        members[index] = null;
        if (member != null) {
            member.factory.abandon();
            member.machine.kill();
            member.peer.getTxnFactory().close();
        }
    }

    void isolate(int index, boolean on) {
        members[index].machine.isolated = on;
    }

    void freeze(int index, boolean on) {
        members[index].machine.frozen = on;
        members[index].factory.frozen = on;
    }

    @Override
    public String roles() {
        StringBuilder roles = new StringBuilder();
        for (Member member : members) {
            roles.append(role(serving(member)));
        }
        return roles.toString();
    }

    private static char role(ZooKeeperServer server) {
        if (server == null) {
            return '-';
        }
        return server instanceof LeaderZooKeeperServer ? 'L' : 'F';
    }

    /** Returns the count of leaders so far, which is the upper half of a zxid. */
    private static long epoch(ZooKeeperServer server) {
        return server.getZxid() >> 32;
    }

    private static ZooKeeperServer serving(Member member) {
        ZooKeeperServer server = member == null ? null : member.factory.getZooKeeperServer();
        return server != null && server.isRunning() ? server : null;
    }

    @Override
    public ZooKeeperServer server(int member) {
        return serving(members[member]);
    }

    @Override
    public int leader() {
        for (int i = 0; i < members.length; i++) {
            if (isNewestLeader(server(i))) {
                return i;
            }
        }
        return NO_LEADER;
    }

    private boolean isNewestLeader(ZooKeeperServer server) {
        return server instanceof LeaderZooKeeperServer && epoch(server) >= newestEpoch;
    }

    /** Asks only the newest leader. Another member may lag, or have applied what was never committed. */
    @Override
    public List<Long> takeEndedSessions() {
        List<Long> ended = new ArrayList<>();
        for (Member member : members) {
            ZooKeeperServer server = serving(member);
            if (isNewestLeader(server)) {
                newestEpoch = epoch(server);
                Set<Long> alive = new TreeSet<>(server.getZKDatabase().getSessionWithTimeOuts().keySet());
                sessions.stream().filter(id -> !alive.contains(id)).forEach(ended::add);
                sessions = alive;
            }
        }
        return ended;
    }
}
