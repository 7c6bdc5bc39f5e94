package io.github.locksim.locksim;

import com.grack.nanojson.JsonObject;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;

/** The process that opens a lock, as one of its workers sees it in one case. */
public final class Node {
    private final String name;
    private final JsonObject request;
    private final Clients clients;

    Node(String name, JsonObject request, Clients clients) {
        this.name = name;
        this.request = request;
        this.clients = clients;
    }

    /** Returns the node's name, such as {@code A}. */
    public String name() {
        return name;
    }

    /** Returns the worker's number on this node, from zero. */
    public int worker() {
        return request.getInt("worker");
    }

    /** Returns the first server's {@code host:port}. */
    public String addr() {
        return request.getString("addr");
    }

    /** Returns the first server's host. */
    public String host() {
        return addr().substring(0, addr().lastIndexOf(':'));
    }

    /** Returns the first server's port. */
    public int port() {
        return Integer.parseInt(addr().substring(addr().lastIndexOf(':') + 1));
    }

    /** Returns the {@code host:port} of each server or, in a topology, of each sentinel or node of the cluster. */
    public List<String> addrs() {
        return request.getArray("addrs").stream().map(String.class::cast).toList();
    }

    /** Returns the name of the lock to open. */
    public String lockName() {
        return request.getString("name");
    }

    /** Returns the lease or session timeout to use. */
    public Duration ttl() {
        return Duration.ofMillis(request.getLong("ttl"));
    }

    /**
     * Closes a client when the case ends, newest first, and returns it. The servers are out of reach by then. The
     * process serves further cases, so every thread, timer and connection must end here.
     */
    public <T extends AutoCloseable> T cleanup(T client) {
        clients.cleanup(client);
        return client;
    }

    /** Returns the node's one client of this type in this case. The first worker to ask creates it. */
    public <T> T shared(Class<T> type, Callable<? extends T> create) throws Exception {
        return clients.shared(type, create);
    }
}
