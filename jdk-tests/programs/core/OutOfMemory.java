// OutOfMemoryError under -Xmx is catchable, leaves live data whole, and the heap is usable afterwards.
// test: flags -Xmx24m
// test: javac -XDstringConcat=inline
public class OutOfMemory {
    static final Object LOCK = new Object();
    static Object[] held;
    static int finallyRuns;

    static void fill(int kind) {
        synchronized (LOCK) {
            try {
                switch (kind) {
                    case 0: while (true) held = new Object[] {held, null, null, null, null, null, null, null, null, null, null, null};
                    case 1: while (true) held = new Object[] {held, new byte[10_000]};
                    case 2: while (true) held = new Object[] {held, new long[300_000]};
                    case 3: held = new int[400][400][400]; break;
                    case 4: held = new Object[] {new long[50_000_000]}; break;
                    case 5: { StringBuilder text = new StringBuilder("x"); while (true) text.append(text); }
                    default: { int[] model = new int[5000]; while (true) held = new Object[] {held, model.clone()}; }
                }
            } finally {
                held = null;
                finallyRuns++;
            }
        }
    }

    public static void main(String[] args) {
        String[] names = {"small objects", "middling arrays", "large arrays", "multianewarray", "one array", "builder", "clone"};
        int[][] live = new int[500][100];
        for (int i = 0; i < 50_000; i++) live[i / 100][i % 100] = i * i;
        System.out.println("limit honoured: " + (Runtime.getRuntime().maxMemory() <= 24 << 20));
        for (int round = 0; round < 2; round++) {
            for (int kind = 0; kind < names.length; kind++) {
                String result = "no error";
                try {
                    fill(kind);
                } catch (OutOfMemoryError e) {
                    result = e.getClass().getName();
                    if (round == 0 && kind == 0) result += " in " + e.getStackTrace()[0].getMethodName();
                }
                long sum = 0;
                for (int[] row : live) for (int v : row) sum += v;
                byte[] third = new byte[8 << 20];
                int dirty = 0;
                for (int i = 0; i < third.length; i += 61) { dirty |= third[i]; third[i] = -1; }
                third = null;
                System.out.println(names[kind] + ": " + result + ", live " + sum + ", dirty " + dirty + ", finally " + finallyRuns + ", locked " + Thread.holdsLock(LOCK));
            }
        }
    }
}
