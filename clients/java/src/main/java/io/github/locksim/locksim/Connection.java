package io.github.locksim.locksim;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.grack.nanojson.JsonObject;
import com.grack.nanojson.JsonParser;
import com.grack.nanojson.JsonParserException;
import com.grack.nanojson.JsonWriter;
import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.reflect.Constructor;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Consumer;

/** The socket to simrun, on descriptor 3. Its streams are a file's, which an interrupt does not close. */
final class Connection {
    private static final int DESCRIPTOR = 3;
    private static final int S_IFMT = 0xf000;
    private static final int S_IFSOCK = 0xc000;

    private final BufferedReader in;
    private final PrintStream out;

    Connection() throws ReflectiveOperationException {
        Constructor<FileDescriptor> constructor = FileDescriptor.class.getDeclaredConstructor(int.class);
        constructor.setAccessible(true);
        FileDescriptor descriptor = constructor.newInstance(DESCRIPTOR);
        in = new BufferedReader(new InputStreamReader(new FileInputStream(descriptor), UTF_8));
        out = new PrintStream(new FileOutputStream(descriptor), false, UTF_8);
    }

    /** Says whether the descriptor is a socket. A JVM that inherits none has a file of its own there. */
    static boolean exists() throws IOException {
        Path path = Path.of("/dev/fd/" + DESCRIPTOR);
        return Files.exists(path) && ((int) Files.getAttribute(path, "unix:mode") & S_IFMT) == S_IFSOCK;
    }

    /** Sends one message, from any thread. A failure is dropped, since the reader then finds the socket closed. */
    void send(JsonObject message) {
        out.writeBytes((JsonWriter.string(message) + "\n").getBytes(UTF_8));
    }

    /** Passes on each request until the socket closes. */
    void receive(Consumer<JsonObject> requests) throws IOException, JsonParserException {
        for (String line = in.readLine(); line != null; line = in.readLine()) {
            requests.accept(JsonParser.object().from(line));
        }
    }
}
