// A deep continuation goes on with only its newest frames on the stack. The others still return, catch, show in
// traces, follow their objects and give up their code.
// test: min-jdk 21
// test: javac --add-exports=java.base/jdk.internal.vm=ALL-UNNAMED
// test: flags --add-exports=java.base/jdk.internal.vm=ALL-UNNAMED
// test: gc-stress 5000
import java.util.*;
import jdk.internal.vm.*;

public class FramesLeftBehind {
    static final ContinuationScope SCOPE = new ContinuationScope("behind");
    static final ContinuationScope INNER = new ContinuationScope("inner");
    static final int DEEPEST = 150;

    static class Scale { long of(long number) { return number; } }
    static class Twice extends Scale { @Override long of(long number) { return 2 * number; } }

    static class Escape extends RuntimeException {
        final int depth;
        Escape(int depth) { super(null, null, false, false); this.depth = depth; }
    }

    static Scale scale = new Scale();

    /** Goes up and down the stack at random, and yields at any depth. */
    static class Walker implements Runnable {
        final Random random;
        int steps = 1500;
        long result;

        Walker(int seed) { random = new Random(seed); }

        @Override public void run() {
            while (steps > 0) result = result * 31 + (long) walk(0, DEEPEST);
        }

        double walk(int depth, int dive) {
            long[] own = {depth};
            double sum = depth / 2.0;
            do {
                try {
                    if (dive > 0 && depth < DEEPEST) sum += walk(depth + 1, dive - 1) % 1000;
                } catch (Escape escape) {
                    if (depth > escape.depth) throw escape;
                    sum += 7;
                }
                own[0] = scale.of(own[0] + step(depth)) % 1000;
                dive = random.nextInt(40) == 0 ? random.nextInt(20) : 0;
            } while (dive > 0 && steps > 0);
            return sum + own[0];
        }

        int step(int depth) {
            steps--;
            if (random.nextInt(8) == 0) Continuation.yield(SCOPE);
            switch (random.nextInt(200)) {
                case 0 -> { if (depth > 0) throw new Escape(random.nextInt(depth)); }
                case 1 -> {
                    int walks = 0;
                    for (StackTraceElement frame : new Throwable().getStackTrace()) walks += frame.getMethodName().equals("walk") ? 1 : 0;
                    return walks;
                }
                // A yield from under another continuation.
                case 2 -> new Continuation(INNER, () -> Continuation.yield(SCOPE)).run();
                case 3 -> garbage = new int[20_000];
                default -> {}
            }
            return 1;
        }

        int[] garbage;
    }

    static long race(int firstSeed, Runnable halfway) {
        List<Walker> walkers = new ArrayList<>();
        List<Continuation> all = new ArrayList<>();
        for (int seed = firstSeed; seed < firstSeed + 20; seed++) walkers.add(new Walker(seed));
        walkers.forEach(walker -> all.add(new Continuation(SCOPE, walker)));
        for (int turn = 0; !all.isEmpty(); turn++) {
            if (turn == 60) halfway.run();
            all.removeIf(next -> { next.run(); return next.isDone(); });
        }
        return walkers.stream().mapToLong(walker -> walker.result).sum();
    }

    static long dive(int depth, Runnable bottom) {
        if (depth > 0) return scale.of(dive(depth - 1, bottom)) % 1001 + depth;
        Continuation.yield(SCOPE);
        bottom.run();
        return 1;
    }

    static long diveInContinuation(Runnable bottom) {
        long[] result = {0};
        Continuation continuation = new Continuation(SCOPE, () -> result[0] = dive(DEEPEST, bottom));
        try {
            while (!continuation.isDone()) continuation.run();
        } catch (Escape escape) {
            return -escape.depth;
        }
        return result[0];
    }

    static void loadTwice() {
        try {
            scale = (Scale) Class.forName("FramesLeftBehind$Twice").getDeclaredConstructor().newInstance();
        } catch (ReflectiveOperationException error) {
            throw new AssertionError(error);
        }
    }

    public static void main(String[] args) {
        for (int round = 0; round < 3; round++) System.out.println(race(100 * round, System::gc));
        for (int round = 0; round < 500; round++) diveInContinuation(() -> {});
        System.out.println(diveInContinuation(System::gc));
        System.out.println(diveInContinuation(() -> { throw new Escape(5); }));
        System.out.println(diveInContinuation(FramesLeftBehind::loadTwice));
        System.out.println(race(1000, () -> scale = new Scale()));
    }
}
