import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import jitdo.JitdoController;
import jitdo.VMAddress;

/** Who keeps a remote object alive, and who can reach it. The argument names a scenario. */
public class Lifetimes {
    static class Far {
        final List<WeakReference<Object>> made = new ArrayList<>();
        Far kept;
        int value;

        Far make() {
            Far fresh = new Far();
            made.add(new WeakReference<>(fresh));
            return fresh;
        }

        long alive() {
            System.gc();
            return made.stream().filter(reference -> reference.get() != null).count();
        }

        void keepFrom(Far maker) { kept = maker.make(); }
        void handTo(Far other) { other.kept = kept; }
        int lengthOf(byte[] block) { return block.length; }

        String useKept() {
            synchronized (kept) {
                return ++kept.value + " " + Thread.holdsLock(kept) + " " + JitdoController.addressOf(kept);
            }
        }

        int sum(int[] numbers) {
            System.arraycopy(new int[] {10}, 0, numbers, 0, 1);
            return java.util.Arrays.stream(numbers.clone()).sum();
        }
    }

    public static void main(String[] args) throws Exception {
        Nodes node = Nodes.start();
        Lifetimes.class.getDeclaredMethod(args[0], Nodes.class, Far.class).invoke(null, node, node.make(() -> new Far()));
        System.out.println("passed");
    }

    static void awaitAlive(Far maker, long expected) throws Exception {
        Nodes.await(expected + " objects to be alive", () -> {
            System.gc();
            return maker.alive() == expected;
        });
    }

    static void garbage(Nodes node, Far maker) throws Exception {
        Far held = maker.make();
        for (int i = 0; i < 100; i++) maker.make().kept = held;
        awaitAlive(maker, 1);

        Nodes holder = Nodes.start();
        Far keeper = holder.make(() -> new Far());
        keeper.keepFrom(maker);
        awaitAlive(maker, 2);
        Check.equal("held by a third node", 0, keeper.kept.value);
        holder.kill();
        awaitAlive(maker, 1);
        Check.equal("held here", 0, held.value);
    }

    /** Each heap has 96 MB. */
    static void pressure(Nodes node, Far far) {
        long total = 0;
        for (int i = 0; i < 300; i++) total += node.make(() -> new byte[1 << 20]).length;
        for (int i = 0; i < 300; i++) total += far.lengthOf(new byte[1 << 20]);
        Check.equal("bytes", 600L << 20, total);
    }

    static void handedOn(Nodes home, Far maker) throws Exception {
        Nodes middle = Nodes.start(), last = Nodes.start();
        Far lender = middle.make(() -> new Far()), borrower = last.make(() -> new Far());
        lender.keepFrom(maker);
        lender.handTo(borrower);
        middle.kill();
        awaitAlive(maker, 1);
        Check.equal("without the lender", "1 true " + home.address(), borrower.useKept());
    }

    static void relayed(Nodes node, Far user) throws Exception {
        VMAddress hidden = new Forwarder(Nodes.start().address()).address;
        Far behind = Nodes.on(hidden, () -> new Far());
        user.kept = behind;
        Check.equal("by way of this VM", "1 true " + hidden, user.useKept());
        Check.equal("the same object", "1 true", behind.value + " " + (user.kept == behind));
        Check.equal("an array", 15, user.sum(Nodes.on(hidden, () -> new int[] {1, 2, 3})));
    }
}
