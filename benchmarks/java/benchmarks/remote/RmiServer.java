package benchmarks.remote;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.rmi.Remote;
import java.rmi.RemoteException;
import java.rmi.registry.LocateRegistry;
import java.rmi.server.RMIServerSocketFactory;
import java.rmi.server.UnicastRemoteObject;

/** The other end of {@link RmiCosts}. It listens on loopback, and prints where. */
public final class RmiServer {
    static final String NAME = "echo";

    /** Gives back what it gets. */
    public interface Echo extends Remote {
        int echo(int value) throws RemoteException;

        byte[] echo(byte[] block) throws RemoteException;
    }

    private static final Echo ECHO = new Echo() {
        @Override
        public int echo(int value) {
            return value;
        }

        @Override
        public byte[] echo(byte[] block) {
            return block;
        }
    };

    private RmiServer() {}

    public static void main(String[] arguments) throws IOException {
        InetAddress loopback = InetAddress.getByName("127.0.0.1");
        System.setProperty("java.rmi.server.hostname", loopback.getHostAddress());
        ServerSocket socket = new ServerSocket(0, 0, loopback);
        RMIServerSocketFactory sockets = port -> socket;
        int port = socket.getLocalPort();
        LocateRegistry.createRegistry(port, null, sockets)
                .rebind(NAME, UnicastRemoteObject.exportObject(ECHO, port, null, sockets));
        System.out.println("listening on " + loopback.getHostAddress() + ":" + port);
    }
}
