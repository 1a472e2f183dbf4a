package benchmarks.remote;

import java.rmi.Naming;
import java.util.List;

/** Times a call and a bulk copy by RMI, for comparison. */
public final class RmiCosts {
    private RmiCosts() {}

    public static void main(String[] arguments) throws Throwable {
        RmiServer.Echo echo = (RmiServer.Echo) Naming.lookup("//" + arguments[0] + "/" + RmiServer.NAME);
        RemoteCost.report(arguments, List.of(RemoteCost.ofUse("Call", echo::echo), RemoteCost.ofBlock(echo::echo)));
    }
}
