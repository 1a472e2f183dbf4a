// What stack frames say of their loaders, modules and methods, under each of StackWalker's options.
// test: gc-stress 2000
import java.io.InputStream;
import java.lang.StackWalker.Option;
import java.util.*;
import java.util.function.Supplier;

public class StackFrames {
    public static class Thrower implements Supplier<Throwable> {
        public Throwable get() { return new Throwable(); }
    }

    static List<String> frames(StackWalker walker) {
        return walker.walk(frames -> frames.filter(frame -> !frame.getClassName().startsWith("jdk.internal")).map(frame ->
            frame.getMethodName() + " " + frame.getFileName() + ":" + frame.getLineNumber() + " " + frame.isNativeMethod()).toList());
    }

    static long count(int depth, StackWalker walker) {
        return depth == 0 ? walker.walk(outer -> outer.mapToLong(frame -> walker.walk(inner -> inner.limit(1).count())).sum()) : count(depth - 1, walker);
    }

    @SuppressWarnings("unchecked")
    static Throwable thrownByUnreachableClass() throws Exception {
        byte[] bytes;
        try (InputStream in = StackFrames.class.getResourceAsStream("StackFrames$Thrower.class")) { bytes = in.readAllBytes(); }
        var loader = new ClassLoader("plugin", null) { Class<?> define() { return defineClass(null, bytes, 0, bytes.length); } };
        return ((Supplier<Throwable>) loader.define().getConstructor().newInstance()).get();
    }

    public static void main(String[] args) throws Exception {
        StackWalker withClasses = StackWalker.getInstance(Option.RETAIN_CLASS_REFERENCE);
        for (StackWalker walker : List.of(StackWalker.getInstance(), StackWalker.getInstance(Option.SHOW_REFLECT_FRAMES))) {
            System.out.println(StackFrames.class.getDeclaredMethod("frames", StackWalker.class).invoke(null, walker));
        }
        for (int depth = 0; depth < 70; depth++) System.out.print(count(depth, StackWalker.getInstance(Set.of(), depth % 9 + 1)) + " ");
        System.out.println(withClasses.walk(frames -> frames.findFirst()).orElseThrow().getMethodType());
        try { withClasses.getCallerClass(); } catch (IllegalCallerException e) { System.out.println("main has no caller"); }
        Supplier<Long> hidden = () -> StackWalker.getInstance(Set.of(Option.SHOW_HIDDEN_FRAMES, Option.RETAIN_CLASS_REFERENCE))
            .walk(frames -> frames.filter(frame -> frame.getDeclaringClass().isHidden()).count());
        System.out.println("hidden frames: " + hidden.get());

        Throwable thrown = thrownByUnreachableClass();
        System.gc();
        try { List.of().get(0); } catch (IndexOutOfBoundsException e) { thrown.initCause(e); }
        try { java.sql.Date.valueOf(""); } catch (IllegalArgumentException e) { thrown.addSuppressed(e); }
        for (Throwable each : List.of(thrown, thrown.getCause(), thrown.getSuppressed()[0])) {
            for (StackTraceElement frame : each.getStackTrace()) {
                System.out.println(frame + " " + frame.getClassLoaderName() + " " + frame.getModuleName() + " " + frame.getModuleVersion());
            }
        }
    }
}
