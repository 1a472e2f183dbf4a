// Handlers, finally blocks and monitors while exceptions unwind deep frames.
// test: javac -XDstringConcat=inline
// test: gc-stress 10000
@SuppressWarnings({"serial", "try"})
public class Exceptions {
    static final Object LOCK = new Object();
    static long trail;

    static class Low extends RuntimeException { Low() { super("low", null, true, false); } }
    static class Lower extends Low {}
    static class Resource implements AutoCloseable {
        final int id;
        Resource(int id) { this.id = id; }
        public void close() { note(id); if (id % 2 == 1) throw new Lower(); }
    }

    static void note(long step) { trail = trail * 31 + step; }

    static int fail(int kind) {
        int[] none = null, one = {kind};
        Object text = "text";
        switch (kind % 9) {
            case 0: throw new Low();
            case 1: throw new Lower();
            case 2: return none.length;
            case 3: return one[kind];
            case 4: return kind / (kind - one[0]);
            case 5: return (Integer) text;
            case 6: return new int[-kind].length;
            case 7: throw null;
            default: return kind;
        }
    }

    static long unwind(int depth, int kind) {
        long wide = depth * 0x100000001L;
        double real = depth + 0.5;
        if (depth == 0) return fail(kind);
        try {
            if (depth % 4 == 0) synchronized (LOCK) { return wide + unwind(depth - 1, kind); }
            wide++;
            return locked(depth - 1, kind) + wide++;
        } catch (Lower e) {
            if (depth < 3) throw e;
            return wide;
        } catch (Low | ArithmeticException e) {
            if (depth == 2) throw new Lower();
            throw e;
        } catch (NullPointerException | IndexOutOfBoundsException e) {
            if (depth < 5) throw e;
            return (long) (real * 2);
        } finally {
            note(wide);
        }
    }

    static synchronized long locked(int depth, int kind) { return unwind(depth, kind); }

    @SuppressWarnings("finally")
    static int overridden(int kind) {
        int step = 0;
        for (int i = 0; i < 3; i++) {
            try {
                try {
                    step += 1;
                    step += fail(kind + i);
                    return step;
                } finally {
                    step += 100;
                    if (i == 0) continue;
                }
            } catch (Low e) {
                break;
            } finally {
                if (i == 2) return -step;
            }
        }
        return step;
    }

    static int resources(int kind) {
        try (Resource a = new Resource(kind & 3); Resource b = new Resource(kind >> 2 & 3)) {
            if (kind % 3 == 0) throw new Low();
            return -1;
        } catch (Low e) {
            return e.getSuppressed().length * 2 + (e instanceof Lower ? 1 : 0);
        }
    }

    static String outcome(int which, int depth, int kind) {
        try {
            return Long.toString(which == 0 ? unwind(depth, kind) : which == 1 ? overridden(kind) : resources(kind));
        } catch (RuntimeException e) {
            return e.getClass().getName();
        }
    }

    public static void main(String[] args) {
        String[] names = {"unwind", "overridden", "resources"};
        for (int which = 0; which < 3; which++) {
            for (int kind = 0; kind < 9; kind++) System.out.println(names[which] + " " + kind + ": " + outcome(which, 600, kind) + " trail " + trail);
            for (int i = 0; i < 20_000; i++) note(outcome(which, i % 7, i).hashCode());
            System.out.println(names[which] + " hot: " + trail);
        }
        System.out.println("still locked: " + Thread.holdsLock(LOCK) + " " + Thread.holdsLock(Exceptions.class));
    }
}
