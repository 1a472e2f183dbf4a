// test: stderr
import java.lang.ref.WeakReference;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.rmi.Remote;
import java.rmi.RemoteException;
import java.rmi.server.RMIServerSocketFactory;
import java.rmi.server.UnicastRemoteObject;

/** A call through RMI, on loopback. While an object is exported, RMI has the heap collected from time to time. */
public class RemoteInvocation {
    public interface Greeter extends Remote {
        String greet(String name) throws RemoteException;
    }

    public static void main(String[] args) throws Exception {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        System.setProperty("java.rmi.server.hostname", loopback.getHostAddress());
        System.setProperty("sun.rmi.dgc.server.gcInterval", "100");
        Greeter server = name -> "hello, " + name;
        RMIServerSocketFactory sockets = port -> new ServerSocket(port, 0, loopback);
        Greeter stub = (Greeter) UnicastRemoteObject.exportObject(server, 0, null, sockets);
        System.out.println(stub.greet("world"));

        WeakReference<Object> garbage = new WeakReference<>(new Object());
        while (!garbage.refersTo(null)) Thread.sleep(10);
        System.out.println("collected");
        UnicastRemoteObject.unexportObject(server, true);
    }
}
