// The corners of core reflection: nesting, records, annotations, and the messages of what it refuses.
// test: javac -parameters
// test: gc-stress 5000
import java.lang.annotation.*;
import java.lang.reflect.*;
import java.util.*;
import java.util.concurrent.Callable;

public class ReflectionCorners {
    @Retention(RetentionPolicy.RUNTIME) @interface Numbers { int i(); long l(); float f(); double d(); char c(); String s(); }
    @Retention(RetentionPolicy.RUNTIME) @Target({ElementType.TYPE_USE, ElementType.RECORD_COMPONENT}) @interface Mark { int value(); }
    sealed interface Shape permits Dot, Line {}
    record Dot(@Mark(1) int x, List<@Mark(2) String> names) implements Shape {}
    private static final class Line implements @Mark(3) Shape {}
    enum Colour { RED { }, GREEN }
    interface Defaulted { default int one() { return 1; } private int two() { return 2; } static int three() { return 3; } }
    static class Broken { static final int VALUE = Integer.parseInt("x"); static void run() {} }
    abstract static class Partial { Partial() {} }
    class Inner { Inner(int größe) {} }

    final Object inField = new Object() {};
    final Object inConstructor;

    ReflectionCorners() { inConstructor = new Object() {}; }

    @Numbers(i = -1, l = Long.MIN_VALUE, f = 1.5f, d = -0.0, c = '\u20ac', s = "\0\ud800")
    static @Mark(4) long widen(short s, int i, long l, float f, double d) throws @Mark(5) IllegalStateException { return s + i + l + (long) f + (long) d; }

    static void show(String label, Callable<Object> action) {
        Object result;
        try { result = action.call(); } catch (Throwable e) { result = e instanceof NullPointerException ? e.getClass() : e + " from " + e.getCause(); }
        System.out.println(label + ": " + (result instanceof Object[] array ? Arrays.deepToString(array) : result));
    }

    static void classes() {
        ReflectionCorners outer = new ReflectionCorners();
        for (Class<?> c : List.of(ReflectionCorners.class, Shape.class, Dot.class, Line.class, Line[][].class, Colour.class, Colour.RED.getClass(),
                Mark.class, outer.inField.getClass(), outer.inConstructor.getClass(), Map.Entry.class, long.class, long[].class)) {
            show(c.getName(), () -> new Object[] {c.getModifiers(), c.getNestHost(), c.getNestMembers().length, c.getDeclaredClasses(), c.getEnclosingClass(),
                c.getEnclosingConstructor(), c.getPermittedSubclasses(), c.isRecord(), c.getRecordComponents(), c.isHidden(), c.getSigners(), c.getModule().getName(),
                c.getComponentType(), c.getAnnotatedInterfaces(), c.getProtectionDomain().getCodeSource() == null, c.getName() == c.getName().intern()});
        }
        Class<?> lambda = ((Runnable) () -> {}).getClass();
        show("lambda", () -> List.of(lambda.isHidden(), lambda.isSynthetic(), lambda.getNestHost(), lambda.getName().contains("/0x"), lambda.arrayType().getName().endsWith(";")));
        Class<?> proxy = Proxy.newProxyInstance(null, new Class<?>[] {Runnable.class}, (self, method, given) -> null).getClass();
        show("packages after a boot proxy", () -> Arrays.stream(Package.getPackages()).anyMatch(p -> p.getName().equals("java.lang")) + " " + proxy.getPackage());
        for (Class<?> c : List.of(Class.class, ClassLoader.class, Module.class, Class[].class)) show("fields of " + c, c::getDeclaredFields);
        for (RecordComponent component : Dot.class.getRecordComponents()) {
            show(component.getName(), () -> new Object[] {component.getAccessor(), component.getGenericSignature(), component.getAnnotations(), component.getAnnotatedType()});
        }
    }

    static void members() throws Exception {
        Method widen = ReflectionCorners.class.getDeclaredMethod("widen", short.class, int.class, long.class, float.class, double.class);
        Numbers numbers = widen.getAnnotation(Numbers.class);
        show("constants", () -> List.of(numbers.i(), numbers.l(), numbers.f(), numbers.d(), (int) numbers.c(), numbers.s().chars().boxed().toList()));
        show("annotated types", () -> new Object[] {widen.getAnnotatedReturnType(), widen.getAnnotatedExceptionTypes()});
        show("parameters", () -> Arrays.stream(Inner.class.getDeclaredConstructors()[0].getParameters()).map(p -> p.getName().hashCode() + " " + p.getModifiers()).toList());
        show("widening", () -> widen.invoke("ignored", (byte) -1, '\uffff', -3, 1L << 40, 2.5f));
        show("char to short", () -> { try { return widen.invoke(null, 'a', 1, 1, 1, 1); } catch (IllegalArgumentException e) { return "refused"; } });
        Defaulted defaulted = new Defaulted() {};
        for (String name : List.of("one", "two", "three")) show(name, () -> Defaulted.class.getDeclaredMethod(name).invoke(defaulted));
        show("method of an array", () -> Object.class.getMethod("getClass").invoke(new int[0]));
        show("failing initialiser", () -> Broken.class.getDeclaredMethod("run").invoke(null));
        show("abstract class", () -> Partial.class.getDeclaredConstructor().newInstance());
        show("record field", () -> { Field x = Dot.class.getDeclaredField("x"); x.setAccessible(true); x.setInt(new Dot(1, null), 2); return "set"; });
        show("caller through reflection", () -> java.lang.invoke.MethodHandles.class.getMethod("lookup").invoke(null));
    }

    protected static class Template {}

    static void hiddenMember() throws Exception {
        byte[] file = Template.class.getResourceAsStream("ReflectionCorners$Template.class").readAllBytes();
        Class<?> hidden = java.lang.invoke.MethodHandles.lookup().defineHiddenClass(file, true).lookupClass();
        System.out.println("hidden member: " + hidden.getModifiers());
        try {
            System.out.println(hidden.getDeclaringClass());
        } catch (IncompatibleClassChangeError unlisted) {
            System.out.println("its outer class does not list it");
        }
    }

    static void arrays() {
        Object[] arrays = {null, "text", new String[1], new boolean[1], new byte[] {-1}, new char[] {'\uffff'}, new short[1], new long[1], new float[1]};
        for (Object array : arrays) {
            String label = array == null ? "null" : array.getClass().getSimpleName();
            show(label + " length", () -> Array.getLength(array));
            show(label + " outside", () -> Array.get(array, 1));
            show(label + " as int", () -> Array.getInt(array, 0));
            show(label + " takes a short", () -> { Array.setShort(array, 0, (short) -2); return Array.get(array, 0); });
            for (Object value : new Object[] {null, "text", true, (byte) 1, 'a', 1L << 33}) {
                show(label + " takes " + value, () -> { Array.set(array, 0, value); return Array.get(array, 0); });
                show(label + " takes outside " + value, () -> { Array.set(array, -1, value); return null; });
            }
        }
        show("negative", () -> Array.newInstance(int.class, -1));
        show("negative inside", () -> Array.newInstance(int.class, 0, -2));
        show("negative of void", () -> Array.newInstance(void.class, -1, 1));
        show("no dimensions", () -> Array.newInstance(int.class, new int[0]));
        show("most dimensions", () -> Array.newInstance(int.class, new int[255]).getClass().getName().length());
        show("too many dimensions", () -> Array.newInstance(int[].class, new int[255]));
    }

    public static void main(String[] args) throws Exception {
        classes();
        members();
        hiddenMember();
        arrays();
    }
}
