// Virtual threads keep their frames, locals and identity across carriers, collections and deoptimisation.
// test: min-jdk 21
// test: flags -Djdk.virtualThreadScheduler.parallelism=2 -Djdk.trackAllThreads=false
// test: gc-stress 5000
import java.lang.ref.WeakReference;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

public class VirtualThreading {
    static final ThreadLocal<Integer> LOCAL = new ThreadLocal<>();

    static class Shape { int sides() { return 3; } }
    static class Square extends Shape { @Override int sides() { return 4; } }
    static class Slow { static final int VALUE = parkBriefly(); }

    static Shape shape = new Shape();
    static volatile boolean parks, isReleased;

    static int parkBriefly() {
        LockSupport.parkNanos(1_000_000);
        Thread.yield();
        return 7;
    }

    static void await(Thread thread, Thread.State state) throws InterruptedException {
        while (thread.getState() != state) Thread.sleep(1);
    }

    static void parkUntilReleased() {
        while (!isReleased) LockSupport.park();
    }

    static void release(List<Thread> threads) throws InterruptedException {
        isReleased = true;
        threads.forEach(LockSupport::unpark);
        for (Thread thread : threads) thread.join();
        isReleased = false;
    }

    static long descend(int depth, int[] mine, double real) {
        if (depth == 0) { parkUntilReleased(); return 0; }
        long below = descend(depth - 1, new int[] {mine[0] + 1}, real / 2);
        Thread.yield();
        return below + mine[0] + (long) real;
    }

    /** More than keep their pages. */
    static void many() throws Exception {
        AtomicLong sum = new AtomicLong();
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 3000; i++) {
            int id = i;
            threads.add(Thread.startVirtualThread(() -> {
                Thread self = Thread.currentThread();
                LOCAL.set(id);
                long value = descend(id % 1000 == 0 ? 500 : id % 4, new int[] {id}, id);
                sum.addAndGet(value + LOCAL.get() + (self == Thread.currentThread() ? 1 : 0));
            }));
        }
        for (Thread thread : threads) await(thread, Thread.State.WAITING);
        for (int i = 0; i < 40_000; i++) sum.addAndGet(new byte[1000].length - 1000);
        System.out.println("deep: " + threads.get(0).getStackTrace().length + ", " + names(threads.get(1).getStackTrace()));
        System.gc();
        release(threads);
        System.out.println("sum " + sum);
    }

    static List<String> names(StackTraceElement[] trace) {
        return Arrays.stream(trace).map(StackTraceElement::getMethodName).toList();
    }

    static int sidesAroundPark() {
        int before = shape.sides();
        if (parks) parkUntilReleased();
        return 10 * before + shape.sides();
    }

    /** Code that takes a method to have no overrider is parked when one turns up. */
    static void invalidation() throws Exception {
        isReleased = true;
        for (int i = 0; i < 300_000; i++) { parks = i % 2 == 0; sidesAroundPark(); }
        isReleased = false;
        parks = true;
        AtomicLong sum = new AtomicLong();
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 10; i++) threads.add(Thread.startVirtualThread(() -> sum.addAndGet(sidesAroundPark())));
        for (Thread thread : threads) await(thread, Thread.State.WAITING);
        System.gc();
        System.gc();
        shape = (Shape) Class.forName("VirtualThreading$Square").getDeclaredConstructor().newInstance();
        release(threads);
        System.out.println("sides " + sum);
    }

    static void abandoned() throws Exception {
        List<WeakReference<Object>> held = new CopyOnWriteArrayList<>();
        for (int i = 0; i < 20; i++) {
            await(Thread.startVirtualThread(() -> {
                Object local = new Object();
                held.add(new WeakReference<>(local));
                parkUntilReleased();
                System.out.println(local);
            }), Thread.State.WAITING);
        }
        for (int i = 0; i < 100 && held.stream().anyMatch(reference -> !reference.refersTo(null)); i++) System.gc();
        System.out.println("abandoned, still held: " + held.stream().filter(reference -> !reference.refersTo(null)).count());
    }

    static int overflow(int depth) {
        return overflow(depth + 1) + 1;
    }

    static void inside() {
        System.out.println("trace " + names(new Throwable().getStackTrace()));
        System.out.println("walk " + StackWalker.getInstance().walk(frames -> frames.map(frame -> { Thread.yield(); return frame.getMethodName(); }).toList()));
        System.out.println("initialiser " + Slow.VALUE);
        try { overflow(0); } catch (StackOverflowError e) { System.out.println("overflowed"); }
        Object lock = new Object();
        synchronized (lock) { parkBriefly(); System.out.println("holds " + Thread.holdsLock(lock)); }
        System.out.println("holds " + Thread.holdsLock(lock));
        Thread.currentThread().interrupt();
        Thread.yield();
        try { Thread.sleep(10_000); } catch (InterruptedException e) { System.out.println("interrupted, flag " + Thread.interrupted()); }
    }

    static void running() throws Exception {
        CountDownLatch started = new CountDownLatch(1);
        Thread spinner = Thread.startVirtualThread(() -> { started.countDown(); while (!isReleased) { } });
        started.await();
        List<String> trace = names(spinner.getStackTrace());
        System.out.println("running " + trace.subList(trace.size() - 2, trace.size()) + " " + spinner.getState());
        release(List.of(spinner));
    }

    public static void main(String[] args) throws Exception {
        many();
        invalidation();
        abandoned();
        Thread.startVirtualThread(VirtualThreading::inside).join();
        running();
    }
}
