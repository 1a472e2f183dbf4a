// System.exit from deep in hot code runs no finally block, and the status is its low byte.
// test: javac -XDstringConcat=inline
// test: exit 42
// test: gc-stress 100
public class ExitStatus {
    static synchronized int descend(int depth, int i) {
        try {
            if (depth > 0) return descend(depth - 1, i) + 1;
            if (i == 30_000) {
                System.out.println("leaving at: " + i);
                System.exit(256 + 42);
            }
            return 0;
        } finally {
            if (i >= 30_000) System.out.println("finally ran at depth: " + depth);
        }
    }

    public static void main(String[] args) {
        for (int i = 0; i < 40_000; i++) descend(10, i);
        System.out.println("main ended");
    }
}
