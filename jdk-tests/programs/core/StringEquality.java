/** Strings of every short length, in both encodings, that differ in one place or in length. */
public class StringEquality {
    public static void main(String[] args) {
        for (char filler : new char[] {'a', '\u03bb'}) {
            int equal = 0, unequal = 0;
            for (int length = 0; length < 80; length++) {
                String text = String.valueOf(filler).repeat(length);
                for (int place = -1; place < length; place++) {
                    char[] other = text.toCharArray();
                    if (place >= 0) other[place]++;
                    if (text.equals(new String(other))) equal++; else unequal++;
                    if (text.equals(new String(other, 0, Math.max(place, 0)))) equal++; else unequal++;
                }
            }
            System.out.println(equal + " equal, " + unequal + " not");
        }
    }
}
