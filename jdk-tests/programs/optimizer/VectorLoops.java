// Element-wise loops and reductions of every type, over lengths, alignments and overlaps on both sides of a vector.
import java.util.Arrays;
import java.util.Random;

public class VectorLoops {
    static final int SIZE = 288;
    static final int LONGEST = 140;
    static final int FURTHEST = 66;
    static final int ROUNDS = 3;

    /** An array of each type. */
    static final class Data {
        final byte[] bytes = new byte[SIZE];
        final char[] chars = new char[SIZE];
        final short[] shorts = new short[SIZE];
        final int[] ints = new int[SIZE];
        final long[] longs = new long[SIZE];
        final float[] floats = new float[SIZE];
        final double[] doubles = new double[SIZE];

        Data(long seed) {
            Random random = new Random(seed);
            double[] edges = {0.0, -0.0, Double.NaN, Double.NEGATIVE_INFINITY, Double.MIN_VALUE, Float.MAX_VALUE};
            for (int i = 0; i < SIZE; i++) {
                longs[i] = random.nextLong();
                ints[i] = random.nextInt();
                bytes[i] = (byte) random.nextInt();
                chars[i] = (char) random.nextInt();
                shorts[i] = (short) random.nextInt();
                doubles[i] = i % 41 == 40 ? edges[i / 41 % edges.length] : random.nextDouble() - 0.3;
                floats[i] = (float) doubles[i];
            }
        }

        /** Sums up the array of one type, and gives it the contents that it has in {@code original}. */
        int hashAndRestore(char type, Data original) {
            return switch (type) {
                case 'B' -> restore(Arrays.hashCode(bytes), original.bytes, bytes);
                case 'C' -> restore(Arrays.hashCode(chars), original.chars, chars);
                case 'S' -> restore(Arrays.hashCode(shorts), original.shorts, shorts);
                case 'I' -> restore(Arrays.hashCode(ints), original.ints, ints);
                case 'J' -> restore(Arrays.hashCode(longs), original.longs, longs);
                case 'F' -> restore(Arrays.hashCode(floats), original.floats, floats);
                case 'D' -> restore(Arrays.hashCode(doubles), original.doubles, doubles);
                default -> 0;
            };
        }

        static int restore(int hash, Object from, Object to) {
            System.arraycopy(from, 0, to, 0, SIZE);
            return hash;
        }
    }

    /** Reads {@code n} elements of {@code x} from {@code p}, and writes those of {@code y} from {@code q}. */
    interface Loop {
        long run(Data x, int p, Data y, int q, int n);
    }

    static void test(String name, char written, Loop loop) {
        Data original = new Data(1), target = new Data(1), other = new Data(2);
        long hash = 0;
        for (int round = 0; round < ROUNDS; round++) {
            for (int n = 0; n <= LONGEST; n++) {
                hash = hash * 31 + loop.run(other, n % 7, target, (n + round * 23) % FURTHEST, n);
                hash = hash * 31 + target.hashAndRestore(written, original);
            }
            for (int distance = -FURTHEST; distance <= FURTHEST; distance++) {
                int start = FURTHEST + round;
                hash = hash * 31 + loop.run(target, start, target, start + distance, LONGEST - round);
                hash = hash * 31 + target.hashAndRestore(written, original);
            }
            // Long enough for the optimiser to take an interest.
            for (int i = 0; i < 1200 && round == 0; i++) hash += loop.run(other, 1, target, 2, 2 * LONGEST);
            hash = hash * 31 + target.hashAndRestore(written, original);
        }
        System.out.println(name + " " + hash);
    }

    static void floating() {
        test("multiply and add", 'D', (x, p, y, q, n) -> { for (int i = 0; i < n; i++) y.doubles[q + i] += 0.1 * x.doubles[p + i]; return 0; });
        test("roots", 'D', (x, p, y, q, n) -> { for (int i = 0; i < n; i++) y.doubles[q + i] = -Math.sqrt(Math.abs(x.doubles[p + i])) / (n - 0.5); return 0; });
        test("stencil", 'F', (x, p, y, q, n) -> { for (int i = 0; i < n; i++) y.floats[q + i + 1] = (x.floats[p + i] - x.floats[p + i + 2]) / -Math.abs(x.floats[p + i + 1]); return 0; });
        test("fixed element", 'D', (x, p, y, q, n) -> { for (int i = 0; i < n; i++) y.doubles[q + i] += x.doubles[p] * x.doubles[3]; return 0; });
        test("widen", 'D', (x, p, y, q, n) -> { for (int i = 0; i < n; i++) y.doubles[q + i] = x.floats[p + i] * (double) x.ints[p + i] + x.bytes[p + i]; return 0; });
        test("round", 'F', (x, p, y, q, n) -> { for (int i = 0; i < n; i++) y.floats[q + i] = (float) x.doubles[p + i] * x.ints[p + i]; return 0; });
        test("from long", 'F', (x, p, y, q, n) -> { for (int i = 0; i < n; i++) y.floats[q + i] = (float) (x.longs[p + i] * 0.3) - x.longs[p + i]; return 0; });
        test("ordered sum", '-', (x, p, y, q, n) -> { double sum = 0; for (int i = 0; i < n; i++) sum += x.longs[p + i]; return Double.doubleToLongBits(sum); });
    }

    static void integers() {
        test("copy", 'I', (x, p, y, q, n) -> { for (int i = 0; i < n; i++) y.ints[q++] = x.ints[p++]; return p * 1000 + q; });
        test("recurrence", 'I', (x, p, y, q, n) -> { for (int i = q; i < q + n; i++) y.ints[i + 2] = y.ints[i] + 1; return 0; });
        test("two stores", 'I', (x, p, y, q, n) -> { for (int i = 0; i < n; i++) { y.ints[p + i] = x.chars[i]; y.ints[q + i] -= n; } return 0; });
        test("int shifts", 'I', (x, p, y, q, n) -> { for (int i = 0; i < n; i++) { int v = x.ints[p + i]; y.ints[q + i] = (v << n ^ v >> q) * -(v >>> 3) + Integer.rotateLeft(v, n); } return 0; });
        test("long shifts", 'J', (x, p, y, q, n) -> { for (int i = 0; i < n; i++) y.longs[q + i] = (x.longs[p + i] << n | x.longs[p + i] >>> q) - x.ints[p + i]; return 0; });
        test("long products", 'I', (x, p, y, q, n) -> { for (int i = 0; i < n; i++) y.ints[q + i] = (int) (x.longs[p + i] * x.ints[p + i] >> n); return 0; });
        test("casts", 'I', (x, p, y, q, n) -> { for (int i = 0; i < n; i++) { int v = x.ints[p + i]; y.ints[q + i] = (byte) v + (char) v * (short) v; } return 0; });
        test("fill", 'B', (x, p, y, q, n) -> { for (int i = 0; i < n; i++) y.bytes[q + i] = (byte) n; return 0; });
        test("bytes", 'B', (x, p, y, q, n) -> { for (int i = 0; i < n; i++) y.bytes[q + i] ^= (byte) (x.bytes[p + i] + n); return 0; });
        test("average", 'B', (x, p, y, q, n) -> { for (int i = 0; i < n; i++) y.bytes[q + i] = (byte) ((x.bytes[p + i] & 255) + y.bytes[q + i] >> 1); return 0; });
        test("chars", 'C', (x, p, y, q, n) -> { for (int i = 0; i < n; i++) y.chars[q + i] = (char) (x.chars[p + i] * 77 - x.shorts[p + i]); return 0; });
        test("shorts", 'S', (x, p, y, q, n) -> { for (int i = 0; i < n; i++) y.shorts[q + i] = (short) (x.shorts[p + i] * x.chars[p + i] >>> 9); return 0; });
    }

    static void descending() {
        test("knapsack", 'I', (x, p, y, q, n) -> { for (int i = n - 1; i >= 0; i--) y.ints[q + i] = Math.max(y.ints[q + i], x.ints[p + i] + n); return 0; });
        test("mirrored index", 'D', (x, p, y, q, n) -> { for (int i = 1; i <= n; i++) y.doubles[q + n - i] -= x.doubles[p + n - i] * x.doubles[p + 2]; return 0; });
        test("bytes backwards", 'B', (x, p, y, q, n) -> { for (int i = n; i > 0; i--) y.bytes[q + i] = (byte) (x.bytes[p + i - 1] + 1); return 0; });
        test("sum backwards", '-', (x, p, y, q, n) -> { long sum = 0; for (int i = n; i > 0; i--) sum += x.shorts[p + i]; return sum; });
        test("both ways", 'I', (x, p, y, q, n) -> { for (int i = 0; i < n; i++) y.ints[q + i] = x.ints[p + n - i]; return 0; });
        test("other counter", 'I', (x, p, y, q, n) -> { for (int i = 0; i < 3 * n; i += 3) y.ints[q++] = x.ints[p++]; return p; });
        test("only counts", '-', (x, p, y, q, n) -> { long sum = 0; int i = n * 9, last = 0; for (; i >= p; i -= 4) { sum += q; last = i * i; } return sum + i + last; });
    }

    static void selections() {
        test("threshold", 'I', (x, p, y, q, n) -> { for (int i = 0; i < n; i++) y.ints[q + i] = x.ints[p + i] >= n ? 255 : -n; return 0; });
        test("sign", 'J', (x, p, y, q, n) -> { for (int i = 0; i < n; i++) y.longs[q + i] = Math.abs(x.longs[p + i]); return 0; });
        test("count", '-', (x, p, y, q, n) -> { int count = n; for (int i = 0; i < n; i++) if ((x.ints[p + i] & 1) != 0) count++; return count; });
        test("sum of some", '-', (x, p, y, q, n) -> { long sum = 0; for (int i = 0; i < n; i++) { long v = x.longs[p + i]; if (v < n) sum += v; } return sum; });
        test("sum of an invariant", 'I', (x, p, y, q, n) -> { int sum = 0; for (int i = 0; i < n; i++) { y.ints[q + i] = n; sum += n * p; } return sum; });
    }

    static void reductions() {
        test("dot product", '-', (x, p, y, q, n) -> { int sum = n; for (int i = 0; i < n; i++) sum = sum + x.ints[p + i] * y.shorts[q + i] + 1; return sum; });
        test("wide sum", '-', (x, p, y, q, n) -> { long sum = -n; for (int i = 0; i < n; i++) sum += x.ints[p + i]; return sum; });
        test("parity", 'J', (x, p, y, q, n) -> { int bits = n; for (int i = 0; i < n; i++) { bits ^= x.ints[p + i]; y.longs[q + i] = x.longs[p + i] + 1; } return bits; });
        test("common bits", '-', (x, p, y, q, n) -> { long bits = ~n; for (int i = 0; i < n; i++) bits &= x.longs[p + i] | 0xff00ff00ff00ffL; return bits; });
        test("product", '-', (x, p, y, q, n) -> { int product = 3; for (int i = 0; i < n; i++) product *= x.ints[p + i] | 1; return product; });
        test("least", '-', (x, p, y, q, n) -> { int least = 40000; for (int i = 0; i < n; i++) least = Math.min(least, x.chars[p + i]); return least; });
        test("greatest", '-', (x, p, y, q, n) -> { long most = Long.MIN_VALUE; for (int i = 0; i < n; i++) most = Math.max(x.longs[p + i], most); return most; });
        test("running sum", 'I', (x, p, y, q, n) -> { int sum = 0; for (int i = 0; i < n; i++) y.ints[q + i] = sum += x.ints[p + i]; return sum; });
    }

    public static void main(String[] args) {
        floating();
        integers();
        descending();
        selections();
        reductions();
    }
}
