// Contended and nested monitors, wait, notify, interrupts, thread states and the end of threads.
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

public class Monitors {
    interface Action { void run() throws Exception; }
    static final Object LOCK = new Object();
    static long counter;
    static int turn;
    static volatile Object garbage;

    static Thread start(Action action) {
        Thread thread = new Thread(() -> { try { action.run(); } catch (Exception e) { System.out.println("thread failed: " + e); } });
        thread.start();
        return thread;
    }
    static void await(Thread thread, Thread.State state) { while (thread.getState() != state) Thread.yield(); }
    static String outcome(Action action) {
        try { action.run(); return "returned"; } catch (Exception e) { return e.getClass().getName(); }
    }
    static void nested(int depth, Object lock, Action action) throws Exception {
        synchronized (lock) { if (depth == 0) action.run(); else nested(depth - 1, lock, action); }
    }

    public static void main(String[] args) throws Exception {
        Object young = new Object();
        int hash = young.hashCode();
        Thread[] threads = new Thread[4];
        for (int t = 0; t < 4; t++) threads[t] = start(() -> {
            for (int i = 0; i < 50_000; i++) nested(i & 1, young, () -> { long was = counter; garbage = new byte[200]; counter = was + 1; });
        });
        for (int i = 0; i < 3; i++) System.gc();
        for (Thread t : threads) t.join();
        System.out.println("contended count: " + counter + ", hash kept: " + (hash == young.hashCode()));

        for (int t = 0; t < 2; t++) {
            int me = t;
            threads[t] = start(() -> nested(300, LOCK, () -> {
                for (int i = 0; i < 5000; i++) { while (turn % 2 != me) LOCK.wait(); turn++; LOCK.notify(); }
            }));
        }
        for (Thread t : threads) t.join();
        System.out.println("turns taken 300 locks deep: " + turn);

        System.out.println("wait unowned: " + outcome(LOCK::wait) + ", notify unowned: " + outcome(LOCK::notifyAll));
        System.out.println("negative wait: " + outcome(() -> nested(0, LOCK, () -> LOCK.wait(-1))) + ", timed wait: " + outcome(() -> nested(0, LOCK, () -> LOCK.wait(2, 1))));
        for (Action blocking : new Action[] {() -> nested(0, LOCK, LOCK::wait), () -> Thread.sleep(60_000), () -> Thread.sleep(0), LockSupport::park, Thread.currentThread()::join}) {
            Thread.currentThread().interrupt();
            System.out.println("already interrupted: " + outcome(blocking) + ", flag " + Thread.interrupted());
        }

        Thread waiter = start(() -> nested(2, LOCK, () -> {
            String result = outcome(() -> { while (true) LOCK.wait(); });
            System.out.println("interrupted wait: " + result + ", holds lock " + Thread.holdsLock(LOCK) + ", flag " + Thread.interrupted());
        }));
        await(waiter, Thread.State.WAITING);
        synchronized (LOCK) {
            waiter.interrupt();
            await(waiter, Thread.State.BLOCKED);
            System.out.println("the waiter needs the lock back: " + waiter.getState());
        }
        waiter.join();
        System.out.println("ended: " + waiter.getState() + ", alive " + waiter.isAlive() + ", group " + waiter.getThreadGroup() + ", restart " + outcome(waiter::start));

        Thread sleeper = start(() -> System.out.println("interrupted sleep: " + outcome(() -> Thread.sleep(Long.MAX_VALUE))));
        await(sleeper, Thread.State.TIMED_WAITING);
        sleeper.interrupt();
        sleeper.join();

        Thread failing = new Thread(() -> { synchronized (LOCK) { throw new IllegalStateException("boom"); } }, "failing");
        failing.setUncaughtExceptionHandler((t, e) -> System.out.println("handler: " + t.getName() + " " + e + ", holds lock " + Thread.holdsLock(LOCK)));
        failing.start();
        failing.join();

        Thread main = Thread.currentThread();
        System.out.println("main thread: " + main.getName() + " in " + main.getThreadGroup().getName() + " in " + main.getThreadGroup().getParent().getName() + ", priority " + main.getPriority());
        Thread daemon = new Thread(() -> { while (true) garbage = new int[10]; });
        daemon.setDaemon(true);
        daemon.start();
        CountDownLatch ending = new CountDownLatch(1);
        start(() -> { ending.await(); main.join(); System.out.println("outlived main: " + main.getState()); });
        ending.countDown();
    }
}
