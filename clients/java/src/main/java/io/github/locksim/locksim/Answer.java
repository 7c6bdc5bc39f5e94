package io.github.locksim.locksim;

import com.grack.nanojson.JsonObject;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;

/** The outcome of a request, and the signal of loss if it granted a hold that has one. */
record Answer(String result, Map<String, Object> fields, Optional<CompletionStage<?>> lost) {
    private static final int MAX_ERROR = 4000;

    static Answer ok() {
        return ok(Map.of());
    }

    static Answer ok(Map<String, Object> fields) {
        return new Answer("ok", fields, Optional.empty());
    }

    static Answer granted(Grant grant) {
        return new Answer("ok", grant.toJson(), grant.lost);
    }

    /** Makes a call, and turns an exception into an answer. An {@link Error} is left to end the process. */
    static Answer of(Callable<Answer> call) {
        try {
            return call.call();
        } catch (BusyException e) {
            return new Answer("busy", Map.of(), Optional.empty());
        } catch (NotHeldException e) {
            return new Answer("not-held", Map.of(), Optional.empty());
        } catch (Exception e) {
            e.printStackTrace(System.err);
            String text = e.toString();
            text = text.substring(0, Math.min(text.length(), MAX_ERROR));
            return new Answer("error", Map.of("error", text), Optional.empty());
        }
    }

    /** Sends the answer to the request with this id, and after it any news of a loss. */
    void send(long id, Consumer<JsonObject> out) {
        JsonObject message = new JsonObject(fields);
        message.put("id", id);
        message.put("result", result);
        out.accept(message);
        lost.ifPresent(stage ->
                stage.whenComplete((value, e) -> out.accept(new JsonObject(Map.of("event", "lost", "grant", id)))));
    }
}
