import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** Touching a part of a mapped file that is gone throws, and the program goes on. */
public class TruncatedMapping {
    static int sink;

    static void attempt(String name, Runnable access) {
        try {
            access.run();
            // HotSpot delivers the error late, at a call into the VM.
            for (int i = 0; i < 10; i++) Thread.sleep(1);
            System.out.println(name + " succeeded");
        } catch (InternalError | InterruptedException error) {
            System.out.println(name + " threw " + error.getClass());
        }
    }

    static int read(MappedByteBuffer buffer, int at) { return buffer.getInt(at); }

    public static void main(String[] args) throws Exception {
        Path file = Files.createTempFile("mapping", null);
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE, StandardOpenOption.DELETE_ON_CLOSE)) {
            MappedByteBuffer buffer = channel.map(FileChannel.MapMode.READ_WRITE, 0, 1 << 16);
            channel.truncate(100);
            attempt("a load of what is left", () -> sink = buffer.getInt(8));
            attempt("a load", () -> sink = buffer.getInt(1 << 15));
            attempt("a store", () -> buffer.putLong(1 << 15, 1));
            for (int i = 0; i < 2_000_000; i++) sink += read(buffer, i & 63);
            attempt("a load in hot code", () -> sink = read(buffer, 1 << 15));
            attempt("a comparison", () -> sink = buffer.mismatch(buffer.duplicate()));
            attempt("a copy", () -> buffer.get(0, new byte[1 << 16]));
        }
    }
}
