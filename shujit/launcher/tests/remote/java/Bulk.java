import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import jitdo.JitdoController;

/** Counts the round trips of bulk operations, through a forwarded port. */
public class Bulk {
    static Forwarder forwarder;

    static class Far {
        int call(IntSupplier callback) { return callback.getAsInt(); }
        void silenceHeartbeats() { JitdoController.setTimeout(Duration.ofHours(1)); }
        String longText() { return "x".repeat(70 << 20); }
    }

    static void takesOneTrip(String what, Runnable operation) {
        int before = forwarder.turns.get();
        operation.run();
        Check.equal(what, 1, forwarder.turns.get() - before);
    }

    /** Both sides fill the socket while small calls go on, so whoever writes must leave somebody reading. */
    static void bothWaysAtOnce(Nodes node) {
        byte[] near = new byte[8 << 20], far = node.make(() -> new byte[near.length]);
        Runnable[] jobs = {
            () -> System.arraycopy(near, 0, far, 0, near.length),
            () -> Check.equal("read", near.length, far.clone().length),
            () -> IntStream.range(0, 100).forEach(index -> Check.equal("element", (byte) 0, far[index])),
        };
        IntStream.range(0, 12)
                .mapToObj(index -> CompletableFuture.runAsync(jobs[index % jobs.length], job -> new Thread(job).start()))
                .toList()
                .forEach(CompletableFuture::join);
    }

    public static void main(String[] args) throws Exception {
        Nodes node = Nodes.start();
        JitdoController.setTimeout(Duration.ofHours(1));
        forwarder = new Forwarder(node.address());
        Nodes forwarded = new Nodes(node.process(), forwarder.address);
        Far far = forwarded.make(() -> new Far());
        far.silenceHeartbeats();
        Check.equal("a callback", 7, far.call(() -> 7));

        int[] near = new java.util.Random(1).ints(100_000).toArray(), back = new int[near.length];
        int[] one = forwarded.make(() -> new int[near.length]), two = forwarded.make(() -> new int[near.length]);
        String[] words = {"a", null, "c"}, farWords = forwarded.make(() -> new String[4]);
        takesOneTrip("out", () -> System.arraycopy(near, 0, one, 0, near.length));
        takesOneTrip("across", () -> System.arraycopy(one, 0, two, 0, near.length));
        takesOneTrip("in", () -> System.arraycopy(two, 0, back, 0, near.length));
        Check.equal("there and back", true, Arrays.equals(near, back));
        takesOneTrip("sort", () -> Arrays.sort(one));
        takesOneTrip("fill", () -> Arrays.fill(one, 1, 9, 5));
        takesOneTrip("overlap", () -> System.arraycopy(one, 0, one, 3, 100));
        Arrays.sort(near);
        Arrays.fill(near, 1, 9, 5);
        System.arraycopy(near, 0, near, 3, 100);
        takesOneTrip("hash", () -> Check.equal("hash", Arrays.hashCode(near), Arrays.hashCode(one)));
        takesOneTrip("clone", () -> Check.equal("clone", true, Arrays.equals(near, one.clone())));
        takesOneTrip("range", () -> Check.equal("range", near[70], Arrays.copyOfRange(one, 70, 9000)[0]));
        takesOneTrip("objects out", () -> System.arraycopy(words, 0, farWords, 1, 3));
        takesOneTrip("objects in", () -> Check.equal("objects", "[null, a, null, c]", Arrays.toString(farWords.clone())));
        Check.equal("no array", "null", Arrays.toString((int[]) null));

        bothWaysAtOnce(node);
        long[] huge = new long[9 << 20], farHuge = node.make(() -> new long[huge.length]);
        huge[huge.length - 1] = 42;
        System.arraycopy(huge, 0, farHuge, 0, huge.length);
        Check.equal("more than a message holds", true, Arrays.equals(huge, farHuge.clone()));
        Nodes.fails(far::longText, "exceeds the limit");
        Check.equal("after that", 7, far.call(() -> 7));
        System.out.println("passed");
    }
}
