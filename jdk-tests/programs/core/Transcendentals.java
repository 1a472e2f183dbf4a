// Math's special cases, and arguments for which StrictMath's last bit is not the correctly rounded one.
public class Transcendentals {
    static final double[] SPECIAL = {Double.NaN, Double.NEGATIVE_INFINITY, -3, -1, -0.0, 0, 0.5, 1, 2, Double.POSITIVE_INFINITY};

    static String all(double x) {
        return Math.log(x) + " " + Math.exp(x) + " " + Math.sin(x) + " " + Math.cos(x) + " " + Math.tan(x);
    }

    public static void main(String[] args) {
        for (double x : SPECIAL) {
            System.out.println(x + ": " + all(x));
            for (double y : SPECIAL) System.out.print(Math.pow(x, y) + " ");
            System.out.println();
        }
        for (double x : SPECIAL) System.out.println(Math.log10(x));
        for (int x = 1; x <= 120; x++) System.out.println(Math.log10(x / 10.0));
        for (int power = -300; power <= 300; power++) {
            if (Math.log10(Double.parseDouble("1e" + power)) != power) System.out.println("inexact at " + power);
        }
        for (int i = 0; i <= 20_000; i++) {
            double sum = Math.log(3) + Math.exp(1);
            if (i % 20_000 == 0) System.out.println(sum + " " + all(3));
        }
    }
}
