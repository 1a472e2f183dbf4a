// Exceptions and stack walks from hot, inlined code name every frame and line, and find the right handler.
// test: flags -XX:-OmitStackTraceInFastThrow
import java.util.*;

public class InlinedTraces {
    static int finallyRuns;
    static final int[] TABLE = {1, 2, 3};
    interface Step { int apply(int trap, Object o); }

    static class Leaf implements Step {
        public int apply(int trap, Object o) {
            int a = TABLE[trap == 1 ? 3 : 0];
            int b = 10 / (trap - 2);
            int c = ((String) o).length();
            int d = Math.addExact(trap, Integer.MAX_VALUE - 7);
            if (trap == 5) throw new IllegalStateException();
            if (trap == 6) System.out.println("walked: " + lines(StackWalker.getInstance().walk(s -> s.map(StackWalker.StackFrame::toStackTraceElement).toArray(StackTraceElement[]::new))));
            return a + b + c + d + "abc".charAt(trap == 7 ? 9 : 0);
        }
    }

    static class Wrapper {
        final int value;
        Wrapper(Step step, int trap, Object o) { value = step.apply(trap, o); }
    }

    static synchronized int middle(Step step, int trap, Object o) {
        try {
            return new Wrapper(step, trap, o).value;
        } finally {
            finallyRuns++;
        }
    }

    static int recurse(int depth, Step step, int trap, Object o) {
        if (depth == 0) return middle(step, trap, o);
        return recurse(depth - 1, step, trap, o) + 1;
    }

    /** The same callee is inlined twice; only the second call has a handler. */
    static int outer(Step step, int first, int second, Object o) {
        int sum = recurse(1, step, first, first == 0 ? "fine" : o);
        try {
            return sum + recurse(2, step, second, o);
        } catch (ArithmeticException e) {
            return -sum - e.getStackTrace().length;
        }
    }

    static String lines(StackTraceElement[] trace) {
        StringJoiner out = new StringJoiner(" < ");
        for (StackTraceElement f : trace) if (f.getModuleName() == null) out.add(f.getMethodName() + ":" + f.getLineNumber());
        return out.toString();
    }

    public static void main(String[] args) {
        Step leaf = new Leaf(), step = leaf::apply;
        for (int round = 0; round < 16; round++) {
            long sum = 0;
            for (int i = 0; i < 100_000; i++) sum += outer(step, 0, 0, "fine");
            int trap = round / 2 + 1;
            Object o = trap == 3 ? null : trap == 4 ? (Object) 4 : "fine";
            String result;
            try {
                result = "returned " + (round % 2 == 0 ? outer(step, trap, 0, o) : outer(step, 0, trap, o));
            } catch (RuntimeException e) {
                result = e.getClass().getSimpleName() + " at " + lines(e.getStackTrace());
            }
            System.out.println("trap " + trap + ": " + result + ", sum " + sum + ", finally " + finallyRuns + ", locked " + Thread.holdsLock(InlinedTraces.class));
        }
    }
}
