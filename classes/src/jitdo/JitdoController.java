package jitdo;

import java.time.Duration;

/** Chooses where objects are made, and tells where they live. */
public final class JitdoController {
    private JitdoController() {}

    /**
     * Has the current thread make its objects and arrays on the node at {@code address}, or locally for null.
     *
     * <p>It applies to the program's own code, not the library's. What passes by value, and threads, stay local.
     */
    public static void setInstantiationVM(VMAddress address) {
        if (address == null) {
            Engine.createLocally();
        } else {
            Engine.start();
            Engine.createOn(address.host(), address.port());
        }
    }

    /** The node that {@code object} lives on, or null if that is this one. */
    public static VMAddress addressOf(Object object) {
        return Engine.addressOf(object);
    }

    /**
     * Sets how long a node may be silent before it counts as dead. A slow call is not silent.
     *
     * <p>It starts as the property {@code jitdo.timeout}, in seconds, or as 10 seconds.
     */
    public static void setTimeout(Duration timeout) {
        long millis = Engine.checkedMillis(timeout);
        Engine.start();
        Engine.setTimeoutMillis(millis);
    }
}
