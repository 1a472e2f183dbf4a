// Collections, stack dumps and exit must not wait for loops that make no calls, and must fix their pointers into
// arrays.
// test: flags -Xmx128m
import java.util.Arrays;

public class Safepoints {
    static volatile boolean done;
    static volatile Object garbage;
    static long sink;

    static void empty() { while (true) {} }
    static void counted() { long s = 1; for (long i = 0; i < Long.MAX_VALUE; i++) s = s * 31 + i; sink = s; }
    static void nested() { int s = 1; for (int i = 0; i < Integer.MAX_VALUE; i++) for (int j = 0; j < 1_000_000; j++) s = s * 31 + j; sink = s; }
    /** Arrays bound both loops, and the outer one seldom enters the inner. It takes minutes. */
    static void sparse(byte[] marks) {
        for (int i = 0; i < marks.length; i++) if ((marks[i] + i) % 8 == 0) for (int j = 0; j < marks.length; j++) sink = sink * 31 + marks[j];
    }

    static long branching(int depth) { return depth == 0 ? 1 : branching(depth - 1) + branching(depth - 1) * 3; }

    /** Fresh arrays, so that they are young and move in the middle of the loops. */
    static long walk(int round) {
        long[] values = new long[20_000];
        Object[] boxes = new Object[values.length], copies = new Object[values.length];
        Arrays.fill(boxes, new int[] {round});
        for (int pass = 0; pass < 10; pass++) {
            for (int i = 1; i < values.length; i++) values[i] += values[i - 1] ^ i + ((int[]) boxes[i])[0];
            for (int i = 0; i < boxes.length; i++) copies[i] = boxes[boxes.length - 1 - i];
        }
        return values[values.length - 1] + ((int[]) copies[round])[0];
    }

    public static void main(String[] args) throws Exception {
        Thread collector = new Thread(() -> { for (int i = 1; !done; i++) { garbage = new byte[20_000]; if (i % 4000 == 0) System.gc(); } });
        collector.start();
        long h = 0;
        for (int round = 0; round < 200; round++) h = h * 31 + walk(round);
        done = true;
        collector.join();
        System.out.println("arrays walked while they moved: " + h);

        String[] names = {"empty", "counted", "nested", "sparse", "branching"};
        Runnable[] spinners = {Safepoints::empty, Safepoints::counted, Safepoints::nested, () -> sparse(new byte[8_000_000]), () -> sink = branching(100)};
        for (int n = 0; n < names.length; n++) {
            Thread thread = new Thread(spinners[n]);
            thread.setDaemon(true);
            thread.start();
            String name = names[n];
            do Thread.sleep(60); while (Arrays.stream(thread.getStackTrace()).noneMatch(f -> f.getMethodName().equals(name)));
            System.gc();
            System.out.println("collected while spinning in: " + name + ", " + thread.getState());
        }
    }
}
