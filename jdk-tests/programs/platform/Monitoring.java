import com.sun.management.GarbageCollectionNotificationInfo;
import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.ThreadMXBean;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.ThreadInfo;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanServer;
import javax.management.NotificationEmitter;
import javax.management.ObjectName;
import javax.management.RuntimeMBeanException;
import javax.management.openmbean.CompositeData;

/** What metrics libraries read: every attribute of the platform's beans, flags, allocation and notifications. */
public class Monitoring {
    static byte[] kept;

    static void readEverything() throws Exception {
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        for (ObjectName name : server.queryNames(new ObjectName("java.*:*"), null)) {
            for (MBeanAttributeInfo attribute : server.getMBeanInfo(name).getAttributes()) {
                try {
                    server.getAttribute(name, attribute.getName());
                } catch (RuntimeMBeanException failure) {
                    boolean isOptional = attribute.getName().matches(".*Threshold.*|BootClassPath|TotalCompilationTime");
                    if (!isOptional) System.out.println(name + " " + attribute.getName() + ": " + failure);
                }
            }
        }
    }

    static void watchThread() throws Exception {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        threads.setThreadContentionMonitoringEnabled(true);
        Object outer = new Object() {}, inner = new int[0];
        Thread waiter = new Thread(() -> { synchronized (outer) { kept = new byte[1 << 20]; await(inner); } }, "waiter");
        waiter.start();
        while (waiter.getState() != Thread.State.WAITING) Thread.sleep(1);
        Thread.sleep(5);
        long id = waiter.getId();
        ThreadInfo info = threads.getThreadInfo(new long[] {id}, true, false)[0];
        System.out.println(info.getThreadState() + " on " + info.getLockInfo().getClassName() + " of " + info.getLockOwnerName()
            + ", waits " + info.getWaitedCount() + ", timed " + (info.getWaitedTime() > 0));
        Arrays.stream(info.getLockedMonitors()).forEach(monitor -> System.out.println(monitor.getClassName() + " at " + monitor.getLockedStackFrame()));
        System.out.println("allocated MB " + (threads.getThreadAllocatedBytes(id) >> 20) + ", ran " + (threads.getThreadCpuTime(id) > 0)
            + " " + (threads.getThreadUserTime(id) >= 0));
        waiter.interrupt();
        waiter.join();
        System.out.println("ended: " + threads.getThreadInfo(id));
    }

    static void await(Object monitor) {
        synchronized (monitor) {
            try {
                monitor.wait();
            } catch (InterruptedException expected) {
                kept = null;
            }
        }
    }

    static void watchCollections() throws Exception {
        CompletableFuture<String> heard = new CompletableFuture<>();
        for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
            ((NotificationEmitter) collector).addNotificationListener((notification, unused) -> {
                var info = GarbageCollectionNotificationInfo.from((CompositeData) notification.getUserData());
                if (info.getGcCause().equals("System.gc()")) heard.complete(info.getGcAction());
            }, null, null);
        }
        System.gc();
        System.out.println(heard.get());
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            if (pool.getUsage().getUsed() > pool.getPeakUsage().getUsed()) System.out.println(pool.getName() + " is past its peak");
        }
    }

    static void watchThreshold() throws Exception {
        CompletableFuture<String> heard = new CompletableFuture<>();
        ((NotificationEmitter) ManagementFactory.getMemoryMXBean())
            .addNotificationListener((notification, unused) -> heard.complete(notification.getType()), null, null);
        MemoryPoolMXBean old = ManagementFactory.getMemoryPoolMXBeans().stream()
            .filter(pool -> pool.isUsageThresholdSupported() && pool.isCollectionUsageThresholdSupported()).findFirst().get();
        old.setCollectionUsageThreshold(1);
        System.gc();
        System.out.println(heard.get() + " " + old.isCollectionUsageThresholdExceeded());
    }

    public static void main(String[] args) throws Exception {
        HotSpotDiagnosticMXBean flags = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        System.out.println(flags.getVMOption("ObjectAlignmentInBytes").getValue() + " " + flags.getVMOption("CompactStrings").getValue());
        try {
            flags.getVMOption("NoSuchFlag");
        } catch (IllegalArgumentException expected) {
            System.out.println(expected);
        }
        watchThread();
        watchCollections();
        watchThreshold();
        readEverything();
    }
}
