package io.github.locksim.locksim;

import com.grack.nanojson.JsonObject;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BooleanSupplier;

/** Turns requests into calls on one {@link Lock}. Only the handle's own thread may use it. */
final class Handle {
    private final Lock lock;
    private final Map<Long, BooleanSupplier> validity = new HashMap<>();

    Handle(Lock lock) {
        this.lock = Objects.requireNonNull(lock, "the adapter opened a null lock");
    }

    /** Lists the optional calls that the lock has. */
    List<String> calls() {
        List<String> calls = new ArrayList<>();
        if (lock instanceof Lock.Renewable) {
            calls.add("renew");
        }
        if (lock instanceof Lock.Shared) {
            calls.add("acquire-shared");
        }
        if (lock instanceof Lock.Reentrant) {
            calls.add("reenter");
        }
        return calls;
    }

    Answer call(JsonObject request) throws Exception {
        long id = request.getLong("id");
        Duration timeout = Duration.ofMillis(request.getLong("timeout"));
        return switch (request.getString("op")) {
            case "acquire" -> granted(id, lock.acquire(timeout));
            case "acquire-shared" -> granted(id, ((Lock.Shared) lock).acquireShared(timeout));
            case "reenter" -> granted(id, ((Lock.Reentrant) lock).reenter(timeout));
            case "renew" -> granted(id, ((Lock.Renewable) lock).renew());
            case "release" -> {
                lock.release();
                yield Answer.ok();
            }
            case "valid" -> {
                if (!validity.get(request.getLong("grant")).getAsBoolean()) {
                    throw new NotHeldException();
                }
                yield Answer.ok();
            }
            default -> throw new UnsupportedOperationException(request.getString("op"));
        };
    }

    private Answer granted(long id, Grant grant) {
        Objects.requireNonNull(grant, "the lock returned a null grant");
        grant.valid.ifPresent(valid -> validity.put(id, valid));
        return Answer.granted(grant);
    }
}
