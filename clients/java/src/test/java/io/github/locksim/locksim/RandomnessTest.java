package io.github.locksim.locksim;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RandomnessTest {
    @Test
    void aSeedDecidesEachGenerator() throws Exception {
        List<Object> first = draws(1);
        List<Object> other = draws(2);
        assertEquals(first, draws(1));
        for (int i = 0; i < first.size(); i++) {
            assertNotEquals(first.get(i), other.get(i));
        }
    }

    @Test
    @SuppressWarnings("deprecation")
    void aThreadThatOutlivesItsCaseChangesNothing() throws Exception {
        Semaphore end = new Semaphore(0);
        List<Object> first = draws(3);
        Randomness.reseed(3);
        Thread survivor = new Thread(end::acquireUninterruptibly);
        survivor.start();
        Randomness.reseed(3);
        assertNotEquals(survivor.getId(), new Thread(() -> {}).getId());
        assertEquals(first, draws(3));
        end.release();
    }

    /** Leaves out {@code new Random()}, which also reads the monotonic clock, and so repeats only under simrun. */
    private static List<Object> draws(long seed) throws Exception {
        Randomness.reseed(seed);
        List<Integer> deck = new ArrayList<>(IntStream.range(0, 20).boxed().toList());
        Collections.shuffle(deck);
        List<Object> draws =
                new ArrayList<>(List.of(Math.random(), deck, UUID.randomUUID(), new SplittableRandom().nextLong()));
        if (Runtime.version().feature() < 19) {
            FutureTask<Long> draw =
                    new FutureTask<>(() -> ThreadLocalRandom.current().nextLong());
            Thread thread = new Thread(draw);
            thread.start();
            thread.join();
            draws.add(draw.get());
        }
        return draws;
    }
}
