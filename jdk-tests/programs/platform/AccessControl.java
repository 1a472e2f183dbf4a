// Access-control contexts, and a security manager where the JDK still has one.
// test: gc-stress 5000
import java.io.InputStream;
import java.security.*;
import java.util.*;
import java.util.function.Supplier;

@SuppressWarnings("removal")
public class AccessControl {
    static final Permission PERMISSION = new PropertyPermission("user.home", "read");

    /** Defined a second time, in a domain with no permissions. */
    public static class Sandboxed implements java.util.function.Function<Supplier<String>, String> {
        public String apply(Supplier<String> action) { return action.get(); }
    }

    static class Manager extends SecurityManager {
        List<Class<?>> context() { return List.of(getClassContext()); }
    }

    static String check() {
        try { AccessController.checkPermission(PERMISSION); return "granted"; } catch (AccessControlException e) { return "denied"; }
    }

    static String privileged(AccessControlContext context) {
        return AccessController.doPrivileged((PrivilegedAction<String>) AccessControl::check, context);
    }

    static String inThread() {
        String[] result = new String[1];
        Thread thread = new Thread(() -> result[0] = privileged(null) + " " + check());
        thread.start();
        try { thread.join(); } catch (InterruptedException e) { throw new IllegalStateException(e); }
        return result[0];
    }

    @SuppressWarnings("unchecked")
    public static void main(String[] args) throws Exception {
        if (Runtime.version().feature() > 23) {
            System.out.println(privileged(null));
            return;
        }
        ProtectionDomain powerless = new ProtectionDomain(null, new Permissions());
        byte[] bytes;
        try (InputStream in = AccessControl.class.getResourceAsStream("AccessControl$Sandboxed.class")) { bytes = in.readAllBytes(); }
        var loader = new ClassLoader() { Class<?> define() { return defineClass(null, bytes, 0, bytes.length, powerless); } };
        var sandbox = (java.util.function.Function<Supplier<String>, String>) loader.define().getConstructor().newInstance();
        Policy.setPolicy(new Policy() { @Override public boolean implies(ProtectionDomain domain, Permission permission) { return true; } });
        AccessControlContext restricted = new AccessControlContext(new ProtectionDomain[] {powerless});
        for (int i = 0; i <= 3000; i++) {
            List<String> results = List.of(check(), sandbox.apply(AccessControl::check), sandbox.apply(() -> privileged(null)), privileged(restricted),
                AccessController.doPrivileged((PrivilegedAction<String>) () -> sandbox.apply(AccessControl::check)));
            if (i % 3000 == 0) System.out.println(results);
        }
        System.out.println("inherited: " + inThread() + ", " + sandbox.apply(AccessControl::inThread));
        System.out.println("class context: " + Manager.class.getDeclaredMethod("context").invoke(new Manager()));
    }
}
