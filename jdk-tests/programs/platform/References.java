// Weak, soft and phantom references, queues, Cleaner, and finalizers that resurrect or throw.
// test: flags -Xmx32m
import java.lang.ref.*;
import java.util.*;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;

@SuppressWarnings({"deprecation", "removal"})
public class References {
    static final AtomicInteger FINALIZED = new AtomicInteger(), CLEANED = new AtomicInteger();
    static volatile Phoenix risen;
    static volatile Object garbage;

    static class Phoenix { final int[] payload = {42}; @Override protected void finalize() { FINALIZED.incrementAndGet(); risen = this; } }
    static class Throwing { @Override protected void finalize() { FINALIZED.incrementAndGet(); throw new IllegalStateException(); } }
    static class Inherits extends Throwing {}
    static class Tagged extends WeakReference<Object> { final String tag; Tagged(Object o, ReferenceQueue<Object> q, String tag) { super(o, q); this.tag = tag; } }

    static boolean eventually(BooleanSupplier done) throws InterruptedException {
        for (int i = 0; i < 200 && !done.getAsBoolean(); i++) { System.gc(); Thread.sleep(5); }
        return done.getAsBoolean();
    }

    static List<Reference<Phoenix>> watch() {
        Phoenix p = new Phoenix();
        return List.of(new WeakReference<>(p), new PhantomReference<>(p, new ReferenceQueue<>()));
    }

    public static void main(String[] args) throws Exception {
        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        Object[] strong = new Object[20_000];
        List<Tagged> refs = new ArrayList<>();
        for (int i = 0; i < strong.length; i++) { refs.add(new Tagged(strong[i] = new int[] {i}, queue, "t" + i)); garbage = new byte[2000]; }
        for (int i = 0; i < strong.length; i += 2) strong[i] = null;
        Set<String> tags = new TreeSet<>();
        eventually(() -> { for (Reference<?> r; (r = queue.poll()) != null; ) tags.add(((Tagged) r).tag); return tags.size() >= 10_000; });
        int followed = 0;
        for (int i = 0; i < strong.length; i++) if (refs.get(i).get() == strong[i] && refs.get(i).refersTo(strong[i])) followed++;
        System.out.println("enqueued: " + tags.size() + " " + tags.hashCode() + ", referents right: " + followed);
        Tagged manual = refs.get(1);
        System.out.println("by hand: " + manual.enqueue() + " " + manual.enqueue() + " " + manual.get() + " " + (queue.remove() == manual));
        Reference.reachabilityFence(strong);

        List<Reference<Phoenix>> watched = watch();
        System.out.println("resurrected: " + eventually(() -> risen != null) + " " + risen.payload[0]);
        System.gc();
        System.out.println("weak cleared: " + watched.get(0).refersTo(null) + ", phantom cleared: " + watched.get(1).refersTo(null) + ", phantom get: " + watched.get(1).get());
        risen = null;
        System.out.println("phantom cleared after second death: " + eventually(() -> watched.get(1).refersTo(null)) + ", finalized " + FINALIZED);

        Cleaner cleaner = Cleaner.create();
        Map<Object, Integer> weakMap = new WeakHashMap<>();
        for (int i = 0; i < 20_000; i++) { new Inherits(); cleaner.register(new Object(), CLEANED::incrementAndGet); weakMap.put(new Object(), i); }
        weakMap.put(queue, -1);
        eventually(() -> FINALIZED.get() == 20_001 && CLEANED.get() == 20_000 && weakMap.size() == 1);
        System.out.println("finalized: " + FINALIZED + ", cleaned: " + CLEANED + ", weak map: " + weakMap.size() + " " + weakMap.get(queue));

        WeakReference<String> interned = new WeakReference<>(("unique " + args.length).intern());
        System.out.println("interned string collected: " + eventually(() -> interned.refersTo(null)));

        byte[] pinned = new byte[1000];
        SoftReference<byte[]> ofPinned = new SoftReference<>(pinned);
        List<SoftReference<byte[]>> cache = new ArrayList<>();
        for (int i = 0; i < 1000; i++) cache.add(new SoftReference<>(new byte[100_000]));
        System.out.println("100 MB softly held in 32, some cleared: " + cache.stream().anyMatch(r -> r.get() == null) + ", strongly held kept: " + (ofPinned.get() == pinned));
    }
}
