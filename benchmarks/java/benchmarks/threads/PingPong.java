package benchmarks.threads;

import java.util.concurrent.locks.LockSupport;

/** That many threads pass a turn round, with {@code park} and {@code unpark}. */
final class PingPong extends VirtualThreads {
    private static final int TURNS = 100_000;

    private volatile int turn;

    PingPong(int threads) {
        super("Ping-pong", threads, "turns", TURNS);
    }

    @Override
    protected long run(int count) throws InterruptedException {
        turn = -1;
        Thread[] threads = new Thread[count];
        for (int i = 0; i < count; i++) {
            int seat = i;
            threads[i] = newThread(() -> play(seat, threads));
            threads[i].start();
        }
        turn = 0;
        LockSupport.unpark(threads[0]);
        for (Thread thread : threads) {
            thread.join();
        }
        return turn;
    }

    private void play(int seat, Thread[] threads) {
        for (int own = seat; own < TURNS; own += threads.length) {
            while (turn != own) {
                LockSupport.park();
            }
            turn = own + 1;
            LockSupport.unpark(threads[(seat + 1) % threads.length]);
        }
    }
}
