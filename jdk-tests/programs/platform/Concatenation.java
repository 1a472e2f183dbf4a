// String concatenation and the methods of records, at their corners: order, nulls, encodings and widths.
// test: gc-stress 2000
import java.util.ArrayList;
import java.util.List;

public class Concatenation {
    static final List<String> CALLS = new ArrayList<>();

    /** Records what it is asked. */
    static final class Spy {
        final String name;

        Spy(String name) { this.name = name; }

        @Override public String toString() {
            CALLS.add("toString " + name);
            return name;
        }

        @Override public int hashCode() {
            CALLS.add("hashCode " + name);
            return name.length();
        }

        @Override public boolean equals(Object other) {
            CALLS.add("equals " + name);
            return other instanceof Spy spy && spy.name.equals(name);
        }
    }

    record Empty() {}

    record Spies(Spy first, int between, Spy second) {}

    record Every(boolean flag, byte tiny, short small, char letter, int whole, long large, float single, double precise,
        String \u03b1, int[] array) {}

    static void show(Object value) {
        StringBuilder escaped = new StringBuilder();
        String.valueOf(value).chars().forEach(unit -> escaped.append(unit < ' ' || unit > '~' ? "<" + unit + ">" : (char) unit));
        System.out.println(escaped + " " + CALLS);
        CALLS.clear();
    }

    static void concatenate(boolean flag, byte tiny, short small, char letter, int whole, long large, float single,
        double precise, String text) {
        show("" + flag + tiny + small + letter + whole + large + single + precise + text);
        show("a" + flag + "\u00e9" + letter + "\0" + large + "\u0001" + text + "\u0002");
        show(whole + "\u20ac");
        show("a longer pr\u00e9fix " + whole + ", " + letter + text + large + " and a suffix");
        show("\ud800" + text + "\udc00" + tiny);
        show(List.of("" + flag, "" + tiny, "" + small, "" + letter, "" + whole, "" + large, "" + single, "" + precise));
        show((text + "") == text);
        show((text + "").equals(text) + " " + (text + text).hashCode() + " " + ("" + letter + whole).equals(letter + "" + whole));
        Every every = new Every(flag, tiny, small, letter, whole, large, single, precise, text, null);
        show(every + " " + every.hashCode());
        show(every.equals(new Every(flag, tiny, small, letter, whole, large, single, precise, text, null)));
        show(every.equals(new Every(flag, tiny, small, letter, whole, large ^ 1L << 40, single, precise, text, null)));
        show(every.equals(new Every(flag, tiny, small, letter, whole, large, -single, precise, text, null)));
        show(every.equals(new Every(!flag, tiny, small, letter, whole, large, single, precise, text, null)));
    }

    public static void main(String[] args) {
        concatenate(true, Byte.MIN_VALUE, Short.MIN_VALUE, '\u00ff', Integer.MIN_VALUE, Long.MIN_VALUE, -0f, Double.NaN, null);
        concatenate(false, (byte) 0, (short) 9, '\u0100', 10, Long.MAX_VALUE, Float.NaN, 1e-300, "");
        concatenate(false, (byte) 1, (short) 1, 'a', -1, 0, 1e10f, 0.1, "\u4e16\u754c");
        concatenate(true, (byte) -1, (short) 100, '\0', Integer.MAX_VALUE, -10, 1f, -1e300, "caf\u00e9");

        Spy first = new Spy("first"), second = new Spy("second"), nameless = new Spy(null);
        show(first + "," + 1.5 + second + nameless + first);
        show("" + nameless);
        show(new Spies(first, 1, nameless));
        Spies spies = new Spies(first, 1, second);
        show(spies.hashCode());
        show(spies.equals(spies) + " " + spies.equals(null) + " " + spies.equals(first));
        show(spies.equals(new Spies(new Spy("first"), 1, new Spy("second"))));
        show(spies.equals(new Spies(new Spy("first"), 2, new Spy("second"))));
        show(new Empty() + " " + new Empty().hashCode() + " " + new Empty().equals(new Empty()));
    }
}
