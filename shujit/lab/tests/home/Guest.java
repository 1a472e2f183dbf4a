import java.nio.file.Path;

/** What the hosts and the drop-in `java` run. */
public class Guest {
    public static void main(String[] args) throws Exception {
        System.out.println(System.getProperty("java.vm.name") + " " + System.getProperty("java.home"));
        if (args.length > 0) {
            String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
            var fork = new ProcessBuilder(java, "-cp", System.getProperty("java.class.path"), "Guest");
            fork.environment().clear();
            fork.environment().put("LC_ALL", "C.UTF-8");
            fork.environment().put("XDG_CACHE_HOME", System.getenv("XDG_CACHE_HOME"));
            System.exit(fork.inheritIO().start().waitFor());
        }
    }

    static volatile long spins;
    static volatile boolean finished;

    /** Leaves a daemon that never ends, a thread that DestroyJavaVM must wait for, and a shutdown hook. */
    static void startThreads() {
        System.out.println(Thread.currentThread().getName() + " " + System.getProperty("greeting"));
        Thread daemon = new Thread(() -> {
            while (true) {
                spins += new int[100].length;
            }
        });
        daemon.setDaemon(true);
        daemon.start();
        new Thread(() -> {
            try {
                Thread.sleep(300);
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
            finished = true;
        }).start();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook, finished " + finished)));
    }

    static void visit() {
        System.gc();
        System.out.println("visit by " + Thread.currentThread().getName());
    }

    static void exit() {
        System.exit(7);
    }

    /** Fills more metadata than lies below the host's heap. */
    static void loadClasses() throws Exception {
        var javap = java.util.spi.ToolProvider.findFirst("javap").orElseThrow();
        var nowhere = new java.io.PrintWriter(java.io.Writer.nullWriter());
        System.out.println("javap " + javap.run(nowhere, nowhere, "-v", "java.lang.Object"));
    }
}
