package io.github.locksim.locksim;

import java.security.Provider;
import java.security.SecureRandomSpi;
import java.security.Security;
import java.util.Random;

/**
 * The default SecureRandom of an adapter's process, and so the source of its UUIDs. The JDK's own mixes in state that
 * outlives a case.
 */
final class SeededSecureRandom extends SecureRandomSpi {
    private static final long serialVersionUID = 1;
    private static final Random SOURCE = new Random();

    static {
        Security.insertProviderAt(new SeededProvider(), 1);
    }

    static void install(long seed) {
        SOURCE.setSeed(seed);
    }

    @Override
    protected void engineSetSeed(byte[] seed) {
        // A SecureRandom's seed only supplements its own, so it may be ignored.
    }

    @Override
    protected void engineNextBytes(byte[] bytes) {
        SOURCE.nextBytes(bytes);
    }

    @Override
    protected byte[] engineGenerateSeed(int length) {
        byte[] bytes = new byte[length];
        SOURCE.nextBytes(bytes);
        return bytes;
    }

    private static final class SeededProvider extends Provider {
        private static final long serialVersionUID = 1;

        SeededProvider() {
            super("locksim", "1", "random bytes from a case's seed");
            putService(new Service(this, "SecureRandom", "Seeded", SeededSecureRandom.class.getName(), null, null) {
                @Override
                public Object newInstance(Object parameter) {
                    return new SeededSecureRandom();
                }
            });
        }
    }
}
