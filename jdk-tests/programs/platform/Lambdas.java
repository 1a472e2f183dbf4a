// Lambdas, method references, string concatenation, records, sealed classes and nestmates.
import java.io.*;
import java.util.*;
import java.util.function.*;

public class Lambdas {
    interface Marker {}
    interface Loose<T> { T get(T t); }
    interface Tight { String get(String s); }
    interface Bridged extends Loose<String>, Tight {}
    sealed interface Shape permits Circle, Box {}
    record Circle(double radius) implements Shape { Circle { if (radius < 0) throw new IllegalArgumentException("radius " + radius); } }
    record Box(long wide, float high, char mark, boolean open, String name) implements Shape {}
    enum Op { ADD { int on(int a) { return a + 1; } }, NEGATE { int on(int a) { return -a; } }; abstract int on(int a); }
    private int secret = 5;

    class Inner extends Lambdas { Supplier<String> both() { return () -> super.name() + Lambdas.this.secret; } String name() { return "inner"; } }
    String name() { return "outer"; }
    static long widen(long v) { return v << 33; }
    static String join(Object... parts) { return Arrays.toString(parts); }

    @SuppressWarnings({"unchecked", "rawtypes"})
    static String all(int i) {
        byte b = (byte) i; long l = i * 0x100000001L; float f = i / 4f; double d = -i / 8.0; char c = (char) ('\u00fe' + i % 4); String none = null;
        Supplier<String> captures = () -> b + "\u0001" + l + '\u0002' + f + d + c + none + (i % 2 == 0) + (short) -i;
        Function<Integer, Long> adapts = Lambdas::widen;
        BiFunction<String, Integer, String> varargs = Lambdas::join;
        IntFunction<int[][]> arrays = int[][]::new;
        DoubleFunction<Shape> makes = Circle::new;
        Bridged bridged = s -> s + i;
        String raw;
        try { raw = "" + ((Function) adapts).apply(i % 100 == 0 ? "text" : i); } catch (ClassCastException e) { raw = "ClassCastException"; }
        Box box = new Box(l, Float.NaN, c, true, none);
        return String.join("\n", "captures " + captures.get().replace('\u0001', '|').replace('\u0002', '|'), "adapts " + adapts.apply(i) + " " + raw, "varargs " + varargs.apply("a", i),
            "constructors " + arrays.apply(i & 3).length + " " + makes.apply(f), "bridges " + ((Loose<String>) bridged).get("l") + ((Tight) bridged).get("t"),
            "record " + box.equals(new Box(l, Float.NaN, c, true, null)) + " " + new Circle(0.0).equals(new Circle(-0.0)) + " " + box,
            "nest " + new Lambdas().new Inner().both().get() + " " + Op.values()[i & 1].on(i));
    }

    public static void main(String[] args) throws Exception {
        System.out.println(all(200));
        int h = 0;
        for (int i = 0; i < 10_000; i++) h = h * 31 + all(i).hashCode();
        System.out.println("hot: " + h + "\n" + all(203));

        int offset = args.length + 3;
        IntUnaryOperator saved = (IntUnaryOperator & Serializable & Marker) x -> x + offset;
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) { out.writeObject(saved); }
        Object back = new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
        System.out.println("serializable: " + ((IntUnaryOperator) back).applyAsInt(4) + ", marker " + (back instanceof Marker) + ", synthetic " + back.getClass().isSynthetic()
            + ", host " + back.getClass().getNestHost().getName());
        try { String none = null; Supplier<Integer> bound = none::length; } catch (NullPointerException e) { System.out.println("bound to null: " + e.getClass().getName()); }
        System.out.println("components: " + Arrays.toString(Box.class.getRecordComponents()));
        System.out.println("permitted: " + new TreeSet<>(Arrays.stream(Shape.class.getPermittedSubclasses()).map(Class::getName).toList()) + ", sealed " + Shape.class.isSealed());
        System.out.println("nest members: " + new TreeSet<>(Arrays.stream(Inner.class.getNestMembers()).map(Class::getName).toList()));
    }
}
