// test: gc-stress 50
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.concurrent.Callable;

/** JNI in both directions. The C side is in natives.c. */
public class NativeInterface {
    static class Base {
        boolean flag; byte tiny; char letter; short small; int number; long wide; float single; double precise; Object other;
        static double shared;

        String name() { return "base"; }

        @Override public String toString() {
            return Arrays.asList(flag, tiny, (int) letter, small, number, wide, single, precise, other, shared).toString();
        }
    }

    static class Derived extends Base {
        Derived(float single, long wide) { this.single = single; this.wide = wide; }

        @Override String name() { return "derived"; }
    }

    static native String echo(boolean z, byte b, char c, short s, int i, long j, float f, double d, Object o,
        float f2, double d2, float f3, double d3, float f4, double d4, float f5, double d5, byte last, int form);
    static native boolean dirtyBoolean();
    static native byte dirtyByte();
    static native char dirtyChar();
    static native int over_loaded(int value);
    static native int over_loaded(String[] values);
    static native int registered();
    static native void register(int which);
    static native void missing(int[] numbers, String text);
    static native Base build();
    static native String names(Base object);
    static native double results();
    static native void arrays(short[] shorts, double[] doubles, int start, int count);
    static native String strings(String text, int start, int count);
    static native String references(Object object);
    static native void lookUp(int what);
    static native Object reflect(Object member, boolean isField);
    static native ByteBuffer buffer(ByteBuffer from);
    static native synchronized boolean locks(Object object);
    static native void attach();

    static String describe(boolean z, byte b, char c, short s, int i, long j, float f, double d, Object o,
            float f2, double d2, float f3, double d3, float f4, double d4, float f5, double d5, byte last) {
        return Arrays.asList(z, b, (int) c, s, i, j, f, d, o, f2, d2, f3, d3, f4, d4, f5, d5, last).toString();
    }

    static float half() { return 0.5f; }
    static byte minusOne() { return -1; }

    /** Called with an exception pending, which must outlast a native call and a catch. */
    static void cleanUp() {
        System.out.println("cleaning up " + over_loaded(1));
        run(() -> lookUp(0));
    }

    static void visit() {
        Thread visitor = Thread.currentThread();
        System.out.println(visitor.getName() + " " + visitor.isDaemon() + " " + visitor.getThreadGroup().getName());
        // Its thread blocked every signal, and compiled code finds null with one.
        int[][] arrays = {{1}, null};
        int nulls = 0;
        for (int i = 0; i < 2000; i++) {
            try {
                arrays[i / 1999][0]++;
            } catch (NullPointerException e) {
                nulls++;
            }
        }
        System.out.println(nulls);
    }

    static void show(Callable<?> action) {
        try {
            System.out.println(action.call());
        } catch (Throwable thrown) {
            System.out.println(thrown instanceof NoSuchFieldError || thrown instanceof NoSuchMethodError ? thrown.getClass() : thrown);
        }
    }

    static void run(Runnable action) { show(() -> { action.run(); return "done"; }); }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("natives");
        for (int form = 0; form < 3; form++) {
            System.out.println(echo(true, (byte) -2, '\uffff', (short) -4, 5, 6L << 40, 7.5f, 8.5, "nine", 1, 2, 3, 4, 5, 6, 7, 8, (byte) -9, form));
        }
        System.out.println((dirtyBoolean() == true) + " " + dirtyByte() + " " + (int) dirtyChar());
        System.out.println(over_loaded(1) + " " + over_loaded(new String[5]));
        run(() -> missing(null, null));
        for (int which = 1; which <= 3; which++) {
            register(which);
            show(NativeInterface::registered);
        }
        System.out.println(build() + " " + names(build()) + " " + results());

        short[] shorts = {1, 2, 3};
        double[] doubles = {1, 2, 3};
        for (int[] region : new int[][] {{1, 2}, {3, 0}, {2, 2}, {-1, 1}, {0, -1}}) {
            run(() -> arrays(shorts, doubles, region[0], region[1]));
            show(() -> strings("a\0\u20ac", region[0], region[1]).chars().boxed().toList());
        }
        System.out.println(Arrays.toString(shorts) + Arrays.toString(doubles));
        System.out.println(references("kept"));
        for (int what = 0; what < 8; what++) {
            int chosen = what;
            run(() -> lookUp(chosen));
        }
        System.out.println(reflect(Base.class.getDeclaredField("wide"), true));
        System.out.println(reflect(Base.class.getDeclaredMethod("name"), false));
        ByteBuffer direct = ByteBuffer.allocateDirect(8).put(3, (byte) 42);
        System.out.println(buffer(direct) + " " + buffer(direct).get(1) + " " + buffer(ByteBuffer.allocate(8)));
        show(() -> locks(direct));
        attach();
    }
}
