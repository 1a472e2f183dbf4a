// float and double: NaN compares, signed zero, saturating conversions, remainder, subnormals.
// test: javac -XDstringConcat=inline
public class FloatEdges {
    static final double[] VALUES = {0.0, -0.0, 1, -1, 0.5, -0.5, 1.5, 2.5, -2.5, 0.1, 3, 0.49999999999999994, 16777217, 2147483647.0,
        2147483648.0, -2147483649.0, 9.223372036854775807E18, -9.3E18, 1e30, Float.MIN_VALUE, Float.MAX_VALUE, Double.MIN_VALUE,
        Double.MAX_VALUE, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.NaN};
    static final String[] NAMES = {"float arithmetic", "double arithmetic", "frem", "drem", "float compares", "double compares",
        "negated compares", "f2i f2l", "d2i d2l", "to byte, char, short", "i2f l2f l2d d2f", "negation", "false identities",
        "no fused multiply-add", "min max", "abs sqrt signum copySign", "floor ceil rint round", "fma", "StrictMath", "compare methods"};

    static long mix(long h, long v) { return (h ^ v ^ (h >>> 29)) * 0x9E3779B97F4A7C15L + 1; }
    static long bits(double d) { return Double.doubleToLongBits(d); }
    static long all(double a, double b, double c, double d) { return mix(mix(mix(bits(a), bits(b)), bits(c)), bits(d)); }

    static long apply(int op, double x, double y) {
        float a = (float) x, b = (float) y;
        switch (op) {
            case 0: return all(a + b, a - b, a * b, a / b);
            case 1: return all(x + y, x - y, x * y, x / y);
            case 2: return bits(a % b);
            case 3: return bits(x % y);
            case 4: return (a < b ? 1 : 0) | (a <= b ? 2 : 0) | (a == b ? 4 : 0) | (a != b ? 8 : 0) | (a >= b ? 16 : 0) | (a > b ? 32 : 0) | (a == a ? 64 : 0);
            case 5: return (x < y ? 1 : 0) | (x <= y ? 2 : 0) | (x == y ? 4 : 0) | (x != y ? 8 : 0) | (x >= y ? 16 : 0) | (x > y ? 32 : 0) | (x == x ? 64 : 0);
            case 6: return (!(a < b) ? 1 : 0) | (!(a > b) ? 2 : 0) | (!(x <= y) ? 4 : 0) | (!(x >= y) ? 8 : 0);
            case 7: return mix((int) a, (long) a);
            case 8: return mix((int) x, (long) x);
            case 9: return mix(mix((byte) x, (char) a), (short) x);
            case 10: return all((float) ((int) x + 1), (float) ((long) x / 2 + (1L << 38) + 1), (double) ((long) y - 1), (float) (x * y));
            case 11: return all(-a, -x, 0 - x, -(x - y));
            case 12: return mix(all(x + 0.0, x * 0.0, x - x, x / x), all(x / 3, x / 4, (x + y) - y, x < y ? x : y));
            case 13: return all(x * y - 0.010000000000000002, a * b - 0.010000001f, x * 0.1 + y, a * 0.1f + b);
            case 14: return all(Math.min(a, b), Math.max(a, b), Math.min(x, y), Math.max(x, y));
            case 15: return all(Math.abs(a), Math.sqrt(x), Math.signum(x), StrictMath.copySign(x, y));
            case 16: return mix(mix(all(Math.floor(x), Math.ceil(x), Math.rint(x), (float) Math.sqrt(a)), Math.round(x)), Math.round(a));
            case 17: return Math.abs(x) < 4 && Math.abs(x) > 0.01 && Math.abs(y) < 4 && Math.abs(y) > 0.01 ? all(Math.fma(x, y, -0.01), Math.fma(a, b, -0.01f), 0, 0) : 0;
            case 18: return all(StrictMath.sin(x), StrictMath.log(x), StrictMath.pow(x, y), StrictMath.atan2(x, y));
            default: return mix(Integer.signum(Double.compare(x, y)), Integer.signum(Float.compare(a, b)));
        }
    }

    static long sweep(int op) {
        long h = 0;
        for (double x : VALUES) for (double y : VALUES) h = mix(h, apply(op, x, y));
        return h;
    }

    public static void main(String[] args) {
        for (double x : VALUES) {
            System.out.println(x + ": d2i " + (int) x + " d2l " + (long) x + " f2i " + (int) (float) x + " f2l " + (long) (float) x
                + " drem " + x % 0.75 + " frem " + (float) x % -2f + " compared with 1 " + apply(5, x, 1));
        }
        for (int op = 0; op < NAMES.length; op++) System.out.println("cold " + NAMES[op] + ": " + sweep(op));
        for (int op = 0; op < NAMES.length; op++) {
            long h = 0;
            for (int i = 0; i < 40; i++) h = mix(h, sweep(op));
            System.out.println("hot " + NAMES[op] + ": " + h);
        }
    }
}
