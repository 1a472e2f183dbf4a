import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Arrays;
import shujit.hooks.Hook;

/**
 * A {@code long[]} that lives in a memory-mapped file, so that processes share it. Start this twice
 * at once, and no count is lost: {@code shujit MappedArrays.java counts.bin 100000}.
 */
public class MappedArrays extends Hook {
    private static final VarHandle LONGS = MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());

    private final ByteBuffer memory;

    private MappedArrays(ByteBuffer memory) {
        this.memory = memory.order(ByteOrder.nativeOrder());
    }

    /** The array in {@code file}, which is created or grown to hold it. */
    public static long[] map(Path file, int length) throws IOException {
        try (FileChannel channel = FileChannel.open(file, CREATE, READ, WRITE)) {
            ByteBuffer memory = channel.map(FileChannel.MapMode.READ_WRITE, 0, (long) length * Long.BYTES);
            return new MappedArrays(memory).newArray(long[].class, length);
        }
    }

    @Override
    protected Object getElement(Object array, int index) {
        return (long) LONGS.getVolatile(memory, index * Long.BYTES);
    }

    @Override
    protected void setElement(Object array, int index, Object value) {
        LONGS.setVolatile(memory, index * Long.BYTES, (long) value);
    }

    @Override
    protected Object compareAndExchangeElement(Object array, int index, Object expected, Object value) {
        return (long) LONGS.compareAndExchange(memory, index * Long.BYTES, (long) expected, (long) value);
    }

    // These two only make bulk copies quicker: by default they go element by element.

    @Override
    protected void readElements(Object array, int start, Object buffer) {
        memory.asLongBuffer().get(start, (long[]) buffer);
    }

    @Override
    protected void writeElements(Object array, int start, Object buffer) {
        memory.asLongBuffer().put(start, (long[]) buffer);
    }

    public static void main(String[] args) throws IOException {
        long[] counts = map(Path.of(args[0]), 4);
        VarHandle element = MethodHandles.arrayElementVarHandle(long[].class);
        for (int i = 0, rounds = Integer.parseInt(args[1]); i < rounds; i++) {
            element.getAndAdd(counts, i % counts.length, 1L);
        }
        System.out.println(Arrays.toString(counts.clone()) + " makes " + Arrays.stream(counts).sum());
    }
}
