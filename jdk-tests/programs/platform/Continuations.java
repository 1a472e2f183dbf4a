// The library's own continuations: nesting, exceptions, pinning, traces, and classes that only a parked one keeps.
// test: min-jdk 21
// test: javac --add-exports=java.base/jdk.internal.vm=ALL-UNNAMED
// test: flags --add-exports=java.base/jdk.internal.vm=ALL-UNNAMED
// test: gc-stress 2000
import java.lang.invoke.*;
import java.lang.ref.WeakReference;
import java.util.*;
import jdk.internal.vm.*;

public class Continuations {
    static final ContinuationScope OUTER = new ContinuationScope("outer"), INNER = new ContinuationScope("inner");

    static class Initialised { static final String WHY = tryYield(); }

    static class Unloadable {
        static void run() {
            Continuation.yield(OUTER);
            System.out.println("still loaded");
        }
    }

    static String tryYield() {
        try { return "yielded " + Continuation.yield(OUTER); } catch (IllegalStateException e) { return e.getMessage(); }
    }

    static List<String> names(StackTraceElement[] trace) {
        return Arrays.stream(trace).map(StackTraceElement::getMethodName).toList();
    }

    static void drive(Runnable body) {
        Continuation continuation = new Continuation(OUTER, body);
        int runs = 0;
        try {
            for (; !continuation.isDone(); runs++) {
                continuation.run();
                System.gc();
                System.gc();
                if (!continuation.isDone()) System.out.println("  parked at " + names(continuation.getStackTrace()));
            }
        } catch (RuntimeException e) {
            System.out.println("  " + e + " " + names(e.getStackTrace()));
        }
        System.out.println("runs " + runs + ", done " + continuation.isDone());
    }

    public static void main(String[] args) throws Exception {
        drive(() -> { Continuation.yield(OUTER); throw new ArithmeticException("out"); });
        drive(() -> {
            Continuation inner = new Continuation(INNER, () -> { Continuation.yield(INNER); Continuation.yield(OUTER); System.out.println("inner ends"); });
            while (!inner.isDone()) inner.run();
        });
        drive(() -> {
            System.out.println(Initialised.WHY);
            if (Runtime.version().feature() < 25) synchronized (OUTER) { System.out.println(tryYield()); }
            Continuation.pin();
            System.out.println(tryYield());
            Continuation.unpin();
            System.out.println(tryYield());
        });
        synchronized (INNER) { drive(() -> { synchronized (INNER) { System.out.println("shares monitors " + Thread.holdsLock(INNER)); } }); }

        byte[] bytes = Continuations.class.getResourceAsStream("Continuations$Unloadable.class").readAllBytes();
        List<WeakReference<Class<?>>> hidden = new ArrayList<>();
        drive(() -> {
            try {
                Class<?> defined = MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass();
                hidden.add(new WeakReference<>(defined));
                MethodHandles.lookup().findStatic(defined, "run", MethodType.methodType(void.class)).invokeExact();
                System.out.println("kept " + !hidden.get(0).refersTo(null));
            } catch (Throwable e) {
                throw new AssertionError(e);
            }
        });
    }
}
