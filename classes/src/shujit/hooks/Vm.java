package shujit.hooks;

import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** The crossings between this package and the VM. Where a field is null, an index names an element. */
final class Vm {
    /** By class, the members that hooks have been shown, each under the VM's number for it. */
    private static final ClassValue<Map<Integer, Member>> MEMBERS = new ClassValue<>() {
        @Override
        protected Map<Integer, Member> computeValue(Class<?> type) {
            return new ConcurrentHashMap<>();
        }
    };

    private Vm() {}

    // The VM calls these.

    static Member member(Class<?> declarer, int number) {
        Map<Integer, Member> members = MEMBERS.get(declarer);
        Member known = members.get(number);
        if (known != null) return known;
        members.putIfAbsent(number, reflect(declarer, number));
        return members.get(number);
    }

    static Object offer(CreationHook hook, Class<?> type, int[] lengths, Class<?> creator, String method) {
        return hook.create(new Creation(type, Arrays.stream(lengths).boxed().toList(), creator, method));
    }

    static boolean unlockOrReport(Hook hook, Object target) {
        try {
            return hook.unlock(target);
        } catch (Throwable failure) {
            Thread.currentThread().getUncaughtExceptionHandler().uncaughtException(Thread.currentThread(), failure);
            return true;
        }
    }

    // The VM implements these.

    private static native Member reflect(Class<?> declarer, int number);

    static native Hook hookOf(Object object);

    static native Object make(Hook hook, Class<?> type, int length, Class<?>[] interfaces);

    static native <T> T during(CreationHook hook, Supplier<T> body);

    static native Object get(Hook hook, Object target, Field field, int index);

    static native void put(Hook hook, Object target, Field field, int index, Object value);

    static native Object compareAndExchange(
        Hook hook, Object target, Field field, int index, Object expected, Object value);

    static native int length(Hook hook, Object array);

    static native Object call(Hook hook, Object target, Executable method, Object[] arguments) throws Throwable;

    static native void lock(Hook hook, Object target);

    static native boolean unlock(Hook hook, Object target);

    static native boolean holdsLock(Hook hook, Object target);

    static native void await(Hook hook, Object target, long millis) throws InterruptedException;

    static native void signal(Hook hook, Object target, boolean all);

    static native int identityHash(Hook hook, Object target);

    static native Object cloneInstance(Hook hook, Object target);
}
