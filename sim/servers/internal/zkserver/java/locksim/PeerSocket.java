package locksim;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;

/** One end of an in-memory connection between two machines. Bytes take no time, and writes never block. */
public class PeerSocket extends Socket {
    private static final InetSocketAddress SOMEWHERE = new InetSocketAddress(InetAddress.getLoopbackAddress(), 1);
    private static final Map<Integer, Listener> listeners = new HashMap<>();

    private final Queue<ByteBuffer> inbox = new ArrayDeque<>();
    private Machine machine;
    private PeerSocket peer;
    private boolean closed;
    private int readTimeout;

    private static boolean cut(Machine a, Machine b) {
        return a.isolated || b.isolated;
    }

    @Override
    public void connect(SocketAddress address, int timeout) throws IOException {
        machine = Scheduler.current().machine;
        int port = ((InetSocketAddress) address).getPort();
        // If this took no time, a member that was turned away could try for ever within one instant.
        Scheduler.awaitIO(() -> false, 1);
        if (!Scheduler.awaitIO(() -> canReach(port), Scheduler.orNever(timeout))) {
            throw new SocketTimeoutException("Connect timed out");
        }
        Listener listener = listeners.get(port);
        if (listener == null || listener.isClosed()) {
            throw new ConnectException("Connection refused");
        }
        peer = new PeerSocket();
        peer.machine = listener.machine;
        peer.peer = this;
        listener.backlog.add(peer);
    }

    /** Returns whether a connection to the port would be accepted or refused, and not left unanswered. */
    private boolean canReach(int port) {
        Listener listener = listeners.get(port);
        return !cut(machine, listener == null ? machine : listener.machine);
    }

    /** Returns whether a read would return at once, with bytes, the end or an error. */
    private boolean readable() {
        if (closed) {
            return true;
        }
        if (cut(machine, peer.machine)) {
            return false;
        }
        return !inbox.isEmpty() || peer.isClosed();
    }

    private int receive(byte[] to, int offset, int length) throws IOException {
        if (!Scheduler.awaitIO(this::readable, Scheduler.orNever(readTimeout))) {
            throw new SocketTimeoutException("Read timed out");
        }
        checkOpen();
        ByteBuffer first = inbox.peek();
        if (first == null) {
            return -1;
        }
        int n = Math.min(length, first.remaining());
        first.get(to, offset, n);
        if (!first.hasRemaining()) {
            inbox.remove();
        }
        return n;
    }

    private void send(byte[] from, int offset, int length) throws IOException {
        checkOpen();
        if (length > 0) {
            peer.inbox.add(ByteBuffer.wrap(Arrays.copyOfRange(from, offset, offset + length)));
        }
    }

    private void checkOpen() throws SocketException {
        if (isClosed() || peer == null) {
            throw new SocketException("Socket closed");
        }
    }

    @Override
    public InputStream getInputStream() throws IOException {
        checkOpen();
        return new InputStream() {
            @Override public void close() { closed = true; }

            @Override
            public int read(byte[] to, int offset, int length) throws IOException {
                return receive(to, offset, length);
            }

            @Override
            public int read() throws IOException {
                byte[] one = new byte[1];
                return receive(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
            }
        };
    }

    @Override
    public OutputStream getOutputStream() throws IOException {
        checkOpen();
        return new OutputStream() {
            @Override public void write(byte[] from, int offset, int n) throws IOException { send(from, offset, n); }
            @Override public void write(int b) throws IOException { send(new byte[] {(byte) b}, 0, 1); }
            @Override public void close() { closed = true; }
        };
    }

    @Override
    public boolean isClosed() {
        boolean killed = machine != null && machine.dead;
        return closed || killed;
    }

    @Override public void close() { closed = true; }
    @Override public boolean isConnected() { return peer != null; }
    @Override public void setSoTimeout(int millis) { readTimeout = millis; }
    @Override public SocketAddress getRemoteSocketAddress() { return SOMEWHERE; }
    @Override public InetAddress getInetAddress() { return SOMEWHERE.getAddress(); }
    @Override public String toString() { return "a simulated socket"; }

    // Setting an option on a plain Socket would open a real one.
    @Override public void setTcpNoDelay(boolean on) {}
    @Override public void setKeepAlive(boolean on) {}
    @Override public void setSoLinger(boolean on, int linger) {}
    @Override public void shutdownInput() {}
    @Override public void shutdownOutput() {}

    /** Takes the connections made to a port. */
    public static class Listener extends ServerSocket {
        private final Queue<PeerSocket> backlog = new ArrayDeque<>();
        private final Machine machine = Scheduler.current().machine;
        private boolean closed;

        Listener() throws IOException {}

        @Override
        public void bind(SocketAddress address) {
            listeners.put(((InetSocketAddress) address).getPort(), this);
        }

        @Override
        public Socket accept() throws IOException {
            Scheduler.awaitIO(() -> closed || !backlog.isEmpty(), Scheduler.NEVER);
            if (closed) {
                throw new SocketException("Socket closed");
            }
            return backlog.remove();
        }

        @Override
        public void close() {
            closed = true;
            backlog.forEach(PeerSocket::close);
        }

        @Override public boolean isClosed() { return closed || machine.dead; }
        @Override public void setReuseAddress(boolean on) {}
    }
}
