package benchmarks.caffeine;

import java.util.Arrays;

/** Generates a sequence and sorts it by insertion: tight loops over an array. */
final class LoopTest extends Caffeine {
    private static final int MODULUS = 10_007;

    LoopTest() {
        super("Loop", 500);
    }

    @Override
    protected long run(int length) {
        int[] values = fibonacci(length);
        for (int i = 1; i < length; i++) {
            int value = values[i];
            int j = i;
            for (; j > 0 && values[j - 1] > value; j--) {
                values[j] = values[j - 1];
            }
            values[j] = value;
        }
        return digest(values);
    }

    @Override
    protected long expected(int length) {
        int[] values = fibonacci(length);
        Arrays.sort(values);
        return digest(values);
    }

    private static int[] fibonacci(int length) {
        int[] values = new int[length];
        values[1] = 1;
        for (int i = 2; i < length; i++) {
            values[i] = (values[i - 1] + values[i - 2]) % MODULUS;
        }
        return values;
    }

    private static long digest(int[] values) {
        long sum = 0;
        for (int i = 0; i < values.length; i++) {
            sum += (long) i * values[i];
        }
        return sum;
    }
}
