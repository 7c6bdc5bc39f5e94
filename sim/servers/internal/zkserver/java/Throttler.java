package org.apache.zookeeper.server;

/**
 * Marks requests as throttled, as ZooKeeper's RequestThrottler marks those that have waited too long
 * in its queue. It stands next after that queue, and the server's own processors do the rest.
 */
final class Throttler implements RequestProcessor {
    private final RequestProcessor next;

    private Throttler(RequestProcessor next) {
        this.next = next;
    }

    /** Puts a Throttler before a server's processors, unless it has one or does not serve. */
    static void install(ZooKeeperServer server) {
        if (server != null && server.firstProcessor != null && !(server.firstProcessor instanceof Throttler)) {
            server.firstProcessor = new Throttler(server.firstProcessor);
        }
    }

    @Override
    public void processRequest(Request request) throws RequestProcessorException {
        Connection connection = request.cnxn instanceof Connection ? (Connection) request.cnxn : null;
        if (connection != null && connection.marked.remove(request.cxid) && request.isThrottlable()) {
            request.setIsThrottled(true);
            connection.rejected = true;
        }
        next.processRequest(request);
    }

    @Override
    public void shutdown() {
        next.shutdown();
    }
}
