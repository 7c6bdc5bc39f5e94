package io.github.locksim.locksim;

import java.lang.reflect.Field;
import java.util.Collections;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;

/** Reseeds the JDK's random generators, so that a JVM that has served other cases repeats a case's history. */
final class Randomness {
    // A case's threads have the ids between these two.
    private static final long FIRST_ID = 1000;
    private static final long LAST_ID = 1L << 32;

    private static long survivors;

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
            restartThreadIds();
        }
    }

    /**
     * ThreadLocalRandom mixes in its thread's id, so each case gives out the same ids. A thread that outlived its case
     * gets a new one, since no two may share. From Java 19 the counter is inside the JVM.
     */
    private static void restartThreadIds() throws ReflectiveOperationException {
        Field id = field(Thread.class, "tid");
        for (Thread thread : Thread.getAllStackTraces().keySet()) {
            if (id.getLong(thread) >= FIRST_ID && id.getLong(thread) <= LAST_ID) {
                survivors++;
                id.setLong(thread, LAST_ID + survivors);
            }
        }
        field(Thread.class, "threadSeqNumber").setLong(null, FIRST_ID - 1);
    }

    private static Field field(Class<?> owner, String name) throws NoSuchFieldException {
        Field field = owner.getDeclaredField(name);
        field.setAccessible(true);
        return field;
    }
}
