// A thread that has lost track of its scoped values finds them on its stack, however hot the binding methods are.
// test: min-jdk 25
// test: flags --add-opens=java.base/java.lang=ALL-UNNAMED
// test: gc-stress 5000
import java.lang.reflect.Method;

public class ScopedBindings {
    static final ScopedValue<Integer> OUTER = ScopedValue.newInstance(), INNER = ScopedValue.newInstance();

    static Method setBindings, setCache;
    static long sum;

    static int afterForgetting() {
        Thread.yield();
        try {
            setBindings.invoke(null, (Object) null);
            setCache.invoke(null, (Object) null);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
        return OUTER.get() + 3 * INNER.orElse(-1);
    }

    static void bindOften() {
        for (int i = 0; i < 3000; i++) {
            int number = i;
            ScopedValue.where(OUTER, number).run(() -> {
                int inner = ScopedValue.where(INNER, number % 10).call(ScopedBindings::afterForgetting);
                sum += inner + afterForgetting();
            });
        }
    }

    public static void main(String[] args) throws Exception {
        setBindings = Thread.class.getDeclaredMethod("setScopedValueBindings", Object.class);
        setCache = Thread.class.getDeclaredMethod("setScopedValueCache", Object[].class);
        setBindings.setAccessible(true);
        setCache.setAccessible(true);
        bindOften();
        System.out.println(sum);
        Thread.startVirtualThread(ScopedBindings::bindOften).join();
        System.out.println(sum + " " + OUTER.isBound());
    }
}
