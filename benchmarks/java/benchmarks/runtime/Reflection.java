package benchmarks.runtime;

import java.io.IOException;

/** Looks up and invokes each method of a class that has that many. */
final class Reflection extends RuntimeCosts {
    private Class<?> target;
    private String[] names;

    Reflection(int methods) {
        super("Reflection", methods, "calls", methods);
    }

    @Override
    protected void setUp(int methods) throws IOException, ClassNotFoundException {
        ClassWriter writer = new ClassWriter("Target");
        names = new String[methods];
        for (int i = 0; i < methods; i++) {
            names[i] = "method" + i;
            writer.constantMethod(names[i], i);
        }
        target = MemoryLoader.initialize("Target", writer.toByteArray());
    }

    @Override
    protected long run(int methods) throws ReflectiveOperationException {
        long sum = 0;
        for (String name : names) {
            sum += (Integer) target.getDeclaredMethod(name).invoke(null);
        }
        return sum;
    }
}
