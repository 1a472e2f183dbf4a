// int and long arithmetic at the edges, with variable and with constant operands.
// test: javac -XDstringConcat=inline
public class IntegerEdges {
    static final long[] VALUES = {0, 1, -1, 2, -2, 7, -7, 31, 32, 33, 63, 64, 65, 127, 128, -129, 255, 32768, 65535,
        Integer.MAX_VALUE, Integer.MIN_VALUE, 1L << 31, 0xffffffffL, 1L << 32, 0x123456789abcdefL, Long.MAX_VALUE, Long.MIN_VALUE};
    static final String[] NAMES = {"iadd isub imul", "idiv", "irem", "ishl", "ishr", "iushr", "ladd lsub lmul", "ldiv", "lrem",
        "lshl", "lshr", "lushr", "int compares", "long compares", "narrowing", "idiv by constants", "irem by constants",
        "ldiv by constants", "lrem by constants", "constant shifts", "wide immediates", "widening after overflow", "bit methods",
        "unsigned methods", "floor methods", "exact methods", "unused quotient", "compound narrowing"};

    static long mix(long h, long v) { return (h ^ v ^ (h >>> 29)) * 0x9E3779B97F4A7C15L + 1; }
    static long mix(long a, long b, long c, long d) { return mix(mix(mix(mix(0, a), b), c), d); }

    static long apply(int op, long x, long y) {
        int a = (int) x, b = (int) y;
        switch (op) {
            case 0: return mix(a + b, a - b, a * b, -a);
            case 1: return a / b;
            case 2: return a % b;
            case 3: return a << b;
            case 4: return a >> b;
            case 5: return a >>> b;
            case 6: return mix(x + y, x - y, x * y, -x);
            case 7: return x / y;
            case 8: return x % y;
            case 9: return x << b;
            case 10: return x >> b;
            case 11: return x >>> b;
            case 12: return (a < b ? 1 : 0) | (a <= b ? 2 : 0) | (a == b ? 4 : 0) | (a - b < 0 ? 8 : 0) | (a + 1 > a ? 16 : 0);
            case 13: return (x < y ? 1 : 0) | (x <= y ? 2 : 0) | (x == y ? 4 : 0) | (x - y < 0 ? 8 : 0) | (x == a ? 16 : 0);
            case 14: return mix((byte) x, (char) x, (short) x, (char) (byte) y);
            case 15: return mix(mix(a / -1, a / 2, a / -2, a / 3), mix(a / 7, a / -7, a / 1024, a / 1), a / Integer.MIN_VALUE, a / Integer.MAX_VALUE);
            case 16: return mix(mix(a % -1, a % 2, a % -2, a % 3), mix(a % 7, a % -7, a % 1024, a % 1), a % Integer.MIN_VALUE, a % Integer.MAX_VALUE);
            case 17: return mix(mix(x / -1, x / 2, x / -8, x / 10), x / (1L << 32), x / Long.MIN_VALUE, x / 1000000007);
            case 18: return mix(mix(x % -1, x % 2, x % -8, x % 10), x % (1L << 32), x % Long.MIN_VALUE, x % 1000000007);
            case 19: return mix(mix(a << 32, a >> 33, a >>> -1, a >>> 0), mix(x << 64, x >> 65, x >>> -1, x << 32), a << 24 >> 24, a << b | a >>> -b);
            case 20: return mix(x & 0xffffffffL, x + 0x80000000L, x | -0x80000000L, mix(x ^ 0x80000000L, x * 0x80000001L, x - Integer.MIN_VALUE, a & 0x80));
            case 21: return mix((long) (a + b), (long) a + b, (a * b) & 0xffffffffL, (int) (x >>> 1) + y);
            case 22: return mix(mix(Integer.numberOfLeadingZeros(a), Integer.numberOfTrailingZeros(a), Long.numberOfLeadingZeros(x), Long.numberOfTrailingZeros(x)),
                mix(Integer.bitCount(a), Long.bitCount(x), Integer.reverseBytes(a), Long.reverse(x)),
                mix(Short.reverseBytes((short) a), Character.reverseBytes((char) a), Math.abs(a), Math.abs(x)), Long.rotateLeft(x, b));
            case 23: return mix(Integer.divideUnsigned(a, b), Long.remainderUnsigned(x, y), Integer.signum(Long.compareUnsigned(x, y)), Math.multiplyHigh(x, y));
            case 24: return mix(Math.floorDiv(a, b), Math.floorMod(a, b), Math.floorDiv(x, y), Math.floorMod(x, y));
            case 25: return (a & 1) == 0 ? Math.multiplyExact(x, y) + Math.negateExact(a) : Math.addExact(a, b) + Math.subtractExact(x, y);
            case 26: { int unused = a / b; long alsoUnused = x % y; return 1; }
            default: { byte s = (byte) a; char c = (char) a; short t = (short) a; s >>>= b; c -= y; t *= 1.5; return mix(s++, --c, t, s); }
        }
    }

    static long sweep(int op) {
        long h = 0;
        for (long x : VALUES) {
            for (long y : VALUES) {
                try {
                    h = mix(h, apply(op, x, y));
                } catch (ArithmeticException e) {
                    h = mix(h, 0xbad);
                }
            }
        }
        return h;
    }

    public static void main(String[] args) {
        System.out.println("MIN / -1: " + apply(1, Integer.MIN_VALUE, -1) + " " + apply(7, Long.MIN_VALUE, -1));
        System.out.println("MIN % -1: " + apply(2, Integer.MIN_VALUE, -1) + " " + apply(8, Long.MIN_VALUE, -1));
        for (int op : new int[] {1, 2, 7, 8, 26}) {
            try {
                System.out.println(NAMES[op] + " by zero: " + apply(op, 1, 0));
            } catch (ArithmeticException e) {
                System.out.println(NAMES[op] + " by zero: " + e);
            }
        }
        for (int op = 0; op < NAMES.length; op++) System.out.println("cold " + NAMES[op] + ": " + sweep(op));
        for (int op = 0; op < NAMES.length; op++) {
            long h = 0;
            for (int i = 0; i < 40; i++) h = mix(h, sweep(op));
            System.out.println("hot " + NAMES[op] + ": " + h);
        }
    }
}
