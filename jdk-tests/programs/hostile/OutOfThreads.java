// A program that starts threads until the system refuses one gets an error, and can go on.
import java.nio.file.Path;
import java.util.*;
import java.util.concurrent.Semaphore;

public class OutOfThreads {
    static final long ADDRESS_SPACE_KB = 64L << 20, STACK_BYTES = 512L << 20;

    static void exhaust() throws InterruptedException {
        Semaphore gate = new Semaphore(0);
        List<Thread> started = new ArrayList<>();
        Thread next = null;
        try {
            for (;; started.add(next)) (next = new Thread(null, gate::acquireUninterruptibly, "many", STACK_BYTES)).start();
        } catch (OutOfMemoryError e) {
            System.out.println(e.getMessage() + "; " + next.getState() + ", alive " + next.isAlive() + ", some started " + !started.isEmpty());
        }
        gate.release(started.size());
        for (Thread thread : started) thread.join();
        new Thread(() -> System.out.println("goes on")).start();
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) { exhaust(); return; }
        String vm = Path.of("/proc/self/exe").toRealPath().toString(), limited = "ulimit -v " + ADDRESS_SPACE_KB + "; exec \"$@\"";
        Process child = new ProcessBuilder("sh", "-c", limited, "sh", vm, "-Xmx64m", "-cp", System.getProperty("java.class.path"), "OutOfThreads", "child").start();
        // HotSpot logs the failure as well.
        child.inputReader().lines().filter(line -> !line.startsWith("[")).forEach(System.out::println);
        System.out.println("ends with " + child.waitFor());
    }
}
