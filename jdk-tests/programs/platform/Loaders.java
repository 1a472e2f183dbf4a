// Custom loaders: one name twice, run-time packages, loader constraints, hidden classes and unloading.
// test: gc-stress 1000
import java.io.*;
import java.lang.invoke.*;
import java.lang.ref.WeakReference;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.function.*;

public class Loaders {
    static byte[] bytes(String name) {
        try (InputStream in = Loaders.class.getResourceAsStream(name + ".class")) { return in.readAllBytes(); } catch (IOException e) { throw new UncheckedIOException(e); }
    }

    /** Defines the named classes itself and delegates the rest. */
    static class Own extends ClassLoader {
        final Set<String> names;
        final List<String> asked = new ArrayList<>();
        Own(String... names) { super("own", Loaders.class.getClassLoader()); this.names = Set.of(names); }
        Class<?> define(String name, String file) { byte[] b = bytes(file); return defineClass(name, b, 0, b.length); }
        Class<?> known(String name) { return findLoadedClass(name); }
        @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            asked.add(name);
            if (!names.contains(name)) return super.loadClass(name, resolve);
            Class<?> c = findLoadedClass(name);
            return c != null ? c : define(name, name);
        }
        IntSupplier make(String name) throws Exception { return (IntSupplier) loadClass(name).getConstructor().newInstance(); }
    }

    public static class Counter implements IntSupplier { static int count; public int getAsInt() { return ++count; } }
    public static class Token {}
    public static class Shared { public static int take(Token t) { return 1; } static int packageOnly() { return 2; } }
    public static class PassesToken implements IntSupplier { public int getAsInt() { return Shared.take(new Token()); } }
    public static class Neighbour implements IntSupplier { public int getAsInt() { return Shared.packageOnly(); } }
    public static class Lazy implements IntSupplier { int calls; public int getAsInt() { return ++calls < 30_000 ? 0 : new Counter().getAsInt(); } }

    static void show(String label, Callable<Object> action) {
        try { System.out.println(label + ": " + action.call()); } catch (Exception | LinkageError e) { System.out.println(label + ": " + e.getClass().getName()); }
    }
    static long heat(IntSupplier s) { long sum = 0; for (int i = 0; i < 25_000; i++) sum += s.getAsInt(); return sum; }
    static boolean collected(WeakReference<?> ref) throws InterruptedException {
        for (int i = 0; i < 20 && ref.get() != null; i++) { System.gc(); Thread.sleep(10); }
        return ref.get() == null;
    }
    static WeakReference<Object> useAndDrop() throws Exception {
        Own loader = new Own("Loaders$Counter");
        heat(loader.make("Loaders$Counter"));
        return new WeakReference<>(loader);
    }
    static WeakReference<Object> hidden() throws Exception {
        Class<?> c = MethodHandles.lookup().defineHiddenClass(bytes("Detached"), true, MethodHandles.Lookup.ClassOption.NESTMATE).lookupClass();
        System.out.println("hidden: " + c.isHidden() + " " + c.getName().startsWith("Detached/") + " " + c.getCanonicalName() + " " + c.getNestHost() + " " + heat((IntSupplier) c.getDeclaredConstructor().newInstance()));
        show("hidden by name", () -> Class.forName(c.getName()));
        return new WeakReference<>(c);
    }

    public static void main(String[] args) throws Exception {
        String counter = "Loaders$Counter";
        Own first = new Own(counter), second = new Own(counter);
        Object a = first.make(counter), b = second.make(counter);
        System.out.println("separate statics: " + heat((IntSupplier) a) + " " + ((IntSupplier) b).getAsInt() + " " + Counter.count);
        System.out.println("separate types: " + (a instanceof Counter) + " " + a.getClass().isInstance(b) + ", array's loader " + a.getClass().arrayType().getClassLoader().getName());
        show("defined twice", () -> first.define(counter, counter));
        try { first.define("Other", counter); } catch (NoClassDefFoundError e) { System.out.println(e); }
        show("a primitive type for a class", () -> Class.forName("int", false, new ClassLoader() {
            @Override public Class<?> loadClass(String name) { return int.class; }
        }));
        show("name from the bytes", () -> first.define(null, "Loaders$Token").getName());
        show("reserved package", () -> first.define("java.lang.Counter", counter));
        System.out.println("initiating loader recorded: " + first.known("java.util.function.IntSupplier") + ", unknown " + first.known("java.util.BitSet"));
        show("other run-time package", () -> new Own("Loaders$Neighbour").make("Loaders$Neighbour").getAsInt());
        show("same Token", () -> new Own("Loaders$PassesToken").make("Loaders$PassesToken").getAsInt());
        new Token();
        show("different Token", () -> new Own("Loaders$PassesToken", "Loaders$Token").make("Loaders$PassesToken").getAsInt());

        Own lazy = new Own("Loaders$Lazy", counter);
        IntSupplier user = lazy.make("Loaders$Lazy");
        System.out.println("before its first use: " + heat(user) + ", asked " + Collections.frequency(lazy.asked, counter));
        System.out.println("after its first use: " + heat(user) + ", asked " + Collections.frequency(lazy.asked, counter));

        System.out.println("dropped loader collected: " + collected(useAndDrop()));
        System.out.println("hidden class collected: " + collected(hidden()));
        IntSupplier survivor = new Own(counter).make(counter);
        WeakReference<Object> kept = new WeakReference<>(survivor.getClass().getClassLoader());
        heat(survivor);
        System.gc();
        System.out.println("an instance keeps its loader: " + (kept.get() != null) + " " + survivor.getAsInt());
        System.out.println("built in: " + String.class.getClassLoader() + " " + java.sql.Date.class.getClassLoader().getName() + " " + Loaders.class.getClassLoader().getName());
    }
}

class Detached implements IntSupplier {
    static int count;
    public int getAsInt() { return new Detached().next(); }
    private int next() { return ++count; }
}
