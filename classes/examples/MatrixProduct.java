import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import jitdo.JitdoController;
import jitdo.VMAddress;

/** Multiplies two matrices, a band of rows on each node. The arguments are the order, and the nodes' addresses. */
public class MatrixProduct {
    /** Some rows of A, all of B, and the same rows of their product. Each matrix is one array, row after row. */
    static final class Band {
        final int order;
        final double[] a, b, product;

        Band(int rows, int order) {
            this.order = order;
            a = new double[rows * order];
            b = new double[order * order];
            product = new double[rows * order];
        }

        void multiply() {
            for (int row = 0; row < a.length; row += order) {
                for (int k = 0; k < order; k++) {
                    for (int column = 0; column < order; column++) {
                        product[row + column] += a[row + k] * b[k * order + column];
                    }
                }
            }
        }
    }

    /** Computes {@code rows} rows of the product from {@code first} on, on {@code node}, or here for null. */
    static void multiplyOn(VMAddress node, int first, int rows, int order, double[] a, double[] b, double[] product) {
        JitdoController.setInstantiationVM(node);
        Band band = new Band(rows, order);
        JitdoController.setInstantiationVM(null);

        System.arraycopy(a, first * order, band.a, 0, rows * order);
        System.arraycopy(b, 0, band.b, 0, b.length);
        band.multiply();
        System.arraycopy(band.product, 0, product, first * order, rows * order);
    }

    public static void main(String[] args) {
        int order = Integer.parseInt(args[0]), nodes = args.length - 1;
        double[] a = new double[order * order], b = new double[order * order], product = new double[order * order];
        for (int i = 0; i < a.length; i++) {
            a[i] = i % 7;
            b[i] = i % 5;
        }

        List<CompletableFuture<Void>> bands = new ArrayList<>();
        for (int i = 0; i < nodes; i++) {
            VMAddress node = VMAddress.parse(args[i + 1]);
            int first = order * i / nodes, rows = order * (i + 1) / nodes - first;
            Runnable job = () -> multiplyOn(node, first, rows, order, a, b, product);
            bands.add(CompletableFuture.runAsync(job, task -> new Thread(task).start()));
        }
        bands.forEach(CompletableFuture::join);

        double[] local = new double[product.length];
        multiplyOn(null, 0, order, order, a, b, local);
        System.out.println(nodes + " nodes agree with one VM: " + java.util.Arrays.equals(product, local));
    }
}
