// Pattern switches and record patterns, which link through SwitchBootstraps.
// test: min-jdk 21
public class PatternSwitch {
    sealed interface Expr {}
    enum Unit implements Expr { ZERO, ONE }
    record Num(long value) implements Expr {}
    record Add(Expr left, Expr right) implements Expr {}
    record Neg(Expr inner) implements Expr {}
    record Broken(int value) { public int value() { throw new IllegalStateException("accessor"); } }

    static long eval(Expr e) {
        return switch (e) {
            case Unit.ZERO -> 0;
            case Unit.ONE -> 1;
            case Num(long v) when v < 0 -> -1;
            case Num(long v) -> v;
            case Neg(Neg(Expr inner)) -> eval(inner);
            case Neg(var inner) -> -eval(inner);
            case Add(Num(var a), Num(var b)) when a == b -> a << 1;
            case Add(var l, var r) -> eval(l) + eval(r);
        };
    }

    static Expr build(int bits) {
        if (bits < 8) return bits < 2 ? Unit.values()[bits] : new Num(bits - 4);
        return bits % 3 == 0 ? new Neg(build(bits / 2)) : new Add(build(bits / 5), build(bits % 8));
    }

    static String describe(Object o) {
        try {
            return switch (o) {
                case null -> "null";
                case Integer i when i > 5 -> "big";
                case Number n -> "number " + n;
                case String s when s.isEmpty() -> "empty";
                case CharSequence s -> "text " + s;
                case int[] a -> "ints " + a.length;
                case Object[] a -> "objects " + a.length;
                case Broken(int v) -> "broken " + v;
                case Expr e -> "expression " + eval(e);
                default -> "other";
            };
        } catch (MatchException | NullPointerException e) {
            return e.getClass().getName() + (e instanceof MatchException ? " of " + e.getCause() : "");
        }
    }

    public static void main(String[] args) {
        Object[] samples = {null, 9, 2, 2.5, "", "a", new StringBuilder("b"), new int[2], new int[3][], new Broken(1), new Neg(null), Unit.ONE, 'c'};
        for (Object o : samples) System.out.println("cold: " + describe(o));
        long evaluated = 0, described = 0;
        for (int i = 0; i < 40_000; i++) {
            evaluated = evaluated * 31 + eval(build(i));
            described = described * 31 + describe(samples[i % samples.length]).hashCode();
        }
        System.out.println("hot eval: " + evaluated + "\nhot describe: " + described);
    }
}
