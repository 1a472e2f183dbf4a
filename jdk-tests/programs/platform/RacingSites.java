// Threads reach unlinked sites in hot code together; a site the initialising thread has passed must still stop the
// others.
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.*;

public class RacingSites {
    static final int SITES = 5;

    /** Loaded afresh for each round, so that its sites are new. */
    public static class Code implements IntToLongFunction {
        public static long site(int which, long wide, double real) {
            switch (which) {
                case 0: return wide + Target.value;
                case 1: return wide + (long) (real * Target.read());
                case 2: return wide + new Target().seen;
                case 3: return wide + (Target.written = 1) + Target.read();
                case 4: { LongSupplier linked = () -> wide + Target.value; return linked.getAsLong() + ("at " + real).length(); }
                default: return which;
            }
        }
        public long applyAsLong(int which) { return site(which, 1L << 40, 2); }
    }

    public static class Target {
        static long value, written;
        final long seen = value;
        static long read() { return value; }
        static {
            for (int i = 0; i < 20_000; i++) Code.site(i % SITES, i, i);
            ((Runnable) Target.class.getClassLoader()).run();
            value = 1000;
        }
    }

    static class Fresh extends ClassLoader implements Runnable {
        static { registerAsParallelCapable(); }
        final CountDownLatch initialising = new CountDownLatch(1);
        final AtomicInteger runs = new AtomicInteger();

        /** Called in the middle of Target's initialiser: lets the other threads go, and gives them time to overtake it. */
        public void run() {
            runs.incrementAndGet();
            initialising.countDown();
            try { Thread.sleep(10); } catch (InterruptedException e) { throw new AssertionError(e); }
        }

        @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.startsWith("RacingSites")) return super.loadClass(name, resolve);
            synchronized (getClassLoadingLock(name)) {
                Class<?> known = findLoadedClass(name);
                if (known != null) return known;
                try (var in = getParent().getResourceAsStream(name + ".class")) {
                    byte[] bytes = in.readAllBytes();
                    return defineClass(name, bytes, 0, bytes.length);
                } catch (java.io.IOException e) {
                    throw new ClassNotFoundException(name, e);
                }
            }
        }
    }

    public static void main(String[] args) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(SITES + 1);
        for (int round = 0; round < 16; round++) {
            Fresh loader = new Fresh();
            IntToLongFunction code = (IntToLongFunction) loader.loadClass("RacingSites$Code").getConstructor().newInstance();
            for (int i = 0; i < 30_000; i++) code.applyAsLong(SITES + i);
            boolean together = round % 2 == 0;
            CyclicBarrier start = new CyclicBarrier(SITES + 1);
            List<Callable<Long>> racers = new ArrayList<>();
            for (int t = 0; t <= SITES; t++) {
                int me = t, which = together ? round / 2 % SITES : t % SITES;
                racers.add(() -> {
                    start.await();
                    if (!together && me < SITES) loader.initialising.await();
                    long sum = 0;
                    for (int i = 0; i < 2000; i++) sum += code.applyAsLong(which) - (1L << 40);
                    return sum;
                });
            }
            List<Long> sums = new ArrayList<>();
            for (Future<Long> result : pool.invokeAll(racers)) sums.add(result.get());
            System.out.println("round " + round + (together ? ", one site at once: " : ", behind the initialiser: ") + sums + ", initialised " + loader.runs);
        }
        pool.shutdown();
    }
}
