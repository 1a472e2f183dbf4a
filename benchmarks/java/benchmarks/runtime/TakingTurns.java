package benchmarks.runtime;

/** That many threads take turns under one monitor, with {@code wait} and {@code notifyAll}. */
final class TakingTurns extends RuntimeCosts {
    private static final int TURNS = 1000;

    private int turn;

    TakingTurns(int threads) {
        super("Taking turns", threads, "turns", TURNS);
    }

    @Override
    protected long run(int threads) throws InterruptedException {
        turn = 0;
        Thread[] workers = new Thread[threads];
        for (int i = 0; i < threads; i++) {
            int first = i;
            workers[i] = new Thread(() -> {
                for (int own = first; own < TURNS; own += threads) {
                    take(own);
                }
            });
            workers[i].start();
        }
        for (Thread worker : workers) {
            worker.join();
        }
        return turn;
    }

    private synchronized void take(int own) {
        try {
            while (turn != own) {
                wait();
            }
        } catch (InterruptedException interrupted) {
            throw new IllegalStateException(interrupted);
        }
        turn++;
        notifyAll();
    }

    @Override
    protected long expected(int threads) {
        return TURNS;
    }
}
