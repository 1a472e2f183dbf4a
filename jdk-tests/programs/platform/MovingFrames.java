// Continuations with only compiled frames take turns on a few stacks, and keep their values, handlers and classes.
// test: min-jdk 21
// test: javac --add-exports=java.base/jdk.internal.vm=ALL-UNNAMED
// test: flags --add-exports=java.base/jdk.internal.vm=ALL-UNNAMED
// test: gc-stress 3000
import java.lang.invoke.*;
import java.lang.ref.WeakReference;
import java.util.*;
import java.util.function.IntFunction;
import jdk.internal.vm.*;

public class MovingFrames {
    static final ContinuationScope SCOPE = new ContinuationScope("moving");
    static final int COUNT = 300;

    static class Base { int weight() { return 1; } }
    static class Heavier extends Base { @Override int weight() { return 1000; } }

    static class Unloadable implements Runnable {
        @Override public void run() {
            Continuation.yield(SCOPE);
            total += getClass().isHidden() ? 1 : 0;
        }
    }

    static Base base = new Base();
    static long total;

    static double descend(int depth, long number, String text) {
        int[] own = {depth};
        if (depth == 0) {
            Continuation.yield(SCOPE);
            if (number % 7 == 0) throw new ArithmeticException(text);
            return text.length();
        }
        try {
            return descend(depth - 1, number, text + depth) / 2 + own[0] + number;
        } catch (ArithmeticException e) {
            if (depth < 3) throw e;
            Continuation.yield(SCOPE);
            return e.getMessage().hashCode() % 100 + own[0];
        }
    }

    static void weigh() {
        Continuation.yield(SCOPE);
        total += base.weight();
    }

    static List<Continuation> park(IntFunction<Runnable> bodies) {
        List<Continuation> all = new ArrayList<>();
        for (int i = 0; i < COUNT; i++) all.add(new Continuation(SCOPE, bodies.apply(i)));
        all.forEach(Continuation::run);
        return all;
    }

    /** Each turn is on another carrier, and so at other addresses. */
    static long finish(List<Continuation> all) throws InterruptedException {
        total = 0;
        while (!all.isEmpty()) {
            Thread carrier = new Thread(() -> all.removeIf(next -> { next.run(); return next.isDone(); }));
            carrier.start();
            carrier.join();
            System.gc();
        }
        return total;
    }

    static List<Continuation> parkInHiddenClass(List<WeakReference<Class<?>>> seen) throws Throwable {
        byte[] bytes = MovingFrames.class.getResourceAsStream("MovingFrames$Unloadable.class").readAllBytes();
        Class<?> hidden = MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass();
        seen.add(new WeakReference<>(hidden));
        Runnable body = (Runnable) hidden.getDeclaredConstructor().newInstance();
        return park(i -> body);
    }

    public static void main(String[] args) throws Throwable {
        // The depth differs from one yield to the next, so a copy grows and shrinks.
        List<Continuation> all = park(i -> () -> {
            for (int turn = 0; turn < 4; turn++) {
                long found = (long) descend(3 + (i + turn) % 3 * 30, i + turn, "");
                total += found;
            }
        });
        System.gc();
        System.out.println(Arrays.stream(all.get(COUNT - 3).getStackTrace()).map(StackTraceElement::getMethodName).toList());
        System.out.println(finish(all));

        for (int round = 0; round < 100; round++) park(i -> MovingFrames::weigh).forEach(Continuation::run);
        all = park(i -> MovingFrames::weigh);
        base = (Base) Class.forName("MovingFrames$Heavier").getDeclaredConstructor().newInstance();
        System.out.println(finish(all));

        List<WeakReference<Class<?>>> seen = new ArrayList<>();
        all = parkInHiddenClass(seen);
        parkInHiddenClass(seen);
        System.gc();
        System.gc();
        System.out.println("kept " + (seen.get(0).get() != null) + ", abandoned " + (seen.get(1).get() != null));
        System.out.println(finish(all));
    }
}
