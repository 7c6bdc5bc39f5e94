package example;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import com.grack.nanojson.JsonObject;
import com.grack.nanojson.JsonParser;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Replays a seed on each lock in adapters.txt. */
class AdaptersTest {
    static Stream<String> onOneServer() throws IOException {
        return Files.readAllLines(Path.of("adapters.txt")).stream().filter(line -> !line.contains(" redis/"));
    }

    static Stream<String> inATopology() throws IOException {
        return Files.readAllLines(Path.of("adapters.txt")).stream().filter(line -> line.contains(" redis/"));
    }

    /** The seed pauses a holder for longer than its lease, just before it writes. */
    @ParameterizedTest
    @MethodSource("onOneServer")
    void onlyAFenceSavesTheUpdate(String line, @TempDir Path out) throws Exception {
        JsonObject verdicts = replay(line, "data-pause.yaml", out).getObject("verdicts");
        assertEquals("broken", verdicts.getString("exclusion"));
        assertEquals(line.startsWith("redisson-fenced ") ? "ok" : "broken", verdicts.getString("data"));
    }

    /** The seed cuts the primary off from its replicas as a client acquires. Redisson sends WAIT, so it takes no grant from it. */
    @ParameterizedTest
    @MethodSource("inATopology")
    void redissonKeepsItsLeaseAndFindsTheNewPrimary(String line, @TempDir Path out) throws Exception {
        JsonObject result = replay(line, "failover.yaml", out);
        assertEquals(1, result.getObject("fired").getInt("failover"), result.toString());
        assertEquals("ok", result.getObject("verdicts").getString("lease"));
        assertEquals("ok", result.getObject("verdicts").getString("progress"));
    }

    private static JsonObject replay(String line, String seed, Path out) throws Exception {
        String[] adapter = line.split(" ", 3);
        Process simrun = new ProcessBuilder(
                        System.getenv("LOCKSIM_SIMRUN"),
                        "replay",
                        "seeds/" + adapter[0] + "/" + seed,
                        "--server=" + adapter[1].split("/", 2)[0],
                        "--exec=" + adapter[2],
                        "--out=" + out,
                        "--json")
                .redirectError(out.resolve("stderr").toFile())
                .start();
        String report = new String(simrun.getInputStream().readAllBytes(), UTF_8);
        assertEquals(0, simrun.waitFor(), report + Files.readString(out.resolve("stderr")));
        return JsonParser.object().from(report).getArray("results").getObject(0);
    }
}
