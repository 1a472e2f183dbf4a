/** Has one of everything that a listing marks, and something to profile. */
public final class Subject {
    static int total;

    private Subject() {}

    static int dispatch(Object receiver, int key) {
        while (true) {
            switch (key++) {
                case 0, 1:
                    continue;
                case -1:
                    return Integer.MAX_VALUE - total;
                default:
                    return receiver.toString().length();
            }
        }
    }

    static int cold(int value) {
        return value + 1;
    }

    static long spin(long seed) {
        for (int i = 0; i < 100_000; i++) {
            seed = seed * 31 + i;
        }
        return seed;
    }

    static void copy(byte[] bytes) {
        System.arraycopy(bytes, 0, bytes, bytes.length / 2, bytes.length / 2);
    }

    static long mix(long seed, int salt) {
        return seed * 31 + salt;
    }

    static long stir(long seed, int[] salts) {
        for (int salt : salts) {
            seed = salt < 0 ? dispatch("never", salt) : mix(seed, Math.abs(salt));
        }
        return seed + String.valueOf(seed).length();
    }

    public static void main(String[] arguments) {
        if (arguments.length == 0) {
            total = dispatch("text", 0) + dispatch(7, 0);
        } else if (arguments[0].equals("spin")) {
            byte[] bytes = new byte[4 << 20];
            for (int i = 0; i < 3_000; i++) {
                copy(bytes);
                total += (int) spin(i);
            }
        } else if (arguments[0].equals("stir")) {
            int[] salts = new int[10_000];
            for (int i = 0; i < Integer.parseInt(arguments[1]); i++) {
                total += (int) stir(i, salts);
            }
            total += (int) stir(0, new int[] {Integer.parseInt(arguments[2])});
        } else {
            throw new IllegalStateException(arguments[0]);
        }
    }
}
