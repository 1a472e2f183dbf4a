// Floating-point reductions keep their order, NaNs and zeros; integer reductions keep their width.
import java.util.Random;

public class Reductions {
    static final String[] NAMES = {"float sum", "double sum", "dot product", "product", "float into double", "min", "max by compare", "float step", "divide", "int into long", "byte sum", "polynomial", "first maximum"};

    static double sum(float[] a, int n) { float s = -0f; for (int i = 0; i < n; i++) s += a[i]; return s; }
    static double sum(double[] a, int n) { double s = -0.0; for (int i = 0; i < n; i++) s += a[i]; return s; }
    static double dot(float[] a, int n) { float s = 0; for (int i = 0; i < n; i++) s += a[i] * a[n - 1 - i]; return s; }
    static double product(double[] a, int n) { double p = 1; for (int i = 0; i < n; i++) p *= a[i]; return p; }
    static double widened(float[] a, int n) { double s = 0; for (int i = 0; i < n; i++) s += a[i] * 0.1f; return s; }
    static double min(double[] a, int n) { double m = Double.POSITIVE_INFINITY; for (int i = 0; i < n; i++) m = Math.min(m, a[i]); return m; }
    static double max(float[] a, int n) { float m = a[0]; for (int i = 1; i < n; i++) m = m > a[i] ? m : a[i]; return m; }
    static double step(float[] a, int n) { float x = a[0]; for (int i = 0; i < n; i++) x += 0.1f; return x; }
    static double divide(double[] a, int n) { double s = 0, by = n * 0.7; for (int i = 0; i < n; i++) s += a[i] / by; return s; }
    static double longSum(int[] a, int n) { long s = 0; for (int i = 0; i < n; i++) s += a[i] * 3; return s; }
    static double byteSum(int[] a, int n) { byte s = 0; int t = 0; for (int i = 0; i < n; i++) { s += a[i]; t += s; } return t; }
    static double polynomial(int[] a, int n) { int h = 1; for (int i = 0; i < n; i++) h = 31 * h + a[i]; return h; }
    static double firstMax(int[] a, int n) { int at = 0; for (int i = 1; i < n; i++) if (a[i] >> 29 > a[at] >> 29) at = i; return at; }

    static double reduce(int which, float[] f, double[] d, int[] w, int n) {
        return switch (which) {
            case 0 -> sum(f, n); case 1 -> sum(d, n); case 2 -> dot(f, n); case 3 -> product(d, n); case 4 -> widened(f, n);
            case 5 -> min(d, n); case 6 -> max(f, n); case 7 -> step(f, n); case 8 -> divide(d, n); case 9 -> longSum(w, n);
            case 10 -> byteSum(w, n); case 11 -> polynomial(w, n); default -> firstMax(w, n);
        };
    }

    public static void main(String[] args) {
        Random random = new Random(7);
        float[] f = new float[200];
        double[] d = new double[200];
        int[] w = new int[200];
        for (String data : new String[] {"mixed magnitudes", "zeros", "one NaN"}) {
            for (int i = 0; i < 200; i++) {
                d[i] = data.equals("zeros") ? (i == 37 ? 0.0 : -0.0) : Math.scalb(random.nextDouble() - 0.5, random.nextInt(40) - 18);
                if (data.equals("one NaN") && i == 101) d[i] = Double.NaN;
                f[i] = (float) d[i];
                w[i] = random.nextInt();
            }
            for (int which = 0; which < NAMES.length; which++) {
                long h = 0;
                for (int i = 0; i < 20_000; i++) { long bits = Double.doubleToLongBits(reduce(which, f, d, w, i % 201)); h = h * 31 + (bits ^ bits >>> 32); }
                System.out.println(data + ", " + NAMES[which] + ": " + Double.toHexString(reduce(which, f, d, w, 200)) + ", all lengths " + h);
            }
        }
    }
}
