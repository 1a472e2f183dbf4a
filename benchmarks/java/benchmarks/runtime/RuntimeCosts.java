package benchmarks.runtime;

import benchmarks.harness.Benchmark;
import benchmarks.harness.Suite;
import java.util.ArrayList;
import java.util.List;

/**
 * The services of the VM, one by one, each at a usual size and at ten times it. A score counts items a second, so
 * one that falls at the larger size shows a cost that grows faster than the job.
 */
public abstract class RuntimeCosts extends Benchmark {
    RuntimeCosts(String subject, int size, String items, double itemsPerRun) {
        super(subject + " " + size, size, items + "/s", itemsPerRun);
    }

    public static Suite suite() {
        List<Benchmark> benchmarks = new ArrayList<>();
        for (int scale : new int[] {1, 10}) {
            benchmarks.addAll(List.of(
                    new ClassLoading(200 * scale), new Verification(300 * scale), new JarReading(300 * scale),
                    new Reflection(20 * scale), new Handles(5 * scale), new Exceptions(10 * scale),
                    new ContendedLocks(4 * scale), new TakingTurns(2 * scale), new NativeCalls(1000 * scale)));
        }
        benchmarks.sort((left, right) -> left.name.compareTo(right.name));
        return new Suite("runtime", false, benchmarks);
    }

    /** The sum of the numbers below {@code count}, which most of these compute the hard way. */
    @Override
    protected long expected(int count) {
        return (long) count * (count - 1) / 2;
    }
}
