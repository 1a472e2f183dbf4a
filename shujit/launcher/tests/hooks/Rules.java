import java.lang.ref.WeakReference;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import shujit.hooks.CreationHook;
import shujit.hooks.Hook;

/** What a creation hook hears of, and what becomes of a hook that misbehaves. */
public class Rules {
    public static class Pair { int number; String text; String text() { return text; } }
    static class Lazy { static final Pair MADE = new Pair(); }
    static class Outer { final Pair inner = new Pair(); }

    static void refused(String expected, Runnable action) {
        String outcome = Check.outcome(() -> { action.run(); return "no exception"; });
        Check.equal(outcome, true, outcome.contains(expected));
    }

    static void creations() {
        List<String> heard = new ArrayList<>();
        Hook plain = new Hook() {};
        CreationHook hook = creation -> {
            heard.add(creation.type().getSimpleName() + creation.lengths() + " in " + creation.creator().getSimpleName());
            return plain.create(creation);
        };
        hook.during(() -> List.of(new Outer(), new int[2][3], new ArrayList<>(9), Lazy.MADE, new String("s"), new Error(), new Thread()));
        Check.equal("heard", List.of("Outer[] in Rules", "Pair[] in Outer", "int[][][2, 3] in Rules", "ArrayList[] in Rules"), heard);
        refused("ArithmeticException", () -> hook.during(() -> 1 / (heard.size() - 4)));
        Check.equal("after a failure", null, Hook.of(new Pair()));
        for (int i = 0; i < 30; i++) hook.during(() -> Check.outcome(() -> Pair.class.getConstructor().newInstance()));
        Check.equal("heard of reflection", false, heard.toString().contains("Accessor"));
        refused("instead of a Rules$Pair", () -> ((CreationHook) creation -> plain.newInstance(Outer.class)).during(Pair::new));
        refused("not hooked", () -> ((CreationHook) creation -> new Pair()).during(Pair::new));
        for (Class<?> type : List.of(String.class, Thread.class, Error.class, WeakReference.class, Runnable.class, int.class)) {
            refused("cannot be hooked", () -> plain.newInstance(type));
        }
        refused("cannot be made to implement", () -> plain.newInstance(StringBuilder.class, Runnable.class));
        refused("NegativeArraySize", () -> plain.newArray(int[].class, -1));
    }

    static void wrongValues() {
        var wrong = new Hook() {
            @Override protected Object getField(Object target, Field field) { return 1.5; }
            @Override protected void setField(Object target, Field field, Object value) { super.setField(target, field, List.of()); }
            @Override protected Object getElement(Object array, int index) { return super.getElement(array, index + 1); }
            @Override protected void setElement(Object array, int index, Object value) { super.setElement(new int[1], 0, value); }
            @Override protected Object call(Object target, Executable method, Object[] arguments) { return 1; }
            @Override protected void lock(Object target) { throw new SecurityException("no entry"); }
            @Override protected int identityHash(Object target) { return target.hashCode(); }
        };
        Pair pair = wrong.newInstance(Pair.class);
        int[] numbers = wrong.newArray(int[].class, 1);
        refused("type mismatch", () -> System.out.println(pair.number));
        refused("ClassCastException", () -> System.out.println(pair.text));
        refused("ClassCastException", () -> pair.text = "");
        refused("ClassCastException", pair::text);
        refused("Index 1 out of bounds", () -> System.out.println(numbers[0]));
        refused("not this hook's", () -> numbers[0] = 1);
        refused("no entry", () -> { synchronized (pair) { System.out.println("entered"); } });
        try {
            throw new AssertionError(pair.hashCode());
        } catch (StackOverflowError expected) {
            Check.equal("after an overflow", wrong, Hook.of(pair));
        }
    }

    static void waiting(Object monitor) throws InterruptedException {
        boolean[] isDone = {false};
        synchronized (monitor) {
            new Thread(() -> { synchronized (monitor) { isDone[0] = true; monitor.notify(); } }).start();
            while (!isDone[0]) monitor.wait();
        }
        refused("IllegalMonitorState", monitor::notifyAll);
    }

    static void lockForEver(Object monitor) {
        synchronized (monitor) { lockForEver(monitor); }
    }

    static void overflowing(Object monitor) {
        try {
            lockForEver(monitor);
        } catch (StackOverflowError expected) {
            Check.equal("held after an overflow", false, Thread.holdsLock(monitor));
        }
    }

    static WeakReference<ClassLoader> hookInOwnLoader() throws Exception {
        URL[] path = {Rules.class.getProtectionDomain().getCodeSource().getLocation()};
        try (URLClassLoader loader = new URLClassLoader(path, null)) {
            Class<?> type = loader.loadClass("Rules$Pair");
            Field number = type.getDeclaredField("number");
            number.setAccessible(true);
            Check.equal("in its own loader", 0, number.get(new Hook() {}.newInstance(type)));
            return new WeakReference<>(loader);
        }
    }

    public static void main(String[] args) throws Exception {
        creations();
        Base64.Encoder encoder = new Hook() {}.newInstance(Base64.Encoder.class);
        Check.equal("falling through to an intrinsic", "YWJj", encoder.encodeToString("abc".getBytes()));
        wrongValues();
        waiting(new Hook() {}.newInstance(Object.class));
        overflowing(new Hook() {}.newInstance(Object.class));
        waiting(new Elsewhere().newInstance(Pair.class));
        WeakReference<ClassLoader> loader = hookInOwnLoader();
        // Reflection's caches are soft, so only a lack of memory clears them.
        try {
            for (List<long[]> hoard = new ArrayList<>(); loader.get() != null; ) hoard.add(new long[1 << 20]);
        } catch (OutOfMemoryError expected) {
            System.gc();
        }
        Check.equal("a twin goes with its class", null, loader.get());
        System.out.println("passed");
    }
}
