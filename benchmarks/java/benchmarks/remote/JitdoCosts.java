package benchmarks.remote;

import java.util.Arrays;
import java.util.List;
import jitdo.JitdoController;
import jitdo.VMAddress;

/** Times a call, a field, an element and a bulk copy on a node. */
public final class JitdoCosts {
    private static final int ELEMENTS = 100;

    static final class Echo {
        int zero;

        int echo(int value) {
            return value;
        }
    }

    private JitdoCosts() {}

    public static void main(String[] arguments) throws Throwable {
        JitdoController.setInstantiationVM(VMAddress.parse(arguments[0]));
        Echo echo = new Echo();
        int[] numbers = new int[ELEMENTS];
        byte[] far = new byte[RemoteCost.BLOCK_BYTES];
        JitdoController.setInstantiationVM(null);
        Arrays.setAll(numbers, index -> index);
        byte[] back = new byte[far.length];

        RemoteCost.report(arguments, List.of(
                RemoteCost.ofUse("Call", echo::echo),
                RemoteCost.ofUse("Field read", value -> value + echo.zero),
                RemoteCost.ofUse("Array element", index -> numbers[index]),
                RemoteCost.ofBlock(block -> {
                    System.arraycopy(block, 0, far, 0, block.length);
                    System.arraycopy(far, 0, back, 0, block.length);
                    return back;
                })));
    }
}
