package benchmarks.runtime;

import java.util.concurrent.Phaser;

/** That many threads increment one counter under its monitor. */
final class ContendedLocks extends RuntimeCosts {
    private static final int INCREMENTS = 50_000;

    private long counter;

    ContendedLocks(int threads) {
        super("Contended locks", threads, "locks", INCREMENTS * threads);
    }

    @Override
    protected long run(int threads) throws InterruptedException {
        counter = 0;
        Phaser start = new Phaser(threads);
        Thread[] workers = new Thread[threads];
        for (int i = 0; i < threads; i++) {
            workers[i] = new Thread(() -> {
                start.arriveAndAwaitAdvance();
                for (int j = 0; j < INCREMENTS; j++) {
                    increment();
                }
            });
            workers[i].start();
        }
        for (Thread worker : workers) {
            worker.join();
        }
        return counter;
    }

    private synchronized void increment() {
        counter++;
    }

    @Override
    protected long expected(int threads) {
        return (long) INCREMENTS * threads;
    }
}
