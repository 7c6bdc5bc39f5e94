package io.github.locksim.locksim;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Runs a shell in simrun's place, to give each exit status. The examples run the real one. */
@Timeout(60)
class SimrunTest {
    private final Simrun shell = new Simrun("/bin/sh");

    @Test
    void onlyStatusZeroPasses() {
        shell.run(List.of("-c", "exit 0"));
        var broken = assertThrows(AssertionError.class, () -> shell.run(List.of("-c", "echo story; exit 1")));
        assertTrue(broken.getMessage().contains("story"));
        for (String end : List.of("exit 2", "exit 3", "kill -9 $$")) {
            var undecided =
                    assertThrows(IllegalStateException.class, () -> shell.run(List.of("-c", "echo why >&2; " + end)));
            assertTrue(undecided.getMessage().contains("why"));
        }
    }

    @Test
    void aMissingProgramSaysHowToInstallIt(@TempDir Path folder) {
        Simrun missing = new Simrun(folder.resolve("simrun").toString());
        var e = assertThrows(IllegalStateException.class, () -> missing.run(List.of()));
        assertTrue(e.getMessage().contains("go install"));
    }

    @Test
    void anInterruptClosesStandardInputAndWaitsForTheEnd(@TempDir Path folder) {
        Path ended = folder.resolve("ended");
        Thread.currentThread().interrupt();
        assertThrows(
                IllegalStateException.class, () -> shell.run(List.of("-c", "cat; touch \"$0\"", ended.toString())));
        assertTrue(Thread.interrupted());
        assertTrue(Files.exists(ended));
    }

    @Test
    void aSearchGivesItsFlags() {
        List<String> arguments = Search.on("redis", "etcd")
                .topology("sentinel")
                .serverConfig(Path.of("redis.conf"), Path.of("etcd.yml"))
                .faults("pause", "reset")
                .cases(5)
                .depth(2)
                .time(Duration.ofSeconds(2))
                .seed(1)
                .first()
                .accept("a:b", "c d")
                .wallClock()
                .workers(3)
                .arguments(SimrunTest.class);
        assertEquals(
                List.of(
                        "--regressions=src/test/locksim/SimrunTest",
                        "--out=target/locksim/" + SimrunTest.class.getName(),
                        "--until-stdin-closes",
                        "--server=redis",
                        "--server=etcd",
                        "--topology=sentinel",
                        "--server-config=redis.conf",
                        "--server-config=etcd.yml",
                        "--faults=pause,reset",
                        "--cases=5",
                        "--depth=2",
                        "--time=2000ms",
                        "--seed=1",
                        "--first=true",
                        "--accept=a:b",
                        "--accept=c d",
                        "--clock=wall",
                        "--workers=3"),
                arguments.subList(2, arguments.size()));
    }
}
