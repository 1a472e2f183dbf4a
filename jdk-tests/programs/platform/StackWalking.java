// Stack traces and StackWalker through lambdas, reflection, handles, initialisers and other threads.
// test: gc-stress 20000
import java.lang.invoke.*;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;

@SuppressWarnings("serial")
public class StackWalking {
    static final StackWalker WALKER = StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);
    static volatile boolean done;

    static class Custom extends RuntimeException { Custom() { this(1); } Custom(int x) { super("custom"); } }
    static class Maker { final Throwable made = new Custom(); }
    static class Init { static final String SEEN = walk(); }
    static class Asks { static Class<?> caller() { return WALKER.getCallerClass(); } }

    static String own(StackTraceElement[] trace) {
        return Arrays.stream(trace).filter(f -> f.getClassName().startsWith("StackWalking") && f.getLineNumber() > 0).map(f -> f.getMethodName().replaceAll("\\$\\d+", "") + ":" + f.getLineNumber()).collect(Collectors.joining(" < "));
    }
    static String walk() {
        return WALKER.walk(s -> s.map(f -> f.getDeclaringClass().getName() + "." + f.getMethodName() + f.getDescriptor() + "@" + f.getByteCodeIndex()).collect(Collectors.joining(" < ")));
    }
    static <T> T deep(int n, Callable<T> action) throws Exception { return n == 0 ? action.call() : deep(n - 1, action); }
    static void parked() { while (!done) LockSupport.park(); }

    static List<String> report(MethodHandle handle) throws Throwable {
        Throwable refilled = deep(1, Custom::new);
        StackTraceElement inNative = null;
        try { java.lang.reflect.Array.getInt("not an array", 0); } catch (IllegalArgumentException e) { inNative = e.getStackTrace()[0]; }
        return List.of("constructors: " + own(new Maker().made.getStackTrace()),
            "method reference: " + Arrays.toString(refilled.getStackTrace()),
            "refilled: " + own(refilled.fillInStackTrace().getStackTrace()),
            "reflection: " + StackWalking.class.getDeclaredMethod("walk").invoke(null),
            "handle: " + (String) handle.invokeExact(),
            "caller: " + Asks.caller() + " " + Asks.class.getDeclaredMethod("caller").invoke(null) + " " + MethodHandles.lookup().lookupClass(),
            "native frame: " + inNative + " " + inNative.getModuleName() + " " + inNative.getLineNumber(),
            "current thread: " + own(deep(1, () -> Thread.currentThread().getStackTrace())));
    }

    public static void main(String[] args) throws Throwable {
        MethodHandle handle = MethodHandles.lookup().findStatic(StackWalking.class, "walk", MethodType.methodType(String.class));
        for (int i = 0; i <= 2000; i++) {
            List<String> lines = report(handle);
            for (int j = 0; j < 15; j++) deep(2, Maker::new);
            if (i % 2000 == 0) lines.forEach(System.out::println);
        }
        System.out.println("initialiser: " + Init.SEEN);
        System.out.println("frames walked in batches: " + deep(3000, () -> WALKER.walk(s -> s.peek(f -> { if (f.getMethodName().startsWith("lambda")) System.gc(); }).filter(f -> f.getMethodName().equals("deep")).count())));
        System.out.println("frames in a trace: " + deep(500, Custom::new).getStackTrace().length);
        Thread other = new Thread(StackWalking::parked);
        other.start();
        while (other.getState() != Thread.State.WAITING) Thread.yield();
        System.out.println("other thread: " + own(other.getStackTrace()) + ", among all: " + own(Thread.getAllStackTraces().get(other)));
        done = true;
        LockSupport.unpark(other);
        other.join();
        System.out.println("ended thread: " + other.getStackTrace().length);
    }
}
