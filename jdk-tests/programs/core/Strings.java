// Literals, interning, modified UTF-8, and the string methods a VM replaces, at every length and in both encodings.
// test: javac -XDstringConcat=inline
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

public class Strings {
    static final String[] NAMES = {"equals", "compareTo", "indexOf char", "indexOf string", "hashCode", "UTF-8", "Latin-1 and ASCII", "chars", "builder", "mismatch"};
    static class Elsewhere { static String shared = "shared"; static String late() { return "made at run time 1"; } }
    static class Ünïcödé { static int größe𝒳 = 3; }

    static String make(int length, int at, char odd) {
        char[] chars = new char[length];
        for (int i = 0; i < length; i++) chars[i] = i == at ? odd : (char) ('a' + i % 5);
        return new String(chars);
    }

    static int apply(int op, String a, String b, char odd) {
        switch (op) {
            case 0: return (a.equals(b) ? 1 : 0) + (a.equals(new String(a.toCharArray())) ? 2 : 0);
            case 1: return a.compareTo(b) * 31 + b.compareTo(a.substring(0, a.length() / 2));
            case 2: return a.indexOf(odd) * 961 + a.indexOf('e', a.length() - 3) * 31 + a.lastIndexOf(odd) + b.indexOf(0x100 + 'a');
            case 3: return a.indexOf(odd + "b") * 961 + a.indexOf(b.substring(b.length() / 2)) * 31 + a.indexOf("", 99);
            case 4: return a.hashCode();
            case 5: return new String(a.getBytes(StandardCharsets.UTF_8), StandardCharsets.UTF_8).hashCode();
            case 6: return Arrays.hashCode(a.getBytes(StandardCharsets.ISO_8859_1)) + Arrays.hashCode(a.getBytes(StandardCharsets.US_ASCII));
            case 7: return Arrays.hashCode(a.toCharArray()) + a.codePointCount(0, a.length());
            case 8: return new StringBuilder(b).append(odd).append(Long.MIN_VALUE).append(a).append((String) null).reverse().toString().hashCode();
            default: return Arrays.mismatch(a.toCharArray(), b.toCharArray()) * 31 + Arrays.mismatch(a.getBytes(StandardCharsets.UTF_8), b.getBytes(StandardCharsets.UTF_8));
        }
    }

    static int colliding(String s) {
        switch (s) {
            case "AaAa": return 1;
            case "BBBB": return 2;
            case "AaBB": return 3;
            case "": return 4;
            default: return 0;
        }
    }

    public static void main(String[] args) {
        for (String literal : new String[] {"", "a\0b", "\u007f\u0080\u00ff", "\u0100\u07ff\u0800\uffff", "\ud83d\ude00", "\ude00\ud83d"}) {
            System.out.print("literal of " + literal.length() + ":");
            for (char c : literal.toCharArray()) System.out.print(" " + Integer.toHexString(c));
            System.out.println(", interned " + (new String(literal.toCharArray()).intern() == literal));
        }
        System.out.println("names: " + Ünïcödé.class.getName() + " " + Ünïcödé.größe𝒳);
        String early = ("made at run time " + (args.length + 1)).intern();
        String[] kept = new String[100];
        for (int i = 0; i < 100_000; i++) kept[i % 100] = ("n" + i).intern();
        System.gc();
        System.out.println("same literal: " + ("shared" == Elsewhere.shared) + ", interned first: " + (early == Elsewhere.late())
            + ", after a collection: " + (kept[99] == ("n" + (99_999 + args.length)).intern()) + ", the library's: " + (String.valueOf(true) == "true"));
        System.out.println("switch: " + colliding("AaAa") + colliding("BBBB") + colliding("AaBB") + colliding("BBAa") + colliding(""));
        for (char odd : new char[] {'z', '\0', '\u00e9', '\u0161', '\ud800'}) {
            int[] hashes = new int[NAMES.length];
            for (int length = 0; length < 100; length++) {
                String plain = make(length, -1, odd);
                for (int at = 0; at <= length; at++) {
                    String marked = make(length, at, odd);
                    for (int op = 0; op < hashes.length; op++) hashes[op] = hashes[op] * 31 + apply(op, marked, plain, odd);
                }
            }
            for (int op = 0; op < hashes.length; op++) System.out.println(NAMES[op] + " with " + Integer.toHexString(odd) + ": " + hashes[op]);
        }
    }
}
