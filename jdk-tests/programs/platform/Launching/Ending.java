/** Ends in the way that it is told to. */
public class Ending {
    public static void main(String[] args) throws Exception {
        String way = args[0];
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            System.out.println("hook after " + way);
            if (way.equals("hook-halts")) {
                Runtime.getRuntime().halt(7);
            }
        }));
        Thread main = Thread.currentThread();
        Thread other = new Thread(() -> {
            try {
                (way.equals("daemon") ? Thread.currentThread() : main).join();
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
            System.out.println("main is " + main.getState());
        });
        other.setDaemon(way.equals("daemon"));
        other.start();
        if (way.equals("TERM")) {
            new ProcessBuilder("sh", "-c", "kill -TERM " + ProcessHandle.current().pid()).start();
            main.join();
        }
    }
}
