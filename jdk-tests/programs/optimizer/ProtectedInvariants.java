/** Invariant loads and divisions whose checks were answered by a test in the loop must stay behind that test. */
public class ProtectedInvariants {
    static final int[] TABLE = new int[64];

    static long widenedDivisor(long total, int divisor, int[] values) {
        long sum = 0;
        for (int value : values) sum += divisor > 0 ? total / divisor : value;
        return sum;
    }

    static int divisorFromBefore(int count, int[] values) {
        int doubled = count * 2, sum = doubled;
        for (int value : values) sum += count > 0 && count < 100 ? 1000 / (count * 4) + 1000 / doubled : value;
        return sum;
    }

    static int scaledIndex(int row, int[] values) {
        int sum = 0;
        for (int value : values) sum += row >= 0 && row < 16 ? TABLE[row * 4] : value;
        return sum;
    }

    static int lengthOfNewArray(int length, int index, int[] values) {
        int[] fresh = new int[length];
        int masked = index & (length - 1), sum = masked;
        for (int value : values) sum += length > 0 ? fresh[masked] : value;
        return sum;
    }

    /** The test of the index leaves the loop, but bounds the index only together with the one that stays. */
    static int boundedByTested(int index, int limit, int[] values) {
        int sum = 0;
        if (index < 0) return sum;
        for (int value : values) {
            if (limit < 64) {
                if (index >= limit) throw new IllegalStateException();
                sum += TABLE[index];
            } else {
                sum += value;
            }
        }
        return sum;
    }

    public static void main(String[] args) {
        int[] values = new int[20];
        java.util.Arrays.setAll(values, i -> i);
        java.util.Arrays.setAll(TABLE, i -> i * i);
        long[] totals = new long[5];
        for (int round = 0; round < 20_000; round++) {
            boolean isUsual = round % 4 != 0, isLate = round > 15_000;
            int count = isUsual ? 3 : isLate ? 0 : -1;
            totals[0] += widenedDivisor(1000, count, values);
            totals[1] += divisorFromBefore(count, values);
            totals[2] += scaledIndex(isUsual ? 3 : isLate ? 0x1fffffff : 17, values);
            totals[3] += lengthOfNewArray(isUsual ? 32 : 0, isLate ? Integer.MAX_VALUE : 5, values);
            totals[4] += boundedByTested(isUsual || !isLate ? 3 : 1 << 30, isUsual ? 9 : Integer.MAX_VALUE, values);
        }
        System.out.println(java.util.Arrays.toString(totals));
    }
}
