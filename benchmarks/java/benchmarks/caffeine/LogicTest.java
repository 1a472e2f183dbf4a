package benchmarks.caffeine;

/** Makes decisions: an eight-bit counter of booleans, and a predicate on its bits. */
final class LogicTest extends Caffeine {
    LogicTest() {
        super("Logic", 20_000);
    }

    @Override
    protected long run(int steps) {
        boolean bit0 = false, bit1 = false, bit2 = false, bit3 = false;
        boolean bit4 = false, bit5 = false, bit6 = false, bit7 = false;
        int matches = 0;
        for (int step = 0; step < steps; step++) {
            if ((bit0 && bit3 || bit1 && !bit5) != (bit2 && bit7 || !bit4 && bit6)) {
                matches++;
            }
            // A bit that flips to false carries into the next.
            if (!(bit0 = !bit0) && !(bit1 = !bit1) && !(bit2 = !bit2) && !(bit3 = !bit3)
                    && !(bit4 = !bit4) && !(bit5 = !bit5) && !(bit6 = !bit6)) {
                bit7 = !bit7;
            }
        }
        return matches;
    }

    /** The same predicate, in arithmetic on the step's number. */
    @Override
    protected long expected(int steps) {
        int matches = 0;
        for (int step = 0; step < steps; step++) {
            int left = (step & step >> 3) | (step >> 1 & ~step >> 5);
            int right = (step >> 2 & step >> 7) | (~step >> 4 & step >> 6);
            matches += (left ^ right) & 1;
        }
        return matches;
    }
}
