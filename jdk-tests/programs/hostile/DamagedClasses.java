// Truncated and bit-flipped class files give a LinkageError or load, and never crash the VM.
import java.io.*;
import java.util.*;
import java.util.function.IntSupplier;

public class DamagedClasses {
    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes, int offset, int length) { return defineClass(null, bytes, offset, length); }
    }

    /** Defines and links the class, and runs none of it: a flipped bit may have made an endless loop. */
    static String link(byte[] bytes) {
        try {
            new Loader().define(bytes, 0, bytes.length).getDeclaredMethods();
            return "linked";
        } catch (LinkageError | SecurityException e) {
            return e.getClass().getName();
        }
    }

    static byte[] with(byte[] bytes, int at, int... values) {
        byte[] copy = bytes.clone();
        for (int value : values) copy[at++] = (byte) value;
        return copy;
    }

    public static void main(String[] args) throws Exception {
        byte[] good;
        try (InputStream in = DamagedClasses.class.getResourceAsStream("Victim.class")) { good = in.readAllBytes(); }
        System.out.println("whole: " + link(good));
        Map<String, Integer> truncated = new TreeMap<>();
        for (int length = 0; length < good.length; length++) truncated.merge(link(Arrays.copyOf(good, length)), 1, Integer::sum);
        System.out.println("every truncation: " + truncated);
        System.out.println("extra byte: " + link(Arrays.copyOf(good, good.length + 1)));
        System.out.println("magic: " + link(with(good, 3, 0xbf)));
        System.out.println("version 44: " + link(with(good, 6, 0, 44)));
        System.out.println("next version: " + link(with(good, 6, 0, Runtime.version().feature() + 45)));
        System.out.println("minor version 1: " + link(with(good, 4, 0, 1)));
        System.out.println("preview: " + link(with(good, 4, 0xff, 0xff)));
        System.out.println("pool of 0: " + link(with(good, 8, 0, 0)));
        System.out.println("pool of 65535: " + link(with(good, 8, 0xff, 0xff)));
        for (int tag : new int[] {0, 2, 13, 14, 21, 255}) System.out.println("tag " + tag + ": " + link(with(good, 10, tag)));
        String text = new String(good, "ISO-8859-1");
        for (int b : new int[] {0, 0x80, 0xc3, 0xf0, 0xff}) System.out.println("byte " + b + " in a string: " + link(with(good, text.indexOf("marker"), b)));
        for (char c : ".;[/<".toCharArray()) System.out.println("'" + c + "' in a method name: " + link(with(good, text.indexOf("pick") + 1, c)));
        for (String type : List.of("(JV)D", "(JI)Q", "(JI)[", "(JL)D", "JJI)D", "(JIID")) System.out.println("descriptor " + type + ": " + link(with(good, text.indexOf("(JI)D"), type.chars().toArray())));
        try { new Loader().define(good, 1, good.length); } catch (IndexOutOfBoundsException e) { System.out.println("range past the array: IndexOutOfBoundsException"); }

        // Which error a random flip earns is not fixed, so only survival is printed.
        Random random = new Random(1);
        for (int round = 1; round <= 4; round++) {
            int answered = 0;
            for (int i = 0; i < 1000; i++) {
                byte[] bad = good.clone();
                for (int flips = 0; flips < round; flips++) bad[8 + random.nextInt(bad.length - 8)] ^= 1 << random.nextInt(8);
                if (link(bad) != null) answered++;
            }
            System.out.println("survived " + round + " flips: " + answered);
        }
        var constructor = new Loader().define(good, 0, good.length).getDeclaredConstructor();
        constructor.setAccessible(true);
        IntSupplier victim = (IntSupplier) constructor.newInstance();
        long sum = 0;
        for (int i = 0; i < 20_000; i++) sum += victim.getAsInt();
        System.out.println("the whole class still runs: " + sum);
    }
}

class Victim implements IntSupplier {
    static final long WIDE = 1L << 40;
    @Deprecated List<String> names = new ArrayList<>();
    int calls;

    double pick(long wide, int key) {
        switch (key) { case 0: return 0.5; case 1: return wide; case 2: return 2.5f; default: }
        switch (key) { case 100: return -1; case 10_000: return -2; default: }
        try {
            synchronized (this) { return new int[key % 5][2].length / (key % 3); }
        } catch (ArithmeticException e) {
            return ("marker" + key).length();
        }
    }

    public int getAsInt() {
        IntSupplier next = () -> calls++;
        return (int) pick(WIDE, next.getAsInt());
    }
}
