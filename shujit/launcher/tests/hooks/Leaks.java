import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Deflater;
import java.util.zip.Inflater;
import shujit.hooks.CreationHook;
import shujit.hooks.Hook;

/** Each way of reaching into an object gives the same on hooked objects as on plain ones. */
public class Leaks {
    interface Shape {
        double area();

        default String describe() { return "area " + area(); }
    }

    static class Base implements Serializable {
        int id;

        String kind() { return "base"; }
    }

    static final class Box extends Base implements Shape, Cloneable {
        boolean z; byte b; char c; short s; volatile long l; float f; double d; Object o;

        Box(int id) { this.id = id; z = true; b = -5; c = '\u20ac'; s = -300; l = Long.MIN_VALUE; f = 1.5f; d = 3; o = "text"; }
        public double area() { return d * d; }
        @Override String kind() { return "box of " + super.kind(); }
        private int id() { return id; }
        synchronized Object locked() { return Thread.holdsLock(this) ? o : null; }
        synchronized void fail() { throw new IllegalStateException("inside"); }
        long many(int a, long b, float c, double d, Object e, int f, long g, Object h) { return a + b + (long) (c + d) + f + g + e.hashCode() + h.hashCode() + id; }
        @Override public Box clone() throws CloneNotSupportedException { return (Box) super.clone(); }
        @Override public String toString() { return id + " " + z + " " + b + " " + (int) c + " " + s + " " + l + " " + f + " " + d + " " + o; }
    }

    record Point(int x, String label) {}

    static final MethodHandles.Lookup LOOKUP = MethodHandles.lookup();
    static final Map<String, Callable<?>> PATHS = new LinkedHashMap<>();
    static final File FILE = new File("scratch");

    static String show(Object... values) {
        return Arrays.deepToString(values);
    }

    static byte[] text() {
        byte[] bytes = new byte[43];
        System.arraycopy("the quick brown fox jumps over the lazy dog".getBytes(), 0, bytes, 0, 43);
        return bytes;
    }

    static void bytecodes() {
        PATHS.put("fields", () -> new Box(1).toString());
        PATHS.put("calls", () -> {
            Box box = new Box(2);
            return show(box.kind(), ((Base) box).kind(), ((Shape) box).describe(), box.id(), box.many(1, 2, 3, 4, "e", 5, 6, "h"));
        });
        PATHS.put("casts", () -> {
            Object box = new Box(3), ints = new int[1], texts = new String[1];
            return show(box instanceof Box, box instanceof Shape, box instanceof Runnable, ints instanceof int[], ints instanceof long[],
                texts instanceof Comparable[], texts instanceof String[], ints instanceof Cloneable, ((int[]) ints).length, ((Box) box).id,
                box.getClass() == Box.class, ints.getClass(), Box.class.isInstance(box), Check.outcome(() -> (String) box));
        });
        PATHS.put("elements", () -> show(new boolean[] {true}, new byte[] {-1}, new char[] {'x'}, new short[] {-2}, new int[] {3},
            new long[] {1L << 40}, new float[] {.5f}, new double[] {-0.0}, new String[] {"s", null}, new int[0], new long[2][1][]));
        PATHS.put("checks", () -> {
            Object[] texts = new String[2];
            int negative = -1;
            Box[] boxes = new Box[] {new Box(1)};
            return show(Check.outcome(() -> texts[2]), Check.outcome(() -> texts[negative] = ""), Check.outcome(() -> texts[0] = 1),
                Check.outcome(() -> texts[0] = new Box(1)), Check.outcome(() -> new int[negative]), Check.outcome(() -> new int[1][negative]), boxes);
        });
        PATHS.put("loops", () -> {
            int[] numbers = new int[40], doubled = new int[40];
            for (int i = 0; i < numbers.length; i++) numbers[i] = i * i;
            for (int i = 0; i < 40; i++) doubled[i] = 2 * numbers[i];
            long sum = 0;
            for (int number : doubled) sum += number;
            return sum;
        });
        PATHS.put("monitors", () -> {
            Box box = new Box(4);
            synchronized (box) {
                synchronized (box) { box.notifyAll(); }
                if (!Thread.holdsLock(box)) return "released early";
            }
            return show(box.locked(), Check.outcome(() -> { box.fail(); return 0; }), Thread.holdsLock(box));
        });
        PATHS.put("records", () -> show(new Point(1, "p"), new Point(1, "p").equals(new Point(1, "p")), new Point(2, "q").hashCode()));
    }

    static void copies() {
        PATHS.put("arraycopy", () -> {
            int[] numbers = {1, 2, 3, 4, 5}, plain = Arrays.copyOf(numbers, 6);
            System.arraycopy(numbers, 0, numbers, 1, 3);
            System.arraycopy(plain, 3, numbers, 3, 2);
            Object[] mixed = {"a", 1, "c"}, texts = new String[3], objects = new Object[3];
            System.arraycopy(mixed, 0, objects, 0, 3);
            return show(numbers, plain, objects, Check.outcome(() -> { System.arraycopy(mixed, 0, texts, 0, 3); return 0; }), texts,
                Check.outcome(() -> { System.arraycopy(numbers, 3, plain, 0, 3); return 0; }),
                Check.outcome(() -> { System.arraycopy(numbers, 5, numbers, 5, 0); return 0; }),
                Check.outcome(() -> { System.arraycopy(numbers, 0, texts, 0, 0); return 0; }));
        });
        PATHS.put("clone", () -> show(new Box(5).clone(), new long[] {1, 2}.clone(), new String[] {"x"}.clone()));
        PATHS.put("Arrays", () -> {
            int[] numbers = {5, 3, 9, 1, 7, 2, 8, 6, 4, 0}, other = numbers.clone();
            byte[] filled = new byte[20];
            Arrays.fill(filled, 2, 19, (byte) 7);
            other[8] = -1;
            int mismatch = Arrays.mismatch(numbers, other);
            Arrays.sort(numbers);
            return show(numbers, mismatch, filled, Arrays.hashCode(numbers), Arrays.hashCode(text()), Arrays.equals(text(), text()),
                Arrays.equals(filled, new byte[20]), Arrays.copyOfRange(new String[] {"a", "b"}, 1, 3), Arrays.compare(text(), filled));
        });
        PATHS.put("strings", () -> {
            char[] latin = {'a', 'b', '\u00e9'}, wide = {'\u20ac', 'x'}, out = new char[6];
            "hello".getChars(1, 4, out, 2);
            "\u20acy".getChars(0, 2, out, 0);
            byte[] bytes = text();
            String whole = new String(bytes, StandardCharsets.ISO_8859_1);
            bytes[0] = (byte) 0xff;
            return show(new String(latin), new String(wide), out, whole, new String(bytes, StandardCharsets.UTF_8), new StringBuilder().append(wide).append(latin),
                Base64.getEncoder().encodeToString(bytes), new BigInteger(bytes).pow(2), new String(new int[] {0x1f600, 65}, 0, 2));
        });
        PATHS.put("collections", () -> {
            List<String> list = new ArrayList<>(List.of("c", "a"));
            Map<String, Integer> map = new HashMap<>(), concurrent = new ConcurrentHashMap<>();
            list.sort(null);
            for (String key : list) concurrent.merge(key, map.computeIfAbsent(key, String::length), Integer::sum);
            return show(list.toArray(new String[3]), map, concurrent);
        });
    }

    static void reflection() {
        PATHS.put("reflection", () -> {
            Box box = new Box(6);
            Object shorts = new short[2];
            Array.setShort(shorts, 1, (short) 9);
            for (Field field : Box.class.getDeclaredFields()) field.set(box, field.get(new Box(7)));
            Base.class.getDeclaredField("id").setInt(box, 8);
            return show(box, Shape.class.getMethod("area").invoke(box), Box.class.getDeclaredMethod("id").invoke(box), Array.get(shorts, 1), Array.getLength(shorts));
        });
        PATHS.put("method handles", () -> {
            Box box = new Box(9);
            int[] numbers = {1, 2};
            try {
                LOOKUP.findSetter(Box.class, "d", double.class).invoke(box, 5.0);
                MethodHandles.arrayElementSetter(int[].class).invoke(numbers, 0, 7);
                return show(LOOKUP.findGetter(Box.class, "c", char.class).invoke(box), MethodHandles.arrayLength(int[].class).invoke(numbers), numbers,
                    LOOKUP.findVirtual(Shape.class, "area", MethodType.methodType(double.class)).invoke(box),
                    LOOKUP.findVirtual(Base.class, "kind", MethodType.methodType(String.class)).invoke(box));
            } catch (Throwable thrown) {
                throw new AssertionError(thrown);
            }
        });
        PATHS.put("VarHandle", () -> {
            Box box = new Box(10);
            byte[] bytes = {1, 2, 3, 4, 5};
            String[] texts = {"old"};
            VarHandle byteElement = MethodHandles.arrayElementVarHandle(byte[].class);
            return show(field("z").compareAndSet(box, true, false), field("b").getAndAdd(box, (byte) 1), field("s").compareAndExchange(box, (short) 1, (short) 2),
                field("c").getAndSet(box, 'c'), field("l").getAndBitwiseOr(box, 1L), field("f").getAndAdd(box, 1f), field("d").compareAndSet(box, 3.0, 4.0),
                field("o").compareAndSet(box, "text", "new"), field("o").compareAndSet(box, "text", "lost"), box, byteElement.getAndAdd(bytes, 4, (byte) -9),
                byteElement.compareAndSet(bytes, 1, (byte) 2, (byte) 8), bytes, MethodHandles.arrayElementVarHandle(String[].class).getAndSet(texts, 0, "new"), texts,
                new AtomicLong(4).addAndGet(3), new AtomicBoolean().getAndSet(true));
        });
        PATHS.put("Unsafe", () -> {
            byte[] bytes = text(), out = new byte[11];
            long[] longs = {1, 2, 3};
            int[] ints = new int[3];
            ByteBuffer direct = ByteBuffer.allocateDirect(64).put(bytes), wrapped = ByteBuffer.wrap(bytes);
            direct.get(3, out).clear().asLongBuffer().put(longs);
            direct.order(ByteOrder.LITTLE_ENDIAN).asIntBuffer().get(1, ints);
            wrapped.putLong(8, -2).putInt(3, 7).asIntBuffer().put(5, ints);
            return show(out, ints, wrapped.getDouble(8), wrapped.getShort(1), bytes);
        });
    }

    static VarHandle field(String name) throws ReflectiveOperationException {
        return LOOKUP.unreflectVarHandle(Box.class.getDeclaredField(name));
    }

    static void natives() {
        PATHS.put("JNI regions and fields", () -> {
            byte[] read = new byte[50];
            try (FileOutputStream out = new FileOutputStream(FILE)) { out.write(text(), 4, 30); }
            try (FileInputStream in = new FileInputStream(FILE)) { return show(in.read(read, 2, 40), read); }
        });
        PATHS.put("JNI criticals", () -> {
            CRC32 crc = new CRC32();
            CRC32C castagnoli = new CRC32C();
            crc.update(text(), 1, 40);
            castagnoli.update(text());
            byte[] packed = new byte[100], unpacked = Arrays.copyOf(new byte[0], 43);
            Deflater deflater = new Deflater();
            Inflater inflater = new Inflater();
            deflater.setInput(text().clone());
            deflater.finish();
            inflater.setInput(packed, 0, deflater.deflate(packed));
            inflater.inflate(unpacked);
            deflater.end();
            inflater.end();
            return show(crc.getValue(), castagnoli.getValue(), new String(unpacked), MessageDigest.getInstance("SHA-256").digest(text()));
        });
        PATHS.put("management", () -> {
            long[] ids = {Thread.currentThread().getId()};
            return ManagementFactory.getThreadMXBean().getThreadInfo(ids)[0].getThreadName();
        });
        PATHS.put("serialisation", () -> {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            try (ObjectOutputStream out = new ObjectOutputStream(bytes)) { out.writeObject(new Object[] {new Box(11), new double[] {1, 2}}); }
            return show(new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject());
        });
    }

    /** What no difference in results would show. */
    static void reachesTheHook(CreationHook hook) throws Throwable {
        Box box = hook.during(() -> new Box(1));
        Elsewhere behind = Elsewhere.behind(box);
        ((Base) box).kind();
        ((Shape) box).describe();
        box.id();
        box.locked();
        Box.class.getDeclaredMethod("id").invoke(box);
        LOOKUP.findVirtual(Shape.class, "area", MethodType.methodType(double.class)).invoke(box);
        Check.equal("calls", List.of("<init>", "<init>", "kind", "kind", "describe", "area", "id", "locked", "id", "area"), behind.calls);
        Check.equal("hashes", List.of(Elsewhere.HASH, Elsewhere.HASH), List.of(box.hashCode(), System.identityHashCode(box)));
        synchronized (box) {
            synchronized (box) { Check.equal("locks", 2, behind.monitor.getHoldCount()); }
        }
        Check.equal("unlocks", false, behind.monitor.isLocked());

        byte[] bytes = hook.during(Leaks::text);
        new CRC32().update(bytes.clone());
        new CRC32().update(bytes, 0, 43);
        Check.equal("bulk copies", List.of(3, 0), List.of(Elsewhere.behind(bytes).bulkCopies, Elsewhere.behind(bytes).singleElements));
        Check.equal("a clone is plain", null, Hook.of(bytes.clone()));
    }

    public static void main(String[] args) throws Throwable {
        bytecodes();
        copies();
        reflection();
        natives();
        int rounds = Integer.parseInt(args[0]);
        Map<String, String> expected = new HashMap<>();
        for (int round = 0; round < rounds; round++) {
            for (var path : PATHS.entrySet()) expected.put(path.getKey(), String.valueOf(path.getValue().call()));
        }
        CreationHook elsewhere = Elsewhere::make, fallingThrough = new Hook() {}::create;
        for (int round = 0; round < Math.min(rounds, 20); round++) {
            PATHS.forEach((name, path) -> {
                Check.equal(name, expected.get(name), elsewhere.during(() -> Check.outcome(path)));
                Check.equal(name + ", falling through", expected.get(name), fallingThrough.during(() -> Check.outcome(path)));
                Check.equal(name + ", plain again", expected.get(name), Check.outcome(path));
            });
            reachesTheHook(elsewhere);
        }
        System.out.println("passed");
    }
}
