// Many virtual threads wait, each on a monitor of its own or all on one, and each is woken by what was meant for it.
// test: min-jdk 25
import java.util.*;
import java.util.concurrent.atomic.AtomicIntegerArray;

public class ManyWaiters {
    static final int COUNT = 1500, NOTIFIED = 1, INTERRUPTED = 2;

    static Thread[] startWaiters(Object[] monitors, AtomicIntegerArray outcomes) {
        Thread[] threads = new Thread[COUNT];
        Arrays.setAll(threads, i -> Thread.startVirtualThread(() -> {
            synchronized (monitors[i]) {
                try {
                    monitors[i].wait();
                    outcomes.set(i, NOTIFIED);
                } catch (InterruptedException e) {
                    outcomes.set(i, INTERRUPTED);
                }
            }
        }));
        for (Thread thread : threads) {
            while (thread.getState() != Thread.State.WAITING) Thread.yield();
        }
        return threads;
    }

    /** Interrupts every third waiter, in no order, and then notifies once for each of the others. */
    static void wake(Object[] monitors) throws InterruptedException {
        AtomicIntegerArray outcomes = new AtomicIntegerArray(COUNT);
        Thread[] threads = startWaiters(monitors, outcomes);
        System.gc();
        List<Integer> leaving = new ArrayList<>();
        for (int i = 0; i < COUNT; i += 3) leaving.add(i);
        Collections.shuffle(leaving, new Random(1));
        leaving.forEach(i -> threads[i].interrupt());
        for (int i : leaving) threads[i].join();
        System.out.println(Arrays.stream(threads).filter(Thread::isAlive).count() + " still wait");
        for (int i = 0; i < COUNT; i++) {
            synchronized (monitors[i]) {
                if (i % 3 != 0) monitors[i].notify();
            }
        }
        for (Thread thread : threads) thread.join();
        System.out.println(outcomes.toString().hashCode());
    }

    public static void main(String[] args) throws InterruptedException {
        Object[] monitors = new Object[COUNT];
        Arrays.setAll(monitors, i -> new Object());
        wake(monitors);
        Arrays.fill(monitors, new Object());
        wake(monitors);
    }
}
