package org.apache.zookeeper.server;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.file.Files;
import java.util.Map;
import java.util.TreeMap;
import org.apache.zookeeper.common.Time;

/**
 * Runs a SteppedServer on commands from standard input, and answers each with events on standard
 * output. launcher.go describes both. The arguments are the data folder and the tick in milliseconds.
 */
public final class Launcher {
    private static final byte[] NOTHING = {};

    private final DataInputStream in = new DataInputStream(new BufferedInputStream(System.in));
    private final DataOutputStream out = new DataOutputStream(new BufferedOutputStream(new FileOutputStream(FileDescriptor.out)));
    private final File dir;
    private final int tickMillis;
    /** Sorted, so that watchers hear of a change in the order in which they connected. */
    private final Map<Long, Connection> connections = new TreeMap<>();
    private NIOServerCnxnFactory factory;
    private SteppedServer server;

    private Launcher(File dir, int tickMillis) {
        this.dir = dir;
        this.tickMillis = tickMillis;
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
            Time.set(in.readLong(), in.readLong());
            obey(command, in.readLong(), in.readNBytes(in.readInt()));
            report();
        }
    }

    private void obey(int command, long id, byte[] data) throws Exception {
        if (server != null) {
            server.runTimers();
        }
        switch (command) {
            case 'T': break;
            case 'B': kill(); empty(dir); start(); break;
            case 'K': kill(); break;
            case 'S': start(); break;
            case 'O': connections.put(id, new Connection()); break;
            case 'D': connections.get(id).receive(data); break;
            case 'C': connections.get(id).cnxn.close(ServerCnxn.DisconnectReason.UNABLE_TO_READ_FROM_CLIENT); break;
            default: throw new IOException("unknown command " + command);
        }
    }

    private void start() throws Exception {
        factory = new Factory();
        server = new SteppedServer(dir, tickMillis, factory);
    }

    private void kill() throws IOException {
        if (server != null) {
            reportEndings();
            server.kill();
        }
        server = null;
        connections.clear();
    }

    private static void empty(File folder) throws IOException {
        for (File file : folder.listFiles()) {
            if (file.isDirectory()) {
                empty(file);
            }
            Files.delete(file.toPath());
        }
    }

    private void report() throws Exception {
        if (server != null) {
            reportEndings(); // first, since what follows may let the next holder in
        }
        for (var entry : connections.entrySet()) {
            entry.getValue().report(entry.getKey());
        }
        connections.values().removeIf(c -> !c.channel.isOpen());
        emit('.', server == null ? 0 : server.nextTimer(), NOTHING);
        out.flush();
    }

    private void reportEndings() throws IOException {
        for (long session : server.ended) {
            emit('E', session, NOTHING);
        }
        server.ended.clear();
    }

    private void emit(char event, long number, byte[] data) throws IOException {
        out.writeByte(event);
        out.writeLong(number);
        out.writeInt(data.length);
        out.write(data);
    }

    /** ZooKeeper's own connection, with this thread in place of a selector. */
    private final class Connection {
        final MemoryChannel channel = new MemoryChannel();
        final SelectionKey readable = channel.readyFor(SelectionKey.OP_READ);
        final SelectionKey writable = channel.readyFor(SelectionKey.OP_WRITE);
        final NIOServerCnxn cnxn = new NIOServerCnxn(server, channel, readable, factory, null);

        Connection() throws IOException {
            cnxn.disableSelectable();
        }

        void receive(byte[] data) throws Exception {
            channel.input = ByteBuffer.wrap(data);
            while (channel.input.hasRemaining() && channel.isOpen()) {
                cnxn.doIO(readable);
                server.runRequests();
                flush();
            }
        }

        void flush() throws InterruptedException {
            int before;
            do {
                before = channel.output.size();
                cnxn.doIO(writable);
            } while (channel.output.size() > before);
        }

        void report(long id) throws Exception {
            flush();
            if (channel.output.size() > 0) {
                emit('D', id, channel.output.toByteArray());
                channel.output.reset();
            }
            if (!channel.isOpen()) {
                emit('C', id, NOTHING);
            }
        }
    }

    /** A factory that is never configured, so it has no port, no threads and no queue of idle connections. */
    private static final class Factory extends NIOServerCnxnFactory {
        @Override
        public boolean removeCnxn(NIOServerCnxn cnxn) {
            if (!cnxn.isSocketOpen()) {
                return false;
            }
            removeCnxnFromSessionMap(cnxn);
            return true;
        }

        @Override public void touchCnxn(NIOServerCnxn cnxn) {}
        @Override public int getLocalPort() { return 0; }
    }
}
