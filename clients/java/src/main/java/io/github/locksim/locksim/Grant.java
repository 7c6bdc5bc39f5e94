package io.github.locksim.locksim;

import com.grack.nanojson.JsonObject;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.function.BooleanSupplier;

/** What the lock claims about a hold. Every part is optional, and each method returns this grant. */
public final class Grant {
    private final JsonObject claims = new JsonObject();
    Optional<CompletionStage<?>> lost = Optional.empty();
    Optional<BooleanSupplier> valid = Optional.empty();

    /** Gives the fencing token: above zero, and higher for each new holder. */
    public Grant token(long token) {
        claims.put("token", token);
        return this;
    }

    /**
     * Gives the end of the lease, on this process's clock. Without it a timed lock is taken to claim one TTL from the
     * start of the call.
     */
    public Grant until(Instant until) {
        claims.put("until", until.toEpochMilli());
        return this;
    }

    /**
     * Gives the server's id for the session that the hold lives on, such as an etcd lease or a ZooKeeper session.
     * Without it, the end of any of the node's sessions excuses the loss of the hold.
     */
    public Grant session(long session) {
        claims.put("session", session);
        return this;
    }

    /** Gives a stage that completes, in either way, when the lock learns that the hold is gone. */
    public Grant lost(CompletionStage<?> lost) {
        this.lost = Optional.of(lost);
        return this;
    }

    /** Gives the lock's own "do I still hold it?", which must answer with no call to the server. */
    public Grant valid(BooleanSupplier valid) {
        this.valid = Optional.of(valid);
        return this;
    }

    JsonObject toJson() {
        List<String> signals = new ArrayList<>();
        lost.ifPresent(stage -> signals.add("lost"));
        valid.ifPresent(check -> signals.add("valid"));
        JsonObject fields = new JsonObject(claims);
        fields.put("signals", signals);
        return fields;
    }
}
