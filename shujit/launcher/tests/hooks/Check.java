import java.util.Objects;
import java.util.concurrent.Callable;

/** Assertions. */
final class Check {
    private Check() {}

    static void equal(String what, Object expected, Object found) {
        if (!Objects.equals(expected, found)) throw new AssertionError(what + ":\n  expected " + expected + "\n  found    " + found);
    }

    /** What {@code action} gives or throws, as text. */
    static String outcome(Callable<?> action) {
        try {
            return String.valueOf(action.call());
        } catch (Exception thrown) {
            return thrown.toString();
        }
    }
}
