import java.io.IOException;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.LinkedList;
import java.util.List;
import java.util.function.IntSupplier;

/** A little of everything, to be damaged. */
public class Victim extends AbstractList<Number> implements Cloneable {
    static final long WIDE = 1L << 40;
    static final String TEXT = "caf\u00e9";
    private final Number[] numbers;
    volatile double total;

    record Pair(int first, List<String> second) {}

    Victim(int size) {
        this(size > 0 ? new Integer[size] : new Long[1]);
    }

    Victim(Number[] numbers) {
        this.numbers = numbers.clone();
        modCount++;
    }

    @Override
    public Number get(int index) {
        return numbers[index];
    }

    @Override
    public int size() {
        IntSupplier length = () -> numbers.length;
        return super.isEmpty() ? 0 : length.getAsInt();
    }

    @SafeVarargs
    final double pick(long wide, int key, List<String>... lists) throws IOException {
        switch (key) {
            case 0: return 0.5;
            case 1: return total += wide << key;
            case 2: return 2.5f * lists.length;
            default: break;
        }
        List<String> list = switch (key) {
            case 100 -> new ArrayList<>();
            case 10_000 -> new LinkedList<>();
            default -> throw new IOException(key < 0 ? TEXT : "key " + key);
        };
        try {
            synchronized (this) {
                long[][] grid = new long[key][2];
                for (byte step : new byte[] {1, 2}) {
                    grid[step][0] += WIDE / list.size();
                }
                return grid instanceof Cloneable ? ((Victim) clone()).total : -wide;
            }
        } catch (ArithmeticException | CloneNotSupportedException e) {
            return e.getMessage().length();
        } finally {
            total = new Pair(key, list).first();
        }
    }
}
