package benchmarks.remote;

import benchmarks.harness.Benchmark;
import benchmarks.harness.Score;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Times one use of a remote object, in the same way for JITDO and for RMI. */
final class RemoteCost extends Benchmark {
    static final int BLOCK_BYTES = 1 << 20;
    private static final int USES_PER_RUN = 100;
    private static final int BLOCKS_PER_RUN = 4;
    /** Longer than a node takes to notice that its callers have gone quiet. */
    private static final double SETTLING_SHARE = 1.5;

    /** One use, which gives back its argument. */
    interface Use {
        int apply(int value) throws Exception;
    }

    /** Sends a block to the other side, and gives a copy that has come back from there. */
    interface RoundTrip {
        byte[] apply(byte[] block) throws Exception;
    }

    private final Use use;

    private RemoteCost(String name, int count, String unit, double workPerUse, Use use) {
        super(name, count, unit, count * workPerUse);
        this.use = use;
    }

    static RemoteCost ofUse(String name, Use use) {
        return new RemoteCost(name, USES_PER_RUN, "calls/s", 1, use);
    }

    static RemoteCost ofBlock(RoundTrip trip) {
        byte[] block = new byte[BLOCK_BYTES];
        return new RemoteCost("1 MB each way", BLOCKS_PER_RUN, "GB/s", 2.0 * BLOCK_BYTES / 1e9, value -> {
            block[BLOCK_BYTES - 1] = (byte) value;
            return trip.apply(block)[BLOCK_BYTES - 1];
        });
    }

    @Override
    protected long run(int count) throws Exception {
        long sum = 0;
        for (int i = 0; i < count; i++) sum += use.apply(i);
        return sum;
    }

    @Override
    protected long expected(int count) {
        return (long) count * (count - 1) / 2;
    }

    /** Prints the scores, and then the CPU time of the idle server. The arguments are ADDRESS PID SECONDS. */
    static void report(String[] arguments, List<RemoteCost> costs) throws Throwable {
        Path serverThreads = Path.of("/proc", arguments[1], "task");
        double seconds = Double.parseDouble(arguments[2]);
        for (RemoteCost cost : costs) System.out.println(cost.measure(seconds).tabSeparated());

        Thread.sleep(Math.round(seconds * SETTLING_SHARE * 1e3));
        long start = System.nanoTime();
        long before = cpuNanos(serverThreads);
        Thread.sleep(Math.round(seconds * 1e3));
        double share = (double) Math.max(0, cpuNanos(serverThreads) - before) / (System.nanoTime() - start);
        System.out.println(new Score("Idle", share * 1e6, "us/s", seconds, "connected", List.of()).tabSeparated());
    }

    /** The scheduler's count, which is far finer than the ticks that {@code ProcessHandle} reports. */
    private static long cpuNanos(Path threads) throws IOException {
        long nanos = 0;
        try (Stream<Path> folders = Files.list(threads)) {
            for (Path thread : folders.toList()) {
                try {
                    nanos += Long.parseLong(Files.readString(thread.resolve("schedstat")).split(" ")[0]);
                } catch (NoSuchFileException ended) {
                    continue;
                }
            }
        }
        return nanos;
    }
}
