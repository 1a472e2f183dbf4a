import java.lang.reflect.Array;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import shujit.hooks.Creation;
import shujit.hooks.Hook;

/** Keeps all of one object's state outside it, so that whatever goes round the hook finds zeros. */
final class Elsewhere extends Hook {
    static final int HASH = 0x7654_3210;

    final List<String> calls = new ArrayList<>();
    final ReentrantLock monitor = new ReentrantLock();
    int bulkCopies, singleElements, lengths;

    private final Condition signalled = monitor.newCondition();
    private final Map<Field, Object> fields = new HashMap<>();
    private Object elements;

    static Object make(Creation creation) {
        return creation.type().isArray() ? array(creation.type(), creation.lengths()) : new Elsewhere().create(creation);
    }

    static <T> T array(Class<T> type, List<Integer> lengths) {
        Elsewhere hook = new Elsewhere();
        hook.elements = Array.newInstance(type.getComponentType(), lengths.get(0));
        for (int i = 0; lengths.size() > 1 && i < lengths.get(0); i++) {
            Array.set(hook.elements, i, array(type.getComponentType(), lengths.subList(1, lengths.size())));
        }
        return hook.newArray(type, lengths.get(0));
    }

    static Elsewhere behind(Object object) {
        return (Elsewhere) Hook.of(object);
    }

    @Override
    protected synchronized Object getField(Object target, Field field) {
        return fields.containsKey(field) ? fields.get(field) : super.getField(target, field);
    }

    @Override
    protected synchronized void setField(Object target, Field field, Object value) {
        fields.put(field, value);
    }

    @Override
    protected synchronized Object compareAndExchangeField(Object target, Field field, Object expected, Object value) {
        Object found = getField(target, field);
        if (same(field.getType(), found, expected)) setField(target, field, value);
        return found;
    }

    @Override
    protected synchronized Object compareAndExchangeElement(Object array, int index, Object expected, Object value) {
        Object found = getElement(array, index);
        if (same(array.getClass().getComponentType(), found, expected)) setElement(array, index, value);
        return found;
    }

    private static boolean same(Class<?> type, Object one, Object other) {
        return type.isPrimitive() ? Objects.equals(one, other) : one == other;
    }

    @Override
    protected Object getElement(Object array, int index) {
        singleElements++;
        return Array.get(elements, index);
    }

    @Override
    protected void setElement(Object array, int index, Object value) {
        singleElements++;
        Array.set(elements, index, value);
    }

    @Override
    protected int length(Object array) {
        lengths++;
        return super.length(array);
    }

    @Override
    protected void readElements(Object array, int start, Object buffer) {
        bulkCopies++;
        System.arraycopy(elements, start, buffer, 0, Array.getLength(buffer));
    }

    @Override
    protected void writeElements(Object array, int start, Object buffer) {
        bulkCopies++;
        System.arraycopy(buffer, 0, elements, start, Array.getLength(buffer));
    }

    @Override
    protected Object call(Object target, Executable method, Object[] arguments) throws Throwable {
        synchronized (this) {
            calls.add(method instanceof java.lang.reflect.Method ? method.getName() : "<init>");
        }
        return super.call(target, method, arguments);
    }

    @Override
    protected void lock(Object target) {
        monitor.lock();
    }

    @Override
    protected boolean unlock(Object target) {
        if (!monitor.isHeldByCurrentThread()) return false;
        monitor.unlock();
        return true;
    }

    @Override
    protected boolean holdsLock(Object target) {
        return monitor.isHeldByCurrentThread();
    }

    @Override
    protected void await(Object target, long millis) throws InterruptedException {
        signalled.await(millis == 0 ? Long.MAX_VALUE : millis, TimeUnit.MILLISECONDS);
    }

    @Override
    protected void signal(Object target, boolean all) {
        signalled.signalAll();
    }

    @Override
    protected int identityHash(Object target) {
        return HASH;
    }
}
