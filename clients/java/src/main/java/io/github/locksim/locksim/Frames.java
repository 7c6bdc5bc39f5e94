package io.github.locksim.locksim;

import com.grack.nanojson.JsonObject;
import java.net.URL;
import java.util.List;

/** Describes a stack for a report. */
final class Frames {
    private Frames() {}

    /** Leaves out the JDK's frames, this package's and those with no source line. A class in a jar counts as a library's. */
    static List<JsonObject> of(List<StackTraceElement> stack) {
        return stack.stream()
                .filter(frame -> frame.getModuleName() == null)
                .filter(frame -> !packageOf(frame).equals(Frames.class.getPackageName()))
                .filter(frame -> frame.getFileName() != null && frame.getLineNumber() > 0)
                .map(Frames::describe)
                .toList();
    }

    private static JsonObject describe(StackTraceElement frame) {
        URL origin = ClassLoader.getSystemResource(frame.getClassName().replace('.', '/') + ".class");
        return JsonObject.builder()
                .value("function", frame.getClassName() + "." + frame.getMethodName())
                .value("place", frame.getFileName() + ":" + frame.getLineNumber())
                .value("library", origin == null || origin.getProtocol().equals("jar"))
                .done();
    }

    private static String packageOf(StackTraceElement frame) {
        String name = frame.getClassName();
        return name.substring(0, Math.max(0, name.lastIndexOf('.')));
    }
}
