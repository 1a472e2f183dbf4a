package benchmarks.runtime;

import java.util.Map;

/** Loads classes from a map of class files. */
final class MemoryLoader extends ClassLoader {
    private final Map<String, byte[]> files;

    MemoryLoader(Map<String, byte[]> files) {
        super(null);
        this.files = files;
    }

    /** Loads, verifies and initialises one class in a loader of its own. */
    static Class<?> initialize(String name, byte[] file) throws ClassNotFoundException {
        return Class.forName(name, true, new MemoryLoader(Map.of(name, file)));
    }

    /** Looks in the map first, so that no time goes on the parent's exception. */
    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        byte[] file = files.get(name);
        return file == null ? super.loadClass(name, resolve) : defineClass(name, file, 0, file.length);
    }
}
