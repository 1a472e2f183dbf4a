/**
 * The class whose mutants are run. A mutant can call whatever this names, so it names nothing that reaches outside
 * the JVM or differs between runs. Its values are merged only at types that the JDK has, or at one type.
 */
public class Subject {
    int first;
    long second;

    Subject(int first, long second) {
        this.first = first > 2 ? first : -first;
        this.second = second;
    }

    Subject(int first) {
        this(first < 0 ? 1 : first + 1, first * 5L);
    }

    synchronized long mix(int by) {
        return second += first ^ by;
    }

    public static long construct(int a, long b, World w) {
        World.burn();
        long sum = 0;
        for (int i = 0; i < (a & 3); i++) {
            Subject made = new Subject(i > 1 ? a : w.number);
            sum += made.mix(i) + new Subject(a, b).second;
        }
        return sum;
    }

    public static int sums(int a, int b, int[] values) {
        int sum = a;
        for (int i = 0; i < values.length; i++) {
            sum = sum * 31 + values[i];
            values[i] = sum >> b;
        }
        for (int i = values.length - 1; i > 0; i -= 2) {
            sum ^= values[i - 1] / (b | 1);
        }
        return sum;
    }

    public static long longs(int a, long b, long c) {
        long mixed = b * c + (b >>> a) - (c << 3);
        while (a > 0 && a < 9) {
            mixed = mixed % 1000003 + b / 7 ^ c >> a--;
        }
        return mixed < c ? mixed & b : -mixed | (int) c;
    }

    public static double reals(int a, double x, float y) {
        double sum = x;
        for (int i = 0; i < 4; i++) {
            y = y * 0.5f - i;
            sum += y > x ? x / y : (long) sum % 3 + (int) y;
        }
        return sum >= a ? Math.abs(sum) : Math.min(-sum, x % 2.5);
    }

    public static byte narrow(int a, int b, World w) {
        w.letter = (char) a;
        w.half = (short) (a * b);
        w.truth = a > b;
        World.small = (byte) (b + w.half);
        World.flag = w.truth ^ b == 3;
        return (byte) (w.letter + World.small + (World.flag ? 300 : w.half));
    }

    public static boolean truth(int a, int b) {
        boolean[] flags = new boolean[3];
        byte[] bytes = {(byte) a, 2, (byte) b};
        char[] letters = {(char) b, 'x'};
        flags[1] = a < b && b != 4 || a == 7;
        bytes[a & 1] += letters[b & 1]++;
        World.count = bytes[0] + bytes[1] + letters[0];
        return flags[a & 1];
    }

    @SuppressWarnings("fallthrough")
    public static int switches(int a, int b) {
        for (int i = 0; i < 5; i++) {
            switch (a + i & 7) {
                case 0: b += 3; break;
                case 1: b *= a;
                case 2: b--; continue;
                case 3: return b;
                default: b ^= i;
            }
            switch (b) {
                case -100: case 6: a++; break;
                case 4000: return a;
                default: b += a % 5;
            }
        }
        return a - b;
    }

    public static int handlers(int a, int b, int[] values) {
        int state = 1;
        for (int i = 0; i < 3; i++) {
            try {
                state += values[a + i];
                state = state * 5 / b;
                state += World.odd(state);
            } catch (ArithmeticException e) {
                state -= 7;
            } catch (RuntimeException e) {
                state += e instanceof IllegalStateException ? 11 : 13;
            } finally {
                World.count += state;
            }
        }
        return state;
    }

    public static long monitors(int a, long b, World w) {
        World local = new World(a);
        synchronized (w) {
            w.wide += b;
            synchronized (local) {
                local.wide = World.odd(a) + w.wide;
            }
        }
        return World.total += local.wide;
    }

    public static int escapes(int a, int b, World w) {
        World one = new World(a);
        World two = new World(b);
        one.next = two;
        for (int i = 0; i < 3; i++) {
            two.number += one.next.number + i;
            one.real += two.single++;
            if (two.number == 77 || b < -5) {
                w.next = one;
            }
            World swapped = one;
            one = a > i ? two : one;
            two.next = swapped;
        }
        return one.number * 3 + two.weight() + (one == two ? 1 : (int) one.real);
    }

    public static Object types(int a, Object any, World w) {
        Object[] row = a > 3 ? new String[2] : new Object[2];
        Object chosen = (a & 1) == 0 ? any : Integer.valueOf(a);
        if (chosen instanceof String) {
            World.count = ((String) chosen).length() + ((CharSequence) chosen).charAt(a & 1);
        } else if (chosen instanceof Number) {
            World.total = ((Number) chosen).longValue();
        }
        Comparable<World> order = w;
        World.count += order.compareTo(w) + w.weight();
        row[a & 1] = chosen;
        return chosen == null ? row : row[0];
    }

    public static long grids(int a, long b, int[] values) {
        long[][] grid = new long[2][a & 3];
        int[] copy = values.clone();
        double[] reals = new double[4];
        System.arraycopy(values, 1, copy, a & 1, 3);
        for (int i = 0; i < grid[1].length; i++) {
            b += grid[i & 1][i] += copy[i] + b;
            reals[i] = reals[3 - i]++ + b;
        }
        return b + (long) reals[1] + copy[2];
    }

    public static int nests(int a, int b, int[] values) {
        int sum = 0;
        for (int i = 0; i < 3; i++) {
            for (int j = i; j < values.length; j++) {
                if (values[j] == a) {
                    break;
                }
                sum += values[j] * b + Math.max(i, a);
            }
            b = sum > 50 ? Integer.rotateLeft(b, i) : b + 1;
        }
        return a > 0 && a < 3 ? nests(a - 1, sum, values) : sum;
    }

    public static String text(int a, long b) {
        StringBuilder text = new StringBuilder(a > 2 ? "big" : "small");
        return text.append(a).append(':').append(b).toString();
    }
}
