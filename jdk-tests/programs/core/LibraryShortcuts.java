import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.Callable;

/** The library methods that compiled code does in line or through quicker entries, in their usual and odd cases. */
public class LibraryShortcuts {
    static final int WARM_ROUNDS = 40;
    static final String[] TEXTS = {
        "", "a", "caf\u00e9", "\u03bb\u00e9x", "abcdefghijklmnopqrstuvwxyz0123456789-abc",
        "abcdefghijklmnopqrstuvwxyz0123456789-\u00ffbc", null,
    };
    static final int[] INDICES = {Integer.MIN_VALUE, -1, 0, 1, 2, 3, 39, 40, Integer.MAX_VALUE};

    static final StringBuilder LOG = new StringBuilder();

    static void note(Callable<Object> action) {
        try {
            LOG.append(action.call());
        } catch (Exception thrown) {
            LOG.append(thrown.getClass().getSimpleName());
        }
        LOG.append(' ');
    }

    static void tryText(String text) {
        note(() -> text.length());
        note(() -> Objects.requireNonNull(text, "text").isEmpty());
        note(() -> new String(text.toCharArray()).hashCode());
        note(() -> new StringBuilder("\u03bb").append(text).reverse().toString().hashCode());
        for (int index : INDICES) {
            note(() -> (int) text.charAt(index));
            note(() -> text.indexOf('b', index) + "," + text.indexOf("bc", index));
        }
        for (String other : TEXTS) {
            note(() -> text.equals(other) + "," + text.compareTo(other));
            note(() -> Arrays.mismatch(text.toCharArray(), other.toCharArray()));
        }
        LOG.append('\n');
    }

    static void tryBounds(int index, int length) {
        note(() -> Objects.checkIndex(index, length));
        note(() -> {
            int[] numbers = {1, 2, 3, 4};
            System.arraycopy(numbers, index, numbers, 1, length);
            return Arrays.toString(numbers);
        });
    }

    public static void main(String[] args) {
        for (int round = 0; round < WARM_ROUNDS; round++) {
            LOG.setLength(0);
            for (String text : TEXTS) tryText(text);
            for (int index : INDICES) {
                for (int length : INDICES) tryBounds(index, length);
                LOG.append('\n');
            }
        }
        System.out.print(LOG);
    }
}
