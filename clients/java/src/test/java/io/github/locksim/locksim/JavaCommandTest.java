package io.github.locksim.locksim;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JavaCommandTest {
    static final class Adapter {
        public static void main(String[] args) {
            Locksim.serve(node -> {
                throw new UnsupportedOperationException();
            });
        }
    }

    @Test
    void runsAnAdapterWhichSaysThatItNeedsSimrun(@TempDir Path folder) throws Exception {
        String command = JavaCommand.of(Adapter.class, folder.resolve("it's a $HOME; \"b\""));
        Process shell = new ProcessBuilder("/bin/sh", "-c", command)
                .redirectErrorStream(true)
                .start();
        String output = new String(shell.getInputStream().readAllBytes(), UTF_8);
        assertEquals(2, shell.waitFor(), output);
        assertTrue(output.contains("JavaCommandTest$Adapter is a locksim adapter"), output);
    }

    @Test
    void takesThePathFromAClassLoaderFirst(@TempDir Path folder) throws Exception {
        Path jar = folder.resolve("my lock.jar");
        try (var loader = new URLClassLoader(new URL[] {jar.toUri().toURL()})) {
            assertEquals(jar.toString(), JavaCommand.classPath(loader).get(0));
        }
    }
}
