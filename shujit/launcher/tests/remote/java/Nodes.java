import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import jitdo.JitdoController;
import jitdo.JitdoException;
import jitdo.VMAddress;

/** A node that this program has started, and that ends with it. */
record Nodes(Process process, VMAddress address) {
    private static final long PATIENCE_NANOS = 120_000_000_000L;

    static Nodes start() throws IOException {
        List<String> command = new ArrayList<>(List.of(ProcessHandle.current().info().command().orElseThrow()));
        for (String flag : System.getProperty("node.flags").split(" ")) if (!flag.isEmpty()) command.add(flag);
        command.add("jitdo.Node");
        Process process = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
        Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
        return new Nodes(process, VMAddress.parse(process.inputReader().readLine().replace("listening on ", "")));
    }

    static <T> T on(VMAddress node, Supplier<T> create) {
        JitdoController.setInstantiationVM(node);
        try {
            return create.get();
        } finally {
            JitdoController.setInstantiationVM(null);
        }
    }

    <T> T make(Supplier<T> create) {
        T made = on(address, create);
        Check.equal("home", address, JitdoController.addressOf(made));
        return made;
    }

    void kill() throws InterruptedException {
        process.destroyForcibly().waitFor();
    }

    void stop() throws Exception {
        Check.equal("kill", 0, new ProcessBuilder("sh", "-c", "kill -STOP " + process.pid()).start().waitFor());
        await("the stop", () -> java.nio.file.Files.readString(proc("stat")).contains(") T "));
    }

    java.nio.file.Path proc(String name) {
        return java.nio.file.Path.of("/proc/" + process.pid(), name);
    }

    static Thread inBackground(Callable<?> job) {
        Thread thread = new Thread(() -> Check.outcome(job));
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void await(String what, Callable<Boolean> condition) throws Exception {
        for (long start = System.nanoTime(); !condition.call(); Thread.sleep(10)) {
            if (System.nanoTime() - start > PATIENCE_NANOS) throw new AssertionError("gave up waiting for " + what);
        }
    }

    /** Checks that {@code action} throws {@code JitdoException}, with each of these in its message. */
    static void fails(Callable<?> action, Object... parts) {
        String outcome = Check.outcome(action);
        Check.equal(outcome, true, outcome.startsWith(JitdoException.class.getName()));
        for (Object part : parts) Check.equal(outcome + " has " + part, true, outcome.contains(part.toString()));
    }
}
