package benchmarks.caffeine;

/** Turns points about an axis in small steps, until they have made half a turn. */
final class FloatTest extends Caffeine {
    private static final int POINTS = 50;
    private static final int AXES = 3;

    FloatTest() {
        super("Float", 90);
    }

    @Override
    protected long run(int steps) {
        double[][] rotation = aboutDiagonal(Math.PI / steps);
        double[][] points = new double[POINTS][];
        for (int i = 0; i < POINTS; i++) {
            points[i] = new double[] {3 * i, 0, 0};
        }
        double[] turned = new double[AXES];
        for (int step = 0; step < steps; step++) {
            for (int i = 0; i < POINTS; i++) {
                double[] point = points[i];
                for (int axis = 0; axis < AXES; axis++) {
                    double[] row = rotation[axis];
                    turned[axis] = row[0] * point[0] + row[1] * point[1] + row[2] * point[2];
                }
                points[i] = turned;
                turned = point;
            }
        }
        double sum = 0;
        for (double[] point : points) {
            sum += digest(point[0], point[1], point[2]);
        }
        return Math.round(sum);
    }

    /** Half a turn about the diagonal takes (3i, 0, 0) to (-i, 2i, 2i). */
    @Override
    protected long expected(int steps) {
        double sum = 0;
        for (int i = 0; i < POINTS; i++) {
            sum += digest(-i, 2 * i, 2 * i);
        }
        return Math.round(sum);
    }

    private static double digest(double x, double y, double z) {
        return x * 1e2 + y * 1e4 + z * 1e6;
    }

    /** Rodrigues' formula for the axis (1, 1, 1). */
    private static double[][] aboutDiagonal(double angle) {
        double shared = (1 - Math.cos(angle)) / AXES;
        double skew = Math.sin(angle) / Math.sqrt(AXES);
        double same = shared + Math.cos(angle), ahead = shared - skew, behind = shared + skew;
        return new double[][] {{same, ahead, behind}, {behind, same, ahead}, {ahead, behind, same}};
    }
}
