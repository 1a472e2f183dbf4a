package jitdo;

import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;

/** A node's table of named objects, by which programs find each other's. It is an ordinary remote object. */
public final class Registry {
    private static final Registry LOCAL = new Registry();

    private final Map<String, Object> objects = new ConcurrentHashMap<>();

    private Registry() {}

    /** This VM's registry. */
    public static Registry local() {
        return LOCAL;
    }

    /** The registry of the node at {@code address}. */
    public static Registry at(VMAddress address) {
        Engine.start();
        return Engine.registryAt(address.host(), address.port());
    }

    /**
     * Gives {@code object} a name, and keeps it alive. The node fetches the classes that it needs now, so an object
     * that lives there outlasts the program that made it.
     *
     * @throws IllegalStateException if the name is taken
     */
    public void bind(String name, Object object) {
        if (objects.putIfAbsent(name, prepared(object)) != null) {
            throw new IllegalStateException("the name \"" + name + "\" is already bound");
        }
    }

    /** As {@link #bind}, but it takes the name from any other object. */
    public void rebind(String name, Object object) {
        objects.put(name, prepared(object));
    }

    /** Frees a name. Returns whether it was bound. */
    public boolean unbind(String name) {
        return objects.remove(name) != null;
    }

    /**
     * The object with this name.
     *
     * @throws NoSuchElementException if there is none
     */
    public Object lookup(String name) {
        Object found = objects.get(name);
        if (found == null) throw new NoSuchElementException("nothing is bound to \"" + name + "\"");
        return found;
    }

    /** The names that are bound now, in order. */
    public List<String> names() {
        return objects.keySet().stream().sorted().toList();
    }

    private static Object prepared(Object object) {
        Class<?> type = Objects.requireNonNull(object, "object").getClass();
        if (type.getClassLoader() instanceof RemoteLoader) Engine.preloadClasses(type);
        return object;
    }
}
