// sun.misc.Unsafe on and off the heap, and direct buffers that only a collection frees.
// test: flags -Xmx48m -XX:MaxDirectMemorySize=16m
import java.lang.reflect.Field;
import java.nio.*;
import java.util.Arrays;
import sun.misc.Unsafe;

public class RawMemory {
    static Object garbage;
    static class Base { byte b = 1; Object ref; }
    static class Cell extends Base { static long shared; static Object sharedRef; boolean z; short s; int i = 9; long l; double d; }

    public static void main(String[] args) throws Exception {
        Field instance = Unsafe.class.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        Unsafe u = (Unsafe) instance.get(null);
        long b = u.objectFieldOffset(Base.class.getDeclaredField("b")), ref = u.objectFieldOffset(Base.class.getDeclaredField("ref")), s = u.objectFieldOffset(Cell.class.getDeclaredField("s")),
            l = u.objectFieldOffset(Cell.class.getDeclaredField("l")), d = u.objectFieldOffset(Cell.class.getDeclaredField("d"));
        Field shared = Cell.class.getDeclaredField("shared"), sharedRef = Cell.class.getDeclaredField("sharedRef");
        Cell cell = (Cell) u.allocateInstance(Cell.class);
        System.out.println("no constructor ran: " + cell.b + " " + cell.i + ", long aligned: " + (l % 8 == 0));
        Object[] old = new Object[5000];
        Object statics = u.staticFieldBase(sharedRef);
        long sharedAt = u.staticFieldOffset(shared), sharedRefAt = u.staticFieldOffset(sharedRef), memory = u.allocateMemory(64);
        byte[] bytes = new byte[24];
        System.gc();
        long fields = 0, references = 0, raw = 0;
        for (int i = 0; i < 60_000; i++) {
            u.putByte(cell, b, (byte) i);
            u.putShortVolatile(cell, s, (short) -i);
            u.getAndAddLong(cell, l, 1L << 32);
            u.putLong(cell, d, Double.doubleToLongBits(i / 2.0));
            u.putLong(statics, sharedAt, Cell.shared + i);
            fields = fields * 31 + cell.b + cell.s + cell.l + (long) cell.d + cell.i + (cell.z ? 1 : 0) + Cell.shared;

            long slot = Unsafe.ARRAY_OBJECT_BASE_OFFSET + (long) (i % old.length) * Unsafe.ARRAY_OBJECT_INDEX_SCALE;
            int[] was = (int[]) u.getAndSetObject(old, slot, new int[] {i});
            u.compareAndSwapObject(cell, ref, cell.ref, new int[] {-i});
            u.putOrderedObject(statics, sharedRefAt, new int[] {i * 3});
            garbage = new byte[3000];
            references = references * 31 + (was == null ? 0 : was[0]) + ((int[]) cell.ref)[0] + ((int[]) Cell.sharedRef)[0];

            u.setMemory(memory, 64, (byte) i);
            u.putLong(memory + i % 9, i * 0x0102030405060708L);
            u.copyMemory(memory, memory + 1, 20);
            u.copyMemory(null, memory, bytes, Unsafe.ARRAY_BYTE_BASE_OFFSET, 24);
            raw = raw * 31 + u.getInt(bytes, Unsafe.ARRAY_BYTE_BASE_OFFSET + 3L) + u.getChar(memory + 5) + bytes[9];
            if (i % 29_999 == 1) System.out.println("at " + i + ": fields " + fields + ", references " + references + ", raw " + raw);
        }
        u.freeMemory(memory);
        try { u.throwException(new java.io.IOException("unchecked")); } catch (Exception e) { System.out.println("thrown: " + e); }

        for (ByteBuffer buffer : new ByteBuffer[] {ByteBuffer.allocate(64), ByteBuffer.allocateDirect(64)}) {
            long h = 0;
            int[] ints = new int[8];
            for (int i = 0; i < 30_000; i++) {
                buffer.clear().order(i % 2 == 0 ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN).putLong(i % 13, h).putFloat(21, i).putShort(31, (short) i);
                buffer.position(1).asIntBuffer().get(ints);
                h = h * 31 + Arrays.hashCode(ints) + buffer.compact().getChar(7);
            }
            System.out.println("buffer, direct " + buffer.isDirect() + ": " + h);
        }
        long dirty = 0;
        for (int i = 0; i < 60; i++) { ByteBuffer big = ByteBuffer.allocateDirect(1 << 20); dirty += big.get(1000); big.put(1000, (byte) 1); }
        System.out.println("60 MB of direct buffers under a limit of 16, dirty: " + dirty);
    }
}
