import java.io.InputStream;
import java.lang.reflect.Method;

/** Reflection that gets hot must not ask a loader again for a class that it has defined. */
public class ForgetfulLoader extends ClassLoader {
    public static class Target {
        public static int twice(int value) { return 2 * value; }
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!name.endsWith("$Target")) return super.loadClass(name, resolve);
        try (InputStream in = ForgetfulLoader.class.getResourceAsStream(name + ".class")) {
            byte[] bytes = in.readAllBytes();
            return defineClass(name, bytes, 0, bytes.length);
        } catch (java.io.IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }

    public static void main(String[] args) throws Exception {
        Method twice = new ForgetfulLoader().loadClass("ForgetfulLoader$Target").getMethod("twice", int.class);
        int sum = 0;
        for (int i = 0; i < 200; i++) sum += (int) twice.invoke(null, i);
        System.out.println(sum);
    }
}
