import java.lang.reflect.Field;

/** Crashes the VM in the way that its argument names. */
public class Crashing {
    static class Holder { int number; }

    static native void store(long address);
    static native void jump();
    static native void misuse(Object notAnArray);

    static Holder holder = new Holder();

    static int read() { return holder.number; }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("natives");
        Field field = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
        field.setAccessible(true);
        sun.misc.Unsafe unsafe = (sun.misc.Unsafe) field.get(null);
        switch (args[0]) {
            case "c" -> store(0x1234);
            case "jump" -> jump();
            case "panic" -> misuse("text");
            case "unsafe" -> unsafe.putInt(8L, 1);
            case "reference" -> {
                read();
                // A reference that leads past the end of the heap.
                Field root = Crashing.class.getDeclaredField("holder");
                unsafe.putInt(unsafe.staticFieldBase(root), unsafe.staticFieldOffset(root), -1);
                read();
            }
            default -> throw new IllegalArgumentException(args[0]);
        }
    }
}
