// From JDK 25 on a virtual thread leaves its one carrier while it waits on or for a monitor, and can be looked at there.
// test: min-jdk 25
// test: flags -Djdk.virtualThreadScheduler.maxPoolSize=1
// test: gc-stress 5000
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.locks.LockSupport;

public class VirtualMonitors {
    static final ScopedValue<Integer> SCOPED = ScopedValue.newInstance();
    static final Object LOCK = new Object();
    static long counter;

    interface Task { void run() throws Exception; }

    static Thread start(Thread.Builder builder, Task task) {
        return builder.start(() -> { try { task.run(); } catch (Exception e) { System.out.println(e.getClass() + ", holds " + Thread.holdsLock(LOCK)); } });
    }

    static Thread reach(Thread.State state, String name, Task task) throws InterruptedException {
        Thread thread = start(Thread.ofVirtual().name(name), task);
        while (thread.getState() != state) Thread.sleep(1);
        return thread;
    }

    static void contend() throws Exception {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 300; i++) {
            int id = i;
            threads.add(start(i % 100 == 0 ? Thread.ofPlatform() : Thread.ofVirtual(), () -> ScopedValue.where(SCOPED, id).run(() -> {
                for (int j = 0; j < 10; j++) synchronized (LOCK) { long was = counter; Thread.yield(); counter = was + SCOPED.get(); }
            })));
        }
        for (Thread thread : threads) thread.join();
        System.out.println("counter " + counter);
    }

    static void takeTurns() throws Exception {
        counter = 0;
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 10; i++) {
            int id = i;
            threads.add(start(i == 0 ? Thread.ofPlatform() : Thread.ofVirtual(), () -> {
                for (int j = 0; j < 30; j++) synchronized (LOCK) {
                    while (counter % 10 != id) LOCK.wait(id % 2);
                    counter++;
                    LOCK.notifyAll();
                }
            }));
        }
        for (Thread thread : threads) thread.join();
        System.out.println("turns " + counter);
    }

    static void printSnapshots() throws Exception {
        Path file = Path.of("threads.txt").toAbsolutePath();
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpThreads(file.toString(), HotSpotDiagnosticMXBean.ThreadDumpFormat.TEXT_PLAIN);
        // HotSpot leaves out what an unmounted thread waits on.
        Arrays.stream(Files.readString(file).split("\n\n")).filter(block -> block.contains("\"shown "))
                .map(block -> block.replaceAll(".*- waiting on .*\n|#\\d+|@\\p{XDigit}+|\\d{4}-\\S+Z", "")).sorted().forEach(System.out::println);
        Files.delete(file);
    }

    public static void main(String[] args) throws Exception {
        contend();
        takeTurns();
        Object other = new StringBuilder();
        Thread waiter = reach(Thread.State.WAITING, "shown waiter", () -> { synchronized (LOCK) { LOCK.wait(); } });
        Thread timed = reach(Thread.State.TIMED_WAITING, "shown timed", () -> { synchronized (LOCK) { LOCK.wait(100_000); } });
        Thread holder = reach(Thread.State.WAITING, "shown holder", () -> { synchronized (other) { LockSupport.park(new int[0]); } });
        Thread blocked = reach(Thread.State.BLOCKED, "shown blocked", () -> { synchronized (other) { counter++; } });
        System.gc();
        System.gc();
        printSnapshots();
        System.out.println(Arrays.toString(blocked.getStackTrace()));
        waiter.interrupt();
        waiter.join();
        synchronized (LOCK) { LOCK.notify(); System.out.println("notified: " + timed.getState()); }
        LockSupport.unpark(holder);
        for (Thread thread : List.of(timed, holder, blocked)) thread.join();
        System.out.println("counter " + counter);
    }
}
