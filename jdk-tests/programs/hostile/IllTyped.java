// Ill-typed bytecode is refused by both verifiers, and its well-typed twin is not.
import java.io.*;

public class IllTyped {
    // Constant pool indices.
    static final int THIS = 2, OBJECT = 4, INIT = 8, STRING = 10, LENGTH = 14, CLONE = 18;

    /** A public class T with one method, m, and no stack map. */
    static byte[] build(int version, String descriptor, int stack, int locals, int... code) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeInt(0xcafebabe);
        out.writeInt(version);
        Object[] pool = {"T", new int[] {7, 1}, "java/lang/Object", new int[] {7, 3}, "<init>", "()V", new int[] {12, 5, 6}, new int[] {10, 4, 7},
            "java/lang/String", new int[] {7, 9}, "length", "()I", new int[] {12, 11, 12}, new int[] {10, 10, 13},
            "clone", "()Ljava/lang/Object;", new int[] {12, 15, 16}, new int[] {10, 4, 17}, "m", descriptor, "Code"};
        out.writeShort(pool.length + 1);
        for (Object entry : pool) {
            if (entry instanceof int[] parts) { out.write(parts[0]); for (int i = 1; i < parts.length; i++) out.writeShort(parts[i]); }
            else { out.write(1); out.writeUTF((String) entry); }
        }
        for (int value : new int[] {0x21, THIS, OBJECT, 0, 0, 1, 0x9, 19, 20, 1, 21}) out.writeShort(value);
        out.writeInt(code.length + 12);
        out.writeShort(stack);
        out.writeShort(locals);
        out.writeInt(code.length);
        for (int b : code) out.write(b);
        out.write(new byte[6]);
        return bytes.toByteArray();
    }

    static String link(byte[] bytes) {
        try {
            Class.forName("T", true, new ClassLoader() { { defineClass("T", bytes, 0, bytes.length); } });
            return "accepted";
        } catch (LinkageError | ClassNotFoundException e) {
            return e.getClass().getSimpleName();
        }
    }

    static void both(String label, String descriptor, int stack, int locals, int... code) throws IOException {
        System.out.println(label + ": inferred " + link(build(49, descriptor, stack, locals, code)) + ", checked " + link(build(52, descriptor, stack, locals, code)));
    }

    static void row(String label, String[] types, int opcode, boolean binary) throws IOException {
        for (int version : new int[] {49, 52}) {
            StringBuilder row = new StringBuilder();
            for (String a : types) for (String b : binary ? types : new String[] {""}) {
                int second = a.equals("J") || a.equals("D") ? 2 : 1;
                int[] code = binary ? new int[] {load(a), 0, load(b), second, opcode, 0xb1} : new int[] {load(a), 0, opcode, 0xb1};
                String result = link(build(version, "(" + a + b + ")V", 8, 4, code));
                row.append(result.equals("accepted") ? "+" : result.equals("VerifyError") ? "." : result);
            }
            System.out.println(label + " in version " + version + ": " + row);
        }
    }
    static int load(String type) { return 0x15 + ("IJFD".contains(type) ? "IJFD".indexOf(type) : 4); }

    public static void main(String[] args) throws IOException {
        String[] types = {"I", "J", "F", "D", "Ljava/lang/Object;", "[I", "[Z", "[Ljava/lang/Error;"};
        for (String op : "pop=57 pop2=58 dup=59 dup2=5c ineg=74 l2i=88 f2d=8d d2f=90 arraylength=be athrow=bf monitorenter=c2".split(" ")) row(op, types, Integer.parseInt(op.split("=")[1], 16), false);
        for (String op : "iaload=2e aaload=32 baload=33 dup_x1=5a dup_x2=5b dup2_x1=5d swap=5f iadd=60 lshl=79 dcmpl=97".split(" ")) row(op, types, Integer.parseInt(op.split("=")[1], 16), true);
        both("well typed", "(Ljava/lang/String;)I", 1, 1, 0x2a, 0xb6, 0, LENGTH, 0xac);
        both("wrong receiver", "(Ljava/lang/Object;)I", 1, 1, 0x2a, 0xb6, 0, LENGTH, 0xac);
        both("int as reference", "(I)Ljava/lang/Object;", 1, 1, 0x1a, 0xb0);
        both("Object as String", "(Ljava/lang/Object;)Ljava/lang/String;", 1, 1, 0x2a, 0xb0);
        both("Object as an interface", "(Ljava/lang/Object;)Ljava/lang/Runnable;", 1, 1, 0x2a, 0xb0);
        both("int[] as Object[]", "([I)[Ljava/lang/Object;", 1, 1, 0x2a, 0xb0);
        both("no value returned", "()I", 0, 0, 0xb1);
        both("underflow", "()V", 1, 0, 0x57, 0xb1);
        both("overflow", "()V", 1, 0, 0x09, 0xb1);
        both("unset local", "()I", 1, 1, 0x1a, 0xac);
        both("local out of range", "()V", 2, 1, 0x09, 0x3f, 0xb1);
        both("half a long", "(J)J", 2, 2, 0x03, 0x3c, 0x1e, 0xad);
        both("falls off the end", "()V", 0, 0, 0x00);
        both("jump outside", "()V", 0, 0, 0xa7, 0x7f, 0xff);
        both("jump into an instruction", "()V", 1, 0, 0x11, 0, 0xb1, 0xa7, 0xff, 0xff);
        both("branch with no stack map", "(I)V", 1, 1, 0x1a, 0x99, 0, 3, 0xb1);
        both("stack heights differ", "(I)V", 1, 1, 0x1a, 0x99, 0, 4, 0x03, 0xb1);
        both("subroutine", "()V", 1, 1, 0xa8, 0, 4, 0xb1, 0x4b, 0xa9, 0);
        both("ret to an int", "(I)V", 1, 1, 0xa9, 0);
        both("unknown opcode", "()V", 0, 0, 0xcb, 0xb1);
        both("cut-off instruction", "()V", 1, 0, 0x11, 0);
        both("constructed", "()Ljava/lang/Object;", 2, 0, 0xbb, 0, OBJECT, 0x59, 0xb7, 0, INIT, 0xb0);
        both("not constructed", "()Ljava/lang/Object;", 1, 0, 0xbb, 0, OBJECT, 0xb0);
        both("constructed twice", "()V", 2, 0, 0xbb, 0, OBJECT, 0x59, 0xb7, 0, INIT, 0xb7, 0, INIT, 0xb1);
        both("another class's constructor", "()V", 1, 0, 0xbb, 0, STRING, 0xb7, 0, INIT, 0xb1);
        both("new of a method", "()V", 1, 0, 0xbb, 0, INIT, 0xb1);
        both("protected method of a stranger", "(Ljava/lang/String;)V", 1, 1, 0x2a, 0xb6, 0, CLONE, 0xb1);
        both("clone of an array", "([I)V", 1, 1, 0x2a, 0xb6, 0, CLONE, 0xb1);
        both("bad newarray type", "()V", 1, 0, 0x03, 0xbc, 3, 0xb1);
        both("switch with low above high", "(I)V", 1, 1, 0x1a, 0xaa, 0, 0, 0, 0, 0, 15, 0, 0, 0, 5, 0, 0, 0, 1, 0xb1);
    }
}
