package benchmarks.runtime;

/** Throws new exceptions, with their stack traces, through that many frames. */
final class Exceptions extends RuntimeCosts {
    private static final int THROWS = 100;

    private Exception lastCaught;

    Exceptions(int depth) {
        super("Exceptions", depth, "frames", THROWS * depth);
    }

    @Override
    protected long run(int depth) {
        int caught = 0;
        for (int i = 0; i < THROWS; i++) {
            try {
                descend(depth);
            } catch (IllegalStateException exception) {
                lastCaught = exception;
                caught++;
            }
        }
        return caught;
    }

    private static void descend(int depth) {
        if (depth == 1) {
            throw new IllegalStateException();
        }
        descend(depth - 1);
    }

    @Override
    protected long expected(int depth) {
        return THROWS;
    }

    @Override
    protected String conclude(long digest) {
        return lastCaught.getStackTrace().length + " frames in a trace";
    }
}
