package io.github.locksim.locksim;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotSame;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.grack.nanojson.JsonObject;
import com.grack.nanojson.JsonParser;
import com.grack.nanojson.JsonWriter;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Plays simrun's side of docs/adapter-protocol.md, with ' for ". */
@Timeout(60)
class DispatcherTest {
    private static final String WHERE =
            "'addr':'127.0.0.9:7','addrs':['127.0.0.9:7','127.0.0.9:8'],'name':'é/\\n','ttl':1500";

    private final BlockingQueue<String> sent = new LinkedBlockingQueue<>();
    private final BlockingQueue<Node> nodes = new LinkedBlockingQueue<>();
    private final BlockingQueue<Callable<Grant>> script = new LinkedBlockingQueue<>();
    private final Semaphore started = new Semaphore(0);
    private Opener opener = node -> new Scripted();
    private final Dispatcher dispatcher = new Dispatcher(
            node -> {
                nodes.add(node);
                return opener.open(node);
            },
            new Declaration().setup(nodes::add),
            message -> sent.add(JsonWriter.string(message)));

    private class Scripted implements Lock {
        @Override
        public Grant acquire(Duration timeout) throws Exception {
            return script.remove().call();
        }

        @Override
        public void release() throws Exception {
            script.remove().call();
        }
    }

    private class Full extends Scripted implements Lock.Renewable, Lock.Shared, Lock.Reentrant {
        @Override
        public Grant renew() {
            return new Grant().token(1);
        }

        @Override
        public Grant acquireShared(Duration timeout) {
            return new Grant().token(timeout.toMillis());
        }

        @Override
        public Grant reenter(Duration timeout) {
            return new Grant().token(-timeout.toMillis());
        }
    }

    @Test
    void describesTheNodeToSetupAndOpen() throws Exception {
        begin();
        ask("{'id':2,'op':'setup'," + WHERE + "}", "{'id':2,'result':'ok'}");
        assertEquals("127.0.0.9:7", nodes.remove().addr());
        open(4);
        Node node = nodes.remove();
        assertEquals(
                List.of("B", 4, "127.0.0.9", 7, List.of("127.0.0.9:7", "127.0.0.9:8"), "é/\n", Duration.ofMillis(1500)),
                List.of(
                        node.name(),
                        node.worker(),
                        node.host(),
                        node.port(),
                        node.addrs(),
                        node.lockName(),
                        node.ttl()));
    }

    @Test
    void offersTheOptionalCalls() throws Exception {
        opener = node -> new Full();
        ask("{'id':1,'op':'open','handle':1}", "{'id':1,'result':'ok','calls':['renew','acquire-shared','reenter']}");
        ask("{'id':2,'op':'renew','handle':1}", "{'id':2,'result':'ok','token':1,'signals':[]}");
        ask("{'id':3,'op':'acquire-shared','handle':1,'timeout':20}", "{'id':3,'result':'ok','token':20,'signals':[]}");
        ask("{'id':4,'op':'reenter','handle':1,'timeout':30}", "{'id':4,'result':'ok','token':-30,'signals':[]}");
    }

    @Test
    void keepsAll64BitsOfAGrant() throws Exception {
        open(1);
        acquire(
                2,
                1,
                () -> new Grant()
                        .token(Long.MAX_VALUE)
                        .session(-9007199254740993L)
                        .until(Instant.ofEpochMilli(2082758431000L)));
        expect(
                "{'id':2,'result':'ok','token':9223372036854775807,'session':-9007199254740993,'until':2082758431000,'signals':[]}");
    }

    @Test
    void onlyTwoExceptionsAreCertain() throws Exception {
        open(1);
        acquire(2, 1, throwing(new BusyException()));
        expect("{'id':2,'result':'busy'}");
        script.add(throwing(new NotHeldException()));
        ask("{'id':3,'op':'release','handle':1}", "{'id':3,'result':'not-held'}");
        acquire(4, 1, throwing(new IOException("reset")));
        expect("{'id':4,'result':'error','error':'java.io.IOException: reset'}");
        acquire(5, 1, throwing(new IOException("x".repeat(2 << 20))));
        assertTrue(sent.take().length() < 1 << 20);
    }

    @Test
    void aLossFollowsItsGrant() throws Exception {
        open(1);
        acquire(2, 1, () -> new Grant().lost(CompletableFuture.failedFuture(new IOException())));
        expect("{'id':2,'result':'ok','signals':['lost']}");
        expect("{'event':'lost','grant':2}");

        CompletableFuture<Void> lost = new CompletableFuture<>();
        AtomicBoolean valid = new AtomicBoolean(true);
        acquire(3, 1, () -> new Grant().lost(lost).valid(valid::get));
        expect("{'id':3,'result':'ok','signals':['lost','valid']}");
        ask("{'id':4,'op':'valid','handle':1,'grant':3}", "{'id':4,'result':'ok'}");
        valid.set(false);
        ask("{'id':5,'op':'valid','handle':1,'grant':3}", "{'id':5,'result':'not-held'}");
        lost.complete(null);
        expect("{'event':'lost','grant':3}");
    }

    @Test
    void aHandleStaysOnOneThreadAndDoesNotBlockAnother() throws Exception {
        BlockingQueue<Thread> threads = new LinkedBlockingQueue<>();
        opener = node -> {
            threads.add(Thread.currentThread());
            return new Scripted();
        };
        open(1);
        acquire(2, 1, () -> {
            threads.add(Thread.currentThread());
            return block();
        });
        started.acquire();
        open(2);
        Thread first = threads.remove();
        assertSame(first, threads.remove());
        assertNotSame(first, threads.remove());
    }

    @Test
    void cancelInterruptsOnlyItsCall() throws Exception {
        open(1);
        acquire(2, 1, this::block);
        started.acquire();
        send("{'id':3,'op':'cancel','call':2}");
        expect("{'id':2,'result':'error','error':'java.lang.InterruptedException'}");

        // This call ignores its interrupt, and is then cancelled again, too late.
        Semaphore proceed = new Semaphore(0);
        acquire(4, 1, () -> {
            proceed.acquireUninterruptibly();
            throw new BusyException();
        });
        send("{'id':5,'op':'cancel','call':4}");
        proceed.release();
        expect("{'id':4,'result':'busy'}");
        acquire(6, 1, () -> {
            proceed.acquire();
            throw new BusyException();
        });
        send("{'id':7,'op':'cancel','call':4}");
        proceed.release();
        expect("{'id':6,'result':'busy'}");
    }

    @Test
    void aCallThatIsCancelledBeforeItStartsIsInterrupted() throws Exception {
        open(1);
        acquire(2, 1, this::block);
        acquire(3, 1, this::block);
        send("{'id':4,'op':'cancel','call':3}");
        send("{'id':5,'op':'cancel','call':2}");
        expect("{'id':2,'result':'error','error':'java.lang.InterruptedException'}");
        expect("{'id':3,'result':'error','error':'java.lang.InterruptedException'}");
    }

    @Test
    void aStackHasOnlyTheFramesOfOthers() throws Exception {
        open(1);
        acquire(2, 1, () -> assertDoesNotThrow(this::block));
        started.acquire();
        ask("{'id':3,'op':'stack','call':1}", "{'id':3,'result':'ok','frames':[]}");
        send("{'id':4,'op':'stack','call':2}");
        var frames = JsonParser.object().from(sent.take()).getArray("frames");
        JsonObject outermost = frames.getObject(frames.size() - 1);
        assertEquals("org.junit.jupiter.api.Assertions.assertDoesNotThrow", outermost.getString("function"));
        assertTrue(outermost.getString("place").matches("Assertions.java:\\d+"));
        assertTrue(outermost.getBoolean("library"));
        assertTrue(frames.getObject(0).getString("function").startsWith("org.junit."));
    }

    @Test
    void closeEndsPendingCallsThreadsAndClients() throws Exception {
        List<String> closed = new ArrayList<>();
        begin();
        open(1);
        Node node = nodes.remove();
        node.cleanup(() -> closed.add("older"));
        Semaphore socket = new Semaphore(0);
        node.cleanup(() -> {
            closed.add("newer");
            socket.release();
        });
        CompletableFuture<Thread> worker = new CompletableFuture<>();
        acquire(2, 1, () -> {
            worker.complete(Thread.currentThread());
            socket.acquireUninterruptibly();
            node.cleanup(() -> closed.add("late"));
            throw new BusyException();
        });
        send("{'id':3,'op':'close'}");
        expect("{'id':2,'result':'busy'}");
        expect("{'id':3,'result':'ok'}");
        assertEquals("newer", closed.get(0));
        assertEquals(List.of("late", "newer", "older"), closed.stream().sorted().toList());
        assertFalse(worker.get().isAlive());
    }

    @Test
    void closeRunsTheCleanupsOfAFailedOpenAndReportsTheirFailure() throws Exception {
        AtomicBoolean closed = new AtomicBoolean();
        opener = node -> {
            node.cleanup(() -> closed.set(true));
            node.cleanup(throwing(new IOException("stuck"))::call);
            throw new IOException("refused");
        };
        ask("{'id':1,'op':'open','handle':1}", "{'id':1,'result':'error','error':'java.io.IOException: refused'}");
        send("{'id':2,'op':'close'}");
        assertTrue(JsonParser.object().from(sent.take()).getString("error").contains("stuck"));
        assertTrue(closed.get());
    }

    @Test
    void workersShareAClientForOneCase() throws Exception {
        begin();
        open(1);
        open(2);
        Object client = nodes.remove().shared(Object.class, Object::new);
        assertSame(client, nodes.remove().shared(Object.class, Object::new));
        ask("{'id':2,'op':'close'}", "{'id':2,'result':'ok'}");
        begin();
        open(1);
        assertNotSame(client, nodes.remove().shared(Object.class, Object::new));
    }

    @Test
    void theFirstLineHasTheDeclaration() throws Exception {
        JsonObject ready = new Declaration()
                .lease(Lease.RENEWED)
                .ttl(Duration.ofSeconds(3))
                .fineTtl()
                .reliableRelease()
                .releaseOnce()
                .workers(2)
                .permits(3)
                .fence(Fence.TOKENS)
                .promise("lease", "pause")
                .promise("token")
                .noPromise("notice")
                .setup(node -> {})
                .ready("Orders");
        assertTrue((long) ready.remove("now") > 0);
        sent.add(JsonWriter.string(ready));
        expect("""
            {'event':'ready','version':1,'name':'Orders','lease':'renewed','ttl':3000,'fine_ttl':true,
            'reliable_release':true,'release_once':true,'workers':2,'permits':3,'fence':'tokens','setup':true,
            'promises':{'lease':['pause'],'token':[],'notice':null}}\
            """);
        assertEquals("jobs", new Declaration().name("jobs").ready("Orders").getString("name"));
    }

    private Grant block() throws InterruptedException {
        started.release();
        new CountDownLatch(1).await();
        return new Grant();
    }

    private static Callable<Grant> throwing(Exception e) {
        return () -> {
            throw e;
        };
    }

    private void begin() throws Exception {
        ask("{'id':1,'op':'begin','node':'B','seed':5}", "{'id':1,'result':'ok'}");
    }

    private void open(int handle) throws Exception {
        ask(
                "{'id':1,'op':'open','handle':" + handle + ",'worker':" + handle + "," + WHERE + "}",
                "{'id':1,'result':'ok','calls':[]}");
    }

    private void acquire(int id, int handle, Callable<Grant> body) throws Exception {
        script.add(body);
        send("{'id':" + id + ",'op':'acquire','handle':" + handle + ",'timeout':1}");
    }

    private void ask(String request, String answer) throws Exception {
        send(request);
        expect(answer);
    }

    private void send(String request) throws Exception {
        dispatcher.dispatch(parse(request));
    }

    private void expect(String message) throws Exception {
        assertEquals(parse(message), JsonParser.object().from(sent.take()));
    }

    private static JsonObject parse(String text) throws Exception {
        return JsonParser.object().from(text.replace('\'', '"'));
    }
}
