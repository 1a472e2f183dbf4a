import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import jitdo.ByValue;
import jitdo.JitdoController;

/** What passes by value, what by reference, and what a throwable brings along. */
public class Values {
    enum Suit { CLUBS, HEARTS { } }

    record Pair(int left, String right) {}

    static final class Link implements ByValue {
        Link next;
        double[][] grid;
        List<String> shared;
    }

    static final class Refusal extends IOException {
        private static final long serialVersionUID = 1;
        final int[] codes = {4, 2};
        final transient Thread culprit = Thread.currentThread();

        Refusal() {
            super("refused", new IllegalStateException("why"));
            addSuppressed(new ArithmeticException("also"));
        }
    }

    static class Far {
        static int perNode;
        String name;
        volatile int count;

        Object echo(Object value) { return value; }
        boolean isHere(Object value) { return JitdoController.addressOf(value) == null; }
        Object call(Callable<?> callback) throws Exception { return callback.call(); }
        Supplier<String> greeter() { return () -> "hello " + name; }
        int bump() { return ++perNode; }
        int length() { return name.length(); }
        void refuse() throws Refusal { throw new Refusal(); }
        Object thread() { return Thread.currentThread(); }
        int bounce(Far other) { return other.bounce(this) + 1; }
    }

    public static void main(String[] args) throws Exception {
        Nodes node = Nodes.start();
        Far far = node.make(() -> new Far());
        simpleValues(far);
        copies(node, far);
        references(node, far);
        throwables(far);
        System.out.println("passed");
    }

    static void simpleValues(Far far) {
        for (Object same : List.of(true, (byte) -1, 'c', (short) -2, 3, 4L, Suit.CLUBS, Suit.HEARTS, Thread.State.NEW,
                int.class, void.class, Far[][].class, java.sql.Date.class)) {
            Check.equal("the same " + same, true, far.echo(same) == same && far.isHere(same));
        }
        for (Object equal : List.of("", "nul \0 caf\u00e9 \ud83d\ude00 lone \ud800", -0f, Double.NaN, Long.MIN_VALUE)) {
            Check.equal("an equal value", equal, far.echo(equal));
        }
        Check.equal("statics are per node", "1 0", far.bump() + " " + Far.perNode);
        Nodes.fails(far::thread, "java.lang.Thread cannot leave its node");
    }

    static void copies(Nodes node, Far far) {
        Link first = Nodes.on(node.address(), () -> new Link()), last = first;
        Check.equal("made here", null, JitdoController.addressOf(first));
        for (int i = 0; i < 20_000; i++) last = last.next = new Link();
        last.next = first;
        double[] row = {1.5};
        first.grid = new double[][] {row, row};
        first.shared = new ArrayList<>();
        Link copy = (Link) far.echo(first), walked = copy;
        for (int i = 0; i <= 20_000; i++) walked = walked.next;
        Check.equal("a copy with its cycle", true, copy != first && walked == copy && copy.shared == first.shared);
        Check.equal("its arrays", true, copy.grid[0] == copy.grid[1] && copy.grid[0] != row && copy.grid[0][0] == 1.5);
    }

    static void references(Nodes node, Far far) throws Exception {
        Pair pair = node.make(() -> new Pair(1, "x"));
        Check.equal("a record", "Pair[left=1, right=x] true", pair + " " + new Pair(1, "x").equals(pair));
        Object dynamic = Proxy.newProxyInstance(Values.class.getClassLoader(), new Class<?>[] {Callable.class}, (a, b, c) -> 7);
        Check.equal("a dynamic proxy", 7, far.call((Callable<?>) dynamic));
        for (Object local : List.of(new Object(), new int[1], pair, Comparator.comparing(String::length), far.greeter())) {
            Check.equal("comes back as itself", true, far.echo(local) == local);
        }
        far.name = "you";
        Check.equal("a lambda of the node", "hello you", far.greeter().get());
        far.name = null;

        var count = MethodHandles.lookup().findVarHandle(Far.class, "count", int.class);
        count.getAndAdd(far, 2);
        Check.equal("atomics", "false true 5", count.compareAndSet(far, 0, 9) + " " + count.compareAndSet(far, 2, 5) + " " + far.count);
        Check.equal("library atomics", 3L, node.make(() -> new AtomicLong(2)).incrementAndGet());
        Check.equal("a copied array", "[0, 0]", new AtomicIntegerArray(node.make(() -> new int[2])).toString());
    }

    static void throwables(Far far) throws Exception {
        try {
            far.call(() -> {
                far.refuse();
                return null;
            });
            throw new AssertionError("nothing was thrown");
        } catch (Refusal refusal) {
            String parts = refusal.getMessage() + " " + refusal.getCause().getMessage() + " "
                    + refusal.getSuppressed()[0].getMessage() + " " + Arrays.toString(refusal.codes) + " " + refusal.culprit;
            Check.equal("its parts", "refused why also [4, 2] null", parts);
            var methods = Arrays.stream(refusal.getStackTrace()).map(frame -> frame.getMethodName().replaceAll("\\$.*", ""));
            Check.equal("its trace", "[refuse, remoteCall, lambda, remoteCall, call, remoteCall, throwables, main]", methods.toList().toString());
        }
        Check.equal("a helpful message", Check.outcome(new Far()::length), Check.outcome(far::length));
        if (System.getProperty("node.flags").contains("stress")) return;
        try {
            throw new AssertionError("returned " + far.bounce(new Far()));
        } catch (StackOverflowError expected) {
            Check.equal("after an overflow", 1, far.echo(1));
        }
    }
}
