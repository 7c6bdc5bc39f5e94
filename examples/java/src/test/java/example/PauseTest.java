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

/** Pauses a holder of each lock in adapters.txt for longer than its lease, just before it writes. */
class PauseTest {
    static Stream<String> adapters() throws IOException {
        return Files.readAllLines(Path.of("adapters.txt")).stream();
    }

    @ParameterizedTest
    @MethodSource("adapters")
    void onlyAFenceSavesTheUpdate(String line, @TempDir Path out) throws Exception {
        String[] adapter = line.split(" ", 3);
        String seed = "seeds/" + adapter[0] + "/data-pause.yaml";
        Process simrun = new ProcessBuilder(
                        System.getenv("LOCKSIM_SIMRUN"),
                        "replay",
                        seed,
                        "--server=" + adapter[1],
                        "--exec=" + adapter[2],
                        "--out=" + out,
                        "--json")
                .redirectError(out.resolve("stderr").toFile())
                .start();
        String report = new String(simrun.getInputStream().readAllBytes(), UTF_8);
        assertEquals(0, simrun.waitFor(), report + Files.readString(out.resolve("stderr")));

        JsonObject verdicts = JsonParser.object()
                .from(report)
                .getArray("results")
                .getObject(0)
                .getObject("verdicts");
        assertEquals("broken", verdicts.getString("exclusion"), report);
        assertEquals(adapter[0].equals("redisson-fenced") ? "ok" : "broken", verdicts.getString("data"), report);
    }
}
