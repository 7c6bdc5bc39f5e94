package io.github.locksim.locksim;

import com.grack.nanojson.JsonObject;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Consumer;

/** Answers simrun's requests, case after case. It never blocks: whatever may wait runs on another thread. */
final class Dispatcher {
    private static final long SETUP = -1;

    private final Opener opener;
    private final Declaration declaration;
    private final Consumer<JsonObject> out;
    private final Map<Long, CallThread> threads = new ConcurrentSkipListMap<>();
    private final Map<Long, Handle> handles = new ConcurrentHashMap<>();
    private Clients clients = new Clients();
    private String nodeName = "";

    Dispatcher(Opener opener, Declaration declaration, Consumer<JsonObject> out) {
        this.opener = opener;
        this.declaration = declaration;
        this.out = out;
    }

    void dispatch(JsonObject request) {
        long id = request.getLong("id");
        long handle = request.getLong("handle");
        long call = request.getLong("call");
        Node node = new Node(nodeName, request, clients);
        switch (request.getString("op")) {
            case "begin" -> Answer.of(() -> begin(request)).send(id, out);
            case "setup" -> submit(SETUP, id, () -> setup(node));
            case "open" -> submit(handle, id, () -> open(handle, node));
            case "cancel" -> threads.values().forEach(thread -> thread.cancel(call));
            case "stack" -> stack(call).send(id, out);
            case "close" -> startClosing(id);
            default -> submit(handle, id, () -> handles.get(handle).call(request));
        }
    }

    private void submit(long handle, long id, Callable<Answer> body) {
        CallThread thread = threads.computeIfAbsent(handle, key -> new CallThread("locksim-handle-" + key));
        thread.submit(id, body, answer -> answer.send(id, out));
    }

    private void startClosing(long id) {
        CallThread closer = new CallThread("locksim-close");
        closer.submit(id, this::close, answer -> {
            closer.stop();
            answer.send(id, out);
        });
    }

    private Answer begin(JsonObject request) throws ReflectiveOperationException {
        nodeName = request.getString("node");
        clients = new Clients();
        Randomness.reseed(request.getLong("seed"));
        return Answer.ok();
    }

    private Answer setup(Node node) throws Exception {
        declaration.setup.orElseThrow().run(node);
        return Answer.ok();
    }

    private Answer open(long key, Node node) throws Exception {
        Handle handle = new Handle(opener.open(node));
        handles.put(key, handle);
        return Answer.ok(Map.of("calls", handle.calls()));
    }

    private Answer stack(long call) {
        List<StackTraceElement> stack = threads.values().stream()
                .flatMap(thread -> thread.stack(call).stream())
                .toList();
        return Answer.ok(Map.of("frames", Frames.of(stack)));
    }

    /** Closes the clients before it waits for the calls, since an interrupt does not end a read from a socket. */
    private Answer close() throws InterruptedException {
        threads.values().forEach(CallThread::stop);
        clients.close();
        for (CallThread thread : threads.values()) {
            thread.join();
        }
        clients.close(); // An open that was pending may have made more.
        threads.clear();
        handles.clear();
        return Answer.ok();
    }
}
