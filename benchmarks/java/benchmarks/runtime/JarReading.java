package benchmarks.runtime;

import java.io.DataInputStream;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.JarOutputStream;

/** Opens a jar with that many compressed entries, and finds and reads each. */
final class JarReading extends RuntimeCosts {
    private static final int ENTRY_BYTES = 2048;

    private File file;

    JarReading(int entries) {
        super("Jar reading", entries, "entries", entries);
    }

    @Override
    protected void setUp(int entries) throws IOException {
        file = File.createTempFile("benchmark", ".jar");
        file.deleteOnExit();
        try (JarOutputStream jar = new JarOutputStream(new FileOutputStream(file))) {
            for (int i = 0; i < entries; i++) {
                ByteBuffer contents = ByteBuffer.allocate(ENTRY_BYTES);
                for (int value = i; contents.hasRemaining(); value++) {
                    contents.putInt(value);
                }
                jar.putNextEntry(new JarEntry("data/" + i));
                jar.write(contents.array());
            }
        }
    }

    @Override
    protected long run(int entries) throws IOException {
        long sum = 0;
        byte[] contents = new byte[ENTRY_BYTES];
        try (JarFile jar = new JarFile(file)) {
            for (int i = 0; i < entries; i++) {
                try (DataInputStream entry = new DataInputStream(jar.getInputStream(jar.getEntry("data/" + i)))) {
                    entry.readFully(contents);
                }
                sum += ByteBuffer.wrap(contents).getInt();
            }
        }
        return sum;
    }
}
