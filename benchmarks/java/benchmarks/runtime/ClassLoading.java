package benchmarks.runtime;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;

/** Loads and initialises that many small classes in a new loader. */
final class ClassLoading extends RuntimeCosts {
    private static final int METHODS = 10;

    private final Map<String, byte[]> files = new HashMap<>();

    ClassLoading(int classes) {
        super("Class loading", classes, "classes", classes);
    }

    @Override
    protected void setUp(int classes) throws IOException {
        for (int i = 0; i < classes; i++) {
            ClassWriter writer = new ClassWriter("C" + i);
            for (int j = 0; j < METHODS; j++) {
                writer.constantMethod("method" + j, j);
            }
            files.put("C" + i, writer.toByteArray());
        }
    }

    @Override
    protected long run(int classes) throws ClassNotFoundException {
        ClassLoader loader = new MemoryLoader(files);
        long sum = 0;
        for (String name : files.keySet()) {
            sum += Integer.parseInt(Class.forName(name, true, loader).getName().substring(1));
        }
        return sum;
    }
}
