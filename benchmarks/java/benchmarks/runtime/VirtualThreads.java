package benchmarks.runtime;

import java.lang.reflect.Method;
import java.util.concurrent.atomic.AtomicLong;

/** That many virtual threads each yield again and again. It needs JDK 21, and is compiled for 17. */
final class VirtualThreads extends RuntimeCosts {
    static final int FIRST_RELEASE = 21;
    private static final int YIELDS = 100_000;

    VirtualThreads(int threads) {
        super("Virtual threads", threads, "yields", YIELDS);
    }

    @Override
    protected long run(int threads) throws ReflectiveOperationException, InterruptedException {
        Method start = Thread.class.getMethod("startVirtualThread", Runnable.class);
        AtomicLong yields = new AtomicLong();
        Runnable task = () -> {
            int count = 0;
            for (; count < YIELDS / threads; count++) {
                Thread.yield();
            }
            yields.addAndGet(count);
        };
        Thread[] workers = new Thread[threads];
        for (int i = 0; i < threads; i++) {
            workers[i] = (Thread) start.invoke(null, task);
        }
        for (Thread worker : workers) {
            worker.join();
        }
        return yields.get();
    }

    @Override
    protected long expected(int threads) {
        return YIELDS;
    }
}
