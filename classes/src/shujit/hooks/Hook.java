package shujit.hooks;

import java.lang.reflect.Array;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.util.List;

/**
 * What using an object means. A hook makes its objects, and the VM then calls it for each use of
 * them, by bytecode, reflection, a handle, {@code Unsafe} or native code.
 *
 * <p>Every method starts with the plain meaning, so an override can fall through with {@code
 * super}. The VM has already made the null, bounds and store checks. Primitives are boxed, and a
 * value of the wrong type is refused with an exception. A hook that uses its own object is called
 * again.
 */
public abstract class Hook {
    /** Makes a hook that changes nothing. */
    protected Hook() {}

    /** The hook that made {@code object}, or null if none did. */
    public static Hook of(Object object) {
        return Vm.hookOf(object);
    }

    /**
     * Makes a hooked instance on which no constructor has run. Casts and calls also accept it as
     * any of {@code interfaces}; their abstract methods are for {@link #call} to implement.
     *
     * @throws IllegalArgumentException if the class cannot be hooked, or is final and is given
     *     interfaces
     */
    public final <T> T newInstance(Class<T> type, Class<?>... interfaces) {
        if (type.isArray()) throw new IllegalArgumentException(type.getName() + " needs a length");
        return type.cast(Vm.make(this, type, 0, interfaces));
    }

    /** Makes a hooked array. Its elements take no memory unless the plain meaning is used. */
    public final <T> T newArray(Class<T> type, int length) {
        if (!type.isArray()) throw new IllegalArgumentException(type.getName() + " is not an array class");
        return type.cast(Vm.make(this, type, length, new Class<?>[0]));
    }

    /** Makes what {@code creation} asks for, hooked at every level: {@code hook::create} is a {@link CreationHook}. */
    public final Object create(Creation creation) {
        return creation.type().isArray() ? newArrays(creation.type(), creation.lengths()) : newInstance(creation.type());
    }

    private Object newArrays(Class<?> type, List<Integer> lengths) {
        Object array = newArray(type, lengths.get(0));
        List<Integer> inner = lengths.subList(1, lengths.size());
        for (int i = 0; !inner.isEmpty() && i < lengths.get(0); i++) {
            ((Object[]) array)[i] = newArrays(type.getComponentType(), inner);
        }
        return array;
    }

    /** Reads a field. */
    protected Object getField(Object target, Field field) {
        return Vm.get(this, target, field, 0);
    }

    /** Writes a field. */
    protected void setField(Object target, Field field, Object value) {
        Vm.put(this, target, field, 0, value);
    }

    /** Atomically writes a field if it has the bits of {@code expected}, and gives what it had. */
    protected Object compareAndExchangeField(Object target, Field field, Object expected, Object value) {
        return Vm.compareAndExchange(this, target, field, 0, expected, value);
    }

    /** Reads an element. */
    protected Object getElement(Object array, int index) {
        return Vm.get(this, array, null, index);
    }

    /** Writes an element. */
    protected void setElement(Object array, int index, Object value) {
        Vm.put(this, array, null, index, value);
    }

    /** Atomically writes an element if it has the bits of {@code expected}, and gives what it had. */
    protected Object compareAndExchangeElement(Object array, int index, Object expected, Object value) {
        return Vm.compareAndExchange(this, array, null, index, expected, value);
    }

    /** {@code array.length}. Bounds are checked against the length that the array was made with. */
    protected int length(Object array) {
        return Vm.length(this, array);
    }

    /** Fills {@code buffer}, a plain array of the same class, with the elements from {@code start} on. */
    protected void readElements(Object array, int start, Object buffer) {
        for (int i = 0, count = Array.getLength(buffer); i < count; i++) {
            Array.set(buffer, i, getElement(array, start + i));
        }
    }

    /** Overwrites the elements from {@code start} on with all of {@code buffer}, a plain array of the same class. */
    protected void writeElements(Object array, int start, Object buffer) {
        for (int i = 0, count = Array.getLength(buffer); i < count; i++) {
            setElement(array, start + i, Array.get(buffer, i));
        }
    }

    /**
     * Runs a constructor or an instance method, which is already selected. The methods of {@code
     * Object} never come here: they are made of the other operations.
     */
    protected Object call(Object target, Executable method, Object[] arguments) throws Throwable {
        return Vm.call(this, target, method, arguments);
    }

    /** Enters the object's monitor, perhaps again. */
    protected void lock(Object target) {
        Vm.lock(this, target);
    }

    /**
     * Leaves the object's monitor, and tells whether it was held. What this throws goes to the
     * thread's uncaught-exception handler, since {@code javac}'s code would retry for ever.
     */
    protected boolean unlock(Object target) {
        return Vm.unlock(this, target);
    }

    /** {@code Thread.holdsLock(target)}. */
    protected boolean holdsLock(Object target) {
        return Vm.holdsLock(this, target);
    }

    /** {@code target.wait(millis)}. */
    protected void await(Object target, long millis) throws InterruptedException {
        Vm.await(this, target, millis);
    }

    /** {@code target.notifyAll()}, or {@code target.notify()}. */
    protected void signal(Object target, boolean all) {
        Vm.signal(this, target, all);
    }

    /** {@code System.identityHashCode(target)}, which must never change. */
    protected int identityHash(Object target) {
        return Vm.identityHash(this, target);
    }

    /** {@code Object.clone} of a {@code Cloneable} instance: by default a plain one with the same fields. */
    protected Object cloneInstance(Object target) {
        return Vm.cloneInstance(this, target);
    }
}
