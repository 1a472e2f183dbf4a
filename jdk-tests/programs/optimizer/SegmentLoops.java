// test: min-jdk 22
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.util.Objects;
import java.util.function.LongSupplier;

/** Loops whose checks of long indices, alignment and ownership are made beforehand, given what fails those checks. */
public class SegmentLoops {
    static long turns;

    static long stride(MemorySegment segment, long offset, int from, int to) {
        long sum = 0;
        for (int i = from; i < to; i++) {
            turns++;
            segment.set(JAVA_INT, offset + 8L * i, i);
            sum += segment.get(JAVA_INT, offset + 8L * i) + segment.get(JAVA_INT, offset + i * 12L);
        }
        return sum;
    }

    /** The int wraps round before it is widened. */
    static long wrap(int start, long offset, long length) {
        long sum = 0;
        for (int i = 0; i < 100; i++) sum += Objects.checkIndex(offset + 4L * (start + i), length);
        return sum;
    }

    static long masks(long base, int count) {
        long sum = 0;
        for (int i = 0; i < count; i++) sum = sum * 31 + (base + 4L * i & 3) + (base + 4L * i & 4) + ((8 * i + (int) base | 2) & 7);
        return sum;
    }

    static class Other { static Class<?> asks() { return MethodHandles.lookup().lookupClass(); } }

    static void show(LongSupplier loop) {
        try {
            System.out.println(loop.getAsLong());
        } catch (RuntimeException refused) {
            System.out.println(refused.getClass().getName() + " after " + turns);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Arena arena = Arena.ofConfined();
        MemorySegment segment = arena.allocate(1200, 8);
        long sum = 0;
        for (int round = 0; round < 4000; round++) {
            sum += stride(segment, 0, 0, 100) + wrap(round, 0, Long.MAX_VALUE) + masks(round, 100) + Other.asks().getName().length();
        }
        System.out.println(sum);
        show(() -> wrap(Integer.MAX_VALUE - 50, 0, Long.MAX_VALUE));
        show(() -> wrap(0, Long.MAX_VALUE - 200, Long.MAX_VALUE));
        Thread.ofPlatform().start(() -> show(() -> stride(segment, 0, 0, 100))).join();
        for (int[] loop : new int[][] {{0, 0, 101}, {2, 0, 10}, {120, -10, 10}, {120, -11, 10}}) {
            show(() -> stride(segment, loop[0], loop[1], loop[2]));
        }
        arena.close();
        show(() -> stride(segment, 0, 0, 100));
    }
}
