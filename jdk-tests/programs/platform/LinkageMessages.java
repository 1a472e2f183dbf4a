// The messages of linkage errors, when a library has changed since its user was compiled.
import java.io.*;
import java.lang.reflect.InvocationTargetException;
import java.net.URI;
import java.util.*;
import javax.tools.*;

public class LinkageMessages {
    /** The library as it was, the library as it is, and what the user does. */
    static final String[][] CASES = {
        {"class L { static int f; }", "class L {}", "L.f++;"},
        {"class L { static String[] f; }", "class L { static long f; }", "L.f = null;"},
        {"class L { static int f; }", "class L { int f; }", "L.f++;"},
        {"class L { int f; }", "class L { static int f; }", "new L().f++;"},
        {"class L { int f; }", "class L { private int f; }", "new L().f++;"},
        {"class L { int f; }", "class L { final int f = 1; }", "new L().f = 2;"},
        {"class L { static int f; }", "class L { static final int f = 1; }", "L.f = 2;"},
        {"class L { static void m(int[] a, String b) {} }", "class L {}", "L.m(null, null);"},
        {"class L { static void m() {} }", "class L { void m() {} }", "L.m();"},
        {"class L { void m() {} }", "class L { static void m() {} }", "new L().m();"},
        {"class L { void m() {} }", "class L { private void m() {} }", "new L().m();"},
        {"class L {}", "class L { L(int x) {} }", "new L();"},
        {"class L {}", "class L { private L() {} }", "new L();"},
        {"class L {}", "abstract class L {}", "new L();"},
        {"class L {}", "class M {}", "new L();"},
        {"class L {}", "class M {}", "Object o = new L[1][1];"},
        {"class L {}", "final class L {}", "new L() {};"},
        {"class L {}", "interface L {}", "new L() {};"},
        {"interface L {}", "class L {}", "new L() {};"},
        {"class L { void m() {} }", "class L { final void m() {} }", "new L() { void m() {} };"},
        {"class L { static void m() {} }", "interface L { static void m() {} }", "L.m();"},
        {"interface L { static void m() {} }", "class L { static void m() {} }", "L.m();"},
        {"interface L { default void m() {} }", "interface L { void m(); }", "((L) new L() {}).m();"},
        {"interface L { default void m() {} }", "interface L { void m(); }", "new L() {}.m();"},
        {"class L { void m() {} }", "abstract class L { abstract void m(); }", "((L) new L() {}).m();"},
        {"interface L { void m(); } class M implements L { public void m() {} }", "interface L { void m(); } class M {}", "L l = new M(); l.m();"},
        {"interface L { default void m() {} } interface M {}", "interface L { default void m() {} } interface M { default void m() {} }", "class S implements L, M {} new S().m();"},
        {"interface L { default void m() {} } interface M {}", "interface L { default void m() {} } interface M { default void m() {} }", "class S implements L, M {} new S() { public void m() { super.m(); } }.m();"},
        {"class L { static void m() {} }", "class L {}", "Runnable r = L::m;"},
        {"class L { static int f; }", "class L { static int f = 1 / Integer.parseInt(\"0\"); }", "try { L.f++; } catch (Error e) { L.f++; }"},
    };

    static final JavaCompiler COMPILER = ToolProvider.getSystemJavaCompiler();

    /** Compiles `source`, and returns its classes by name. */
    static Map<String, ByteArrayOutputStream> compile(StandardJavaFileManager files, String source) {
        Map<String, ByteArrayOutputStream> classes = new HashMap<>();
        JavaFileManager toMemory = new ForwardingJavaFileManager<>(files) {
            @Override public JavaFileObject getJavaFileForOutput(Location location, String name, JavaFileObject.Kind kind, FileObject sibling) {
                return new SimpleJavaFileObject(URI.create("memory:/class"), kind) {
                    @Override public OutputStream openOutputStream() { return classes.computeIfAbsent(name, key -> new ByteArrayOutputStream()); }
                };
            }
        };
        JavaFileObject unit = new SimpleJavaFileObject(URI.create("memory:/All.java"), JavaFileObject.Kind.SOURCE) {
            @Override public CharSequence getCharContent(boolean ignoreErrors) { return source; }
        };
        if (!COMPILER.getTask(null, toMemory, null, List.of("-proc:none"), null, List.of(unit)).call()) throw new IllegalStateException(source);
        return classes;
    }

    public static void main(String[] args) throws Exception {
        StringBuilder before = new StringBuilder(), after = new StringBuilder();
        for (int i = 0; i < CASES.length; i++) {
            String numbered = "$1" + i;
            before.append((CASES[i][0] + " class U { static void run() { " + CASES[i][2] + " } }\n").replaceAll("\\b([LMU])\\b", numbered));
            after.append(CASES[i][1].replaceAll("\\b([LM])\\b", numbered)).append("\n");
        }
        StandardJavaFileManager files = COMPILER.getStandardFileManager(null, null, null);
        Map<String, ByteArrayOutputStream> classes = compile(files, before.toString());
        classes.keySet().removeIf(name -> !name.startsWith("U"));
        classes.putAll(compile(files, after.toString()));
        ClassLoader loader = new ClassLoader("changed", null) {
            @Override protected Class<?> findClass(String name) throws ClassNotFoundException {
                if (!classes.containsKey(name)) throw new ClassNotFoundException(name);
                return defineClass(name, classes.get(name).toByteArray(), 0, classes.get(name).size());
            }
        };
        for (int i = 0; i < CASES.length; i++) {
            var run = loader.loadClass("U" + i).getDeclaredMethod("run");
            run.setAccessible(true);
            try {
                run.invoke(null);
                System.out.println(i + ": links");
            } catch (InvocationTargetException e) {
                System.out.println(i + ": " + (e.getCause() + " from " + e.getCause().getCause()).replaceAll("@\\p{XDigit}+", ""));
            }
        }
    }
}
