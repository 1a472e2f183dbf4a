package jitdo;

import java.time.Duration;

/** The way into the VM's side of JITDO, and the Java threads that it needs. */
final class Engine {
    private static final String DEFAULT_TIMEOUT_SECONDS = "10";
    private static final Duration SHORTEST_TIMEOUT = Duration.ofMillis(10);
    private static final Duration LONGEST_TIMEOUT = Duration.ofDays(365);

    private static volatile boolean isStarted;

    private Engine() {}

    /** Makes this VM a node, unless it is one. After a failure it can be tried again. */
    static void start() {
        if (!isStarted) startOnce();
    }

    private static synchronized void startOnce() {
        if (isStarted) return;
        open(System.getProperty("jitdo.secret"), initialTimeoutMillis());
        daemon("jitdo dispatcher", Engine::dispatch).start();
        daemon("jitdo collector", Engine::releaseDeadProxies).start();
        isStarted = true;
    }

    private static long initialTimeoutMillis() {
        String seconds = System.getProperty("jitdo.timeout", DEFAULT_TIMEOUT_SECONDS);
        try {
            return checkedMillis(Duration.ofMillis(Math.round(Double.parseDouble(seconds) * 1000)));
        } catch (IllegalArgumentException refused) {
            throw new JitdoException("jitdo.timeout must be seconds, from 0.01 to a year, not \"" + seconds + "\"");
        }
    }

    static long checkedMillis(Duration timeout) {
        if (timeout.compareTo(SHORTEST_TIMEOUT) < 0 || timeout.compareTo(LONGEST_TIMEOUT) > 0) {
            throw new IllegalArgumentException("the timeout must be from 10 ms to a year, not " + timeout);
        }
        return timeout.toMillis();
    }

    private static void dispatch() {
        while (true) {
            try {
                dispatchEvent();
            } catch (OutOfMemoryError | RuntimeException failure) {
                // It concerns one caller, and the others still need this thread.
                failure.printStackTrace();
            }
        }
    }

    /** Called by the VM: a thread, not yet started, for the logical thread with this name. */
    private static Thread newWorker(long origin, long serial) {
        return daemon("jitdo worker", () -> work(origin, serial));
    }

    /** A thread that keeps nothing of the one that happened to start it. */
    private static Thread daemon(String name, Runnable body) {
        ThreadGroup root = Thread.currentThread().getThreadGroup();
        while (root.getParent() != null) root = root.getParent();
        Thread thread = new Thread(root, body, name, 0, false);
        thread.setContextClassLoader(ClassLoader.getSystemClassLoader());
        thread.setDaemon(true);
        return thread;
    }

    private static native void open(String secretFile, long timeoutMillis);

    private static native void dispatchEvent();

    private static native void releaseDeadProxies();

    private static native void work(long origin, long serial);

    static native void setTimeoutMillis(long millis);

    static native void createOn(String host, int port);

    static native void createLocally();

    static native VMAddress addressOf(Object object);

    /** Returns the port. */
    static native int listen(String host, int port);

    static native Registry registryAt(String host, int port);

    /** A class, the class file to define, or null. */
    static native Object fetchClass(RemoteLoader loader, String internalName);

    static native void preloadClasses(Class<?> root);
}
