package benchmarks.linpack;

import benchmarks.harness.Benchmark;
import benchmarks.harness.Suite;
import java.util.List;
import java.util.Locale;
import java.util.Random;

/** Solves a dense system Ax = b by Gaussian elimination with partial pivoting. A matrix is an array of columns. */
public final class Linpack extends Benchmark {
    private static final long SEED = 1325;
    private static final double PRECISION = Math.ulp(1.0);
    /** The normalised residual of a sound solver grows slowly with the order, and stays well below this. */
    private static final double RESIDUAL_LIMIT = 100;

    private double[][] matrix;
    private double[] rightSide;
    private double[][] factors;
    private double[] solution;
    private int[] pivots;

    private Linpack(int order) {
        super("Linpack " + order, order, "Mflops/s", (2.0 / 3 * order + 2) * order * order / 1e6);
    }

    public static Suite suite() {
        return new Suite("linpack", false, List.of(new Linpack(100), new Linpack(500), new Linpack(1000)));
    }

    /** The right side is the sum of the columns, so every element of the solution is 1. */
    @Override
    protected void setUp(int order) {
        Random random = new Random(SEED);
        matrix = new double[order][order];
        rightSide = new double[order];
        for (double[] column : matrix) {
            for (int i = 0; i < order; i++) {
                column[i] = random.nextFloat() - 0.5;
            }
            addMultiple(1, column, rightSide, 0, order);
        }
        factors = new double[order][order];
        pivots = new int[order];
    }

    @Override
    protected void beforeRun() {
        for (int j = 0; j < matrix.length; j++) {
            System.arraycopy(matrix[j], 0, factors[j], 0, matrix.length);
        }
        solution = rightSide.clone();
    }

    /** Returns how many elements of the solution are 1, to within rounding. */
    @Override
    protected long run(int order) {
        factor(factors, pivots);
        solve(factors, pivots, solution);
        int correct = 0;
        for (double element : solution) {
            correct += Math.abs(element - 1) < 1e-9 ? 1 : 0;
        }
        return correct;
    }

    @Override
    protected long expected(int order) {
        return order;
    }

    @Override
    protected String conclude(long digest) {
        int order = matrix.length;
        double[] residual = rightSide.clone();
        double matrixNorm = 0;
        for (int j = 0; j < order; j++) {
            addMultiple(-solution[j], matrix[j], residual, 0, order);
            matrixNorm = Math.max(matrixNorm, norm(matrix[j]));
        }
        double normalised = norm(residual) / (order * matrixNorm * norm(solution) * PRECISION);
        if (!(normalised < RESIDUAL_LIMIT)) {
            throw new AssertionError(name + " left a normalised residual of " + normalised);
        }
        matrix = factors = null;
        return String.format(Locale.ROOT, "normalised residual %.6f, precision %.3e", normalised, PRECISION);
    }

    /** LINPACK's DGEFA: leaves the upper triangle, and below it the negated multipliers. */
    private static void factor(double[][] columns, int[] pivots) {
        int order = columns.length;
        for (int k = 0; k < order; k++) {
            double[] pivotColumn = columns[k];
            int pivot = indexOfLargest(pivotColumn, k);
            pivots[k] = pivot;
            double scale = -1 / swap(pivotColumn, pivot, k);
            for (int i = k + 1; i < order; i++) {
                pivotColumn[i] *= scale;
            }
            for (int j = k + 1; j < order; j++) {
                addMultiple(swap(columns[j], pivot, k), pivotColumn, columns[j], k + 1, order);
            }
        }
    }

    /** LINPACK's DGESL: turns the right side into the solution. */
    private static void solve(double[][] factors, int[] pivots, double[] vector) {
        int order = factors.length;
        for (int k = 0; k < order; k++) {
            addMultiple(swap(vector, pivots[k], k), factors[k], vector, k + 1, order);
        }
        for (int k = order - 1; k >= 0; k--) {
            vector[k] /= factors[k][k];
            addMultiple(-vector[k], factors[k], vector, 0, k);
        }
    }

    /** BLAS's DAXPY, where nearly all the time goes. */
    private static void addMultiple(double factor, double[] source, double[] target, int from, int to) {
        for (int i = from; i < to; i++) {
            target[i] += factor * source[i];
        }
    }

    /** Exchanges two elements, and returns the one that ends up at {@code to}. */
    private static double swap(double[] vector, int from, int to) {
        double moved = vector[from];
        vector[from] = vector[to];
        vector[to] = moved;
        return moved;
    }

    private static int indexOfLargest(double[] vector, int from) {
        int largest = from;
        for (int i = from + 1; i < vector.length; i++) {
            if (Math.abs(vector[i]) > Math.abs(vector[largest])) {
                largest = i;
            }
        }
        return largest;
    }

    private static double norm(double[] vector) {
        return Math.abs(vector[indexOfLargest(vector, 0)]);
    }
}
