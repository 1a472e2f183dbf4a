// Default, private, super, bridge and package-private calls at sites that see more and more receivers.
// test: javac -XDstringConcat=inline
// test: gc-stress 5000
import one.A;
import two.B;

public class Dispatch {
    interface Top { default int id() { return hidden(); } private int hidden() { return 1; } static int id(int x) { return -x; } }
    interface Left extends Top { default int id() { return 10 + Top.super.id(); } }
    interface Right extends Top {}
    interface Again extends Top { int id(); }
    interface Other { default int id() { return 500; } }
    static class OnlyTop implements Top { int hidden() { return 9; } }
    static class Diamond implements Right, Left {}
    static class Inherits extends OnlyTop implements Left {}
    static class Plain { public int id() { return 30; } }
    static class ClassWins extends Plain implements Left, Again {}
    static class Picks implements Left, Other { public int id() { return Left.super.id() + Other.super.id(); } }
    static abstract class Miranda implements Again { int twice() { return id() * 2; } }
    static class Concrete extends Miranda { public int id() { return 40; } }
    static class SuperDefault extends Diamond { public int id() { return super.id() + 1000; } }

    static class Source<T> { Object get(T t) { return "object"; } }
    static class Narrow extends Source<String> { @Override String get(String t) { return t + "!"; } }
    static class Early { int seen = peek(); int peek() { return -1; } }
    static class Late extends Early { int seen = 7; int peek() { return seen + 1; } }

    interface Many { double all(int a, long b, float c, double d, Object e, byte f, char g, short h, boolean i, long j, double k,
        float l, double m, double n, float o, double p, double q, int r, Object s); }
    static class Weigh implements Many {
        public double all(int a, long b, float c, double d, Object e, byte f, char g, short h, boolean i, long j, double k,
                float l, double m, double n, float o, double p, double q, int r, Object s) {
            double sum = 0;
            for (double v : new double[] {a, b, c, d, e.hashCode(), f, g, h, i ? 1 : 0, j, k, l, m, n, o, p, q, r, s.hashCode()}) sum = sum * 1.5 + v;
            return sum;
        }
    }

    static int id(Top top) { return top.id(); }

    @SuppressWarnings({"rawtypes", "unchecked"})
    static String bridge(Source source, Object argument) {
        try { return (String) source.get(argument); } catch (ClassCastException e) { return "ClassCastException"; }
    }

    public static void main(String[] args) {
        Top[] tops = {new OnlyTop(), new Diamond(), new Inherits(), new ClassWins(), new Picks(), new Concrete(), new SuperDefault(), null};
        for (int kinds = 1; kinds <= tops.length; kinds++) {
            long sum = 0;
            for (int i = 0; i < 30_000; i++) {
                try { sum += id(tops[i % kinds]); } catch (NullPointerException e) { sum -= 1; }
            }
            System.out.println("interface call, " + kinds + " receivers: " + sum);
        }
        A[] as = {new A(), new B(), new A.C(), new A.Opened(), new B.D(), new B.E()};
        for (int round = 0; round < 2; round++) {
            for (A a : as) {
                long viaA = 0, viaB = 0;
                for (int i = 0; i < (round == 0 ? 1 : 30_000); i++) {
                    viaA += A.throughA(a);
                    if (a instanceof B) viaB += B.throughB((B) a);
                }
                System.out.println(a.getClass().getName() + ": through A " + viaA + ", through B " + viaB);
            }
        }
        Many many = new Weigh();
        for (int i = 0; i <= 30_000; i++) {
            double weight = many.all(i, -2L << 33, 3.5f, 4.5, "e", (byte) -6, '\uffff', (short) -8, true, 10, 11, 12, 13, 14, 15, 16, 17, -i, "s");
            Late late = new Late();
            String line = "arguments " + weight + ", miranda " + new Concrete().twice() + ", static " + Top.id(i) + ", hidden field "
                + ((Early) late).seen + " " + late.seen + ", bridge " + bridge(new Narrow(), "s") + " " + bridge(new Narrow(), i) + " " + bridge(new Source<>(), i);
            if (i % 30_000 == 0) System.out.println(line);
        }
    }
}
