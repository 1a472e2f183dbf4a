import java.lang.reflect.Array;
import java.util.List;

/** What a `Class` answers in optimised code, when it is a constant there and when it is not. */
public class ClassQueries {
    private static final class Nested {}

    protected interface Marker {}

    static final Class<?>[] CLASSES = {
        Object.class, String.class, List.class, Nested.class, Marker.class, Marker[][].class, int.class, int[].class, void.class,
        Override.class, Thread.State.class, ((Runnable) () -> {}).getClass(),
    };
    static final Object[] ARRAYS = {new byte[0], new long[3], new String[2][1]};

    static int describe(Class<?> type) {
        Class<?> parent = type.getSuperclass();
        int flags = (type.isInterface() ? 1 : 0) | (type.isPrimitive() ? 2 : 0) | (type.isHidden() ? 4 : 0) | (type.isEnum() ? 8 : 0);
        return (type.getModifiers() << 4 | flags) * 31 + (parent == null ? 0 : parent.getName().hashCode());
    }

    static int lengthOf(Object array) {
        try {
            return Array.getLength(array);
        } catch (IllegalArgumentException | NullPointerException refused) {
            return -refused.getClass().getName().length();
        }
    }

    public static void main(String[] args) {
        long hash = 0;
        for (int round = 0; round < 60_000; round++) {
            hash = hash * 31 + describe(CLASSES[round % CLASSES.length]) + lengthOf(ARRAYS[round % ARRAYS.length]);
            hash = hash * 31 + describe(Nested.class) + describe(Marker.class) + describe(Marker[].class) + describe(int.class);
        }
        System.out.println(hash + " " + lengthOf("text") + " " + lengthOf(null));
    }
}
