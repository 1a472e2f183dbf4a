package benchmarks.remote;

import benchmarks.Main;
import java.util.Arrays;
import jitdo.JitdoController;
import jitdo.VMAddress;

/** Runs the other benchmarks while an object of another class is remote. The node's address comes first. */
public final class BesideRemoteObjects {
    private BesideRemoteObjects() {}

    public static void main(String[] arguments) throws Throwable {
        JitdoController.setInstantiationVM(VMAddress.parse(arguments[0]));
        JitdoCosts.Echo echo = new JitdoCosts.Echo();
        JitdoController.setInstantiationVM(null);
        Main.main(Arrays.copyOfRange(arguments, 1, arguments.length));
        if (echo.echo(1) != 1 || JitdoController.addressOf(echo) == null) throw new AssertionError("not remote");
    }
}
