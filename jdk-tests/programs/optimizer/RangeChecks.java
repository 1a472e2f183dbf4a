// Loops warmed within bounds, then run with limits that overflow or fail midway: earlier stores must show, later ones
// not.
import java.util.Arrays;

public class RangeChecks {
    static final int MAX = Integer.MAX_VALUE, MIN = Integer.MIN_VALUE;
    interface Loop { void run(int[] a, int from, int to, int k); }
    static int steps;

    static void up(int[] a, int from, int to, int k) { for (int i = from; i < to; i++) { steps++; a[i + k] += i; } }
    static void inclusive(int[] a, int from, int to, int k) { for (int i = from; i <= to; i++) { steps++; a[i + k] += i; } }
    static void down(int[] a, int from, int to, int k) { for (int i = to; i >= from; i--) { steps++; a[i + k] += i; } }
    static void stride(int[] a, int from, int to, int k) { for (int i = from; i < to; i += 7) { steps++; a[i + k] += i; } }
    static void scaled(int[] a, int from, int to, int k) { for (int i = from; i < to; i++) { steps++; a[2 * i + k] += i; } }
    static void mirrored(int[] a, int from, int to, int k) { for (int i = from; i < to; i++) { steps++; a[39 - i - k] += i; } }
    static void unequal(int[] a, int from, int to, int k) { for (int i = from; i != to; i += 2) { steps++; a[i + k] += i; } }
    static void longIndex(int[] a, int from, int to, int k) { for (long i = from; i <= to; i++) { steps++; a[(int) (i + k)] += i; } }
    static void guarded(int[] a, int from, int to, int k) { for (int i = from; i < to; i++) { if (++steps > 99) return; if (i + k < a.length) a[i + k] += i; } }
    static void earlyExit(int[] a, int from, int to, int k) { for (int i = from; i < to; i++) { if (++steps > 30) break; a[i + k] += i; } }
    static void swapped(int[] a, int from, int to, int k) { for (int i = from; i < to; i++) { if (++steps == 25) a = new int[28]; a[i + k] += i; } }
    static void remainder(int[] a, int from, int to, int k) { for (int i = from; i < to && steps < 99; i++) { steps++; a[Math.abs(i) % a.length]++; a[(i + k) % a.length]++; } }
    static void neighbours(int[] a, int from, int to, int k) { steps++; a[from + k + 1]++; steps++; a[from + k + 3]++; steps++; a[from + k]++; steps++; a[to + k]++; }

    public static void main(String[] args) {
        String[] names = {"up", "inclusive", "down", "stride", "scaled", "mirrored", "unequal", "longIndex", "guarded", "earlyExit", "swapped", "remainder", "neighbours"};
        Loop[] loops = {RangeChecks::up, RangeChecks::inclusive, RangeChecks::down, RangeChecks::stride, RangeChecks::scaled, RangeChecks::mirrored, RangeChecks::unequal,
            RangeChecks::longIndex, RangeChecks::guarded, RangeChecks::earlyExit, RangeChecks::swapped, RangeChecks::remainder, RangeChecks::neighbours};
        int[][] traps = {{MAX - 10, MAX, MIN + 11}, {MIN, MIN + 10, MIN}, {0, MAX, 0}, {0, 41, 0}, {0, 40, 0}, {37, 39, 0}, {-1, 10, 0}, {0, 10, MAX}, {50, 40, 0}, {MIN, MAX, MIN}, {1 << 30, (1 << 30) + 30, MIN}};
        for (int n = 0; n < loops.length; n++) {
            for (int t = 0; t <= traps.length; t++) {
                // Each loop meets a different trap first, while its first compiled form is still in use.
                int[] a = new int[40], trap = traps[(t + n) % traps.length];
                for (int i = 0; i < (t == 0 ? 100_000 : 10_000); i++) { steps = 0; loops[n].run(a, i & 2, 16, i & 3); }
                String result = "finished";
                steps = 0;
                try { loops[n].run(t == traps.length ? null : a, trap[0], trap[1], trap[2]); } catch (RuntimeException e) { result = e.getClass().getSimpleName(); }
                System.out.println(names[n] + (t == traps.length ? " of null " : " ") + Arrays.toString(trap) + ": " + result + " after " + steps + ", array " + Arrays.hashCode(a));
            }
        }
    }
}
