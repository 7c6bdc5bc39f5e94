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
        if (connection != null && connection.marked.remove(request.cxid) && throttle(request)) {
            connection.rejected = true;
        }
        next.processRequest(request);
    }

    /** Marks a request if it can be throttled. The methods are found by name, so that this compiles before 3.7. */
    private static boolean throttle(Request request) throws RequestProcessorException {
        try {
            boolean can = (Boolean) Request.class.getMethod("isThrottlable").invoke(request);
            Request.class.getMethod("setIsThrottled", boolean.class).invoke(request, can);
            return can;
        } catch (ReflectiveOperationException e) {
            throw new RequestProcessorException("this release cannot throttle a request", e);
        }
    }

    @Override
    public void shutdown() {
        next.shutdown();
    }
}
