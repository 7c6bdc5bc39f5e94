package io.github.locksim.locksim;

import com.grack.nanojson.JsonObject;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** What a lock needs and claims. Every part is optional, and each method returns this declaration. */
public final class Declaration {
    private final JsonObject fields = new JsonObject();
    private final JsonObject promises = new JsonObject();
    Optional<Setup> setup = Optional.empty();

    /** Names the lock in reports and saved seeds. The default is the simple name of the adapter's class. */
    public Declaration name(String name) {
        return put("name", name);
    }

    /** Says how a hold ends when its holder does not end it. The default is {@link Lease#TIMED}. */
    public Declaration lease(Lease lease) {
        return put("lease", lease.name().toLowerCase(Locale.ROOT));
    }

    /** Pins a TTL that is fixed in the lock's code. Otherwise each case has its own, in whole seconds. */
    public Declaration ttl(Duration ttl) {
        return put("ttl", ttl.toMillis());
    }

    /** Declares that the lock takes a TTL in milliseconds, so that some cases have one that is not whole seconds. */
    public Declaration fineTtl() {
        return put("fine_ttl", true);
    }

    /** Declares that a release returns only if the lock was still held, and says "not held" only if it was not. */
    public Declaration reliableRelease() {
        return put("reliable_release", true);
    }

    /** Declares that a release must not be called again after an exception. */
    public Declaration releaseOnce() {
        return put("release_once", true);
    }

    /** Gives the most workers that one process may run, each with handles of its own. The default is one. */
    public Declaration workers(int workers) {
        return put("workers", workers);
    }

    /** Declares a semaphore, which this many may hold at once: up to 16. It can then have no fence. */
    public Declaration permits(int permits) {
        return put("permits", permits);
    }

    /** Says how the protected resource defends itself. By default it accepts everything. */
    public Declaration fence(Fence fence) {
        return put("fence", fence.name().toLowerCase(Locale.ROOT));
    }

    /** Promises a property under these kinds of fault, in place of its default. With none, it holds without faults. */
    public Declaration promise(String property, String... faults) {
        promises.put(property, List.of(faults));
        return put("promises", promises);
    }

    /** Withdraws the default promise of a property. */
    public Declaration noPromise(String property) {
        promises.put(property, null);
        return put("promises", promises);
    }

    /** Gives what must run before each case. */
    public Declaration setup(Setup setup) {
        this.setup = Optional.of(setup);
        return put("setup", true);
    }

    private Declaration put(String field, Object value) {
        fields.put(field, value);
        return this;
    }

    /** Returns the adapter's first line. */
    JsonObject ready(String defaultName) {
        JsonObject ready = JsonObject.builder()
                .value("event", "ready")
                .value("version", 1)
                .value("now", System.currentTimeMillis())
                .value("name", defaultName)
                .done();
        ready.putAll(fields);
        return ready;
    }
}
