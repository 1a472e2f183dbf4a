// test: min-jdk 22
// test: flags --enable-native-access=ALL-UNNAMED
// test: exit 1
// test: gc-stress 5000
import static java.lang.foreign.MemoryLayout.sequenceLayout;
import static java.lang.foreign.MemoryLayout.structLayout;
import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.*;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.function.IntUnaryOperator;

/** Downcalls and upcalls of every shape. The C side is in natives.c. */
public class ForeignCalls {
    static final Linker LINKER = Linker.nativeLinker();
    static final FunctionDescriptor INT_TO_INT = FunctionDescriptor.of(JAVA_INT, JAVA_INT);
    static final Arena ARENA = Arena.global();

    static MethodHandle function(String name, FunctionDescriptor type, Linker.Option... options) {
        return LINKER.downcallHandle(SymbolLookup.loaderLookup().findOrThrow(name), type, options);
    }

    static MemorySegment callback(FunctionDescriptor type, Arena arena, Function<Object[], Object> body) throws Throwable {
        MethodHandle apply = MethodHandles.lookup().findVirtual(Function.class, "apply", MethodType.genericMethodType(1));
        MethodHandle spread = apply.bindTo(body).asCollector(Object[].class, type.argumentLayouts().size());
        return LINKER.upcallStub(spread.asType(type.toMethodType()), type, arena);
    }

    static String bytes(Object segment) { return Arrays.toString(((MemorySegment) segment).toArray(JAVA_BYTE)); }

    static void structure(String name, MemoryLayout... members) throws Throwable {
        MemoryLayout layout = structLayout(members);
        MemorySegment value = ARENA.allocate(layout);
        for (int i = 0; i < layout.byteSize(); i++) value.set(JAVA_BYTE, i, (byte) (i + 1));
        MemorySegment back = callback(FunctionDescriptor.of(layout, JAVA_DOUBLE, layout, layout), ARENA, passed -> {
            System.out.println(name + " " + passed[0] + bytes(passed[1]) + bytes(passed[2]));
            ((MemorySegment) passed[2]).set(JAVA_BYTE, layout.byteSize() - 1, (byte) -1);
            return ARENA.allocate(layout).copyFrom((MemorySegment) passed[2]);
        });
        System.out.println(bytes(function("relay" + name, FunctionDescriptor.of(layout, JAVA_INT, layout, ADDRESS)).invoke(ARENA, 7, value, back)));
    }

    static void scalars() throws Throwable {
        FunctionDescriptor all = FunctionDescriptor.of(JAVA_FLOAT, JAVA_BOOLEAN, JAVA_BYTE, JAVA_CHAR, JAVA_SHORT, JAVA_INT, JAVA_LONG, JAVA_INT,
            JAVA_LONG, JAVA_FLOAT, JAVA_DOUBLE, JAVA_FLOAT, JAVA_DOUBLE, JAVA_FLOAT, JAVA_DOUBLE, JAVA_FLOAT, JAVA_DOUBLE, JAVA_FLOAT, JAVA_DOUBLE, JAVA_BYTE);
        MemorySegment back = callback(all, ARENA, passed -> { System.out.println(Arrays.toString(passed)); return -0.25f; });
        System.out.println((float) function("relayAll", all.insertArgumentLayouts(0, ADDRESS))
            .invoke(back, true, (byte) -2, 'c', (short) -4, -5, 6L << 40, -7, -8L, 1f, 2d, 3f, 4d, 5f, 6d, 7f, 8d, 9f, 10d, (byte) -11));
        for (ValueLayout result : List.of(JAVA_BYTE, JAVA_SHORT, JAVA_INT, JAVA_LONG)) {
            System.out.println((long) function("dirty", FunctionDescriptor.of(result)).invoke());
        }
        FunctionDescriptor variadic = FunctionDescriptor.of(JAVA_DOUBLE, JAVA_INT);
        List<Object> arguments = new ArrayList<>(List.of(10));
        for (long pair = 0; pair < 10; pair++) {
            variadic = variadic.appendArgumentLayouts(JAVA_LONG, JAVA_DOUBLE);
            arguments.addAll(List.of(pair, pair / 4.0));
        }
        System.out.println(function("sum", variadic, Linker.Option.firstVariadicArg(1)).invokeWithArguments(arguments));
    }

    static void errnoAndHeapSegments() throws Throwable {
        Linker.Option errno = Linker.Option.captureCallState("errno");
        MemorySegment state = ARENA.allocate(Linker.Option.captureStateLayout());
        Object pair = function("fail", FunctionDescriptor.of(structLayout(JAVA_LONG, JAVA_LONG), JAVA_INT), errno).invoke(ARENA, state, 42);
        System.out.println(bytes(pair) + state.get(JAVA_INT, 0));
        FunctionDescriptor type = FunctionDescriptor.ofVoid(ADDRESS, ADDRESS, JAVA_INT);
        int[] numbers = {1, 2, 3};
        MemorySegment heapState = Runtime.version().feature() >= 24 ? MemorySegment.ofArray(new int[1]) : state;
        function("add", type, Linker.Option.critical(true), errno)
            .invoke(heapState, MemorySegment.ofArray(numbers).asSlice(4), ARENA.allocateFrom(JAVA_INT, 10, 20), 2);
        System.out.println(Arrays.toString(numbers) + heapState.get(JAVA_INT, 0));
        try {
            function("add", type).invoke(MemorySegment.ofArray(numbers), state, 1);
        } catch (IllegalArgumentException refused) {
            System.out.println("only a critical function takes an array");
        }
    }

    static void callbacks() throws Throwable {
        MethodHandle apply = function("apply", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_INT));
        long total = 0;
        // More stubs than a page holds, and then the same again in their places.
        for (int round = 0; round < 2; round++) {
            try (Arena arena = Arena.ofConfined()) {
                List<MemorySegment> stubs = new ArrayList<>();
                for (int i = 0; i < 300; i++) {
                    stubs.add(LINKER.upcallStub(MethodHandles.dropArguments(MethodHandles.constant(int.class, i - round), 0, int.class), INT_TO_INT, arena));
                }
                for (MemorySegment stub : stubs) total = total * 31 + (int) apply.invokeExact(stub, 0);
            }
        }
        System.out.println(total);

        Arena once = Arena.ofShared();
        long closing = callback(INT_TO_INT, once, passed -> { once.close(); return 42; }).address();
        System.out.println(apply.invoke(MemorySegment.ofAddress(closing), 0));

        List<Thread> visitors = new ArrayList<>();
        function("applyOnNewThread", FunctionDescriptor.ofVoid(ADDRESS)).invoke(callback(INT_TO_INT, ARENA, passed -> {
            visitors.add(Thread.currentThread());
            System.gc();
            return 0;
        }));
        Thread visitor = visitors.get(0);
        System.out.println(visitors.size() + " " + new HashSet<>(visitors).size() + " " + visitor.isDaemon() + " " + visitor.isAlive());

        MemorySegment parking = callback(INT_TO_INT, ARENA, passed -> {
            LockSupport.parkNanos(1_000_000);
            return Thread.currentThread().isVirtual() ? 1 : 0;
        });
        try (ExecutorService virtual = Executors.newVirtualThreadPerTaskExecutor()) {
            System.out.println(virtual.submit(() -> MethodHandleProxies.asInterfaceInstance(IntUnaryOperator.class, apply.bindTo(parking)).applyAsInt(0)).get());
        }

        apply.invoke(callback(INT_TO_INT, ARENA, passed -> {
            for (StackTraceElement frame : new Throwable().getStackTrace()) System.out.println(frame.getMethodName());
            throw new IllegalStateException("ends the VM");
        }), 0);
        System.out.println("not reached");
    }

    public static void main(String[] args) throws Throwable {
        System.loadLibrary("natives");
        structure("Packed", JAVA_INT, JAVA_FLOAT);
        structure("Mixed", JAVA_DOUBLE, JAVA_LONG);
        structure("Floats", JAVA_FLOAT, JAVA_FLOAT, JAVA_FLOAT);
        structure("Longs", JAVA_LONG, JAVA_LONG);
        structure("Odd", sequenceLayout(3, JAVA_BYTE));
        structure("Large", sequenceLayout(5, JAVA_LONG));
        scalars();
        errnoAndHeapSegments();
        try (Arena arena = Arena.ofConfined()) {
            SymbolLookup maths = SymbolLookup.libraryLookup("libm.so.6", arena);
            System.out.println(maths.find("missing").isPresent() + " "
                + LINKER.downcallHandle(maths.findOrThrow("cbrtf"), FunctionDescriptor.of(JAVA_FLOAT, JAVA_FLOAT)).invoke(27f));
        }
        callbacks();
    }
}
