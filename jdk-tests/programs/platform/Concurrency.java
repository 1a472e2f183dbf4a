// java.util.concurrent under collection pressure, volatile ordering, and classes initialised by racing threads.
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.*;
import java.util.function.IntConsumer;
import java.util.stream.LongStream;

public class Concurrency {
    static final AtomicInteger RUNS = new AtomicInteger();
    static volatile boolean stop;
    static long guarded;

    static class Slow { static int value; static { RUNS.incrementAndGet(); for (int i = 0; i < 30_000; i++) bump(); pause(); value++; } static void bump() { value++; } }
    static class SlowFailure { static int value = 1; static { pause(); if (value == 1) throw new IllegalStateException(); } }
    static class Flags { volatile int x, y; int sawX, sawY; }
    record Link(int value, Link next) {}

    static void pause() { try { Thread.sleep(50); } catch (InterruptedException e) { throw new AssertionError(e); } }
    static void together(int count, IntConsumer body) {
        Phaser gate = new Phaser(count);
        List<Thread> threads = new ArrayList<>();
        for (int t = 0; t < count; t++) { int id = t; threads.add(new Thread(() -> { gate.arriveAndAwaitAdvance(); body.accept(id); })); }
        threads.forEach(Thread::start);
        for (Thread t : threads) try { t.join(); } catch (InterruptedException e) { throw new AssertionError(e); }
    }

    public static void main(String[] args) throws Exception {
        int[] seen = new int[4];
        together(4, id -> seen[id] = Slow.value);
        System.out.println("initialiser runs: " + RUNS + ", seen " + Arrays.toString(seen));
        String[] errors = new String[4];
        together(4, id -> { try { seen[id] = SlowFailure.value; } catch (Error e) { errors[id] = e.getClass().getSimpleName(); } });
        Arrays.sort(errors);
        System.out.println("failed initialiser: " + Arrays.toString(errors));

        // Each thread writes one volatile and reads the other: without a store-load fence, both can read 0.
        int reordered = 0;
        for (int round = 0; round < 40; round++) {
            Flags[] flags = new Flags[10_000];
            Arrays.setAll(flags, i -> new Flags());
            AtomicInteger ready = new AtomicInteger();
            together(2, id -> {
                ready.incrementAndGet();
                while (ready.get() < 2) Thread.yield();
                for (Flags f : flags) if (id == 0) { f.x = 1; f.sawY = f.y; } else { f.y = 1; f.sawX = f.x; }
            });
            for (Flags f : flags) if (f.sawX == 0 && f.sawY == 0) reordered++;
        }
        System.out.println("volatile store passed by a load: " + reordered);
        together(2, id -> { if (id == 0) { while (!stop) {} } else { pause(); stop = true; } });
        System.out.println("spin ended: " + stop);

        var stack = new AtomicReference<Link>();
        var slots = new AtomicReferenceArray<long[]>(64);
        var map = new ConcurrentHashMap<String, Long>();
        var adder = new LongAdder();
        var lock = new ReentrantReadWriteLock();
        var local = ThreadLocal.withInitial(() -> new int[1]);
        together(4, id -> {
            for (int i = 0; i < 30_000; i++) {
                int value = i;
                stack.updateAndGet(top -> new Link(value, top));
                slots.updateAndGet(i & 63, old -> { long[] next = new long[50]; next[0] = (old == null ? 0 : old[0]) + value; return next; });
                map.merge("k" + i % 5000, (long) id, Long::sum);
                adder.add(++local.get()[0]);
                lock.writeLock().lock();
                try { guarded += i; } finally { lock.writeLock().unlock(); }
                if (i == 10_000 + id * 1000) System.gc();
            }
        });
        long sum = 0;
        for (Link l = stack.get(); l != null; l = l.next()) sum += l.value();
        System.out.println("lock-free stack: " + sum + ", slots " + slots.get(63)[0] + ", map " + map.size() + " " + map.get("k7") + ", adder " + adder + ", guarded " + guarded);

        ExecutorService pool = Executors.newFixedThreadPool(3);
        BlockingQueue<Integer> queue = new ArrayBlockingQueue<>(64);
        pool.submit(() -> { for (int i = 0; i < 20_000; i++) queue.put(i); return null; });
        System.out.println("queue: " + pool.submit(() -> { long h = 0; for (int i = 0; i < 20_000; i++) h = h * 31 + queue.take(); return h; }).get());
        System.out.println("future: " + CompletableFuture.supplyAsync(() -> 1 / args.length, pool).handle((v, e) -> e.getCause().toString()).get());
        Future<Integer> stuck = pool.submit(queue::take);
        try { stuck.get(10, TimeUnit.MILLISECONDS); } catch (TimeoutException e) { System.out.println("timed out, cancelled: " + stuck.cancel(true)); }
        pool.shutdown();
        System.out.println("terminated: " + pool.awaitTermination(1, TimeUnit.MINUTES) + ", parallel " + LongStream.range(0, 500_000).parallel().map(x -> x * x).sum());
    }
}
