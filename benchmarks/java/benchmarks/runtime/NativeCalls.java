package benchmarks.runtime;

import java.util.zip.Adler32;

/** Makes that many JNI calls: {@code Adler32.update(int)} goes to {@code libzip} for each byte. */
final class NativeCalls extends RuntimeCosts {
    private static final int ADLER_MODULUS = 65_521;

    NativeCalls(int calls) {
        super("JNI calls", calls, "calls", calls);
    }

    @Override
    protected long run(int calls) {
        Adler32 checksum = new Adler32();
        for (int i = 0; i < calls; i++) {
            checksum.update(i);
        }
        return checksum.getValue();
    }

    /** The checksum as RFC 1950 defines it. */
    @Override
    protected long expected(int calls) {
        long low = 1;
        long high = 0;
        for (int i = 0; i < calls; i++) {
            low = (low + Byte.toUnsignedInt((byte) i)) % ADLER_MODULUS;
            high = (high + low) % ADLER_MODULUS;
        }
        return high << Short.SIZE | low;
    }
}
