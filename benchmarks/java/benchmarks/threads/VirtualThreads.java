package benchmarks.threads;

import benchmarks.harness.Benchmark;
import benchmarks.harness.Suite;
import java.util.List;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntToLongFunction;

/** Work for virtual threads. It needs JDK 21, and is compiled for 17. */
public abstract class VirtualThreads extends Benchmark {
    private static final int FIRST_RELEASE = 21;

    private final long items;
    private ThreadFactory factory;

    VirtualThreads(String subject, int size, String unit, int items) {
        super(subject + " " + size, size, unit + "/s", items);
        this.items = items;
    }

    /** It is empty on a JDK without virtual threads. */
    public static Suite suite() {
        List<Benchmark> benchmarks = List.of(
                new Yielding("Yielding", 2, 0), new Yielding("Yielding", 100, 0), new Yielding("Yielding", 10_000, 0),
                new Yielding("Yielding", 100_000, 0), new Yielding("Yielding deep", 100, 100),
                new Yielding("Yielding deep", 10_000, 100), new PingPong(2), new QueueChain(100),
                new Monitors(100), new Monitors(100_000), new ShortTasks(1_000_000), new Parking(200_000));
        return new Suite("virtual", false, Runtime.version().feature() >= FIRST_RELEASE ? benchmarks : List.of());
    }

    @Override
    protected final void setUp(int size) throws ReflectiveOperationException {
        Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
        factory = (ThreadFactory) Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder);
    }

    /** Every run counts its items. */
    @Override
    protected final long expected(int size) {
        return items;
    }

    final Thread newThread(Runnable task) {
        return factory.newThread(task);
    }

    /** Gives each number below {@code count} to a thread of its own, and adds up their results. */
    final long sumOnThreads(int count, IntToLongFunction task) throws InterruptedException {
        AtomicLong sum = new AtomicLong();
        Thread[] threads = new Thread[count];
        for (int i = 0; i < count; i++) {
            int number = i;
            threads[i] = newThread(() -> sum.addAndGet(task.applyAsLong(number)));
            threads[i].start();
        }
        for (Thread thread : threads) {
            thread.join();
        }
        return sum.get();
    }
}
