package org.apache.zookeeper.server;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.Map;
import java.util.TreeMap;
import locksim.Clock;
import locksim.Scheduler;
import org.apache.zookeeper.data.Id;

/**
 * Runs a Deployment on commands from standard input, and answers each with events on standard output.
 * wire.go describes both. The arguments are the data folder and the number of servers.
 */
public final class Launcher {
    private static final byte[] NOTHING = {};
    /** Servers start this long before a case, so that an ensemble has its leader. */
    private static final long HEAD_START_MILLIS = 2_000;

    private final DataInputStream in = new DataInputStream(new BufferedInputStream(new FileInputStream(FileDescriptor.in)));
    private final DataOutputStream out = new DataOutputStream(new BufferedOutputStream(new FileOutputStream(FileDescriptor.out)));
    private final File dir;
    private final int size;
    /** Sorted, so that watchers hear of a change in the order in which they connected. */
    private final Map<Long, Connection> connections = new TreeMap<>();
    private final Map<Integer, TreeReader> readers = new TreeMap<>();
    private Deployment deployment;

    private Launcher(File dir, int size) {
        this.dir = dir;
        this.size = size;
    }

    public static void main(String[] args) {
        System.setOut(System.err);
        try {
            new Launcher(new File(args[0]), Integer.parseInt(args[1])).serve();
        } catch (Throwable e) {
            e.printStackTrace();
            Runtime.getRuntime().halt(1);
        }
        Runtime.getRuntime().halt(0);
    }

    private void serve() throws Exception {
        for (int command = in.read(); command >= 0; command = in.read()) {
            long elapsed = in.readLong();
            Clock.wallOffset = in.readLong() - elapsed;
            if (command == 'B') {
                begin(elapsed - HEAD_START_MILLIS);
            }
            int member = in.readInt();
            long connection = in.readLong();
            byte[] data = in.readNBytes(in.readInt());
            if (command == 'R') {
                reportTrees();
            } else {
                deployment.advance(elapsed);
                execute(command, member, connection, data);
                settle();
                reportEvents();
            }
            endAnswer();
        }
    }

    private void begin(long elapsed) throws Exception {
        for (int i = 0; i < size && deployment != null; i++) {
            deployment.kill(i);
        }
        connections.clear();
        readers.clear();
        empty(dir);
        Clock.elapsed = elapsed;
        deployment = size == 1 ? new Standalone(dir) : new Ensemble(dir, size);
        for (int i = 0; i < size; i++) {
            deployment.start(i);
        }
    }

    private static void empty(File folder) throws IOException {
        for (File file : folder.listFiles()) {
            if (file.isDirectory()) {
                empty(file);
            }
            Files.delete(file.toPath());
        }
    }

    private void execute(int command, int member, long id, byte[] data) throws Exception {
        switch (command) {
            case 'B': case 'T': break;
            case 'K': deployment.kill(member); break;
            case 'S': deployment.start(member); break;
            case 'I': case 'i': ((Ensemble) deployment).isolate(member, command == 'I'); break;
            case 'F': case 'f': ((Ensemble) deployment).freeze(member, command == 'F'); break;
            case 'O': open(member, id); break;
            case 'o': open(member, id).addAuthInfo(new Id("super", "")); break;
            case 'D': connections.get(id).channel.deliver(data); break;
            case 'J': connections.get(id).deliverThrottled(data); break;
            case 'C': connections.get(id).channel.hangUp(); break;
            default: throw new IOException("unknown command " + command);
        }
    }

    private Connection open(int member, long id) throws IOException {
        Connection connection = new Connection(deployment.factory(member), new MemoryChannel());
        connections.put(id, connection);
        return connection;
    }

    /** Runs the servers and their connections until nothing more moves. */
    private void settle() throws Exception {
        for (boolean moved = true; moved; ) {
            deployment.settle();
            moved = false;
            for (Connection connection : connections.values()) {
                moved |= connection.pump();
            }
        }
    }

    private void reportTrees() throws IOException {
        for (int member = 0; member < size; member++) {
            ZooKeeperServer server = deployment.server(member);
            byte[] tree = server == null ? null : readers.computeIfAbsent(member, m -> new TreeReader()).readIfChanged(server);
            if (tree != null) {
                emit('N', member, tree);
            }
        }
        emit('L', deployment.leader(), NOTHING);
    }

    /** Writes the events of the last command. */
    private void reportEvents() throws IOException {
        for (long session : deployment.takeEndedSessions()) {
            emit('E', session, NOTHING); // first, since what follows may let the next holder in
        }
        for (var entry : connections.entrySet()) {
            MemoryChannel channel = entry.getValue().channel;
            if (entry.getValue().rejected) {
                entry.getValue().rejected = false;
                emit('J', entry.getKey(), NOTHING);
            }
            if (channel.output.size() > 0) {
                emit('D', entry.getKey(), channel.output.toByteArray());
                channel.output.reset();
            }
            if (!channel.isOpen()) {
                emit('C', entry.getKey(), NOTHING);
            }
        }
        connections.values().removeIf(connection -> !connection.channel.isOpen());
    }

    private void endAnswer() throws IOException {
        long next = deployment.nextTimer();
        emit('.', next == Scheduler.NEVER ? 0 : next, deployment.roles().getBytes(StandardCharsets.US_ASCII));
        out.flush();
    }

    private void emit(char event, long number, byte[] data) throws IOException {
        out.writeByte(event);
        out.writeLong(number);
        out.writeInt(data.length);
        out.write(data);
    }
}
