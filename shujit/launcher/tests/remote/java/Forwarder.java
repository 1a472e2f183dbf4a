import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.atomic.AtomicInteger;
import jitdo.VMAddress;

/** Forwards one connection to a node, as {@code ssh -L} would, and refuses any more. */
final class Forwarder {
    final VMAddress address;
    /** How often the node has begun to answer. */
    final AtomicInteger turns = new AtomicInteger();
    volatile boolean damagesReplies;
    private volatile boolean callerSpokeLast;

    Forwarder(VMAddress node) throws IOException {
        ServerSocket listener = new ServerSocket(0, 0, InetAddress.getByName(node.host()));
        address = new VMAddress(node.host(), listener.getLocalPort());
        Nodes.inBackground(() -> {
            Socket caller = listener.accept(), callee = new Socket(node.host(), node.port());
            listener.close();
            Nodes.inBackground(() -> copy(callee, caller, false));
            return copy(caller, callee, true);
        });
    }

    private Void copy(Socket from, Socket to, boolean isCaller) throws IOException {
        try (from; to) {
            to.setTcpNoDelay(true);
            byte[] buffer = new byte[1 << 16];
            for (int length; (length = from.getInputStream().read(buffer)) > 0; ) {
                if (callerSpokeLast && !isCaller) turns.incrementAndGet();
                callerSpokeLast = isCaller;
                if (damagesReplies && !isCaller) buffer[length - 1] ^= 1;
                to.getOutputStream().write(buffer, 0, length);
            }
        }
        return null;
    }
}
