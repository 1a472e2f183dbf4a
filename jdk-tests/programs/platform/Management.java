// The management beans that frameworks and test runners read: memory, collectors, threads, deadlocks.
// test: flags -Xmx64m -Dmarker=1 -XX:MaxDirectMemorySize=3m -XX:MaxMetaspaceSize=128m
import java.lang.management.*;
import java.util.*;
import java.util.concurrent.Phaser;
import java.util.concurrent.locks.ReentrantLock;
import javax.management.ObjectName;

public class Management {
    static class First {}
    static class Late {}
    static byte[] held;

    static long collections() { return ManagementFactory.getGarbageCollectorMXBeans().stream().mapToLong(GarbageCollectorMXBean::getCollectionCount).sum(); }
    static Thread daemon(String name, Runnable body) { Thread t = new Thread(body, name); t.setDaemon(true); t.start(); return t; }

    public static void main(String[] args) throws Exception {
        RuntimeMXBean runtime = ManagementFactory.getRuntimeMXBean();
        System.out.println("runtime: pid " + (runtime.getPid() == ProcessHandle.current().pid()) + ", arguments " + runtime.getInputArguments().containsAll(List.of("-Xmx64m", "-Dmarker=1"))
            + ", started " + (Math.abs(System.currentTimeMillis() - runtime.getStartTime() - runtime.getUptime()) < 5000) + ", specification " + runtime.getSpecVersion());
        System.out.println("processors agree: " + (ManagementFactory.getOperatingSystemMXBean().getAvailableProcessors() == Runtime.getRuntime().availableProcessors()));
        CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
        System.out.println("compilation is timed: " + (compiler == null || compiler.getTotalCompilationTime() >= 0));
        var diagnostics = ManagementFactory.getPlatformMXBean(com.sun.management.HotSpotDiagnosticMXBean.class);
        for (String flag : List.of("MaxDirectMemorySize", "MaxMetaspaceSize", "DisableExplicitGC")) System.out.println(flag + " " + diagnostics.getVMOption(flag).getValue());

        MemoryMXBean memory = ManagementFactory.getMemoryMXBean();
        long count = collections();
        held = new byte[16 << 20];
        memory.gc();
        MemoryUsage full = memory.getHeapMemoryUsage();
        held = null;
        memory.gc();
        System.out.println("heap: counts the array " + (full.getUsed() >= 16 << 20) + ", within the limit " + (full.getCommitted() <= 64 << 20) + ", shrinks " + (memory.getHeapMemoryUsage().getUsed() < full.getUsed() - (8 << 20)));
        System.out.println("collections counted: " + (collections() > count) + ", has a heap pool: " + ManagementFactory.getMemoryPoolMXBeans().stream().anyMatch(p -> p.getType() == MemoryType.HEAP && p.getUsage() != null));
        ClassLoadingMXBean classes = ManagementFactory.getClassLoadingMXBean();
        long loaded = classes.getTotalLoadedClassCount();
        Class.forName("Management$Late");
        System.out.println("class counted: " + (classes.getTotalLoadedClassCount() > loaded));

        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        long cpu = threads.getCurrentThreadCpuTime(), work = 0;
        for (int i = 0; i < 3_000_000; i++) work = work * 31 + i;
        System.out.println("cpu time grows: " + (threads.getCurrentThreadCpuTime() > cpu) + " " + work + ", deadlock before: " + threads.findDeadlockedThreads());
        Object monitor = new First();
        ReentrantLock lock = new ReentrantLock();
        Phaser both = new Phaser(2);
        Thread a = daemon("a", () -> { synchronized (monitor) { both.arriveAndAwaitAdvance(); lock.lock(); } });
        Thread b = daemon("b", () -> { lock.lock(); both.arriveAndAwaitAdvance(); synchronized (monitor) { lock.unlock(); } });
        while (!lock.hasQueuedThread(a) || a.getState() != Thread.State.WAITING || b.getState() != Thread.State.BLOCKED) Thread.sleep(1);
        long[] ids = threads.findDeadlockedThreads();
        Arrays.sort(ids);
        for (ThreadInfo info : threads.getThreadInfo(ids, true, true)) {
            System.out.println(info.getThreadName() + ": " + info.getThreadState() + " on " + info.getLockInfo().getClassName() + " of " + info.getLockOwnerName()
                + ", monitors " + Arrays.stream(info.getLockedMonitors()).map(m -> m.getClassName() + " in " + m.getLockedStackFrame().getClassName()).toList() + ", locks " + info.getLockedSynchronizers().length);
        }
        System.out.println("monitors alone: " + threads.findMonitorDeadlockedThreads());
        System.out.println("through the server: " + ManagementFactory.getPlatformMBeanServer().getAttribute(new ObjectName("java.lang:type=Runtime"), "SpecName"));
    }
}
