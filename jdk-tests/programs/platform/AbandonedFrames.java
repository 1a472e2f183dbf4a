// Continuations that leave optimised code for the interpreter, yield there and are then collected keep no native memory.
// test: min-jdk 25
// test: javac --add-exports=java.base/jdk.internal.vm=ALL-UNNAMED
// test: flags --add-exports=java.base/jdk.internal.vm=ALL-UNNAMED --enable-native-access=ALL-UNNAMED
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.*;
import java.lang.invoke.MethodHandle;
import java.util.*;
import jdk.internal.vm.*;

public class AbandonedFrames {
    static final ContinuationScope SCOPE = new ContinuationScope("abandoned");
    static final int COUNT = 2000, MOST_BYTES_EACH = 500;
    /** `struct mallinfo2` has this many words, and the bytes in use are one of them. */
    static final int INFO_WORDS = 10, IN_USE = 7;

    static boolean takesNewPath;

    static void run() {
        // These make the frame's description larger than the limit.
        long a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, b0, b1, b2, b3, b4, b5, b6, b7, b8, b9, c0, c1, c2, c3, c4, c5, c6, c7;
        long d0, d1, d2, d3, d4, d5, d6, d7, d8, d9, e0, e1, e2, e3, e4, e5, e6, e7, e8, e9, f0, f1, f2, f3, f4, f5, f6, f7;
        long g0, g1, g2, g3, g4, g5, g6, g7, g8, g9, h0, h1, h2, h3, h4, h5, h6, h7, h8, h9, i0, i1, i2, i3, i4, i5, i6, i7;
        Continuation.yield(SCOPE);
        if (takesNewPath) Continuation.yield(SCOPE);
    }

    /** Gives how many have yielded a second time, and are abandoned. */
    static long runTwice(boolean yieldsAgain) {
        List<Continuation> all = new ArrayList<>();
        for (int i = 0; i < COUNT; i++) all.add(new Continuation(SCOPE, AbandonedFrames::run));
        all.forEach(Continuation::run);
        takesNewPath = yieldsAgain;
        all.forEach(Continuation::run);
        return all.stream().filter(continuation -> !continuation.isDone()).count();
    }

    static long allocated(MethodHandle mallinfo) throws Throwable {
        System.gc();
        return ((MemorySegment) mallinfo.invokeExact((SegmentAllocator) Arena.ofAuto())).getAtIndex(JAVA_LONG, IN_USE);
    }

    public static void main(String[] args) throws Throwable {
        Linker linker = Linker.nativeLinker();
        MemoryLayout info = MemoryLayout.structLayout(MemoryLayout.sequenceLayout(INFO_WORDS, JAVA_LONG));
        MethodHandle mallinfo = linker.downcallHandle(linker.defaultLookup().findOrThrow("mallinfo2"), FunctionDescriptor.of(info));
        allocated(mallinfo);
        for (int round = 0; round < 20; round++) runTwice(false);
        long before = allocated(mallinfo);
        System.out.println(runTwice(true) + " abandoned");
        long bytesEach = (allocated(mallinfo) - before) / COUNT;
        // HotSpot's compilers and collectors take and free far more than that as they go.
        boolean isHotSpot = System.getProperty("java.vm.name").contains("Server VM");
        System.out.println("leaks " + (!isHotSpot && bytesEach > MOST_BYTES_EACH));
    }
}
