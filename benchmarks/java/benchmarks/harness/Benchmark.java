package benchmarks.harness;

import java.util.ArrayList;
import java.util.List;

/** A fixed piece of work with a known answer, and the loop that times it. */
public abstract class Benchmark {
    /** A batch of runs lasts at least this long, so that the clock's cost and a lucky run do not count. */
    private static final long BATCH_NANOS = 20_000_000;
    private static final double NANOS_PER_SECOND = 1e9;

    public final String name;
    private final String unit;
    private final double workPerRun;
    /** Volatile, so that no compiler can compute a run ahead of time, or reuse the last one's result. */
    private volatile int size;

    /** The score is {@code workPerRun} over the seconds that {@code run(size)} takes. */
    protected Benchmark(String name, int size, String unit, double workPerRun) {
        this.name = name;
        this.size = size;
        this.unit = unit;
        this.workPerRun = workPerRun;
    }

    /** Prepares what all runs share. Not timed. */
    protected void setUp(int size) throws Throwable {}

    /** Prepares one run. Not timed. */
    protected void beforeRun() {}

    /** Does the timed work, and returns a digest of it. */
    protected abstract long run(int size) throws Throwable;

    /** What {@link #run} must return, worked out in another way. */
    protected abstract long expected(int size);

    /** Checks what the last run left behind, and describes its result. Not timed. */
    protected String conclude(long digest) throws Throwable {
        return "result " + digest;
    }

    /** Runs for about {@code seconds}, and at least once. The fastest batch counts, which leaves out warming up. */
    public final Score measure(double seconds) throws Throwable {
        setUp(size);
        long expected = expected(size);
        long start = System.nanoTime();
        double fastest = Double.POSITIVE_INFINITY;
        List<Score.Batch> batches = new ArrayList<>();
        do {
            double secondsPerRun = secondsPerRun(expected);
            batches.add(new Score.Batch((System.nanoTime() - start) / NANOS_PER_SECOND, workPerRun / secondsPerRun));
            fastest = Math.min(fastest, secondsPerRun);
        } while (System.nanoTime() - start < seconds * NANOS_PER_SECOND);
        return new Score(name, workPerRun / fastest, unit, fastest, conclude(expected), batches);
    }

    private double secondsPerRun(long expected) throws Throwable {
        long nanos = 0;
        int runs = 0;
        for (; nanos < BATCH_NANOS; runs++) {
            beforeRun();
            long start = System.nanoTime();
            long digest = run(size);
            nanos += System.nanoTime() - start;
            if (digest != expected) {
                throw new AssertionError(name + " computed " + digest + " instead of " + expected);
            }
        }
        return nanos / NANOS_PER_SECOND / runs;
    }
}
