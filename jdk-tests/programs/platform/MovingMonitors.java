// Virtual threads with compiled frames leave their stacks while they hold, wait on and wait for monitors.
// test: min-jdk 25
// test: gc-stress 5000
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicLong;

public class MovingMonitors {
    static final int THREADS = 60, ROUNDS = 40;

    static class Price { int of() { return 1; } }
    static class Dearer extends Price { @Override int of() { return 100; } }

    static class Account {
        long balance;
        boolean isOpen;

        synchronized double add(int depth, long amount) {
            if (depth > 0) return add(depth - 1, amount) + 0.5;
            long before = balance;
            Thread.yield();
            balance = before + amount;
            return amount;
        }

        synchronized int await(int depth, CountDownLatch arrived) throws InterruptedException {
            if (depth > 0) return await(depth - 1, arrived) + 1;
            arrived.countDown();
            while (!isOpen) wait();
            return price.of();
        }
    }

    static Price price = new Price();

    interface Task { long run(int number) throws Exception; }

    static long sum(Task task, Callable<?> meanwhile, List<Thread> threads) throws Exception {
        AtomicLong sum = new AtomicLong();
        for (int i = 0; i < THREADS; i++) {
            int number = i;
            threads.add(Thread.startVirtualThread(() -> {
                try { sum.addAndGet(task.run(number)); } catch (Exception e) { throw new AssertionError(e); }
            }));
        }
        meanwhile.call();
        for (Thread thread : threads) thread.join();
        return sum.get();
    }

    static long contend() throws Exception {
        Account shared = new Account();
        return sum(number -> {
            int[] own = new int[1];
            synchronized (own) {
                for (int turn = 0; turn < 3; turn++) own[0] += (int) shared.add(number % 20, number);
                shared.add(0, 0);
                synchronized (shared) { shared.wait(1); }
                return own[0] + (Thread.holdsLock(own) && !Thread.holdsLock(shared) ? 0 : 1 << 20);
            }
        }, () -> null, new ArrayList<>()) + shared.balance;
    }

    /** Every third thread is interrupted, and the others are notified. */
    static long await(Callable<?> whileWaiting) throws Exception {
        Account shared = new Account();
        CountDownLatch arrived = new CountDownLatch(THREADS);
        List<Thread> threads = new ArrayList<>();
        return sum(number -> {
            StringBuilder own = new StringBuilder("x".repeat(number));
            synchronized (own) {
                try {
                    return shared.await(number % 25, arrived) + own.length();
                } catch (InterruptedException e) {
                    boolean isRight = e.getStackTrace()[0].getMethodName().equals("wait0") && !Thread.interrupted();
                    return isRight && Thread.holdsLock(own) && !Thread.holdsLock(shared) ? -own.length() : 1 << 20;
                }
            }
        }, () -> {
            arrived.await();
            whileWaiting.call();
            for (int i = 0; i < THREADS; i += 3) threads.get(i).interrupt();
            for (int i = 0; i < THREADS; i += 3) threads.get(i).join();
            synchronized (shared) { shared.isOpen = true; shared.notifyAll(); }
            return null;
        }, threads);
    }

    public static void main(String[] args) throws Exception {
        long contended = 0, awaited = 0;
        for (int round = 0; round < ROUNDS; round++) {
            contended += contend();
            awaited += await(() -> null);
        }
        System.out.println(contended + " " + awaited);
        System.out.println(await(() -> { System.gc(); return null; }));
        System.out.println(await(() -> price = (Price) Class.forName("MovingMonitors$Dearer").getDeclaredConstructor().newInstance()));
    }
}
