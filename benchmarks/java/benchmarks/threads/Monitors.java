package benchmarks.threads;

/** That many threads queue for one monitor, and each yields while it holds that. */
final class Monitors extends VirtualThreads {
    private static final int ENTRIES = 100_000;

    private long entries;

    Monitors(int threads) {
        super("Monitors", threads, "entries", ENTRIES);
    }

    @Override
    protected long run(int threads) throws InterruptedException {
        entries = 0;
        sumOnThreads(threads, number -> {
            for (int i = 0; i < ENTRIES / threads; i++) {
                enter();
            }
            return 0;
        });
        return entries;
    }

    private synchronized void enter() {
        long before = entries;
        Thread.yield();
        entries = before + 1;
    }
}
