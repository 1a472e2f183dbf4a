// StackOverflowError is catchable again and again, with locks released and every finally run.
// test: javac -XDstringConcat=inline
public class StackOverflow {
    static final Object LOCK = new Object();
    static int entered, left;
    static Object keep;

    interface Step { int go(int n); }
    static class Ping implements Step { Step other; public int go(int n) { return other.go(n + 1) + 1; } }
    static class Pong extends Ping { public int go(int n) { return other.go(n + 2) + 2; } }
    static class Chain { final Chain next = new Chain(); }
    static class Endless { static int value = plain(0); }

    static int plain(int n) { return plain(n + 1) + 1; }
    static void tail() { tail(); }
    static double wide(long a, double b, long c, double d, Object e, long f, double g, long h, double i, int j) {
        return wide(c, d, f, g, e, h, i, a, b, j + 1) + a + b + c + d + f + g + h + i;
    }
    static synchronized void locking() { synchronized (LOCK) { locking(); } }
    static void counting() { entered++; try { counting(); } finally { left++; } }
    static void natives(int[] from) { int[] to = from.clone(); System.arraycopy(from, 0, to, 0, 2); keep = to; new Object().hashCode(); natives(to); }
    static int sum(int n) { return n == 0 ? 0 : n + sum(n - 1); }

    /** Each frame retries until one has room for the work. */
    static int atTheEdge() {
        try {
            return atTheEdge();
        } catch (StackOverflowError e) {
            return sum(40);
        }
    }

    static String attempt(int kind) {
        long before = kind * 0x100000001L;
        try {
            switch (kind) {
                case 0: plain(0); break;
                case 1: tail(); break;
                case 2: wide(1, 2, 3, 4, LOCK, 5, 6, 7, 8, 9); break;
                case 3: locking(); break;
                case 4: counting(); break;
                case 5: natives(new int[2]); break;
                case 6: keep = new Chain(); break;
                case 7: { Ping a = new Ping(), b = new Pong(); a.other = b; b.other = a; a.go(0); break; }
                case 8: return "value " + Endless.value;
                default: return "value " + atTheEdge();
            }
            return "returned";
        } catch (StackOverflowError | NoClassDefFoundError e) {
            return e.getClass().getName() + " local " + before;
        }
    }

    public static void main(String[] args) {
        String[] names = {"plain", "tail", "wide", "locking", "finally", "natives", "constructor", "interface", "initialiser", "at the edge"};
        for (int round = 0; round < 5; round++) {
            for (int kind = 0; kind < names.length; kind++) System.out.println("round " + round + " " + names[kind] + ": " + attempt(kind));
            System.out.println("finally blocks missed: " + (entered - left) + ", locks held: " + Thread.holdsLock(LOCK) + " " + Thread.holdsLock(StackOverflow.class));
        }
        System.out.println("5000 deep: " + sum(5000));
    }
}
