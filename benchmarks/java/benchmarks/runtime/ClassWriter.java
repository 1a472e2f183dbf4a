package benchmarks.runtime;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.reflect.Modifier;

/** Writes a class file (JVMS 4) that holds only methods of the form {@code public static int name()}. */
final class ClassWriter {
    static final byte ICONST_0 = 0x03, SIPUSH = 0x11, IFEQ = (byte) 0x99, IRETURN = (byte) 0xac, ARETURN = (byte) 0xb0;

    private static final int MAGIC = 0xcafebabe, JAVA_17 = 61, CONSTANT_UTF8 = 1, CONSTANT_CLASS = 7;

    private final Bytes pool = new Bytes();
    private final Bytes methods = new Bytes();
    private int poolCount = 1;
    private int methodCount;
    private final int thisClass, superClass, descriptor, codeName, framesName;

    ClassWriter(String name) throws IOException {
        thisClass = classConstant(name);
        superClass = classConstant("java/lang/Object");
        descriptor = textConstant("()I");
        codeName = textConstant("Code");
        framesName = textConstant("StackMapTable");
    }

    /** Adds a method that returns {@code value}. */
    ClassWriter constantMethod(String name, int value) throws IOException {
        return method(name, new byte[] {SIPUSH, (byte) (value >> Byte.SIZE), (byte) value, IRETURN}, new byte[0]);
    }

    /** Adds a method with one stack slot and no locals. Each of its stack map frames takes one byte. */
    ClassWriter method(String name, byte[] code, byte[] frames) throws IOException {
        int maxStack = 1, maxLocals = 0, handlers = 0, attributes = 1;
        Bytes body = new Bytes().shorts(maxStack, maxLocals).sized(code).shorts(handlers, attributes, framesName);
        body.sized(new Bytes().shorts(frames.length).append(frames).toByteArray());
        methods.shorts(Modifier.PUBLIC | Modifier.STATIC, textConstant(name), descriptor, attributes, codeName);
        methods.sized(body.toByteArray());
        methodCount++;
        return this;
    }

    byte[] toByteArray() throws IOException {
        int minorVersion = 0, interfaces = 0, fields = 0, attributes = 0;
        Bytes file = new Bytes();
        file.data.writeInt(MAGIC);
        file.shorts(minorVersion, JAVA_17, poolCount).append(pool.toByteArray());
        file.shorts(Modifier.PUBLIC, thisClass, superClass, interfaces, fields, methodCount);
        return file.append(methods.toByteArray()).shorts(attributes).toByteArray();
    }

    private int textConstant(String text) throws IOException {
        pool.write(CONSTANT_UTF8);
        pool.data.writeUTF(text);
        return poolCount++;
    }

    private int classConstant(String name) throws IOException {
        int text = textConstant(name);
        pool.write(CONSTANT_CLASS);
        pool.shorts(text);
        return poolCount++;
    }

    private static final class Bytes extends ByteArrayOutputStream {
        final DataOutputStream data = new DataOutputStream(this);

        Bytes shorts(int... values) throws IOException {
            for (int value : values) {
                data.writeShort(value);
            }
            return this;
        }

        Bytes append(byte[] bytes) {
            writeBytes(bytes);
            return this;
        }

        /** Appends the bytes after their length. */
        Bytes sized(byte[] bytes) throws IOException {
            data.writeInt(bytes.length);
            return append(bytes);
        }
    }
}
