package benchmarks.threads;

/** That many threads each yield again and again, from under some frames of their own. */
final class Yielding extends VirtualThreads {
    private static final int YIELDS = 1_000_000;

    private final int depth;

    Yielding(String subject, int threads, int depth) {
        super(subject, threads, "yields", YIELDS);
        this.depth = depth;
    }

    @Override
    protected long run(int threads) throws InterruptedException {
        return sumOnThreads(threads, number -> yieldUnder(depth, YIELDS / threads) - depth);
    }

    private static long yieldUnder(int frames, int times) {
        if (frames > 0) {
            return yieldUnder(frames - 1, times) + 1;
        }
        int count = 0;
        for (; count < times; count++) {
            Thread.yield();
        }
        return count;
    }
}
