// A Java signal handler runs, then SIGTERM runs the shutdown hooks while other threads spin, and the status is 143.
// test: exit 143
import java.io.File;
import java.util.concurrent.CountDownLatch;
import sun.misc.Signal;

public class Shutdown {
    static volatile long spins;

    static void signalSelf(String name) throws Exception {
        new ProcessBuilder("sh", "-c", "kill -" + name + " " + ProcessHandle.current().pid()).start().waitFor();
    }

    public static void main(String[] args) throws Exception {
        CountDownLatch handled = new CountDownLatch(1), firstHook = new CountDownLatch(1);
        Signal.handle(new Signal("USR1"), signal -> { System.out.println("handled: " + signal); handled.countDown(); });
        signalSelf("USR1");
        handled.await();

        Runtime runtime = Runtime.getRuntime();
        for (String name : new String[] {"kept", "deleted"}) new File(name).createNewFile();
        new File("deleted").deleteOnExit();
        Thread removed = new Thread(() -> System.out.println("removed hook ran"));
        runtime.addShutdownHook(removed);
        System.out.println("removed: " + runtime.removeShutdownHook(removed));
        runtime.addShutdownHook(new Thread(() -> { System.out.println("first hook"); firstHook.countDown(); throw new IllegalStateException(); }));
        runtime.addShutdownHook(new Thread(() -> {
            try {
                firstHook.await();
                for (long seen = spins; spins == seen; ) Thread.yield();
                System.gc();
                System.out.println("second hook: other threads still run");
                runtime.addShutdownHook(removed);
            } catch (InterruptedException | IllegalStateException e) {
                System.out.println("late hook: " + e.getClass().getName());
            }
        }));
        new Thread(() -> { while (true) spins++; }).start();
        signalSelf("TERM");
        Thread.sleep(Long.MAX_VALUE);
    }
}
