import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;

/** Two interfaces each take their own loader's {@code Token}. Only a class that implements the method links the two. */
public class UnrelatedInterfaces {
    public static class Token {}
    public interface Left { void take(Token token); }
    public interface Right { void take(Token token); }
    public abstract static class Neither implements Left, Right {}
    public static class Both implements Left, Right { public void take(Token token) {} }

    static class Copier extends ClassLoader {
        final Map<String, Class<?>> known = new HashMap<>();

        Copier() { super(null); }

        Class<?> copy(Class<?> original) {
            try (InputStream file = UnrelatedInterfaces.class.getResourceAsStream(original.getName() + ".class")) {
                byte[] bytes = file.readAllBytes();
                return defineClass(original.getName(), bytes, 0, bytes.length);
            } catch (IOException error) {
                throw new UncheckedIOException(error);
            }
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            if (!known.containsKey(name)) throw new ClassNotFoundException(name);
            return known.get(name);
        }
    }

    public static void main(String[] args) throws Exception {
        Copier joiner = new Copier();
        for (Class<?> side : new Class<?>[] {Left.class, Right.class}) {
            Copier own = new Copier();
            own.copy(Token.class);
            joiner.known.put(side.getName(), own.copy(side));
        }
        for (Class<?> joined : new Class<?>[] {Neither.class, Both.class}) {
            try {
                Class.forName(joiner.copy(joined).getName(), true, joiner);
                System.out.println(joined.getSimpleName() + " links");
            } catch (LinkageError error) {
                System.out.println(joined.getSimpleName() + " " + error.getClass());
            }
        }
    }
}
