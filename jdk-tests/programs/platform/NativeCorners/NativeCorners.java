// test: gc-stress 200
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;

/** What the JNI specification says of unusual arguments. The C side is in natives.c. */
public class NativeCorners {
    interface Named {
        int SHARED = 1;
        String name();
        default String title() { return "default"; }
        static void helper() {}
    }

    abstract static class Base implements Named {
        static int count;
        private long hidden;
        Base() {}
        Base(int unused) {}
        private String secret() { return "base"; }
        static void inherited() {}
    }

    static class Derived extends Base {
        static long hidden;
        @Override public String name() { return "derived"; }
        public String secret() { return "derived"; }
    }

    static class Bare extends RuntimeException { Bare() { super("no message given"); } }
    static class Failing { static { if (true) throw new IllegalStateException(); } }
    static class Defined {}

    static native Class<?> find(String name);
    static native Class<?> define(String name, ClassLoader loader, byte[] bytes);
    static native Object method(Class<?> type, String name, String descriptor, boolean isStatic);
    static native Object field(Class<?> type, String name, String descriptor, boolean isStatic);
    static native String call(Object object, Class<?> type, String name, boolean isVirtual);
    static native Object allocate(Class<?> type);
    static native Class<?> superclass(Class<?> type);
    static native Object module(Object type);
    static native boolean assignable(Class<?> from, Class<?> to);
    static native void raise(Class<?> type, String message);
    static native void store(Object[] array, int index, Object element);
    static native Object[] array(int length, Class<?> type, Object initial);
    static native int enter(Object object);
    static native int exit(Object object);
    static native Object buffer(long capacity);
    static native void bind(Class<?> type, String name, String descriptor);
    static native String lengths(String text);
    static native void fill(int[] numbers);
    static native void watch(Object object);
    static native Object watched();
    static native int frames();

    static double smallest = Double.MIN_NORMAL;

    /** Messages that differ between releases are left out. */
    static void show(Callable<?> action) {
        try {
            System.out.println(action.call());
        } catch (IncompatibleClassChangeError | NullPointerException | IllegalMonitorStateException | ClassFormatError thrown) {
            System.out.println(thrown.getClass());
        } catch (Throwable thrown) {
            System.out.println(thrown);
        }
    }

    static void run(Runnable action) { show(() -> { action.run(); return "done"; }); }

    static void classes() throws Exception {
        for (String name : Arrays.asList("[[I", "[Ljava/lang/String;", "java.lang.String", "[Lno/Such;", "[V", "int", "", null, "NativeCorners$Failing")) {
            show(() -> find(name));
        }
        byte[] bytes = NativeCorners.class.getResourceAsStream("NativeCorners$Defined.class").readAllBytes();
        ClassLoader loader = new ClassLoader() {};
        show(() -> define("Other", loader, bytes));
        show(() -> define(null, loader, new byte[0]));
        show(() -> define(null, loader, bytes).getClassLoader() == loader);
        show(() -> define("NativeCorners$Defined", null, bytes).getClassLoader());
        for (Class<?> type : List.of(int.class, int[].class, Named.class, Base.class, Derived.class, Object.class, Class.class)) {
            show(() -> superclass(type) + " " + assignable(type, Object.class) + " " + assignable(type, type) + " " + assignable(type, Named.class));
            show(() -> allocate(type).getClass());
        }
        show(() -> module(int[].class));
        show(() -> module(null));
        show(() -> module("no class"));
    }

    static void members() {
        for (Class<?> type : List.of(Derived.class, Named.class, int[].class)) {
            for (boolean isStatic : new boolean[] {false, true}) {
                for (String member : List.of("<init> (I)V", "<init> ()V", "helper ()V", "inherited ()V", "title ()Ljava/lang/String;", "hashCode ()I", "finalize ()V")) {
                    show(() -> method(type, member.split(" ")[0], member.split(" ")[1], isStatic));
                }
                for (String member : List.of("SHARED I", "count I", "hidden J", "length I")) {
                    show(() -> field(type, member.split(" ")[0], member.split(" ")[1], isStatic));
                }
            }
        }
        show(() -> field(Class.class, "vmClass", "I", false));
        for (boolean isVirtual : new boolean[] {false, true}) {
            for (String name : List.of("name", "title", "secret")) show(() -> call(new Derived(), Base.class, name, isVirtual));
            show(() -> call(null, Base.class, "title", isVirtual));
        }
        run(() -> bind(Derived.class, "name", "()Ljava/lang/String;"));
        run(() -> bind(Derived.class, "missing", "()V"));
    }

    /** A monitor that native code has entered stays held when its callers return, even by throwing. */
    static void monitors() {
        Object first = new Object(), second = new Object();
        for (int round = 0; round < 3000; round++) {
            synchronized (second) { enter(first); }
            boolean isHeld = Thread.holdsLock(first) && !Thread.holdsLock(second);
            synchronized (second) { exit(first); }
            if (!isHeld || Thread.holdsLock(first)) System.out.println("wrong in round " + round);
        }
        run(() -> { enter(first); enter(second); throw new IllegalStateException(); });
        show(() -> exit(first) + " " + Thread.holdsLock(second) + " " + exit(second));
        show(() -> exit(first));
        show(() -> enter(null));
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("natives");
        // The library has turned subnormal numbers off, which HotSpot does not always undo.
        System.out.println(smallest / 2 > 0 || !System.getProperty("java.vm.name").equals("shujit"));
        classes();
        members();
        monitors();
        run(() -> raise(Bare.class, null));
        run(() -> raise(Bare.class, "message"));
        run(() -> raise(java.io.IOException.class, null));
        run(() -> store(new Integer[1], 0, "text"));
        run(() -> store(new int[1][][], 0, "text"));
        run(() -> store(new Integer[1], -1, "text"));
        show(() -> Arrays.toString(array(2, CharSequence.class, "text")) + array(0, int[].class, null).getClass());
        show(() -> array(-1, String.class, null));
        for (long capacity : new long[] {0, -1, 1L << 32}) show(() -> buffer(capacity));
        for (String text : List.of("plain", "\0\u00e9", "\u20ac\ud83d\ude00\ud800")) show(() -> lengths(text));
        int[] numbers = new int[3];
        fill(numbers);
        watch(numbers);
        System.gc();
        System.out.println(Arrays.toString((int[]) watched()) + numbers.length);
        watch(new Object());
        System.gc();
        System.out.println(watched() + " " + frames() + " " + frames());
    }
}
