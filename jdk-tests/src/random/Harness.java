import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntUnaryOperator;

interface Shape {
    int apply(int value);
}

class Square implements Shape {
    final int side;

    Square(int side) { this.side = side; }

    public int apply(int value) { return value * side + 1; }
}

class Cube extends Square {
    Cube() { super(3); }

    @Override public int apply(int value) { return super.apply(value) / (value & 3); }
}

class Line implements Shape {
    public int apply(int value) { return ++Harness.intStatic ^ value; }
}

class Node {
    int i;
    long l;
    float f;
    double d = 0.25;
    Node next = this;

    Node(int i, long l) { this.i = i; this.l = l; }

    synchronized int bump(int amount) { return i += amount; }

    static long sum(Node node) {
        return node == null ? 1 : Harness.mix(node.i + node.l * 7, node.f, node.d, node.next == null ? 0 : node.next.i);
    }
}

class Harness {
    interface Method {
        long run(int i0, int i1, long l0, float f0, double d0, Node n0, Shape s0);
    }

    static final int CALLS = Integer.getInteger("calls", 6000), BRIEF_CALLS = 160, LENGTH = 48;
    static final Shape[] SHAPES = {new Square(2), new Cube(), new Line(), null};
    static final int[] PAIR = {5, -6}, TABLE = new int[64];
    /** The values of {@code p} and {@code q}, which no method changes, and which pass or fail its tests by turns. */
    static final int[] fixed = new int[2];
    static final String[] WORDS = {"", "s", "stack", "stack".concat("s").substring(0, 5), "stacks of cache states", "stacks of cache state", "tack", null};
    static final long[] EDGES = {0, -1, 1, 47, 48, 64, Integer.MIN_VALUE, Integer.MAX_VALUE, Long.MIN_VALUE, Long.MAX_VALUE};
    static final double[] REALS = {0, -0.0, Double.NaN, Double.NEGATIVE_INFINITY, 3e9, -1e19, Double.MIN_VALUE, 2.5};

    static int[] ints, aliasInts;
    static long[] longs;
    static float[] floats;
    static double[] doubles, aliasDoubles;
    static byte[] bytes;
    static char[] chars;
    static short[] shorts;
    static Object[] objects;
    static ByteBuffer buffer;
    static AtomicLong atomic;
    static volatile int intVolatile;
    static Node shared;
    static int intStatic, first, count;
    static long longStatic, state;
    static float floatStatic;
    static double doubleStatic;
    static boolean rare;

    static long mix(long hash, long value) { return (hash ^ hash >>> 29) * 0x9e3779b97f4a7c15L + value; }

    /** Which NaN an operation gives is not specified, so all count as one. */
    static long mix(long hash, double a, double b, double c) {
        return mix(mix(mix(hash, Double.doubleToLongBits(a)), Double.doubleToLongBits(b)), Double.doubleToLongBits(c));
    }

    static int random(int bound) { return (int) ((state = mix(state, 1)) >>> 33) % bound; }

    static IntUnaryOperator adder(int amount) { return value -> value + amount; }

    static int descend(int depth, int value, Node node) {
        if (depth <= 0) return value;
        if (node == null) return depth;
        return descend(depth - 1, value * 3, node.next) - descend(depth - 2, value + node.i, node);
    }

    static int weigh(Object object) { return object instanceof Node node ? node.i : object == null ? 0 : object.toString().length(); }

    static void reset(boolean wild) {
        int length = wild && random(3) == 0 ? random(LENGTH) : LENGTH;
        ints = new int[length];
        longs = new long[LENGTH];
        floats = new float[LENGTH];
        doubles = new double[LENGTH];
        bytes = new byte[LENGTH];
        chars = new char[LENGTH];
        for (int i = 0; i < length; i++) doubles[i] = floats[i] = longs[i] = ints[i] = chars[i] = (char) (bytes[i] = (byte) random(256));
        aliasInts = wild && random(2) == 0 ? ints : wild && random(8) == 0 ? null : ints.clone();
        aliasDoubles = wild && random(2) == 0 ? doubles : doubles.clone();
        shared = new Node(1, 2);
        shorts = new short[LENGTH];
        objects = wild && random(3) == 0 ? new Node[LENGTH] : new Object[LENGTH];
        buffer = ByteBuffer.wrap(bytes).order(wild && random(2) == 0 ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN);
        atomic = new AtomicLong(intVolatile = 3);
        doubleStatic = floatStatic = longStatic = intStatic = 1;
        first = wild ? random(6) - 2 : 0;
        count = wild ? random(LENGTH + 4) : 36;
    }

    static long summary() {
        int arrays = Arrays.deepHashCode(new Object[] {ints, aliasInts, longs, floats, doubles, aliasDoubles, bytes, chars, shorts});
        for (Object object : objects) arrays = 31 * arrays + weigh(object);
        return mix(mix(arrays + Node.sum(shared) + atomic.get() + intVolatile, longStatic), intStatic, floatStatic, doubleStatic);
    }

    static long call(Method method, boolean wild) {
        rare = wild && random(2) == 0;
        for (int i = 0; i < fixed.length; i++) fixed[i] = wild ? (int) EDGES[random(EDGES.length)] / (1 + random(4)) : random(20) - 3;
        try {
            if (!wild) return method.run(random(100), 1 + random(3), random(1000), random(9), random(99) / 8.0, new Node(2, 3), SHAPES[0]);
            long[] edges = {EDGES[random(EDGES.length)], EDGES[random(EDGES.length)], EDGES[random(EDGES.length)]};
            Node node = random(8) == 0 ? null : random(2) == 0 ? shared : new Node(4, 5);
            return method.run((int) edges[0], (int) edges[1], edges[2], (float) REALS[random(8)], REALS[random(8)], node, SHAPES[random(4)]);
        } catch (RuntimeException e) {
            return e.getClass().getName().hashCode();
        }
    }

    /** Makes so many calls, of which those in the second half are wild for the first 16 of each period. */
    static void series(String name, Method method, int calls, int period) {
        long hash = state = name.hashCode();
        for (int call = 0; call < calls; call++) {
            boolean wild = call > calls / 2 && call % period < 16;
            if (wild || call % 128 == 16 || call == 0) {
                hash = call == 0 ? hash : mix(hash, summary());
                reset(wild);
            }
            hash = mix(hash, call(method, wild));
        }
        System.out.println(name + " " + mix(hash, summary()));
    }

    /** In the long series the method is compiled, deoptimised and compiled again. An interpreter needs only the brief one. */
    static void run(int number, Method method) {
        if (CALLS > 0) series("long m" + number, method, CALLS, 512);
        series("brief m" + number, method, BRIEF_CALLS, 20);
    }
}
