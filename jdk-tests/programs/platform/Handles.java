// Method handles, their combinators, mutable call sites, and VarHandles of every width.
import static java.lang.invoke.MethodHandles.*;
import static java.lang.invoke.MethodType.methodType;
import java.lang.invoke.*;
import java.nio.ByteOrder;
import java.util.*;

@SuppressWarnings("cast")
public class Handles {
    interface Probe { Object run(int i) throws Throwable; }
    static class Base { String who() { return "base"; } }
    static class Sub extends Base { String who() { return "sub"; } static Lookup inside() { return lookup(); } }
    static class Lazy { static { System.out.println("Lazy initialised"); } static int get() { return 1; } }
    static class Cell { byte b; boolean z; short s; char c; float f; double d; volatile long l; String text; final int fixed = 1; static int shared; }

    static double mixed(int a, long b, float c, double d, String e) { return a + b * 2 + c * 3 + d * 4 + e.length(); }
    static int divide(int a, int b) { return a / b; }
    static boolean even(int a) { return a % 2 == 0; }

    static void probe(String name, Probe probe) {
        String first = null, last = null;
        int h = 0;
        for (int i = 0; i < 20_000; i++) {
            try { last = String.valueOf(probe.run(i)); } catch (Throwable e) { last = e.getClass().getName(); i += 99; }
            if (first == null) first = last;
            h = h * 31 + last.hashCode();
        }
        System.out.println(name + ": first " + first + ", last " + last + ", all " + h);
    }

    public static void main(String[] args) throws Throwable {
        Lookup l = lookup();
        MethodHandle mixed = l.findStatic(Handles.class, "mixed", methodType(double.class, int.class, long.class, float.class, double.class, String.class));
        MethodHandle divide = l.findStatic(Handles.class, "divide", methodType(int.class, int.class, int.class));
        MethodHandle even = l.findStatic(Handles.class, "even", methodType(boolean.class, int.class));
        MethodHandle who = l.findVirtual(Base.class, "who", methodType(String.class));
        MethodHandle special = Sub.inside().findSpecial(Base.class, "who", methodType(String.class), Sub.class);
        MethodHandle size = l.findVirtual(Collection.class, "size", methodType(int.class));
        MethodHandle make = l.findConstructor(StringBuilder.class, methodType(void.class, String.class));
        MethodHandle list = l.findStatic(Arrays.class, "asList", methodType(List.class, Object[].class));
        MethodHandle lazy = l.findStatic(Lazy.class, "get", methodType(int.class));
        System.out.println("found: " + lazy + " " + l.revealDirect(size));
        probe("initialises on call", i -> (int) lazy.invokeExact());
        probe("exact", i -> (double) mixed.invokeExact(i, 1L << 33, 0.5f, 0.25, "abc"));
        probe("converting", i -> mixed.invoke((byte) i, Integer.valueOf(i), 'a', 2f, (Object) "abc"));
        probe("wrong type", i -> (long) divide.invokeExact(i, 1));
        probe("virtual and special", i -> (String) who.invokeExact((Base) (i % 3 == 0 ? new Base() : new Sub())) + (String) special.invokeExact(new Sub()));
        probe("null receiver", i -> who.invoke(null));
        probe("interface", i -> size.invoke(i % 2 == 0 ? List.of(1) : new HashSet<>()));
        probe("constructor and varargs", i -> list.invoke(make.invoke("b"), i, 2.0));
        MethodHandle caught = catchException(divide, ArithmeticException.class, dropArguments(constant(int.class, -1), 0, ArithmeticException.class));
        MethodHandle guarded = guardWithTest(even, permuteArguments(caught, divide.type(), 1, 0), caught);
        probe("guard, permute and catch", i -> (int) guarded.invokeExact(i % 50, 1000));
        MethodHandle loop = countedLoop(constant(int.class, 5), identity(int.class), dropArguments(insertArguments(divide, 1, 2), 1, int.class, int.class));
        MethodHandle spread = mixed.asSpreader(Object[].class, 3);
        probe("loop and spread", i -> spread.invoke((int) loop.invokeExact(i), 2L, new Object[] {1f, 2.0, ""}));
        MethodHandle widest = identity(long[].class).asCollector(long[].class, 120);
        System.out.println("120 longs: " + Arrays.stream((long[]) widest.invokeWithArguments(Collections.nCopies(120, 1L << 40))).sum());
        MutableCallSite site = new MutableCallSite(constant(int.class, 0));
        MethodHandle current = site.dynamicInvoker();
        probe("mutable site", i -> { if (i % 7000 == 6999) site.setTarget(constant(int.class, i)); return (int) current.invokeExact(); });
        probe("missing", i -> l.findStatic(Handles.class, "divide", methodType(void.class)));
        probe("not static", i -> l.findStatic(Base.class, "who", methodType(String.class)));
        probe("private", i -> l.findGetter(String.class, "hash", int.class));

        Cell cell = new Cell();
        VarHandle b = l.findVarHandle(Cell.class, "b", byte.class), z = l.findVarHandle(Cell.class, "z", boolean.class), s = l.findVarHandle(Cell.class, "s", short.class),
            f = l.findVarHandle(Cell.class, "f", float.class), wide = l.findVarHandle(Cell.class, "l", long.class), text = l.findVarHandle(Cell.class, "text", String.class),
            fixed = l.findVarHandle(Cell.class, "fixed", int.class), shared = l.findStaticVarHandle(Cell.class, "shared", int.class),
            element = arrayElementVarHandle(Object[].class), view = byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);
        // The old byte and short are dropped: OpenJDK 21 and 25 get them wrong once optimised.
        probe("narrow atomics", i -> {
            b.getAndAdd(cell, (byte) 77);
            s.getAndSet(cell, (short) -i);
            return cell.b + " " + z.getAndBitwiseXor(cell, true) + " " + cell.s + " " + (int) cell.c;
        });
        probe("wide atomics", i -> f.getAndAdd(cell, 0.5f) + " " + wide.compareAndExchange(cell, cell.l, cell.l + (1L << 32)) + " " + shared.getAndBitwiseOr(i));
        probe("reference atomics", i -> text.compareAndSet(cell, i % 2 == 0 ? cell.text : "other", "t" + i) + " " + text.getAcquire(cell));
        probe("atomics on a view", i -> view.getAndAdd(new byte[24], i % 5 * 4, 1L));
        probe("final field", i -> { fixed.set(cell, i); return i; });
        probe("array store check", i -> element.getAndSet(new String[1], 0, i));
        probe("byte view", i -> { byte[] bytes = new byte[11]; view.set(bytes, i % 4, (long) -i); return Arrays.toString(bytes); });
        probe("byte view out of range", i -> (long) view.get(new byte[11], 4));
    }
}
