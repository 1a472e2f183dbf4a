// SIGQUIT prints what each thread does, and names deadlocks on monitors and on ownable synchronizers.
import java.io.*;
import java.nio.file.Path;
import java.util.concurrent.*;
import java.util.concurrent.locks.ReentrantLock;

public class ThreadDump {
    static final Phaser BOTH_HOLD = new Phaser(2);

    static Thread start(String name, Callable<?> body) {
        Thread thread = new Thread(new FutureTask<>(body), name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void await(Thread thread, Thread.State state) throws InterruptedException {
        while (thread.getState() != state) Thread.sleep(1);
    }

    static void deadlock() throws Exception {
        Object monitor = new Object(), signal = new int[0];
        ReentrantLock lock = new ReentrantLock();
        start("test one", () -> { synchronized (monitor) { synchronized (ThreadDump.class) { BOTH_HOLD.arriveAndAwaitAdvance(); lock.lock(); return null; } } });
        await(start("test two", () -> { lock.lock(); BOTH_HOLD.arriveAndAwaitAdvance(); synchronized (monitor) { return null; } }), Thread.State.BLOCKED);
        await(start("test waiter", () -> { synchronized (signal) { signal.wait(); return null; } }), Thread.State.WAITING);
        while (java.lang.management.ManagementFactory.getThreadMXBean().findDeadlockedThreads() == null) Thread.sleep(1);
        System.out.println("ready");
        System.in.read();
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) { deadlock(); return; }
        String vm = Path.of("/proc/self/exe").toRealPath().toString();
        Process child = new ProcessBuilder(vm, "-cp", System.getProperty("java.class.path"), "ThreadDump", "child").start();
        BufferedReader output = child.inputReader();
        output.readLine();
        new ProcessBuilder("sh", "-c", "kill -QUIT " + child.pid()).start().waitFor();
        boolean isShown = false;
        for (String line = ""; !line.startsWith("Found 1 deadlock"); ) {
            line = output.readLine();
            if (line.startsWith("\"") || line.startsWith("JNI")) isShown = line.startsWith("\"test");
            isShown |= line.startsWith("Found");
            // The names of hidden classes, the addresses and the times are the VM's own.
            if (isShown && !line.isEmpty() && !line.contains("$$Lambda")) System.out.println(line.replaceAll("0x\\p{XDigit}+|#\\d+|\\[\\d+]|=\\d+\\.\\d+|nid=\\d+(?!x)", "_"));
        }
        child.getOutputStream().close();
        System.out.println("goes on, and ends with " + child.waitFor());
    }
}
