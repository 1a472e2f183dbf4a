// What the verifier leaves to run time: monitors that a method does not pair, and invokespecial's receiver in an interface.
import java.io.*;
import java.lang.reflect.*;

public class Unpaired {
    static final int ACONST_NULL = 1, ALOAD_0 = 42, RETURN = 177, INVOKESPECIAL = 183, INVOKESTATIC = 184, ATHROW = 191, MONITORENTER = 194, MONITOREXIT = 195;
    static final int ASTORE_0 = 75, JSR = 168, RET = 169;
    static final int PUBLIC = 1, PUBLIC_INTERFACE = 0x601, OWN_METHOD = 10, FORWARDER = 15, STACK_MAP = 16;

    /** An interface T with a private method p, a method n(Object) that calls it, and a method m(Object) with this code. */
    static Method define(int... code) throws Exception { return defineAs(52, 0, code); }

    /** Before version 52, T is a class with only m. Unless it is 0, a handler at this offset catches whatever the code before it throws. */
    static Method defineAs(int version, int handler, int... code) throws Exception {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeInt(0xcafebabe);
        out.writeInt(version);
        boolean isOld = version < 52;
        Object[] pool = {"T", new int[] {7, 1}, "java/lang/Object", new int[] {7, 3}, "m", "(Ljava/lang/Object;)V", "p", "()V",
            new int[] {12, 7, 8}, new int[] {11, 2, 9}, "Code", "n", "(Ljava/lang/Object;)V", new int[] {12, 12, 13}, new int[] {11, 2, 14}, "StackMapTable"};
        out.writeShort(pool.length + 1);
        for (Object entry : pool) {
            if (entry instanceof int[] parts) { out.write(parts[0]); for (int i = 1; i < parts.length; i++) out.writeShort(parts[i]); }
            else { out.write(1); out.writeUTF((String) entry); }
        }
        for (int value : new int[] {isOld ? PUBLIC : PUBLIC_INTERFACE, 2, 4, 0, 0, isOld ? 1 : 3}) out.writeShort(value);
        if (!isOld) method(out, 0x2, 7, 8, 0, RETURN);
        if (!isOld) method(out, 0x9, 12, 13, 0, ALOAD_0, INVOKESPECIAL, 0, OWN_METHOD, RETURN);
        method(out, 0x9, 5, 6, handler, code);
        out.writeShort(0);
        return new ClassLoader() { final Class<?> type = defineClass("T", bytes.toByteArray(), 0, bytes.size()); }.type.getMethod("m", Object.class);
    }

    static void method(DataOutputStream out, int access, int name, int descriptor, int handler, int... code) throws IOException {
        // The handler's frame has an Object on the stack.
        int[] tables = handler == 0 ? new int[2] : new int[] {1, 0, handler, handler, 0, 1, STACK_MAP, 0, 6, 1, 64 + handler << 8 | 7, 4};
        for (int value : new int[] {access, name, descriptor, 1, 11, 0, code.length + 8 + 2 * tables.length, 2, 1, 0, code.length}) out.writeShort(value);
        for (int b : code) out.write(b);
        for (int value : tables) out.writeShort(value);
    }

    static void run(String label, Method method, Object argument) throws Exception {
        String outcome = "returned";
        for (int i = 0; i < 300; i++) {
            try { method.invoke(null, argument); } catch (InvocationTargetException e) { outcome = e.getCause().getClass().getSimpleName(); }
        }
        System.out.println(label + ": " + outcome + ", holds " + Thread.holdsLock(argument));
    }

    public static void main(String[] args) throws Exception {
        run("paired", define(ALOAD_0, MONITORENTER, ALOAD_0, MONITOREXIT, RETURN), new Object());
        run("returns", define(ALOAD_0, MONITORENTER, RETURN), new Object());
        run("catches its return", defineAs(52, 3, ALOAD_0, MONITORENTER, RETURN, ALOAD_0, MONITOREXIT, RETURN), new Object());
        run("calls a subroutine", defineAs(49, 0, ALOAD_0, MONITORENTER, JSR, 0, 4, RETURN, ASTORE_0, RET, 0), new Object());
        run("twice", define(ALOAD_0, MONITORENTER, ALOAD_0, MONITORENTER, ALOAD_0, MONITOREXIT, RETURN), new Object());
        run("throws", define(ALOAD_0, MONITORENTER, ACONST_NULL, ATHROW), new Object());
        Object callers = new Object();
        synchronized (callers) { run("the caller's", define(ALOAD_0, MONITOREXIT, RETURN), callers); }
        // The verifier lets any object pass for an interface.
        Method special = define(ALOAD_0, INVOKESTATIC, 0, FORWARDER, RETURN);
        run("stranger", special, "no T");
        Class<?> type = special.getDeclaringClass();
        run("implementer", special, Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (proxy, method, arguments) -> null));
    }
}
