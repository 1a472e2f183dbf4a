// Loading, linking, resolution, selection and initialisation, on classes that no compiler of Java would write together.
import java.lang.invoke.*;
import java.lang.reflect.*;
import java.util.*;

public class Linkage {
    /** Enough for the methods to be compiled. */
    static final int RUNS = 40;
    static final int HIERARCHIES = 12;
    static final List<String> notes = new ArrayList<>();

    public static void note(String text) { notes.add(text); }

    /** A bootstrap method for constants and call sites alike. It throws the class that it is given, or else yields its argument. */
    public static Object bootstrap(MethodHandles.Lookup lookup, String name, TypeDescriptor type, Object argument) throws Throwable {
        note("bootstrap");
        if (argument instanceof Class<?> thrown) throw (Throwable) thrown.getConstructor(String.class).newInstance("asked for");
        return argument instanceof MethodHandle target && type instanceof MethodType ? new ConstantCallSite(target) : argument;
    }

    /** Defines its own classes, and asks the next for any other. */
    static final class Loader extends ClassLoader {
        final Map<String, Assembler> sources = new HashMap<>();

        Loader(ClassLoader next) { super(next); }

        @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            Class<?> known = findLoadedClass(name);
            Assembler source = sources.get(name.replace('.', '/'));
            if (known != null || source == null) return known != null ? known : getParent().loadClass(name);
            byte[] bytes = source.finish();
            return defineClass(name, bytes, 0, bytes.length);
        }
    }

    /** The classes after a line that says "loader" belong to a child of the loader before. */
    static Loader assemble(List<String> lines) {
        Loader loader = new Loader(Linkage.class.getClassLoader());
        Assembler current = null;
        for (String line : lines) {
            line = line.replace("BOOTSTRAP", "handle invokestatic Linkage bootstrap (Lookup;$Ljava/lang/invoke/TypeDescriptor;@)@");
            if (line.startsWith("run:")) {
                if (!loader.sources.containsKey("T")) loader.sources.put("T", new Assembler("class public T"));
                loader.sources.get("T").add("method public static run ()@" + line.substring("run".length()));
            } else if (line.equals("loader")) {
                loader = new Loader(loader);
            } else if (line.startsWith("class") || line.startsWith("interface")) {
                current = new Assembler(line);
                loader.sources.put(current.name, current);
            } else {
                current.add(line);
            }
        }
        return loader;
    }

    /** HotSpot forgets the cause when a call site fails again, so only the first failure shows it. */
    static String describe(Throwable thrown, boolean isFirst) {
        String name = thrown.getClass().getSimpleName();
        return isFirst && thrown.getCause() != null ? name + " from " + describe(thrown.getCause(), true) : name;
    }

    static String outcome(Loader loader, String className, String methodName, boolean isFirst) throws ReflectiveOperationException {
        notes.clear();
        try {
            Object result = Class.forName(className, true, loader).getMethod(methodName).invoke(null);
            return notes + " " + result;
        } catch (InvocationTargetException e) {
            return notes + " " + describe(e.getCause(), isFirst);
        } catch (LinkageError e) {
            return notes + " unusable by " + describe(e, isFirst);
        }
    }

    /** The outcomes of many calls, without repeats. */
    static Set<String> outcomes(Loader loader, String className, String methodName, int runs) throws ReflectiveOperationException {
        Set<String> outcomes = new LinkedHashSet<>();
        for (int i = 0; i < runs; i++) outcomes.add(outcome(loader, className, methodName, i == 0));
        return outcomes;
    }

    static String refusal(byte[] bytes) {
        try {
            return "defined " + new ClassLoader() { final Class<?> type = defineClass("A", bytes, 0, bytes.length); }.type;
        } catch (ClassFormatError e) {
            return e.getMessage();
        }
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        for (String script : Cases.ALL.split("\n\n")) {
            List<String> lines = script.lines().toList();
            System.out.println(lines.get(0) + ": " + outcomes(assemble(lines.subList(1, lines.size())), "T", "run", RUNS));
        }
        for (int seed = 0; seed < HIERARCHIES; seed++) Hierarchies.run(seed);
        HotSites.run();
        byte[] whole = new Assembler("class A").finish(), twice = new Assembler("class A implements java/lang/Runnable java/lang/Runnable").finish();
        System.out.println(refusal(Arrays.copyOf(whole, whole.length - 1)));
        System.out.println(refusal(Arrays.copyOf(whole, whole.length + 1)));
        System.out.println(refusal(new byte[whole.length]));
        System.out.println(refusal(twice).split("in class file A", -1).length - 1 + " mention of the file");
    }
}
