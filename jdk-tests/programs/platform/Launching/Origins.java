import java.lang.reflect.Method;
import java.security.CodeSource;
import java.util.NoSuchElementException;
import java.util.Optional;

/** Loads the classes that it is given, and prints where each came from. */
public class Origins {
    public static void main(String[] names) throws Exception {
        Method findLoaded = ClassLoader.class.getDeclaredMethod("findLoadedClass", String.class);
        findLoaded.setAccessible(true);
        for (String name : names) {
            System.out.print("before: " + findLoaded.invoke(ClassLoader.getSystemClassLoader(), name) + ", after: ");
            try {
                describe(Class.forName(name));
            } catch (ClassNotFoundException | SecurityException e) {
                System.out.println(e);
            }
        }
        try {
            Optional.empty().get();
        } catch (NoSuchElementException e) {
            System.out.println(e.getMessage());
        }
    }

    private static void describe(Class<?> type) throws ReflectiveOperationException {
        CodeSource source = type.getProtectionDomain().getCodeSource();
        ClassLoader loader = type.getClassLoader();
        Package home = type.getPackage();
        System.out.println(String.join(" ", type.getName(), loader == null ? "boot" : loader.getName(),
                source == null ? "nowhere" : source.getLocation().toString(), home.getImplementationVersion(),
                "sealed=" + home.isSealed(), "asserts=" + type.desiredAssertionStatus(),
                type.getModule().isNamed() ? type.getModule().getName() : (String) type.getField("COPY").get(null)));
    }
}
