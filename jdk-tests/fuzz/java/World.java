/** What mutants work on. It is never mutated itself. */
public class World implements Comparable<World> {
    /** Stops a mutant that has run for too long. */
    static final Error EMPTY = new Error("out of fuel");
    static int fuel;

    public static int count;
    public static long total;
    public static byte small;
    public static boolean flag;

    public int number;
    public long wide;
    public double real;
    public float single;
    public char letter;
    public short half;
    public boolean truth;
    public World next;

    public World(int number) {
        this.number = number;
    }

    public static void burn() {
        if (--fuel < 0) {
            throw EMPTY;
        }
    }

    public static int odd(int value) {
        if ((value & 7) == 5) {
            throw new IllegalStateException();
        }
        return value * 3 + 1;
    }

    public int weight() {
        return number + 1;
    }

    @Override
    public int compareTo(World other) {
        return number - other.number;
    }

    /** A second kind of receiver. */
    public static class Heavy extends World {
        public Heavy(int number) {
            super(number);
        }

        @Override
        public int weight() {
            return number * 7;
        }
    }
}
