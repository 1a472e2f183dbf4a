package benchmarks.runtime;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** Links a class whose methods each have that many branches, and are never called. */
final class Verification extends RuntimeCosts {
    private static final String NAME = "Branches";
    private static final int METHODS = 10;
    private static final int BLOCK_BYTES = 4;
    private static final short BRANCH_BYTES = 3;

    private byte[] file;

    Verification(int branches) {
        super("Verification", branches, "branches", METHODS * branches);
    }

    @Override
    protected void setUp(int branches) throws IOException, ClassNotFoundException {
        file = classEndingIn(ClassWriter.IRETURN, branches);
        try {
            MemoryLoader.initialize(NAME, classEndingIn(ClassWriter.ARETURN, branches));
        } catch (VerifyError expected) {
            return;
        }
        throw new AssertionError("an ill-typed class was accepted, so verification is off");
    }

    /** Each block branches to the next, which therefore needs a {@code same_frame} (JVMS 4.7.4). */
    private static byte[] classEndingIn(byte lastOpcode, int branches) throws IOException {
        ByteBuffer code = ByteBuffer.allocate(branches * BLOCK_BYTES + 2);
        for (int i = 0; i < branches; i++) {
            code.put(ClassWriter.ICONST_0).put(ClassWriter.IFEQ).putShort(BRANCH_BYTES);
        }
        code.put(ClassWriter.ICONST_0).put(lastOpcode);
        byte[] frames = new byte[branches];
        Arrays.fill(frames, (byte) (BLOCK_BYTES - 1));
        frames[0] = BLOCK_BYTES;
        ClassWriter writer = new ClassWriter(NAME);
        for (int i = 0; i < METHODS; i++) {
            writer.method("method" + i, code.array(), frames);
        }
        return writer.toByteArray();
    }

    @Override
    protected long run(int branches) throws ClassNotFoundException {
        return MemoryLoader.initialize(NAME, file).getDeclaredMethods().length;
    }

    @Override
    protected long expected(int branches) {
        return METHODS;
    }
}
