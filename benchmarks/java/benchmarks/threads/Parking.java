package benchmarks.threads;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/** Starts that many threads, waits until all have come to park, and wakes them. */
final class Parking extends VirtualThreads {
    private volatile boolean isOver;

    Parking(int threads) {
        super("Parking", threads, "threads", threads);
    }

    @Override
    protected long run(int count) throws InterruptedException {
        isOver = false;
        CountDownLatch arrived = new CountDownLatch(count);
        AtomicLong woken = new AtomicLong();
        Runnable task = () -> {
            arrived.countDown();
            while (!isOver) {
                LockSupport.park();
            }
            woken.incrementAndGet();
        };
        Thread[] threads = new Thread[count];
        for (int i = 0; i < count; i++) {
            threads[i] = newThread(task);
            threads[i].start();
        }
        arrived.await();
        isOver = true;
        for (Thread thread : threads) {
            LockSupport.unpark(thread);
        }
        for (Thread thread : threads) {
            thread.join();
        }
        return woken.get();
    }
}
