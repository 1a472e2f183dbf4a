package jitdo;

/** Mirrors one class loader of another node. It never looks at this node's class path. */
final class RemoteLoader extends ClassLoader {
    static {
        registerAsParallelCapable();
    }

    RemoteLoader() {
        super(getPlatformClassLoader());
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        Object found = name.contains("/") ? null : Engine.fetchClass(this, name.replace('.', '/'));
        if (found == null) throw new ClassNotFoundException(name);
        return found instanceof byte[] file ? defineClass(name, file, 0, file.length) : (Class<?>) found;
    }
}
