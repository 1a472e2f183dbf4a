import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.ReentrantLock;

/** One logical thread across nodes: its locks, its thread-locals, its interrupts and its end. */
public class Threads {
    static class Far {
        final ThreadLocal<String> local = new ThreadLocal<>();
        boolean ready;

        void sleep(CountDownLatch begun) throws InterruptedException {
            begun.countDown();
            Thread.sleep(Long.MAX_VALUE);
        }

        boolean isInterrupted() { return Thread.currentThread().isInterrupted(); }
        void interrupt() { Thread.currentThread().interrupt(); }
        Object call(Callable<?> callback) throws Exception { return callback.call(); }
        void later(Runnable callback) { new Thread(callback).start(); }

        long workers() {
            return Thread.getAllStackTraces().keySet().stream().filter(it -> it.getName().equals("jitdo worker")).count();
        }
    }

    static <T> T inOtherThread(Callable<T> job) throws Exception {
        FutureTask<T> task = new FutureTask<>(job);
        new Thread(task).start();
        return task.get();
    }

    public static void main(String[] args) throws Exception {
        Nodes node = Nodes.start();
        Far far = node.make(() -> new Far());

        ReentrantLock lock = node.make(() -> new ReentrantLock());
        lock.lock();
        far.local.set("mine");
        Check.equal("to another thread", "false null", inOtherThread(() -> lock.tryLock() + " " + far.local.get()));
        Check.equal("to this one", "true mine", lock.isHeldByCurrentThread() + " " + far.local.get());
        lock.unlock();
        Check.equal("a callback's thread", "main", far.call(() -> Thread.currentThread().getName()));

        CountDownLatch calledBack = new CountDownLatch(1);
        far.later(calledBack::countDown);
        calledBack.await();

        interrupts(far);
        monitors(far);
        Nodes.await("the workers of ended threads to end", () -> far.workers() == 1);
        System.out.println("passed");
    }

    static void interrupts(Far far) throws Exception {
        Thread.currentThread().interrupt();
        Check.equal("the flag goes along", "true true", far.isInterrupted() + " " + Thread.interrupted());
        far.interrupt();
        Check.equal("and comes back", "true false", Thread.interrupted() + " " + far.isInterrupted());

        Thread main = Thread.currentThread();
        CountDownLatch begun = new CountDownLatch(1);
        Nodes.inBackground(() -> {
            begun.await();
            main.interrupt();
            return null;
        });
        String outcome = Check.outcome(() -> far.call(() -> {
            far.sleep(begun);
            return null;
        }));
        Check.equal("a sleep", "java.lang.InterruptedException: sleep interrupted false", outcome + " " + Thread.interrupted());

        for (int round = 0; round < 100; round++) {
            Thread racer = new Thread(main::interrupt);
            racer.start();
            while (racer.isAlive()) far.isInterrupted();
            Check.equal("an interrupt that races with replies", "true false", Thread.interrupted() + " " + far.isInterrupted());
        }
    }

    static void monitors(Far far) throws Exception {
        String notOwner = Check.outcome(() -> {
            far.notify();
            return null;
        });
        Check.equal("without the monitor", "java.lang.IllegalMonitorStateException: current thread is not owner", notOwner);
        List<Thread> waiters = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            waiters.add(Nodes.inBackground(() -> {
                synchronized (far) {
                    while (!far.ready) far.wait();
                }
                return null;
            }));
        }
        synchronized (far) {
            far.wait(1);
            far.ready = true;
            far.notifyAll();
        }
        for (Thread waiter : waiters) waiter.join();
    }
}
