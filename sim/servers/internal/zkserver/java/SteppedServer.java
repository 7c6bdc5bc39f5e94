package org.apache.zookeeper.server;

import java.io.File;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Queue;
import java.util.function.LongConsumer;
import org.apache.zookeeper.common.Time;
import org.apache.zookeeper.server.RequestProcessor.RequestProcessorException;

/**
 * The real ZooKeeperServer, with the work of its threads done by whoever calls it. When a call
 * returns the server is quiet, so no barrier is needed and nothing depends on a thread's timing.
 */
final class SteppedServer extends ZooKeeperServer {
    /** How often a stock server looks for empty container nodes. */
    private static final int CONTAINER_CHECK_MILLIS = 60_000;

    private final LongConsumer ended;
    private final Queue<Request> requests = new ArrayDeque<>();
    private final List<SessionTracker.Session> overdue = new ArrayList<>();
    private Tracker tracker;
    private Preparer preparer;
    private ContainerManager containers;
    private long nextContainerCheck;

    /** Starts a server on whatever an earlier one left in dir. It calls ended with each session that ends. */
    SteppedServer(File dir, int tickMillis, ServerCnxnFactory connections, LongConsumer ended)
            throws IOException, InterruptedException {
        super(dir, dir, tickMillis);
        this.ended = ended;
        setMinSessionTimeout(Integer.getInteger("locksim.minSessionTimeout"));
        setMaxSessionTimeout(Integer.getInteger("locksim.maxSessionTimeout"));
        connections.setZooKeeperServer(this);
        startdata();
        startup();
    }

    /** Does what the clock has made due. */
    void runTimers() throws InterruptedException, RequestProcessorException {
        tracker.findOverdue();
        // The tracker yields sessions that expire together in order of identity hash.
        overdue.sort(Comparator.comparingLong(SessionTracker.Session::getSessionId));
        overdue.forEach(super::expire);
        overdue.clear();
        runRequests();
        if (Time.currentElapsedTime() >= nextContainerCheck) {
            nextContainerCheck = Time.currentElapsedTime() + CONTAINER_CHECK_MILLIS;
            containers.checkContainers();
            runRequests();
        }
    }

    /** Returns the elapsed time at which runTimers next has something to do. */
    long nextTimer() {
        for (var expiry : tracker.getSessionExpiryMap().entrySet()) {
            if (!expiry.getValue().isEmpty()) {
                return Math.min(expiry.getKey(), nextContainerCheck);
            }
        }
        return nextContainerCheck;
    }

    /** Takes every submitted request through to its reply. */
    void runRequests() throws RequestProcessorException {
        while (!requests.isEmpty()) {
            preparer.prepare(requests.remove());
        }
    }

    /** Stops the server. Every change is in the log before its reply, so a kill would leave the same behind. */
    void kill() throws IOException {
        shutdown(true);
        getTxnLogFactory().close();
    }

    @Override
    public void submitRequest(Request request) {
        submitRequestNow(request);
    }

    @Override
    public void expire(SessionTracker.Session session) {
        overdue.add(session);
    }

    @Override
    protected void createSessionTracker() {
        tracker = new Tracker();
        sessionTracker = tracker;
    }

    @Override
    protected void setupRequestProcessors() {
        preparer = new Preparer();
        firstProcessor = preparer;
        containers = new ContainerManager(getZKDatabase(), preparer, CONTAINER_CHECK_MILLIS, Integer.MAX_VALUE);
        containers.stop(); // ends its timer's thread
        nextContainerCheck = Time.currentElapsedTime() + CONTAINER_CHECK_MILLIS;
    }

    @Override protected void startSessionTracker() {}
    @Override protected void startRequestThrottler() {}
    @Override protected void registerJMX() {}

    private final class Tracker extends SessionTrackerImpl {
        Tracker() {
            super(SteppedServer.this, getZKDatabase().getSessionWithTimeOuts(), getTickTime(), 1, getZooKeeperServerListener());
        }

        /** Runs the tracker's own loop up to its first sleep, which the interrupt turns into a return. */
        void findOverdue() {
            Thread.currentThread().interrupt();
            run();
        }

        @Override
        protected void handleException(String thread, Throwable interruption) {}

        @Override
        public synchronized void removeSession(long id) {
            ended.accept(id);
            super.removeSession(id);
        }
    }

    private final class Preparer extends PrepRequestProcessor {
        Preparer() {
            super(SteppedServer.this, new Committer());
        }

        @Override
        public void processRequest(Request request) {
            requests.add(request);
        }

        void prepare(Request request) throws RequestProcessorException {
            pRequest(request);
        }
    }

    /** Stands in for SyncRequestProcessor, whose job is to batch writes to the log on a thread. */
    private final class Committer implements RequestProcessor {
        private final FinalRequestProcessor next = new FinalRequestProcessor(SteppedServer.this);

        @Override
        public void processRequest(Request request) throws RequestProcessorException {
            try {
                if (getZKDatabase().append(request)) {
                    getZKDatabase().commit();
                }
            } catch (IOException e) {
                throw new RequestProcessorException("cannot write the transaction log", e);
            }
            next.processRequest(request);
        }

        @Override
        public void shutdown() {}
    }
}
