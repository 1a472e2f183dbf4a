// Hot code that the optimiser rewrites: division by constants, loops that leave early, switches, merged objects,
// boxes that are compared, joined locks and copies that check their elements.
// test: gc-stress 200000
import java.util.Arrays;
import java.util.function.IntToLongFunction;

public class Rewrites {
    static final int CALLS = 60_000;
    static final int[] EDGES = {0, 1, -1, 7, -7, 127, 128, -128, -129, 1 << 30, Integer.MAX_VALUE, Integer.MIN_VALUE};
    static final Object KEPT = Integer.valueOf(127), UNCACHED = Integer.valueOf(128);
    static final StringBuffer SHARED = new StringBuffer();

    record Pair(int left, long right) {}

    static long divisions(int x) {
        long wide = x * 0x9e3779b97f4a7c15L;
        long ints = x / 7 + x % 7 * 3L + x / -8 * 5L + x % 8 * 7L + x % -16 + x / Integer.MIN_VALUE + x / (x | 1) + x / -1;
        return ints ^ wide / 1_000_000_007 ^ wide % 641 ^ wide % 1024 ^ wide / -3 ^ wide % (1L << 40) ^ (x % 4 == 0 ? 1 : 0);
    }

    static long insertion(int x) {
        int[] values = new int[48];
        for (int i = 0; i < values.length; i++) values[i] = 2 * i;
        int value = x & 63, at = values.length - 1;
        for (; at > 0 && values[at - 1] > value - 4; at--) values[at] = values[at - 1];
        values[at] = value;
        return at * 31L + Arrays.hashCode(values);
    }

    static long cases(int x) {
        return switch (x % 23) {
            case 0, 9 -> 3;
            case 1 -> x;
            case 2, 3 -> -x;
            case 5 -> 11;
            case 6 -> 12;
            case 8 -> 13;
            case -7 -> 14;
            default -> switch (x) { case Integer.MIN_VALUE -> 1; case Integer.MAX_VALUE -> 2; default -> 0; };
        };
    }

    static long pairs(int x) {
        Pair pair = x % 3 == 0 ? new Pair(x, 1) : new Pair(2, x), older = new Pair(0, 0);
        for (int i = 0; i < (x & 7); i++) {
            Pair next = new Pair(older.left + 1, pair.right * 3);
            older = pair;
            pair = next;
        }
        return pair.left + pair.right * 5 + older.right + (pair == older ? 1 : 0);
    }

    static long boxes(int x) {
        Object box = x % 200;
        return (box == KEPT ? 1 : 0) + (box == UNCACHED ? 2 : 0) + (box == (Object) (x % 200) ? 4 : 0) + (Integer) box * 8L;
    }

    static long locks(int x) {
        SHARED.setLength(0);
        return SHARED.append('a').append(x & 15).length() + (Thread.holdsLock(SHARED) ? 100 : 0);
    }

    static long copies(int x) {
        Object[] from = {"a", null, x == -7 ? (Object) x : "c", "d"};
        Object[] to = Arrays.copyOf(x % 2 == 0 ? new CharSequence[0] : new String[0], 4);
        try {
            System.arraycopy(from, 0, to, 0, 4);
        } catch (ArrayStoreException e) {
            to[3] = "refused";
        }
        return Arrays.hashCode(to);
    }

    static long floats(int x) {
        double huge = x * 1e10, odd = x == 7 ? Double.NaN : x / 8.0;
        return (int) huge + (long) (huge * huge * x) / 2 + (int) odd + (odd < 1 ? 1 : 0) + (odd != odd ? 2 : 0) + (long) Math.floor(odd);
    }

    public static void main(String[] args) {
        IntToLongFunction[] all = {Rewrites::divisions, Rewrites::insertion, Rewrites::cases, Rewrites::pairs, Rewrites::boxes,
            Rewrites::locks, Rewrites::copies, Rewrites::floats};
        for (IntToLongFunction function : all) {
            long sum = 0;
            for (int round = 0; round < 3; round++) {
                for (int i = 0; i < CALLS / 3; i++) sum = sum * 31 + function.applyAsLong(i);
                for (int edge : EDGES) sum = sum * 31 + function.applyAsLong(edge);
            }
            System.out.println(sum);
        }
    }
}
