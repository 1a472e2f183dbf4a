import jitdo.JitdoController;
import jitdo.VMAddress;

/** Makes an object on the given node, and prints where it lives. */
public class Visit {
    public static void main(String[] args) {
        System.out.println(JitdoController.addressOf(Nodes.on(VMAddress.parse(args[0]), () -> new Visit())));
    }
}
