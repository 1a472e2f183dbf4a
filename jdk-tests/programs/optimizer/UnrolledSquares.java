/** A loop that is unrolled in full leaves, in its last turn, a product of two constants. */
public class UnrolledSquares {
    static int lastSquare() {
        int[] squares = new int[40];
        for (int i = 0; i < squares.length; i++) squares[i] = i * i;
        return squares[39];
    }

    public static void main(String[] args) {
        long total = 0;
        for (int i = 0; i < 100_000; i++) total += lastSquare();
        System.out.println(total);
    }
}
