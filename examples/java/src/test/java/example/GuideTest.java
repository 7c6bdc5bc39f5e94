package example;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;

/** Follows docs/java.md, with the listings and commands that are on the page. */
@Isolated("it reinstalls the jar that the other tests start their adapters from")
class GuideTest {
    private static final Path CHECKOUT = Path.of("../..").toAbsolutePath().normalize();

    @TempDir
    Path home;

    @Test
    void goesFromAFailureToItsFix() throws Exception {
        String page = Files.readString(CHECKOUT.resolve("docs/java.md"));
        List<String> listings = blocks(page, "xml|java");
        List<String> commands = blocks(page, "sh");
        assertEquals(5, listings.size(), "the POM, the lock, the adapter, the test and the fix");
        assertEquals(3, commands.size(), "the installation, the failure and the pass");
        Files.createSymbolicLink(home.resolve("locksim"), CHECKOUT);

        run(commands.get(0), 0);
        for (String listing : listings.subList(0, 4)) {
            write(listing);
        }
        String failure = run(commands.get(1), 1);
        assertTrue(failure.contains("Failures: 1, Errors: 0"), failure);
        for (String line : blocks(page, "text").get(0).lines().toList()) {
            assertTrue(failure.contains(line.strip()), line + "\nis not in\n" + failure);
        }

        Files.delete(home.resolve("locksim"));
        write(listings.get(4));
        String pass = run(commands.get(2), 0);
        assertTrue(pass.contains("src/test/locksim/MutexAdapter/lease-overrun.yaml passes"), pass);
    }

    private static List<String> blocks(String page, String languages) {
        return Pattern.compile("(?s)```(?:" + languages + ")\n(.*?)```")
                .matcher(page)
                .results()
                .map(block -> block.group(1))
                .toList();
    }

    /** A listing's first line is a comment that names its file. */
    private void write(String listing) throws IOException {
        Path file = home.resolve(listing.split("\\s+", 3)[1]);
        Files.createDirectories(file.getParent());
        Files.writeString(file, listing);
    }

    private String run(String command, int status) throws IOException, InterruptedException {
        ProcessBuilder shell = new ProcessBuilder("/bin/sh", "-ec", command)
                .directory(home.toFile())
                .redirectErrorStream(true);
        shell.environment().remove("LOCKSIM_SIMRUN");
        shell.environment().put("GOBIN", home.resolve("bin").toString());
        shell.environment().put("PATH", home.resolve("bin") + ":" + System.getenv("PATH"));
        Process process = shell.start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertEquals(status, process.waitFor(), command + output);
        return output;
    }
}
