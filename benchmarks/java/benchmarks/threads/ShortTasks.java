package benchmarks.threads;

/** Starts and joins that many threads, which do next to nothing. */
final class ShortTasks extends VirtualThreads {
    private static final int AT_ONCE = 10_000;

    ShortTasks(int threads) {
        super("Short tasks", threads, "threads", threads);
    }

    @Override
    protected long run(int threads) throws InterruptedException {
        long ended = 0;
        for (int started = 0; started < threads; started += AT_ONCE) {
            ended += sumOnThreads(AT_ONCE, number -> 1);
        }
        return ended;
    }
}
