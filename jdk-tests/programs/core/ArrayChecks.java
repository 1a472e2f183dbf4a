// Array bounds, store checks, casts, multianewarray, clone and arraycopy, and which check comes first.
// test: javac -XDstringConcat=inline
// test: gc-stress 200000
import java.io.Serializable;
import java.util.Arrays;

public class ArrayChecks {
    static final int[] INDICES = {0, 3, 4, -1, Integer.MAX_VALUE, Integer.MIN_VALUE, 1 << 30};
    static final Object[] SAMPLES = {null, "s", 1, new int[0], new long[0], new Object[0], new String[0], new Integer[0], new int[0][],
        new String[0][], new Comparable<?>[0], new Serializable[0][], new Cloneable[0]};

    static long access(int type, int i) {
        switch (type) {
            case 0: { byte[] a = new byte[4]; a[i] = (byte) 200; return a[i] + a[2]; }
            case 1: { char[] a = new char[4]; a[i]--; return a[i] + a[2]; }
            case 2: { short[] a = new short[4]; a[i] -= 40_000; return a[i] + a[2]; }
            case 3: { long[] a = new long[4]; return a[i] = a[i] + (1L << 40); }
            case 4: { double[] a = {1, 2, 3, 4}; return (long) (a[i]++ + ++a[i]); }
            case 5: { Object[] a = new String[4]; a[i] = type; return 0; }
            case 6: { int[] a = null; a[i] = 1 / i; return 0; }
            case 7: return new int[i < 0 || i > 4 ? -1 : i][2][].length;
            case 8: return new int[0][i > 4 ? 1 : i].length;
            default: { int[][] a = new int[4][1], b = a.clone(); b[i][0] = 5; b[0] = null; return a[i][0] + a[0].length; }
        }
    }

    static int types(Object o) {
        return (o instanceof Object[] ? 1 : 0) | (o instanceof Cloneable ? 2 : 0) | (o instanceof Serializable ? 4 : 0) | (o instanceof int[] ? 8 : 0)
            | (o instanceof Comparable[] ? 16 : 0) | (o instanceof Object[][] ? 32 : 0) | (o instanceof Cloneable[] ? 64 : 0)
            | (o instanceof Number[] ? 128 : 0) | (o instanceof Serializable[] ? 256 : 0) | (o instanceof CharSequence[][] ? 512 : 0);
    }

    static String stores(Object value) {
        Object[][] targets = {new Object[1], new String[1], new Number[1], new Comparable<?>[1], new Cloneable[1], new Object[1][], new int[1][], new Serializable[1][]};
        StringBuilder out = new StringBuilder();
        for (Object[] target : targets) {
            try { target[0] = value; out.append('y'); } catch (ArrayStoreException e) { out.append('n'); }
        }
        return out.toString();
    }

    static String copy(int kind) {
        int[] ints = {1, 2, 3, 4, 5, 6};
        Object[] mixed = {"a", null, "c", 4, "e"};
        String[] strings = {"v", "w", "x", "y", "z"};
        String result = "copied";
        try {
            switch (kind) {
                case 0: System.arraycopy(ints, 0, ints, 1, 5); break;
                case 1: System.arraycopy(ints, 1, ints, 0, 5); break;
                case 2: System.arraycopy(mixed, 0, strings, 0, 5); break;
                case 3: System.arraycopy(strings, 0, strings, 2, 3); break;
                case 4: System.arraycopy(ints, 6, ints, 6, 0); break;
                case 5: System.arraycopy(ints, 7, ints, 0, 0); break;
                case 6: System.arraycopy(ints, 1, ints, 2, Integer.MAX_VALUE); break;
                case 7: System.arraycopy(ints, 0, ints, 0, -1); break;
                case 8: System.arraycopy(ints, 0, new float[6], 0, 0); break;
                case 9: System.arraycopy(mixed, 0, ints, 0, 1); break;
                case 10: System.arraycopy("text", 0, strings, 0, 1); break;
                case 11: System.arraycopy(new Integer[2], 0, strings, 0, 2); break;
                case 12: strings = Arrays.copyOf(mixed, 4, String[].class); break;
                default: System.arraycopy(ints, -1, null, 0, 1);
            }
        } catch (RuntimeException e) {
            result = e.getClass().getName();
        }
        return result + " " + Arrays.toString(ints) + Arrays.toString(strings);
    }

    static String report(boolean messages) {
        StringBuilder out = new StringBuilder();
        for (int type = 0; type < 10; type++) {
            for (int i : INDICES) {
                out.append("access ").append(type).append(" at ").append(i).append(": ");
                try {
                    out.append(access(type, i));
                } catch (RuntimeException e) {
                    out.append(messages && e instanceof ArrayIndexOutOfBoundsException ? e.toString() : e.getClass().getName());
                }
                out.append('\n');
            }
        }
        for (Object o : SAMPLES) out.append(o == null ? "null" : o.getClass().getName()).append(": is ").append(types(o)).append(", stores ").append(stores(o)).append('\n');
        for (int kind = 0; kind < 14; kind++) out.append("arraycopy ").append(kind).append(": ").append(copy(kind)).append('\n');
        return out.toString();
    }

    public static void main(String[] args) {
        try {
            System.out.println((Integer) SAMPLES[1]);
        } catch (ClassCastException e) {
            System.out.println("cast: " + e.getMessage().substring(0, e.getMessage().indexOf(" (")));
        }
        System.out.print(report(true));
        String cold = report(false);
        int changed = 0;
        for (int i = 0; i < 1600; i++) if (!report(false).equals(cold)) changed++;
        System.out.print("hot reports that differ: " + changed + "\n" + report(false));
    }
}
