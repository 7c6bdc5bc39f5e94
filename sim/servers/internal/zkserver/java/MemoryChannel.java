package org.apache.zookeeper.server;

import java.io.ByteArrayOutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.nio.ByteBuffer;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.Set;

/** A socket channel over two buffers, so that ZooKeeper's own connection code runs with no socket. */
final class MemoryChannel extends SocketChannel {
    static final InetSocketAddress PEER = new InetSocketAddress(InetAddress.getLoopbackAddress(), 1);

    /** What the server has written. */
    final ByteArrayOutputStream output = new ByteArrayOutputStream();
    private ByteBuffer input = ByteBuffer.allocate(0);
    private boolean hungUp;

    MemoryChannel() {
        super(null);
    }

    /** Adds to what the server can read. */
    void deliver(byte[] data) {
        input = ByteBuffer.allocate(input.remaining() + data.length).put(input).put(data).flip();
    }

    void hangUp() {
        hungUp = true;
    }

    boolean readable() {
        boolean hasBytesOrEnd = input.hasRemaining() || hungUp;
        return isOpen() && hasBytesOrEnd;
    }

    @Override
    public int read(ByteBuffer to) {
        if (hungUp && !input.hasRemaining()) {
            return -1;
        }
        int n = Math.min(to.remaining(), input.remaining());
        to.put(input.array(), input.position(), n);
        input.position(input.position() + n);
        return n;
    }

    @Override
    public int write(ByteBuffer from) {
        byte[] bytes = new byte[from.remaining()];
        from.get(bytes);
        output.writeBytes(bytes);
        return bytes.length;
    }

    @Override
    public long write(ByteBuffer[] from, int offset, int length) {
        long n = 0;
        for (int i = offset; i < offset + length; i++) {
            n += write(from[i]);
        }
        return n;
    }

    /** Returns a key that says the channel is ready for the given operations, and no others. */
    SelectionKey readyFor(int ops) {
        return new SelectionKey() {
            @Override public int readyOps() { return ops; }
            @Override public int interestOps() { return ops; }
            @Override public SelectionKey interestOps(int ignored) { return this; }
            @Override public SelectableChannel channel() { return MemoryChannel.this; }
            @Override public Selector selector() { throw new UnsupportedOperationException(); }
            @Override public boolean isValid() { return isOpen(); }
            @Override public void cancel() {}
        };
    }

    // Setting an option on a plain Socket would open a real one.
    private final Socket socket = new Socket() {
        @Override public void setTcpNoDelay(boolean on) {}
        @Override public void setSoLinger(boolean on, int linger) {}
        @Override public void setKeepAlive(boolean on) {}
        @Override public void shutdownInput() {}
        @Override public void shutdownOutput() {}
        @Override public SocketAddress getRemoteSocketAddress() { return PEER; }
        @Override public InetAddress getInetAddress() { return PEER.getAddress(); }
    };

    @Override public Socket socket() { return socket; }
    @Override public SocketAddress getRemoteAddress() { return PEER; }
    @Override public SocketAddress getLocalAddress() { return PEER; }
    @Override public boolean isConnected() { return true; }
    @Override public boolean isConnectionPending() { return false; }
    @Override public boolean finishConnect() { return true; }
    @Override public SocketChannel shutdownInput() { return this; }
    @Override public SocketChannel shutdownOutput() { return this; }
    @Override public Set<SocketOption<?>> supportedOptions() { return Set.of(); }
    @Override protected void implCloseSelectableChannel() {}
    @Override protected void implConfigureBlocking(boolean block) {}

    @Override public long read(ByteBuffer[] to, int offset, int length) { throw new UnsupportedOperationException(); }
    @Override public boolean connect(SocketAddress remote) { throw new UnsupportedOperationException(); }
    @Override public SocketChannel bind(SocketAddress local) { throw new UnsupportedOperationException(); }
    @Override public <T> T getOption(SocketOption<T> name) { throw new UnsupportedOperationException(); }
    @Override public <T> SocketChannel setOption(SocketOption<T> name, T value) { throw new UnsupportedOperationException(); }
}
