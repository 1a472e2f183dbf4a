// An uncaught exception prints its trace, cause and suppressed exceptions to standard error, and the status is 1.
// test: javac -XDstringConcat=inline
// test: exit 1
// test: stderr
// test: gc-stress 100
public class Uncaught {
    static class Config {
        static final int SIZE = new Config().parse(new int[2], 2);
        int parse(int[] values, int at) { return values[at]; }
    }

    static int step(int i) {
        return i < 50_000 ? i : Config.SIZE;
    }

    public static void main(String[] args) {
        long sum = 0;
        try {
            for (int i = 0; ; i++) sum += step(i);
        } catch (Error e) {
            IllegalStateException wrapped = new IllegalStateException("cannot start: caf\u00e9", e);
            wrapped.addSuppressed(new Exception("while closing"));
            throw wrapped;
        } finally {
            System.out.print("sum, with no newline: " + sum);
        }
    }
}
