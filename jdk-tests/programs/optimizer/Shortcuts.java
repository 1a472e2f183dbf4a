// test: gc-stress 20000
// What optimised code does without calling the library, first with tame values and then with every odd one.
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.Arrays;

public class Shortcuts {
    static final int ROUNDS = 60_000;
    static final double[] REALS = {1.5, -2, 0.0, -0.0, Double.NaN, Double.NEGATIVE_INFINITY, 1.5, 1e300};
    static final long[] LONGS = {3, -4, 0, -1, Integer.MIN_VALUE, Integer.MAX_VALUE, Long.MIN_VALUE, Long.MAX_VALUE};
    static final String TEXT = "Two registers cache the top of the operand stack, in one of five states.";

    enum Suit { CLUBS, HEARTS, SPADES }

    interface Case {
        long run(int first, int second) throws Exception;
    }

    /** Both arguments stay below 2 until the last rounds. */
    static void test(String name, int bound, Case tested) {
        long hash = 0;
        for (int round = 0; round < ROUNDS + bound * bound; round++) {
            int limit = round < ROUNDS ? 2 : bound;
            try {
                hash = hash * 31 + tested.run(round % limit, round / limit % limit);
            } catch (Exception e) {
                hash = hash * 31 + e.getClass().getName().hashCode();
            }
        }
        System.out.println(name + " " + hash);
    }

    public static Class<?> caller() {
        return MethodHandles.lookup().lookupClass();
    }

    static class Stranger {
        static int reach(Method method) throws Exception {
            return method.invoke("receiver") == null ? 0 : 1;
        }
    }

    static int element(int[] values, int index) {
        return values[index] / index;
    }

    static synchronized int lockedElement(int[] values, int index) {
        return values[index];
    }

    static long ignoring(int[] values, int index) {
        long sum = 1;
        try {
            sum += element(values, index);
            sum *= lockedElement(values, index + 1);
        } catch (ArithmeticException ignored) {
            sum += 10;
        } catch (IndexOutOfBoundsException read) {
            sum += read.getClass().getName().length();
        } catch (NullPointerException ignored) {
            sum += Thread.holdsLock(Shortcuts.class) ? 100 : 1000;
        }
        return sum;
    }

    static long window(int[] values, int start) {
        long sum = 0;
        for (int row = -1; row <= 1; row++) {
            for (int column = 0; column < 3; column++) {
                if (column == row) continue;
                if (values[start + row * 3 + column] < 0) return -sum;
                sum = sum * 3 + values[start + row * 3 + column] * row;
            }
        }
        return sum;
    }

    /** The division and the load are safe only behind tests that do not change in the loop. */
    static long guarded(int[] values, int index, int divisor) {
        long sum = 0;
        for (int i = 0; i < 40; i++) {
            if ((i & 1) == 0 && index >= 0 && index < 4) sum += values[index * 1000 % 999 & 3] + values[index];
            if ((i & 2) == 0 && divisor != 0 || i == 7 && divisor > 1) sum += 1000 / divisor;
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        test("extremes", 8, (a, b) -> Double.doubleToLongBits(Math.min(REALS[a], REALS[b])) * 7 + Double.doubleToLongBits(Math.max(REALS[a], REALS[b]))
                + Float.floatToIntBits(Math.min((float) REALS[a], (float) REALS[b])) * 3L + Float.floatToIntBits(Math.max((float) REALS[a], (float) REALS[b])));
        test("powers", 8, (a, b) -> Double.doubleToLongBits(Math.pow(REALS[a], 2)) + Math.round(Math.pow(REALS[a], b) + Math.exp(REALS[b]) * 100));
        test("exact longs", 8, (a, b) -> Math.multiplyExact(LONGS[a], LONGS[b]) ^ Math.subtractExact(LONGS[a], LONGS[b]) ^ Math.addExact(LONGS[a], 1));
        test("exact ints", 8, (a, b) -> Math.multiplyExact((int) LONGS[a], (int) LONGS[b]) ^ Math.addExact(-1, (int) LONGS[b]));
        test("strings", TEXT.length(), (length, odd) -> {
            String plain = TEXT.substring(0, length), other = (TEXT.substring(0, odd) + '\u00e9' + TEXT.substring(odd + 1)).substring(0, length);
            return (plain.equals(other) ? 1 : 0) + (plain.equals(TEXT.substring(0, odd)) ? 2 : 0) + (plain.equals(plain + "\0") ? 4 : 0)
                    + 8L * plain.compareTo(other) + 4096L * other.indexOf('\u00e9', odd % 3) + other.hashCode();
        });
        test("searches", TEXT.length(), (from, count) -> TEXT.substring(from / 2).indexOf(TEXT.substring(from, from + count / 4)) + TEXT.indexOf("the o", from));
        test("short circuits", 6, (a, b) -> guarded(new int[] {1, 2, 3, 4}, a - b, b));
        test("clones", 4, (a, b) -> {
            Suit[] suits = Suit.values();
            suits[b] = suits[a];
            return Arrays.toString(suits).hashCode() + Suit.values()[b].ordinal();
        });
        test("matrices", 5, (a, b) -> {
            String[][][] matrix = new String[3 - a][3 - b][];
            long[][] numbers = new long[3 - a][3 - b];
            numbers[0][0] = 1;
            return Arrays.deepHashCode(matrix) + Arrays.deepHashCode(numbers) + matrix[0].getClass().getName().length();
        });
        Object[][] arrays = {{"a", "b", "c"}, {"d", 1, "e"}, new String[] {"f", "g", "h"}, new Integer[] {1, 2, 3}, {}, null};
        test("copies", 6, (a, b) -> {
            Object[] target = arrays[b].clone();
            System.arraycopy(arrays[a], 0, target, 1, 2);
            System.arraycopy(target, 1, target, 0, 2);
            return Arrays.hashCode(target);
        });
        int[][] tables = {{4, 5, 6}, {7, 8, 9, 10}, null};
        test("ignored exceptions", 4, (a, b) -> ignoring(tables[(a + b) % 3], a * 2 + b));
        int[] field = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, -1, 13};
        test("short loops", 12, (a, b) -> window(field, 3 + a - b / 2));
        ByteBuffer[] buffers = {ByteBuffer.allocate(16), ByteBuffer.allocateDirect(16)};
        test("buffers", 15, (a, b) -> {
            byte[] bytes = buffers[0].array();
            int before = bytes[b + 1];
            buffers[0].putInt(a, before * 0x01010101 + b + 1);
            buffers[1].putShort(b, bytes[b + 1]);
            return before * 31L + bytes[b + 1] + buffers[1].get(a);
        });
        Method[] methods = {Shortcuts.class.getMethod("caller"), Shortcuts.class.getDeclaredMethod("caller"), Object.class.getDeclaredMethod("clone")};
        test("callers", 3, (a, b) -> Stranger.reach(methods[a]) + caller().getName().length());
    }
}
