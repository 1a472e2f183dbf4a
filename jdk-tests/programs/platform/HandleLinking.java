// How method handles find their members, what they say of them, and how they fail.
// test: flags -esa
import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleInfo;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.SwitchPoint;
import java.lang.invoke.VarHandle;
import java.lang.invoke.VolatileCallSite;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.List;

public class HandleLinking {
    static final MethodHandles.Lookup LOOKUP = MethodHandles.lookup();
    static final MethodType TEXT = methodType(String.class);

    interface Probe { Object run() throws Throwable; }

    interface Named {
        String name();

        default String greeting() { return "hello " + name(); }

        private String secret() { return "secret"; }

        static String origin() { return "origin"; }
    }

    abstract static class Base implements Named {
        static long counter = 7;
        final int fixed = Integer.parseInt("1");

        final String sealed() { return "sealed"; }

        abstract String missing();
    }

    static class Leaf extends Base {
        static final MethodHandles.Lookup INSIDE = MethodHandles.lookup();

        @Override public String name() { return "leaf"; }

        @Override String missing() { return "present"; }
    }

    static class Broken {
        static int value = Integer.parseInt("broken");
    }

    record Point(int x) {}

    static void show(String name, Probe probe) {
        try {
            System.out.println(name + ": " + probe.run());
        } catch (Throwable thrown) {
            Throwable cause = thrown.getCause();
            System.out.println(name + ": " + thrown.getClass() + (cause == null ? "" : " from " + cause.getClass()));
        }
    }

    static String call(MethodHandle handle, Object... arguments) throws Throwable {
        MethodHandleInfo info = LOOKUP.revealDirect(handle);
        return info + " " + Modifier.toString(info.getModifiers() & (Modifier.PUBLIC | Modifier.STATIC | Modifier.FINAL)) + " gives " + handle.invokeWithArguments(arguments);
    }

    static MethodHandle setter(Class<?> type, String name) throws ReflectiveOperationException {
        Field field = type.getDeclaredField(name);
        field.setAccessible(true);
        return LOOKUP.unreflectSetter(field);
    }

    static void methods(Leaf leaf) {
        for (Class<?> type : List.of(Named.class, Base.class, Leaf.class)) {
            for (String name : List.of("name", "greeting", "secret", "origin", "sealed", "missing")) {
                String label = type.getSimpleName() + "." + name;
                show("virtual " + label, () -> call(LOOKUP.findVirtual(type, name, TEXT), leaf));
                show("static " + label, () -> call(LOOKUP.findStatic(type, name, TEXT)));
                show("special " + label, () -> Leaf.INSIDE.findSpecial(type, name, TEXT, Leaf.class).invoke(leaf));
                show("reflected " + label, () -> call(LOOKUP.unreflect(type.getDeclaredMethod(name)), leaf));
                show("public " + label, () -> MethodHandles.publicLookup().findVirtual(type, name, TEXT));
            }
        }
        show("Object's", () -> call(LOOKUP.findVirtual(List.class, "toString", TEXT), List.of(1)));
        show("Object's final", () -> call(LOOKUP.findVirtual(Named.class, "getClass", methodType(Class.class)), leaf));
        show("array clone", () -> LOOKUP.findVirtual(int[].class, "clone", methodType(Object.class)).invoke(new int[1]).getClass());
        show("primitive", () -> LOOKUP.findVirtual(int.class, "toString", TEXT));
        show("abstract class", () -> LOOKUP.findConstructor(Base.class, methodType(void.class)).invoke());
        show("constructor", () -> call(LOOKUP.unreflectConstructor(Point.class.getDeclaredConstructor(int.class)), 3));
        show("initialiser", () -> LOOKUP.findStatic(Base.class, "<clinit>", methodType(void.class)));
        show("not an instance", () -> LOOKUP.findVirtual(Named.class, "name", TEXT).invoke("text"));
        show("native", () -> LOOKUP.findStatic(Float.class, "intBitsToFloat", methodType(float.class, int.class)).invoke(1));
        show("caller", () -> LOOKUP.findStatic(Class.class, "forName", methodType(Class.class, String.class)).invoke("HandleLinking"));
    }

    static void fields(Leaf leaf) {
        show("inherited static", () -> call(LOOKUP.findStaticGetter(Leaf.class, "counter", long.class)));
        show("static setter", () -> call(setter(Base.class, "counter"), 8L) + Base.counter);
        show("static as instance", () -> LOOKUP.findGetter(Base.class, "counter", long.class));
        show("wrong type", () -> LOOKUP.findGetter(Base.class, "fixed", long.class));
        show("final", () -> LOOKUP.findSetter(Base.class, "fixed", int.class));
        show("opened final", () -> call(setter(Base.class, "fixed"), leaf, 2) + leaf.fixed);
        show("record's final", () -> setter(Point.class, "x"));
        show("failing initialiser", () -> LOOKUP.findStaticGetter(Broken.class, "value", int.class).invoke());
    }

    static void invokers() throws Throwable {
        MethodHandle one = MethodHandles.constant(int.class, 1), two = MethodHandles.constant(int.class, 2);
        for (String name : List.of("invoke", "invokeExact")) {
            show("found " + name, () -> LOOKUP.findVirtual(MethodHandle.class, name, one.type()).invoke(one));
            show("reflected " + name, () -> MethodHandle.class.getMethod(name, Object[].class).invoke(one, (Object) null));
            show("unreflected " + name, () -> LOOKUP.unreflect(MethodHandle.class.getMethod(name, Object[].class)).invoke(one));
        }
        VarHandle counter = LOOKUP.findStaticVarHandle(Base.class, "counter", long.class);
        show("found get", () -> LOOKUP.findVirtual(VarHandle.class, "get", methodType(long.class)).invoke(counter));
        if (Runtime.version().feature() >= 25) { // Earlier JVMs forget the exception that is specified.
            show("reflected get", () -> VarHandle.class.getMethod("get", Object[].class).invoke(counter, (Object) null));
        }
        show("null handle", () -> (int) ((MethodHandle) null).invokeExact());
        show("proxy", () -> MethodHandleProxies.asInterfaceInstance(Runnable.class, one) != null);

        VolatileCallSite site = new VolatileCallSite(one);
        SwitchPoint point = new SwitchPoint();
        MethodHandle current = site.dynamicInvoker(), guarded = point.guardWithTest(one, two);
        show("before", () -> current.invoke() + " " + guarded.invoke());
        site.setTarget(two);
        SwitchPoint.invalidateAll(new SwitchPoint[] {point});
        show("after", () -> current.invoke() + " " + guarded.invoke());
    }

    public static void main(String[] args) throws Throwable {
        methods(new Leaf());
        fields(new Leaf());
        invokers();
    }
}
