import java.io.DataInputStream;
import java.io.FileInputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.InvocationTargetException;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeSet;

/** Links or runs each class in a file, in a loader of its own, and prints a line about it. */
public class Judge {
    static class Loader extends ClassLoader {
        final Set<String> requested = new TreeSet<>();

        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            requested.add(name.replace('.', '/'));
            return super.loadClass(name, resolve);
        }
    }

    /** The error, or "linked" and the classes that were loaded; "undefined" if a supertype is at fault. */
    static String link(byte[] bytes) throws ReflectiveOperationException {
        Loader loader = new Loader();
        Class<?> type;
        try {
            type = loader.define(bytes);
        } catch (LinkageError | SecurityException e) {
            return e.getClass() == ClassFormatError.class ? "ClassFormatError" : "undefined";
        }
        try {
            // Looking a method up links its class, and neither initialises it nor loads parameter types.
            MethodHandles.privateLookupIn(type, MethodHandles.lookup())
                    .findStatic(type, "no such method", MethodType.methodType(void.class));
        } catch (IllegalAccessException e) {
            return e.getCause().getClass().getSimpleName();
        } catch (NoSuchMethodException expected) {
            return "linked " + String.join(" ", loader.requested);
        }
        throw new AssertionError("the method exists");
    }

    /** The results of {@code run(int)} for a few arguments. */
    static String run(byte[] bytes) throws ReflectiveOperationException {
        var method = new Loader().define(bytes).getMethod("run", int.class);
        StringJoiner results = new StringJoiner(" ");
        for (int argument = 0; argument < 32; argument++) {
            try {
                results.add(method.invoke(null, argument).toString());
            } catch (InvocationTargetException e) {
                results.add(e.getCause().getClass().getSimpleName());
            }
        }
        return results.toString();
    }

    public static void main(String[] args) throws Exception {
        try (DataInputStream cases = new DataInputStream(new FileInputStream(args[1]))) {
            while (cases.available() > 0) {
                byte[] bytes = cases.readNBytes(cases.readInt());
                System.out.println(args[0].equals("link") ? link(bytes) : run(bytes));
            }
        }
    }
}
