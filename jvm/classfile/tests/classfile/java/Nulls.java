import java.util.List;

/** Dereferences null in many ways, and prints the line and message of each exception. */
public class Nulls {
    static final int KINDS = 32;
    static Nulls shared;
    static int[] indices = {0};
    Nulls next;
    Nulls self = this;
    Nulls[] others = new Nulls[201];
    Nulls[][][][][][] deep = new Nulls[1][1][1][1][1][1];
    long count;

    static Nulls find(String key, Object[] hints, StringBuilder log, Integer limit, long wide) {
        return null;
    }

    long fail(int kind, long wide, String text, int index, Nulls changed) {
        byte[] bytes = null;
        double[] doubles = null;
        Integer boxed = null;
        switch (kind) {
            case 0: return text.length();
            case 1: return next.count;
            case 2: return next.count = 1;
            case 3: return shared.next.count;
            case 4: return others[index].count;
            case 5: return others[200].count;
            case 6: return others[index + 1].count;
            case 7: return others[indices[0]].count;
            case 8: return others[size()].count;
            case 9: return bytes[0];
            case 10: return (long) (doubles[0] = 1);
            case 11: return bytes.length;
            case 12: return find("key", null, null, 1, 1).count;
            case 13: return boxed;
            case 14: synchronized (text) { return 0; }
            case 15: throw (RuntimeException) (Object) text;
            case 16: return ((List<?>) (Object) text).indexOf("a");
            case 17: return (index > 0 ? text : null).indexOf("a", 2);
            case 18: throw new NullPointerException();
            case 19: return ((String) null).length();
            case 20: return self.self.self.self.self.self.next.count;
            case 21: return deep[0][0][0][0][0][0].count;
            case 22: return new Nulls().next.count;
            case 23: return (new Nulls[1])[0].count;
            case 24: changed = next; return changed.count;
            case 25: while (true) { changed = changed.next; }
            case 26: return me().next.count;
            case 27: return (index > 0 ? self : this).next.count++;
            case 28: try { changed = null; return 1 / size(); } catch (ArithmeticException e) { return changed.count; }
            case 29: return text.indexOf(index > 0 ? "a" : "b");
            case 30: if (index > 1) { changed = this; } return changed.count;
            default: return (changed = next).count;
        }
    }

    Nulls me() {
        return this;
    }

    int size() {
        return 0;
    }

    public static void main(String[] args) {
        for (int kind = 0; kind < KINDS; kind++) {
            try {
                new Nulls().fail(kind, 0, null, 1, null);
            } catch (NullPointerException e) {
                System.out.println(e.getStackTrace()[0].getLineNumber() + " " + e.getMessage());
            }
        }
    }
}
