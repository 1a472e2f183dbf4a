// 10,000 threads, 2,000 of them alive at once through a collection, in a heap too small to give each a large buffer.
// test: flags -Xmx64m
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;

public class ManyThreads {
    public static void main(String[] args) throws Exception {
        AtomicLong sum = new AtomicLong();
        for (int wave = 0, started = 0; started < 10_000; wave++) {
            Thread[] threads = new Thread[wave == 0 ? 2000 : 100];
            CountDownLatch arrived = new CountDownLatch(threads.length), go = new CountDownLatch(1);
            for (int t = 0; t < threads.length; t++) {
                int id = started++;
                threads[t] = new Thread(() -> {
                    long[] mine = {id};
                    synchronized (mine) {
                        arrived.countDown();
                        try { go.await(); } catch (InterruptedException e) { throw new AssertionError(e); }
                        sum.addAndGet(mine[0] * mine[0]);
                    }
                });
                threads[t].start();
            }
            arrived.await();
            if (wave == 0) { System.gc(); System.out.println("alive at once: " + Thread.activeCount()); }
            go.countDown();
            for (Thread t : threads) t.join();
            if (started % 2000 == 0) System.out.println("after " + started + ": " + sum + ", alive " + Thread.activeCount());
        }
    }
}
