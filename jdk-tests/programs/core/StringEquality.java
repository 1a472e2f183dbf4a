/** Strings of every short length, in both encodings, that differ in one place or in length. */
public class StringEquality {
    /** Enough for the comparisons to be optimised. */
    static final int ROUNDS = 12;

    /** A bit for each comparison with a constant, whose length a compiler knows. */
    static int constantsEqualTo(String text) {
        return (text.equals("") ? 1 : 0) | ("aaa".equals(text) ? 2 : 0) | (text.equals("aaaa") ? 4 : 0)
            | ("aaaaaaaaaaaaa".equals(text) ? 8 : 0) | (text.equals("aaaaaaaaaaaaaaaaaaaa") ? 16 : 0)
            | (text.equals("aaaaaaaaaaaaaaaaaaaaa") ? 32 : 0) | (text.equals("\u03bb\u03bb\u03bb") ? 64 : 0);
    }

    static String compareAll(char filler) {
        int equal = 0, constants = 0;
        for (int length = 0; length < 80; length++) {
            String text = String.valueOf(filler).repeat(length);
            for (int place = -1; place < length; place++) {
                char[] other = text.toCharArray();
                if (place >= 0) other[place]++;
                if (text.equals(new String(other))) equal++;
                if (text.equals(new String(other, 0, Math.max(place, 0)))) equal++;
                constants = constants * 31 + constantsEqualTo(new String(other));
            }
        }
        return equal + " equal, " + constants;
    }

    public static void main(String[] args) {
        for (int round = 0; round < ROUNDS; round++) System.out.println(compareAll(round % 2 == 0 ? 'a' : '\u03bb'));
    }
}
