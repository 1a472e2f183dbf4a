// Reflective calls and fields, class metadata, annotations, proxies and serialization.
// test: gc-stress 20000
import java.io.*;
import java.lang.annotation.*;
import java.lang.reflect.*;
import java.util.*;
import java.util.concurrent.Callable;

@SuppressWarnings("serial")
public class Reflection {
    @Retention(RetentionPolicy.RUNTIME) @Inherited @interface Tag { String value() default "none"; long[] sizes() default {1, 2}; Class<?> type() default int[].class; Thread.State state() default Thread.State.NEW; }
    @Retention(RetentionPolicy.RUNTIME) @Target(ElementType.TYPE_USE) @interface Used { double value(); }
    @Tag("base") protected static abstract class Base<T extends Comparable<T>> { abstract T pick(T t) throws IOException; }
    static class Sample extends Base<String> {
        private final long fixed = Long.parseLong("1");
        static final Object CONSTANT = new Object();
        transient volatile List<@Used(1.5) ? extends Number> list;
        @Tag(sizes = 1L << 40) synchronized String pick(@Tag("p") final String text) { return text.substring(1); }
        static double sum(byte a, long b, float c, char... rest) { return a + b + c + rest.length; }
    }
    interface Service { int twice(int x); void fail() throws IOException; default String hello() { return "hello " + twice(2); } }
    static class Unsaved { int made = 7; }
    static class Saved extends Unsaved implements Serializable { static { new Object(); } final int value; transient int lost = 3; Object self = this; Saved(int v) { value = v; made = 8; } }
    record Point(int x, List<String> names) implements Serializable {}

    static void show(String label, Callable<Object> action) {
        Object result;
        try { result = action.call(); } catch (InvocationTargetException | UndeclaredThrowableException e) { result = e.getClass().getSimpleName() + " of " + e.getCause().getClass().getName(); }
        catch (Exception e) { result = e.getClass().getName(); }
        System.out.println(label + ": " + result);
    }
    static Object copy(Object o) throws Exception {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) { out.writeObject(o); }
        return new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    }

    public static void main(String[] args) throws Exception {
        class Local {}
        for (Class<?> c : new Class<?>[] {int.class, void.class, int[][].class, Base.class, Base[].class, Tag.class, Local.class, new Object() {}.getClass(), Point.class}) {
            System.out.println(c.getName() + ": '" + c.getSimpleName() + "' " + c.getCanonicalName() + " [" + Modifier.toString(c.getModifiers()) + "] extends " + c.getSuperclass()
                + Arrays.toString(c.getInterfaces()) + " in " + c.getDeclaringClass() + " " + c.getEnclosingMethod());
        }
        Arrays.stream(Sample.class.getDeclaredMethods()).map(m -> m.toGenericString() + (m.isBridge() ? " bridge" : " " + Arrays.toString(m.getParameters()))).sorted().forEach(System.out::println);
        Arrays.stream(Sample.class.getDeclaredFields()).map(f -> f.toGenericString() + " as " + f.getAnnotatedType()).sorted().forEach(System.out::println);
        Method pick = Sample.class.getDeclaredMethod("pick", String.class), inherited = Base.class.getDeclaredMethod("pick", Comparable.class);
        Method sum = Sample.class.getDeclaredMethod("sum", byte.class, long.class, float.class, char[].class);
        Tag tag = Sample.class.getAnnotation(Tag.class);
        System.out.println("annotations: " + tag.value() + " " + tag.type() + " " + tag.state() + " " + pick.getAnnotation(Tag.class).sizes()[0] + " " + ((Tag) pick.getParameterAnnotations()[0][0]).value());
        System.out.println("generics: " + Sample.class.getGenericSuperclass() + " " + inherited.toGenericString());

        Service proxy = (Service) Proxy.newProxyInstance(Service.class.getClassLoader(), new Class<?>[] {Service.class}, (self, method, given) -> {
            if (method.isDefault()) return InvocationHandler.invokeDefault(self, method, given);
            if (method.getName().equals("twice")) return (int) given[0] < 0 ? null : (int) given[0] * 2;
            throw new IOException();
        });
        Field fixed = Sample.class.getDeclaredField("fixed"), constant = Sample.class.getDeclaredField("CONSTANT");
        fixed.setAccessible(true);
        constant.setAccessible(true);
        Constructor<Sample> make = Sample.class.getDeclaredConstructor();
        for (String phase : List.of("cold ", "hot ")) {
            show(phase + "widening", () -> sum.invoke(null, (byte) 1, 'a', 5L, new char[2]));
            show(phase + "narrowing", () -> sum.invoke(null, 1, 2, 3, null));
            show(phase + "null for a primitive", () -> sum.invoke(null, null, 2, 3, null));
            show(phase + "too few", () -> sum.invoke(null));
            show(phase + "virtual", () -> inherited.invoke(new Sample(), "abc"));
            show(phase + "throws", () -> pick.invoke(new Sample(), ""));
            show(phase + "wrong receiver", () -> pick.invoke("x", "y"));
            show(phase + "null receiver", () -> pick.invoke(null, "y"));
            show(phase + "static final", () -> { constant.set(null, 1); return "set"; });
            show(phase + "proxy", proxy::hello);
            show(phase + "proxy returns null", () -> proxy.twice(-1));
            show(phase + "proxy throws", () -> { proxy.fail(); return null; });
            show(phase + "proxy throws undeclared", proxy::toString);
            double total = 0;
            for (int i = 0; i < 20_000; i++) {
                Sample s = make.newInstance();
                fixed.setInt(s, i);
                total += (double) sum.invoke(null, (byte) i, fixed.get(s), 0.5f, new char[0]) + ((String) pick.invoke(s, "abc")).length() + proxy.twice(i);
            }
            System.out.println(phase + "total: " + total);
        }
        show("closed module", () -> { String.class.getDeclaredField("value").setAccessible(true); return "opened"; });
        show("private elsewhere", () -> Runtime.class.getDeclaredConstructor().newInstance());
        show("array widening", () -> { Object a = Array.newInstance(double.class, 2, 3); Array.setChar(Array.get(a, 1), 2, 'a'); return Arrays.deepToString((Object[]) a); });
        show("array narrowing", () -> Array.getInt(new long[1], 0));
        show("array of void", () -> Array.newInstance(void.class, 1));
        for (String name : List.of("[[Ljava.lang.String;", "[J", "java/lang/String", "int", "[V", "[Lmissing;", "")) show("forName " + name, () -> Class.forName(name));
        Saved saved = (Saved) copy(new Saved(5));
        System.out.println("serialized: " + saved.value + " " + saved.lost + " " + saved.made + " " + (saved.self == saved) + " " + copy(new Point(1, List.of("a"))) + " " + copy(new TreeMap<>(Map.of(1, Thread.State.NEW))));
        System.out.println("serial version: " + ObjectStreamClass.lookup(Saved.class).getSerialVersionUID() + " " + ObjectStreamClass.lookup(long[].class).getSerialVersionUID());
    }
}
