package jitdo;

import java.util.Arrays;

/** Makes a stack trace read as that of one thread, across nodes. */
final class Traces {
    /** The VM's usual limit. Without one, a deep recursion between nodes would carry ever longer traces. */
    private static final int MAX_FRAMES = 1024;

    private Traces() {}

    /** Has a throwable work out, before it is copied, what it would need this VM for later. */
    static void settle(Throwable throwable) {
        throwable.getStackTrace();
        if (throwable instanceof NullPointerException) throwable.getMessage();
    }

    /** How many frames of {@code thrown} lie above the point where this thread serves the call. */
    static int ownFrames(Throwable thrown) {
        StackTraceElement[] trace = thrown.getStackTrace();
        StackTraceElement[] below = new Throwable().getStackTrace();
        int shared = below.length - 1;
        int own = trace.length - shared;
        return own >= 0 && Arrays.equals(trace, own, trace.length, below, 1, below.length) ? own : trace.length;
    }

    /** Continues the first {@code ownFrames} of a trace from the node at {@code address} with this thread's stack. */
    static void join(Throwable thrown, int ownFrames, String address) {
        if (ownFrames >= MAX_FRAMES) return;
        StackTraceElement[] here = new Throwable().getStackTrace();
        StackTraceElement[] joined = Arrays.copyOf(thrown.getStackTrace(), ownFrames + here.length);
        System.arraycopy(here, 0, joined, ownFrames, here.length);
        // The crossing takes the place of this method's own frame.
        joined[ownFrames] = new StackTraceElement("jitdo", "remoteCall", address, -1);
        thrown.setStackTrace(joined);
    }
}
