import java.io.*;
import java.util.*;

/**
 * Makes a class file from lines such as these. In a descriptor, $ stands for String, @ for Object, and ! for a semicolon.
 *
 * <pre>
 * class public p/A extends B implements I J version 50 NestHost H
 * field static x I = 5
 * method public m ()$: ldc text A; areturn
 * </pre>
 *
 * A + before a method's class makes it an interface's. A class that declares no constructor gets a public one.
 */
final class Assembler {
    private static final Map<String, Integer> FLAGS = numbers("public=1 private=2 protected=4 static=8 final=16 synchronized=32 volatile=64 native=256 abstract=1024");
    private static final Map<String, Integer> OPCODES = numbers("nop=0 aconst_null=1 iconst_0=3 iconst_1=4 lconst_1=10 iload_0=26 aload_0=42 aload_1=43 aload_2=44 "
        + "aaload=50 baload=51 astore_0=75 astore_1=76 astore_2=77 aastore=83 bastore=84 pop=87 pop2=88 dup=89 swap=95 ifeq=153 goto=167 ireturn=172 areturn=176 return=177 getstatic=178 "
        + "putstatic=179 getfield=180 putfield=181 invokevirtual=182 invokespecial=183 invokestatic=184 invokeinterface=185 new=187 anewarray=189 "
        + "arraylength=190 athrow=191 checkcast=192 instanceof=193 monitorenter=194 monitorexit=195");
    private static final List<String> HANDLE_KINDS =
        List.of("", "getfield", "getstatic", "putfield", "putstatic", "invokevirtual", "invokestatic", "invokespecial", "construct", "invokeinterface");
    private static final List<String> OPERAND_TYPES = List.of("top", "int", "float", "double", "long", "null");
    private static final int SUPER = 0x20, INTERFACE = 0x600, MAX_STACK = 8, MAX_LOCALS = 4, FULL_FRAME = -1;

    /** Items that are written after their count. */
    private static final class Table extends ByteArrayOutputStream {
        int items;

        Table shorts(int... values) {
            for (int value : values) { write(value >> 8); write(value); }
            return this;
        }
        Table item(int... values) { items++; return shorts(values); }
        Table bytes(byte[] bytes) { writeBytes(bytes); return this; }
        Table sized(Table body) { return shorts(body.size() >> 16, body.size()).bytes(body.toByteArray()); }
        Table counted(Table table) { return shorts(table.items).bytes(table.toByteArray()); }
        void landJump(int bci) { buf[bci + 2] = (byte) (count - bci); }
    }

    private final Map<String, Integer> indices = new HashMap<>();
    private final Table pool = new Table(), interfaces = new Table(), fields = new Table(), methods = new Table(), attributes = new Table(), bootstraps = new Table();
    private final int access;
    private int version = 61;
    private String superclass = "java/lang/Object";
    private boolean needsConstructor;
    final String name;

    private static Map<String, Integer> numbers(String pairs) {
        Map<String, Integer> numbers = new HashMap<>();
        for (String pair : pairs.split(" ")) numbers.put(pair.split("=")[0], Integer.valueOf(pair.split("=")[1]));
        return numbers;
    }

    private static Deque<String> words(String text) { return new ArrayDeque<>(List.of(text.trim().split(" +"))); }

    private static int flags(Deque<String> words) {
        int flags = 0;
        while (FLAGS.containsKey(words.peek())) flags |= FLAGS.get(words.pop());
        return flags;
    }

    /** Starts from the line of a class or an interface. */
    Assembler(String header) {
        Deque<String> words = words(header);
        needsConstructor = words.pop().equals("class");
        access = flags(words) | (needsConstructor ? SUPER : INTERFACE);
        name = words.pop();
        for (String clause : String.join(" ", words).split(" (?=extends|implements|version|Nest|Permitted)")) {
            Deque<String> operands = words(clause);
            String keyword = operands.pop();
            switch (keyword) {
                case "" -> {}
                case "extends" -> superclass = operands.pop();
                case "implements" -> operands.forEach(operand -> interfaces.item(type(operand)));
                case "version" -> version = Integer.parseInt(operands.pop());
                default -> {
                    Table classes = new Table();
                    operands.forEach(operand -> classes.item(type(operand)));
                    attributes.item(text(keyword)).sized(keyword.equals("NestHost") ? classes : new Table().counted(classes));
                }
            }
        }
    }

    /** Adds the line of a field or a method. */
    void add(String line) {
        String[] parts = line.split("[:=]");
        Deque<String> words = words(parts[0]);
        boolean isField = words.pop().equals("field");
        int flags = flags(words);
        needsConstructor &= !words.peek().equals("<init>");
        Table member = (isField ? fields : methods).item(flags, text(words.pop()), descriptor(words.pop()), parts.length - 1);
        if (parts.length == 1) return;
        if (isField) member.shorts(text("ConstantValue")).sized(new Table().shorts(constant(words(parts[1]))));
        else member.shorts(text("Code")).sized(code(parts[1]));
    }

    byte[] finish() {
        if (needsConstructor) add("method public <init> ()V: aload_0; invokespecial " + superclass + " <init> ()V; return");
        if (bootstraps.items > 0) attributes.item(text("BootstrapMethods")).sized(new Table().counted(bootstraps));
        Table rest = new Table().shorts(access, type(name), type(superclass)).counted(interfaces).counted(fields).counted(methods).counted(attributes);
        return new Table().shorts(0xcafe, 0xbabe, 0, version, indices.size() + 1).bytes(pool.toByteArray()).bytes(rest.toByteArray()).toByteArray();
    }

    /**
     * Beside the opcodes there are: make CLASS, log TEXT, box, catch CLASS, which guards all the code before it, and
     * frame LABEL OPERANDS, which declares no locals and is where one earlier jump may go.
     */
    private Table code(String source) {
        Table code = new Table(), handlers = new Table(), frames = new Table(), codeAttributes = new Table();
        Map<String, Integer> jumps = new HashMap<>();
        int lastFrame = -1;
        String expanded = source.replaceAll("make ([^ ;]+)", "new $1; dup; invokespecial $1 <init> ()V")
            .replaceAll("log ([^ ;]+)", "ldc text $1; invokestatic Linkage note (\\$)V").replace("box", "invokestatic java/lang/Integer valueOf (I)Ljava/lang/Integer;");
        for (String instruction : expanded.split("; ")) {
            Deque<String> words = words(instruction);
            String mnemonic = words.pop();
            switch (mnemonic) {
                case "catch" -> handlers.item(0, code.size(), code.size(), type(words.pop()));
                case "ifeq", "goto" -> {
                    jumps.put(words.pop(), code.size());
                    code.write(OPCODES.get(mnemonic));
                    code.shorts(0);
                }
                case "frame" -> {
                    Optional.ofNullable(jumps.get(words.pop())).ifPresent(code::landJump);
                    frames.bytes(new byte[] {FULL_FRAME}).item(code.size() - lastFrame - 1, 0, words.size());
                    words.forEach(operand -> frames.write(OPERAND_TYPES.indexOf(operand)));
                    lastFrame = code.size();
                }
                case "ldc" -> code.bytes(new byte[] {19}).shorts(constant(words));
                case "invokedynamic" -> code.bytes(new byte[] {(byte) 186}).shorts(dynamic(18, words), 0);
                default -> {
                    code.write(OPCODES.get(mnemonic));
                    if (!words.isEmpty()) code.shorts(words.size() == 1 ? type(words.pop()) : member(words));
                    // Interface calls here take no reference or one.
                    if (mnemonic.equals("invokeinterface")) code.shorts(instruction.contains("()") ? 0x100 : 0x200);
                }
            }
        }
        if (frames.items > 0) codeAttributes.item(text("StackMapTable")).sized(new Table().counted(frames));
        return new Table().shorts(MAX_STACK, MAX_LOCALS).sized(code).counted(handlers).counted(codeAttributes);
    }

    private int constant(Deque<String> words) {
        String kind = words.pop();
        return switch (kind) {
            case "text" -> entry(8, new Table().shorts(text(words.pop())));
            case "class" -> type(words.pop());
            case "type" -> entry(16, new Table().shorts(descriptor(words.pop())));
            case "handle" -> entry(15, new Table().bytes(new byte[] {(byte) HANDLE_KINDS.indexOf(words.pop())}).shorts(member(words)));
            case "dynamic" -> dynamic(17, words);
            default -> entry(3, new Table().shorts(Integer.parseInt(kind) >> 16, Integer.parseInt(kind)));
        };
    }

    /** A name, a descriptor, and then constants: the bootstrap method and its arguments. */
    private int dynamic(int tag, Deque<String> words) {
        int described = nameAndType(words), handle = constant(words);
        Table arguments = new Table();
        while (!words.isEmpty()) arguments.item(constant(words));
        bootstraps.item(handle).counted(arguments);
        return entry(tag, new Table().shorts(bootstraps.items - 1, described));
    }

    private int member(Deque<String> words) {
        String owner = words.pop(), memberName = words.pop();
        int tag = owner.startsWith("+") ? 11 : words.peek().startsWith("(") ? 10 : 9;
        words.push(memberName);
        return entry(tag, new Table().shorts(type(owner.replace("+", "")), nameAndType(words)));
    }

    private int nameAndType(Deque<String> words) { return entry(12, new Table().shorts(text(words.pop()), descriptor(words.pop()))); }
    private int descriptor(String text) { return text(text.replace("!", ";").replace("$", "Ljava/lang/String;").replace("@", "Ljava/lang/Object;").replace("Lookup;", "Ljava/lang/invoke/MethodHandles$Lookup;")); }
    private int type(String className) { return entry(7, new Table().shorts(text(className))); }
    private int text(String ascii) { return entry(1, new Table().shorts(ascii.length()).bytes(ascii.getBytes())); }

    private int entry(int tag, Table payload) {
        return indices.computeIfAbsent(tag + Arrays.toString(payload.toByteArray()), key -> {
            pool.bytes(new byte[] {(byte) tag}).bytes(payload.toByteArray());
            return indices.size() + 1;
        });
    }
}
