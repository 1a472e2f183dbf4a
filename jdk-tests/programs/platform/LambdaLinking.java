// What a lambda's class looks like, how it converts its values, and how a site that is ill formed fails.
// test: gc-stress 2000
import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.*;

public class LambdaLinking {
    interface Marker {}

    interface Announced {
        Object ANNOUNCEMENT = announce();

        void run();

        default void twice() {}
    }

    interface WithPrivate {
        private String secret() { return "secret"; }

        default Supplier<String> reveal() { return this::secret; }
    }

    interface Wide { double apply(byte small, long large, char letter, Float boxed); }

    static class Lazy {
        static { System.out.println("Lazy is initialised"); }

        static int one() { return 1; }
    }

    /** Loaded again with one name in its constants replaced. */
    public static class Victim implements Callable<Object> {
        public interface Maker1 { Object make(); }

        public static class Maker2 {}

        @Override public Object call() {
            Maker1 maker = Target1::first;
            return maker.make();
        }
    }

    public static class Target1 { public static Object first() { return "first"; } }

    public static class Target2 { public Object first() { return "instance"; } }

    public static class Target3 { private static Object first() { return "private"; } }

    static class Target4 { public static Object first() { return "other package"; } }

    static Object announce() {
        System.out.println("Announced is initialised");
        return null;
    }

    static double sum(long small, float large, int letter, double boxed) { return small + large + letter + boxed; }

    @SuppressWarnings("unchecked")
    static <T> T unchecked(Object value) { return (T) value; }

    static Runnable constant() { return () -> {}; }

    static void show(String name, Callable<Object> action) {
        try {
            System.out.println(name + ": " + action.call());
        } catch (Throwable thrown) {
            Throwable cause = thrown.getCause();
            System.out.println(name + ": " + thrown.getClass() + (cause == null ? "" : " from " + cause.getClass()));
        }
    }

    static String anonymous(Object[] members) {
        return Arrays.stream(members).map(member -> member.toString().replaceAll("(\\$\\d+)?/0x\\p{XDigit}+", ""))
            .sorted().toList().toString();
    }

    static void describe(Object lambda) throws ReflectiveOperationException {
        Class<?> type = lambda.getClass();
        System.out.println(type.getName().replaceAll("/0x\\p{XDigit}{16}$", "/").replaceAll("\\d+", "N") + " "
            + type.getModifiers() + " " + type.isHidden() + " " + type.getNestHost() + " "
            + (type.getProtectionDomain() == LambdaLinking.class.getProtectionDomain()));
        System.out.println("  " + Arrays.toString(type.getInterfaces()) + anonymous(type.getDeclaredFields()));
        System.out.println("  " + anonymous(type.getDeclaredConstructors()) + anonymous(type.getDeclaredMethods()));
        if (lambda instanceof Serializable) {
            Method writeReplace = type.getDeclaredMethod("writeReplace");
            writeReplace.setAccessible(true);
            SerializedLambda form = (SerializedLambda) writeReplace.invoke(lambda);
            System.out.println("  " + form);
            for (int i = 0; i < form.getCapturedArgCount(); i++) {
                System.out.println("  captured " + form.getCapturedArg(i).getClass());
            }
        }
    }

    static void shapes(long wide, char letter, String text) throws ReflectiveOperationException {
        describe(constant());
        describe((Supplier<String> & Marker) () -> text + wide);
        describe((Supplier<String> & Serializable) () -> text + wide + letter);
        describe((ToIntFunction<List<?>> & Serializable & Marker) List::size);
        describe((Function<String, StringBuilder> & Serializable) StringBuilder::new);
        describe((Supplier<String> & Serializable) text::trim);
        describe((IntSupplier & Serializable) new LambdaLinking()::hashCode);
        describe(new LambdaLinking().capturingThis());
    }

    Supplier<Object> capturingThis() { return (Supplier<Object> & Serializable) () -> this; }

    static void conversions() {
        show("widening", () -> ((Wide) LambdaLinking::sum).apply((byte) -1, 1L << 40, 'a', 0.5f));
        show("unboxing null", () -> ((Wide) LambdaLinking::sum).apply((byte) 0, 0, 'a', null));
        show("boxed char", () -> ((ToDoubleFunction<Character>) Character::charValue).applyAsDouble('b'));
        show("char to long", () -> ((Function<Character, String>) Long::toHexString).apply('c'));
        show("boxing", () -> ((IntFunction<Object>) List::of).apply(4));
        show("generic result", () -> ((ToLongFunction<Object>) LambdaLinking::<Integer>unchecked).applyAsLong(5));
        show("wrong result", () -> ((ToLongFunction<Object>) LambdaLinking::<Long>unchecked).applyAsLong("text"));
        show("boolean result", () -> ((Predicate<Object>) LambdaLinking::<Boolean>unchecked).test(true));
        show("wrong argument", () -> LambdaLinking.<Function<Object, ?>>unchecked((UnaryOperator<String>) String::trim).apply(1));
        show("null receiver", () -> ((UnaryOperator<String>) String::trim).apply(null));
        show("dropped result", () -> { ((LongConsumer) Math::abs).accept(-1); return "dropped"; });
        show("array clone", () -> ((UnaryOperator<int[]>) int[]::clone).apply(new int[2]).length);
        show("Object's method", () -> ((Function<Comparable<?>, String>) Comparable::toString).apply(6));
        show("default method", () -> ((Function<ArrayList<?>, Object>) ArrayList::stream).apply(new ArrayList<>()) != null);
        show("private in interface", () -> new WithPrivate() {}.reveal().get());
        show("static in interface", () -> ((Supplier<Comparator<String>>) Comparator::reverseOrder).get().compare("a", "b"));
        show("caller", () -> ((Supplier<MethodHandles.Lookup>) MethodHandles::lookup).get().lookupClass().getNestHost());
    }

    static Object callPatched(String name, String replacement) throws Exception {
        class Patcher extends ClassLoader {
            Class<?> patched() throws IOException {
                try (InputStream in = Victim.class.getResourceAsStream("LambdaLinking$Victim.class")) {
                    String text = new String(in.readAllBytes(), StandardCharsets.ISO_8859_1);
                    byte[] bytes = text.replace(name, replacement).getBytes(StandardCharsets.ISO_8859_1);
                    return defineClass(null, bytes, 0, bytes.length);
                }
            }
        }
        return ((Callable<?>) new Patcher().patched().getConstructor().newInstance()).call();
    }

    public static void main(String[] args) throws Exception {
        System.out.println("one instance: " + (constant() == constant()));
        IntSupplier lazy = Lazy::one;
        Announced announced = () -> System.out.println(Arrays.toString(new Throwable().getStackTrace()));
        System.out.println("linked");
        announced.run();
        System.out.println(lazy.getAsInt());
        shapes(1, 'x', " text ");
        conversions();
        show("unchanged", () -> callPatched("Target1", "Target1"));
        show("not static", () -> callPatched("Target1", "Target2"));
        show("private", () -> callPatched("Target1", "Target3"));
        show("inaccessible class", () -> callPatched("Target1", "Target4"));
        show("missing class", () -> callPatched("Target1", "Target5"));
        show("missing method", () -> callPatched("first", "fifth"));
        show("no interface", () -> callPatched("Maker1", "Maker2"));
        show("missing interface", () -> callPatched("Maker1", "Maker3"));
    }
}
