import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import jitdo.JitdoController;
import jitdo.Registry;

/** Peers that die, stop or are damaged. The argument names a scenario. */
public class Failures {
    /** Short enough to wait for, and longer than a busy machine keeps a thread from running. */
    static final Duration TIMEOUT = Duration.ofSeconds(3);

    static class Far {
        int calls;

        int count() { return ++calls; }
        void setTimeout() { JitdoController.setTimeout(TIMEOUT); }

        int slowly() throws InterruptedException {
            Thread.sleep(TIMEOUT.toMillis() * 4 / 3);
            return count();
        }

        Void hold(Object monitor, CountDownLatch held) throws InterruptedException {
            synchronized (monitor) {
                held.countDown();
                Thread.sleep(Long.MAX_VALUE);
            }
            return null;
        }
    }

    public static void main(String[] args) throws Exception {
        Nodes node = Nodes.start();
        Failures.class.getDeclaredMethod(args[0], Nodes.class, Far.class).invoke(null, node, node.make(() -> new Far()));
        System.out.println("passed");
    }

    /** Starts a call on {@code far} that takes {@code monitor} and never ends. */
    static FutureTask<String> hold(Far far, Object monitor) throws InterruptedException {
        CountDownLatch held = new CountDownLatch(1);
        FutureTask<String> call = new FutureTask<>(() -> Check.outcome(() -> far.hold(monitor, held)));
        new Thread(call).start();
        held.await();
        return call;
    }

    static void killed(Nodes node, Far far) throws Exception {
        Object local = new Object();
        FutureTask<String> call = hold(far, local);
        synchronized (far) {
            node.kill();
        }
        Check.equal(call.get(), true, call.get().startsWith("jitdo.JitdoException: lost the connection to " + node.address()));
        synchronized (local) {
            Nodes.fails(far::count, node.address());
            Nodes.fails(() -> far.calls, node.address());
        }
    }

    static void stopped(Nodes node, Far far) throws Exception {
        byte[] block = new byte[20 << 20], farBlock = node.make(() -> new byte[block.length]);
        JitdoController.setTimeout(TIMEOUT);
        Check.equal("a slow call", 1, far.slowly());
        node.stop();
        // This fills the socket, so it is the write that has to give up.
        Nodes.fails(() -> {
            System.arraycopy(block, 0, farBlock, 0, block.length);
            return null;
        }, node.address(), "silent for 3s");
        JitdoController.setTimeout(Duration.ofMillis(100));
        Nodes.fails(() -> node.make(() -> new Far()), "cannot connect to " + node.address(), "in time");
    }

    static void corrupted(Nodes node, Far direct) throws Exception {
        Forwarder forwarder = new Forwarder(node.address());
        Far far = Nodes.on(forwarder.address, () -> new Far());
        Registry.at(forwarder.address).bind("far", far);
        forwarder.damagesReplies = true;
        Nodes.fails(far::count, forwarder.address, "TLS failed");
        Far again = (Far) Registry.at(node.address()).lookup("far");
        Nodes.await("the call to have run", () -> again.calls > 0);
        Check.equal("it ran once", "2 1", again.count() + " " + direct.count());
    }

    static void holderIsLost(Far shared, Nodes holder, Callable<?> lose) throws Exception {
        hold(holder.make(() -> new Far()), shared);
        lose.call();
        synchronized (shared) {
            Check.equal("after the holder", 1, shared.count());
        }
        holder.kill();
    }

    static void killedHolder(Nodes node, Far far) throws Exception {
        Nodes holder = Nodes.start();
        holderIsLost(far, holder, () -> holder.process().destroyForcibly());
    }

    static void stoppedHolder(Nodes node, Far far) throws Exception {
        Nodes holder = Nodes.start();
        holderIsLost(far, holder, () -> {
            far.setTimeout();
            holder.stop();
            return null;
        });
    }

    /** A node that pinged while idle would wake every eighth of its timeout. */
    static void idle(Nodes node, Far far) throws Exception {
        far.setTimeout();
        Nodes.await("the node to sleep", () -> {
            String before = runs(node);
            Thread.sleep(TIMEOUT.toMillis() / 3);
            return before.equals(runs(node));
        });
        Check.equal("still there", 1, far.count());
    }

    static String runs(Nodes node) throws Exception {
        StringBuilder counts = new StringBuilder();
        try (var threads = Files.list(node.proc("task"))) {
            for (Path thread : threads.toList()) {
                counts.append(Files.readAllLines(thread.resolve("status")).stream().filter(it -> it.contains("ctxt")).toList());
            }
        }
        return counts.toString();
    }
}
