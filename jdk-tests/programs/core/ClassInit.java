// Class initialisation: order, recursion and failure, at sites first reached inside hot loops.
// test: javac -XDstringConcat=inline
// test: gc-stress 50000
public class ClassInit {
    static int now;
    static Object garbage;

    static int log(String what) { System.out.println("at " + now + ": " + what); return what.length(); }
    /** Clobbers registers and moves objects under the site that triggered initialisation. */
    static int churn(String what) {
        double d = 1;
        for (int i = 0; i < 3000; i++) { garbage = new long[200]; d = d * 1.0001 + i; }
        System.gc();
        return log(what) + (int) d % 2;
    }

    interface Plain { int P = log("Plain"); }
    interface WithDefault { int W = log("WithDefault"); default void m() {} }
    interface Below extends WithDefault { int B = log("Below"); }
    static class Base { static int inherited = log("Base"); }
    static class Derived extends Base implements Plain, Below { static final int CONSTANT = 7; static { log("Derived"); } }
    static class Read { static double value = churn("Read"); }
    static class Write { static long value = churn("Write"); }
    static class WriteRef { static Object value = "old" + churn("WriteRef"); }
    static class Call { static { churn("Call"); } static long f(long a, double b, Object c, float d) { return a + (long) (b * d) + c.hashCode(); } }
    static class Make { static { churn("Make"); } final int v; Make(int v) { this.v = v; } }
    static class Untouched { static { log("Untouched"); } }
    static class CycleA { static int a = CycleB.b + 1; static { log("CycleA " + a); } }
    static class CycleB { static int b = CycleA.a + 10; static { log("CycleB " + b); } }
    static class Parent { static int seen = Child.get(); }
    static class Child extends Parent { static int value = 5; static int get() { return value; } }
    static class FailedChild extends Fails { static int other = 1; }
    static class Fails { static int value = 1 / (log("Fails") - 5); }
    static class Raises { static int value; static { if (log("Raises") > 0) throw new AssertionError("as it is"); } }

    /** Its methods get hot before its final field is set. */
    static class HotInside {
        static final int LATE;
        static long early;
        static { for (int i = 0; i < 100_000; i++) early += late() + 1; LATE = log("HotInside"); }
        static int late() { return LATE; }
    }

    /** Sites that worked while it was being initialised must fail once that has failed. */
    static class HotThenFails {
        static int count;
        static { for (int i = 0; i < 100_000; i++) { touch(0); touch(1); touch(2); } if (log("HotThenFails " + count) > 0) throw new IllegalStateException(); }
        static int call() { return 1; }
    }

    static int touch(int how) {
        switch (how) {
            case 0: return HotThenFails.count++;
            case 1: return HotThenFails.call();
            case 2: return new HotThenFails() == null ? 0 : 1;
            case 3: return Fails.value;
            case 4: return FailedChild.other;
            default: return Raises.value;
        }
    }

    static long step(int i, long wide, double real, Object ref) {
        switch (i) {
            case 30_000: return wide + Derived.CONSTANT + Derived.inherited;
            case 31_000: return wide + (new Derived() instanceof Plain ? 1 : 0);
            case 32_000: return wide + Below.B;
            case 33_000: return (long) (real * (real - Read.value));
            case 34_000: return wide - (Write.value = wide * 3) + Write.value;
            case 35_000: WriteRef.value = "new" + i; return WriteRef.value.hashCode();
            case 36_000: return wide * Call.f(wide, real, ref, 2.5f);
            case 37_000: return wide + new Make(log("argument of Make")).v;
            case 38_000: return new Untouched[1][1].length + (ref instanceof Untouched ? 1 : 0) + Untouched.class.getName().length();
            case 39_000: return CycleA.a * 100 + CycleB.b;
            case 40_000: return Child.value * 100 + Parent.seen;
            default: return i > 41_000 ? HotInside.late() + HotInside.early : i;
        }
    }

    public static void main(String[] args) {
        long total = 0;
        for (now = 0; now < 70_000; now++) {
            long value = step(now, now * 0x100000001L, now / 8.0, Integer.valueOf(now));
            if (now % 1000 == 0 && now >= 30_000 && now <= 42_000) log("value " + value);
            total += value;
        }
        log("total " + total);
        for (int how = 0; how < 6; how++) {
            int failures = 0;
            for (now = 0; now < 20_000; now++) {
                try {
                    touch(how);
                } catch (Error e) {
                    boolean wraps = e instanceof ExceptionInInitializerError;
                    if (failures++ < 2) log("touch " + how + " " + e.getClass().getName() + (wraps ? " of " + e.getCause().getClass().getName() : ""));
                }
            }
            log("touch " + how + " failures " + failures);
        }
    }
}
