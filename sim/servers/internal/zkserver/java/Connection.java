package org.apache.zookeeper.server;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.util.HashSet;
import java.util.Set;

/** ZooKeeper's own client connection, on a MemoryChannel, with the launcher in place of a selector. */
final class Connection extends NIOServerCnxn {
    final MemoryChannel channel;
    /** The xids of the requests that the Throttler is to mark. */
    final Set<Integer> marked = new HashSet<>();
    /** Whether it has marked one since the launcher last looked. */
    boolean rejected;
    private final Factory factory;
    private final SelectionKey readable;
    private final SelectionKey writable;
    private boolean throttled;

    Connection(Factory factory, MemoryChannel channel) throws IOException {
        super(factory.getZooKeeperServer(), channel, channel.readyFor(0), factory, null);
        this.factory = factory;
        this.channel = channel;
        readable = channel.readyFor(SelectionKey.OP_READ);
        writable = channel.readyFor(SelectionKey.OP_WRITE);
        disableSelectable();
        factory.cnxns.add(this);
    }

    /** Delivers packets, each a length and then an xid, whose requests are to be throttled. */
    void deliverThrottled(byte[] data) {
        Throttler.install(factory.getZooKeeperServer());
        ByteBuffer packets = ByteBuffer.wrap(data);
        for (long at = 0; at + 2 * Integer.BYTES <= data.length; ) {
            marked.add(packets.getInt((int) at + Integer.BYTES));
            at += Integer.BYTES + Integer.toUnsignedLong(packets.getInt((int) at));
        }
        channel.deliver(data);
    }

    /** Lets the server write what it has and read one packet, and returns whether anything moved. */
    boolean pump() throws InterruptedException {
        if (factory.frozen || !channel.isOpen()) {
            return false;
        }
        int written = channel.output.size();
        doIO(writable);
        if (!throttled && channel.readable()) {
            doIO(readable);
            return true;
        }
        return channel.output.size() > written;
    }

    @Override public void disableRecv(boolean wait) { throttled = true; }
    @Override public void enableRecv() { throttled = false; }

    /** A factory that is never configured, so it has no port, no threads and no queue of idle connections. */
    static final class Factory extends NIOServerCnxnFactory {
        boolean frozen;

        /** Drops every connection without telling the server, which has been killed. */
        void abandon() throws IOException {
            for (ServerCnxn cnxn : cnxns) {
                ((Connection) cnxn).channel.close();
            }
        }

        @Override
        public boolean removeCnxn(NIOServerCnxn cnxn) {
            if (!cnxns.remove(cnxn)) {
                return false;
            }
            removeCnxnFromSessionMap(cnxn);
            return true;
        }

        @Override public void start() {}
        @Override public void touchCnxn(NIOServerCnxn cnxn) {}
        @Override public void registerConnection(ServerCnxn cnxn) {}
        @Override public int getLocalPort() { return 0; }
        @Override public InetSocketAddress getLocalAddress() { return MemoryChannel.PEER; }
    }
}
