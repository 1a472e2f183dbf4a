// Thread.stop, where the JDK still has it, ends a thread that spins, sleeps, waits, parks or has yet to start.
// Thread.suspend holds one still until it is resumed.
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

@SuppressWarnings({"deprecation", "removal"})
public class Stopping {
    static volatile long steps;

    /** JDK 25 has no such methods to compile against. */
    static void call(Thread thread, String name) {
        try {
            Thread.class.getMethod(name).invoke(thread);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static void suspendAndResume() throws Exception {
        Thread counter = new Thread(() -> { for (;;) { steps++; } });
        counter.setUncaughtExceptionHandler((thread, e) -> System.out.println("suspended, then " + e));
        counter.start();
        for (int round = 0; round < 3; round++) {
            call(counter, "resume");
            for (long seen = steps; steps == seen; ) Thread.yield();
            call(counter, "suspend");
            long seen = steps;
            System.gc();
            Thread.sleep(20);
            System.out.println("stands still: " + (steps == seen));
        }
        counter.stop();
        counter.join();
    }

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
        suspendAndResume();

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
