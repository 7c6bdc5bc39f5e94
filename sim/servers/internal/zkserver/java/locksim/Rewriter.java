package locksim;

import java.io.IOException;
import java.io.InputStream;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Runs the launcher with ZooKeeper's classes changed, as they load, to use the Substitutes. */
public final class Rewriter extends ClassLoader {
    private static final String SUBSTITUTES = "locksim/Substitutes";
    private static final String OBJECT = "java/lang/Object";
    private static final String THREAD = "java/lang/Thread";

    /** The classes that have a subclass of the same simple name in Substitutes. */
    private static final Set<String> CLASSES = Set.of(
        THREAD, "java/net/Socket", "java/net/ServerSocket", "java/util/Timer",
        "java/util/concurrent/CountDownLatch", "java/util/concurrent/LinkedBlockingQueue",
        "java/util/concurrent/ThreadPoolExecutor", "java/util/concurrent/locks/ReentrantLock");
    /** The methods that a subclass cannot override, each with the class that declares it. */
    private static final Map<String, String> STATIC_METHODS = Map.of(
        "sleep(J)V", THREAD, "nanoTime()J", "java/lang/System",
        "newFixedThreadPool(I)Ljava/util/concurrent/ExecutorService;", "java/util/concurrent/Executors");
    private static final Map<String, String> FINAL_METHODS = Map.of(
        "wait()V", OBJECT, "wait(J)V", OBJECT, "notify()V", OBJECT, "notifyAll()V", OBJECT,
        "join()V", THREAD, "join(J)V", THREAD, "isAlive()Z", THREAD);

    public static void main(String[] args) throws ReflectiveOperationException {
        Rewriter loader = new Rewriter();
        Thread.currentThread().setContextClassLoader(loader);
        loader.loadClass("org.apache.zookeeper.server.Launcher").getMethod("main", String[].class).invoke(null, (Object) args);
    }

    @Override
    protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!name.startsWith("org.apache.zookeeper.")) {
            return super.loadClass(name, resolve);
        }
        Class<?> loaded = findLoadedClass(name);
        if (loaded != null) {
            return loaded;
        }
        try {
            byte[] bytes = rewrite(read(name.replace('.', '/')));
            return defineClass(name, bytes, 0, bytes.length);
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }

    private ClassFile read(String name) throws IOException {
        try (InputStream in = getResourceAsStream(name + ".class")) {
            if (in == null) {
                throw new IOException("no class " + name);
            }
            return new ClassFile(in.readAllBytes());
        }
    }

    private byte[] rewrite(ClassFile file) throws IOException {
        int[] substitutes = substituteClasses(file);
        Set<Integer> madeStatic = new HashSet<>();
        for (int i = 1; i < file.constantCount(); i++) {
            if (file.is(i, ClassFile.METHOD) && redirect(file, i, substitutes)) {
                madeStatic.add(i);
            }
        }
        file.setU2(file.superclass(), substitutes[file.u2(file.superclass())]);
        file.forEachInstruction(at -> {
            if (file.u1(at) == ClassFile.NEW) {
                file.setU2(at + 1, substitutes[file.u2(at + 1)]);
            } else if (file.u1(at) == ClassFile.INVOKEVIRTUAL && madeStatic.contains(file.u2(at + 1))) {
                file.setU1(at, ClassFile.INVOKESTATIC);
            }
        });
        return file.toBytes();
    }

    /** Returns, for each constant, the index of the class to construct in its place, or its own. */
    private static int[] substituteClasses(ClassFile file) throws IOException {
        int[] substitutes = new int[file.constantCount()];
        for (int i = 1; i < substitutes.length; i++) {
            String name = file.is(i, ClassFile.CLASS) ? file.className(i) : "";
            String simpleName = name.substring(name.lastIndexOf('/') + 1);
            substitutes[i] = CLASSES.contains(name) ? file.addClass(SUBSTITUTES + "$" + simpleName) : i;
        }
        return substitutes;
    }

    /** Points a method constant at its substitute, if any, and returns whether the receiver became an argument. */
    private boolean redirect(ClassFile file, int method, int[] substitutes) throws IOException {
        int owner = file.u2(file.field(method, 0));
        int nameAndType = file.u2(file.field(method, 1));
        String name = file.text(file.u2(file.field(nameAndType, 0)));
        String type = file.text(file.u2(file.field(nameAndType, 1)));
        String receiver = FINAL_METHODS.get(name + type);
        String declarer = STATIC_METHODS.getOrDefault(name + type, receiver);
        if (name.equals("<init>")) {
            file.setU2(file.field(method, 0), substitutes[owner]);
        }
        if (declarer == null || !inherits(file.className(owner), declarer)) {
            return false;
        }
        file.setU2(file.field(method, 0), file.addClass(SUBSTITUTES));
        if (receiver != null) {
            file.setU2(file.field(method, 1), file.addNameAndType(name, "(L" + receiver + ";" + type.substring(1)));
        }
        return receiver != null;
    }

    private boolean inherits(String name, String ancestor) throws IOException {
        if (name.equals(ancestor) || name.equals(OBJECT)) {
            return name.equals(ancestor);
        }
        ClassFile file = read(name);
        return inherits(file.className(file.u2(file.superclass())), ancestor);
    }
}
