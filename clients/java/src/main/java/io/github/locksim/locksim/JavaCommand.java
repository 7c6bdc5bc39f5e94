package io.github.locksim.locksim;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;

/** Works out the shell command that runs an adapter on this JVM's Java and class path. */
final class JavaCommand {
    private JavaCommand() {}

    /** Writes the class path to a file in the folder, which keeps the command short enough for a report. */
    static String of(Class<?> adapter, Path folder) {
        Path arguments = folder.resolve("java.args");
        String classPath = String.join(File.pathSeparator, classPath(adapter.getClassLoader()));
        try {
            // Another test may be starting JVMs from the file, so it is replaced in one step.
            Path draft = Files.createTempFile(Files.createDirectories(folder), "java", ".args");
            Files.writeString(draft, "-cp \"" + classPath.replace("\\", "\\\\").replace("\"", "\\\"") + "\"\n");
            Files.move(draft, arguments, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Path java = Path.of(System.getProperty("java.home"), "bin", "java");
        return String.join(" ", quote(java.toString()), quote("@" + arguments), quote(adapter.getName()));
    }

    /**
     * A runner that forks, as Surefire does by default, gives the path in the system properties. One that does not
     * gives it to a class loader.
     */
    static List<String> classPath(ClassLoader innermost) {
        List<String> entries = new ArrayList<>();
        for (ClassLoader loader = innermost; loader != null; loader = loader.getParent()) {
            if (loader instanceof URLClassLoader urls) {
                for (URL url : urls.getURLs()) {
                    entries.add(Path.of(URI.create(url.toString())).toString());
                }
            }
        }
        entries.add(System.getProperty("java.class.path"));
        entries.add(System.getProperty("jdk.module.path", ""));
        entries.removeIf(String::isEmpty);
        return entries;
    }

    static String quote(String word) {
        return word.matches("[\\w@/.-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
    }
}
