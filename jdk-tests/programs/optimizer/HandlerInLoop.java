import java.lang.invoke.MethodHandles;
import java.nio.charset.StandardCharsets;
import java.util.function.IntUnaryOperator;

/** A loop's first test throws to a handler in the loop, and leaves it by one jump, as bytecode optimisers make it. */
public class HandlerInLoop {
    public static class Retry implements IntUnaryOperator {
        private final int[] marks = {1, 0, 1, 1, 1, 1};

        @Override
        public int applyAsInt(int index) {
            int steps = 0;
            while (true) {
                try {
                    while (marks[index] != 0) {
                        index++;
                        steps++;
                    }
                    break;
                } catch (ArrayIndexOutOfBoundsException e) {
                    index = 0;
                    steps += 100;
                }
            }
            return steps;
        }
    }

    /** Lets the {@code ifeq} after the {@code iaload} go where the {@code goto} that it leads to does. */
    static void threadJump(byte[] file) {
        int branch = new String(file, StandardCharsets.ISO_8859_1).indexOf("\u002e\u0099\0") + 1;
        int jump = branch + file[branch + 2];
        if (file[jump] != (byte) 0xa7) throw new AssertionError("the branch leads to no goto");
        file[branch + 2] += file[jump + 2];
    }

    public static void main(String[] args) throws Exception {
        byte[] file;
        try (var in = HandlerInLoop.class.getResourceAsStream("HandlerInLoop$Retry.class")) {
            file = in.readAllBytes();
        }
        threadJump(file);
        var retry = (IntUnaryOperator) MethodHandles.lookup().defineClass(file).getConstructor().newInstance();
        long total = 0;
        for (int round = 0; round < 20_000; round++) total += retry.applyAsInt(round % 8);
        System.out.println(total);
    }
}
