package io.github.locksim.locksim;

import java.lang.reflect.Field;
import java.util.Collections;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;

/** Reseeds the JDK's random generators, so that a JVM that has served other cases repeats a case's history. */
final class Randomness {
    private static final int THREAD_ID_BITS = 16;

    private Randomness() {}

    /** Needs java.lang, java.util and java.util.concurrent to be open, as they are under simrun. */
    static void reseed(long seed) throws ReflectiveOperationException {
        SplittableRandom seeds = new SplittableRandom(seed);
        ((AtomicLong) field(Random.class, "seedUniquifier").get(null)).set(seeds.nextLong());
        ((AtomicLong) field(ThreadLocalRandom.class, "seeder").get(null)).set(seeds.nextLong());
        ((AtomicLong) field(SplittableRandom.class, "defaultGen").get(null)).set(seeds.nextLong());
        Class<?> math = Class.forName("java.lang.Math$RandomNumberGeneratorHolder");
        ((Random) field(math, "randomNumberGenerator").get(null)).setSeed(seeds.nextLong());
        field(Collections.class, "r").set(null, new Random(seeds.nextLong()));
        SeededSecureRandom.install(seeds.nextLong());
        if (Runtime.version().feature() < 19) {
            restartThreadIds(seed);
        }
    }

    /**
     * ThreadLocalRandom mixes in its thread's id. Each seed has a range of ids, and no living thread's is given again.
     * From Java 19 the counter is inside the JVM.
     */
    private static void restartThreadIds(long seed) throws ReflectiveOperationException {
        long range = seed + 1;
        long last = Thread.getAllStackTraces().keySet().stream()
                .mapToLong(Thread::getId)
                .filter(id -> id >> THREAD_ID_BITS == range)
                .max()
                .orElse(range << THREAD_ID_BITS);
        field(Thread.class, "threadSeqNumber").setLong(null, last);
    }

    private static Field field(Class<?> owner, String name) throws NoSuchFieldException {
        Field field = owner.getDeclaredField(name);
        field.setAccessible(true);
        return field;
    }
}
