// Methods called once whose loops get hot under held monitors, in handlers, in nests and with many live locals.
public class OnStackReplacement {
    static final int N = 3_000_000;
    static final Object LOCK = new Object();
    static Object garbage;

    static synchronized String monitors() {
        Object local = new Object();
        long sum = 0;
        int hash = local.hashCode();
        String inside;
        synchronized (LOCK) { synchronized (local) { synchronized (LOCK) {
            for (int i = 0; i < N; i++) { sum += i ^ sum >> 3; if (i % 16 == 0) garbage = new byte[300]; }
        } inside = Thread.holdsLock(LOCK) + " " + Thread.holdsLock(local); local.notify(); } }
        return sum + " inside " + inside + ", outside " + Thread.holdsLock(LOCK) + " " + Thread.holdsLock(local) + ", hash kept " + (hash == local.hashCode());
    }

    static String locals(byte b, char c, float f, long l, double d, String s) {
        int a0 = 1, a1 = 2, a2 = 3, a3 = 4, a4 = 5, a5 = 6, a6 = 7, a7 = 8;
        long l0 = l, l1 = -l, l2 = 3, l3 = 4, l4 = 5, l5 = 6, l6 = 7, l7 = 8;
        double untouched = d * 3;
        for (int i = 0; i < N; i++) {
            int t = a0; a0 = a1; a1 = a2; a2 = a3; a3 = a4; a4 = a5; a5 = a6; a6 = a7; a7 = t + i;
            long u = l0; l0 = l1; l1 = u; l2 += l3; l3 ^= l4; l4 -= l5; l5 += l6 >> 2; l6 += l7; l7 += a3;
            b += 3; c -= 5; f += 0.25f; d = -d + 1;
        }
        return a0 + " " + a7 + " " + l0 + " " + l2 + " " + l5 + " " + b + " " + (int) c + " " + f + " " + d + " " + untouched + " " + s;
    }

    static String inHandler() {
        long sum = 0;
        try {
            try {
                throw new IllegalStateException("first");
            } catch (IllegalStateException e) {
                for (int i = 0; i < N; i++) sum += i % 7;
                synchronized (LOCK) { for (int i = N; ; i--) sum += N / i; }
            } finally {
                for (int i = 0; i < N; i++) sum ^= i * 31L;
            }
        } catch (ArithmeticException e) {
            return sum + " locked " + Thread.holdsLock(LOCK);
        }
    }

    static long nest() {
        long sum = 0;
        outer:
        for (int i = 0; i < 6; i++) {
            Object shape = i < 3 ? "text" : i < 5 ? (Object) i : null;
            for (long j = Long.MAX_VALUE - 700; j > 0; j++) {
                for (int k = 0; k < 1000; k++) {
                    if (shape == null && k == 500) break outer;
                    if (i == 2 && j == Long.MAX_VALUE - 5) continue outer;
                    sum += shape instanceof String s ? s.length() + k : j;
                }
            }
        }
        return sum;
    }

    /** A switch expression lets javac leave operands on the stack under a loop. */
    static String operands(int selector, long wide) {
        return join(wide * 3, new StringBuilder("pending"), wide / 7.0, switch (selector) {
            case 0 -> { int h = 0; for (int i = 0; i < N; i++) { h = h * 31 + i; if (i % 16 == 0) garbage = new byte[300]; } yield h; }
            default -> -1;
        });
    }
    static String join(long a, Object b, double c, int d) { return a + " " + b + " " + c + " " + d; }

    /** Outer activations are still in the slow tier when the inner ones have been replaced. */
    static long recursive(int depth) {
        long sum = depth;
        for (int i = 0; i < 100_000; i++) sum += i == 100 && depth > 0 ? recursive(depth - 1) : i ^ depth;
        return sum;
    }

    public static void main(String[] args) {
        System.out.println("monitors: " + monitors());
        System.out.println("locals: " + locals((byte) 1, 'c', 0.5f, 1L << 50, 0.125, "kept"));
        System.out.println("in a handler: " + inHandler());
        System.out.println("nest: " + nest());
        System.out.println("operands: " + operands(args.length, 1L << 40));
        System.out.println("recursive: " + recursive(20));
    }
}
