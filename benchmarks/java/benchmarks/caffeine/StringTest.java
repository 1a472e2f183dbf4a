package benchmarks.caffeine;

/** Builds a text by appending, and searches it. */
final class StringTest extends Caffeine {
    private static final String[] WORDS = {"stitch", "snippet", "stack", "cache", "state", "trampoline", "patch"};
    private static final String WANTED = "stack";

    StringTest() {
        super("String", 2_000);
    }

    /** Returns the text's length plus the positions of the wanted word. */
    @Override
    protected long run(int words) {
        StringBuilder builder = new StringBuilder();
        for (int i = 0; i < words; i++) {
            builder.append(WORDS[i % WORDS.length]).append(i % 10).append(' ');
        }
        String text = builder.toString();
        long digest = text.length();
        for (int at = text.indexOf(WANTED); at >= 0; at = text.indexOf(WANTED, at + 1)) {
            digest += at;
        }
        return digest;
    }

    @Override
    protected long expected(int words) {
        long positions = 0;
        int length = 0;
        for (int i = 0; i < words; i++) {
            String word = WORDS[i % WORDS.length];
            positions += word.equals(WANTED) ? length : 0;
            length += word.length() + "0 ".length();
        }
        return length + positions;
    }
}
