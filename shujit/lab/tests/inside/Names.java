/** Has names that a class file spells otherwise than source code does, and ends with its streams closed. */
public final class Names {
    private Names() {}

    static final class Box {
        Box() {}

        Box(int capacity) {}

        int put() {
            return 0;
        }

        int put(Box other) {
            return 1;
        }

        int put(String label, int... values) {
            return values.length;
        }
    }

    static long spin\ud835\udcb3(long seed) {
        for (int i = 0; i < 5_000_000; i++) {
            seed = seed * 31 + i;
        }
        return seed;
    }

    public static void main(String[] arguments) {
        new Box().put();
        if (arguments.length > 0) {
            spin\ud835\udcb3(1);
        }
        System.out.close();
        System.err.close();
    }
}
