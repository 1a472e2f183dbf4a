// A class loaded late breaks a call that had one target, while frames that relied on it are live here and in another
// thread.
import java.util.concurrent.CountDownLatch;

public class LateSubclass {
    static class One { int value() { return 1; } }
    static class OneLate extends One { int value() { return 100; } }
    interface Two { int value(); }
    static class TwoOnly implements Two { public int value() { return 2; } }
    static class TwoLate implements Two { public int value() { return 200; } }
    interface Three { default int value() { return 3; } }
    interface ThreeRefined extends Three { default int value() { return 300; } }
    static class ThreeOnly implements Three {}
    static class ThreeLate extends ThreeOnly implements ThreeRefined {}
    static class Four { int value() { return 4; } }
    static class FourLate extends Four { synchronized int value() { return Thread.holdsLock(this) ? 400 : -1; } }
    static class Leaf {}
    static class LeafLate extends Leaf {}

    static One one = new One();
    static Two two = new TwoOnly();
    static Three three = new ThreeOnly();
    static Four four = new Four();
    static Object leaf = new Leaf();
    static Leaf[] leaves = new Leaf[1];
    static CountDownLatch asleep = new CountDownLatch(0), wake = new CountDownLatch(0);

    /** By name, so that the verifier does not load the class early. */
    static Object load(String name) throws Exception { return Class.forName("LateSubclass$" + name).getDeclaredConstructor().newInstance(); }

    static void event(int which) throws Exception {
        if (which == 1) one = (One) load("OneLate");
        if (which == 2) two = (Two) load("TwoLate");
        if (which == 3) three = (Three) load("ThreeLate");
        if (which == 4) { leaf = load("LeafLate"); leaves = (Leaf[]) java.lang.reflect.Array.newInstance(leaf.getClass(), 1); }
    }

    static long leafTest() {
        try { leaves[0] = new Leaf(); } catch (ArrayStoreException e) { return leaf instanceof Leaf ? 5000 : -1; }
        return leaf instanceof Leaf ? 5 : -1;
    }

    /** Every level of the recursion has to see the change on its way back. */
    static long recurse(int depth, int which, double carried) throws Exception {
        long before = one.value() + two.value() + three.value();
        if (depth == 0) { event(which); return before; }
        return before * 7 + recurse(depth - 1, which, carried + 1) + one.value() + two.value() + three.value() + leafTest() + (long) carried;
    }

    static long blocked(long carried) throws Exception {
        int before = four.value();
        asleep.countDown();
        wake.await();
        return carried + before * 1000 + four.value();
    }

    public static void main(String[] args) throws Exception {
        for (int which = 1; which <= 4; which++) {
            long sum = 0;
            for (int i = 0; i < 200_000; i++) sum += recurse(3, 0, i);
            System.out.println("event " + which + ": before " + sum + ", during " + recurse(20, which, 0.5) + ", after " + recurse(3, 0, 0));
        }
        long sum = 0;
        for (int i = 0; i < 1_000_000; i++) sum += blocked(i);
        asleep = new CountDownLatch(1);
        wake = new CountDownLatch(1);
        Thread other = new Thread(() -> { try { System.out.println("blocked thread: " + blocked(1L << 40)); } catch (Exception e) { throw new AssertionError(e); } });
        other.start();
        asleep.await();
        four = (Four) load("FourLate");
        System.gc();
        wake.countDown();
        other.join();
        System.out.println("warm-up: " + sum);
    }
}
