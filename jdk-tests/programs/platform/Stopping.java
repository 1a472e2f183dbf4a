// Thread.stop, where the JDK still has it, ends a thread that spins, sleeps, waits, parks or has yet to start.
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

@SuppressWarnings({"deprecation", "removal"})
public class Stopping {
    public static void main(String[] args) throws Exception {
        Thread unstarted = new Thread(() -> System.out.println("ran"));
        try {
            unstarted.stop();
        } catch (UnsupportedOperationException e) {
            System.out.println("this JDK cannot stop threads");
            return;
        }
        unstarted.start();
        unstarted.join();

        Object lock = new Object();
        List<Callable<?>> waysToLinger = List.of(
                () -> { for (;;) { } },
                () -> { for (;;) { Thread.sleep(100_000); } },
                () -> { for (;;) { synchronized (lock) { lock.wait(); } } },
                () -> { for (;;) { LockSupport.park(); } });
        for (Callable<?> linger : waysToLinger) {
            CountDownLatch started = new CountDownLatch(1);
            Thread thread = new Thread(() -> {
                try {
                    started.countDown();
                    linger.call();
                } catch (Throwable e) {
                    System.out.println(e + ", locked: " + Thread.holdsLock(lock));
                }
            });
            thread.start();
            started.await();
            Thread.sleep(20);
            thread.stop();
            thread.join();
        }
    }
}
