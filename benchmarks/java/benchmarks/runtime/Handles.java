package benchmarks.runtime;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/** Calls through a chain of that many method handles. */
final class Handles extends RuntimeCosts {
    private static final int CALLS = 1000;

    private MethodHandle chain;

    Handles(int links) {
        super("Method handles", links, "calls", CALLS * links);
    }

    @Override
    protected void setUp(int links) throws ReflectiveOperationException {
        MethodType type = MethodType.methodType(long.class, long.class, long.class);
        MethodHandle mix = MethodHandles.lookup().findStatic(Handles.class, "mix", type);
        chain = MethodHandles.identity(long.class);
        for (long i = 0; i < links; i++) {
            chain = MethodHandles.filterReturnValue(chain, MethodHandles.insertArguments(mix, 0, i));
        }
    }

    @Override
    protected long run(int links) throws Throwable {
        long state = 0;
        for (int i = 0; i < CALLS; i++) {
            state = (long) chain.invokeExact(state);
        }
        return state;
    }

    @Override
    protected long expected(int links) {
        long state = 0;
        for (int i = 0; i < CALLS * links; i++) {
            state = mix(i % links, state);
        }
        return state;
    }

    /** Not linear, so that a compiler cannot fold the chain into one step. */
    private static long mix(long salt, long state) {
        return Long.rotateLeft(state, 1) + salt;
    }
}
