// test: flags -XX:MaxMetaspaceSize=16m
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Metadata runs out only while classes are held, and is there again once they are let go. */
public class FullMetaspace {
    private static final int METHODS = 20;
    private static final int CODE_BYTES = 10_000;

    static class OneClass extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    /** A class with long static methods that do nothing. */
    static byte[] bulkyClass() throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeLong(0xcafebabe_0000_0034L);
        List<String> texts = new ArrayList<>(List.of("Bulky", "java/lang/Object", "Code", "()V"));
        for (int i = 0; i < METHODS; i++) texts.add("method".concat(Integer.toString(i)));
        out.writeShort(3 + texts.size());
        out.write(new byte[] {7, 0, 3, 7, 0, 4});
        for (String text : texts) {
            out.write(1);
            out.writeUTF(text);
        }
        for (int value : new int[] {0x21, 1, 2, 0, 0, METHODS}) out.writeShort(value);
        for (int i = 0; i < METHODS; i++) {
            for (int value : new int[] {9, 7 + i, 6, 1, 5}) out.writeShort(value);
            for (int value : new int[] {CODE_BYTES + 12, 0, CODE_BYTES}) out.writeInt(value);
            out.write(new byte[CODE_BYTES - 1]);
            out.write(0xb1);
            out.writeInt(0);
        }
        out.writeShort(0);
        return bytes.toByteArray();
    }

    public static void main(String[] args) throws IOException {
        byte[] bulky = bulkyClass();
        for (int round = 0; round < 2; round++) {
            List<Class<?>> held = new ArrayList<>();
            try {
                while (held.size() < 1000) held.add(new OneClass().define(bulky));
            } catch (OutOfMemoryError error) {
                int count = held.size();
                held.clear();
                System.out.println(error.getMessage());
                System.out.println(count > 30);
            }
            for (int i = 0; i < 400; i++) new OneClass().define(bulky);
            System.out.println("unloaded");
        }
    }
}
