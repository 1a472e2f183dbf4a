// Files, mappings, loopback sockets and child processes; collections run while threads block in native calls.
import java.io.*;
import java.net.*;
import java.nio.ByteBuffer;
import java.nio.channels.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.zip.*;

@SuppressWarnings("try")
public class InputOutput {
    static void show(String label, Callable<Object> action) {
        try { System.out.println(label + ": " + action.call()); } catch (Exception e) { System.out.println(label + ": " + (e instanceof ExecutionException ? e.getCause() : e).getClass().getName()); }
    }
    static long crc(byte[] bytes) { CRC32 crc = new CRC32(); crc.update(bytes); return crc.getValue(); }

    public static void main(String[] args) throws Exception {
        byte[] data = new byte[1 << 20];
        Random random = new Random(1);
        for (int i = 0; i < data.length; i++) data[i] = (byte) random.nextInt(16);
        Path file = Files.write(Files.createDirectories(Path.of("a dir/\u00fcber")).resolve("\u65e5\u672c.bin"), data);
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE); FileLock lock = channel.lock()) {
            var mapped = channel.map(FileChannel.MapMode.READ_WRITE, 4097, 400_000);
            for (int i = 0; i < 100_000; i++) mapped.putInt(i * 4, mapped.getInt(i * 4) + i);
            mapped.force();
        }
        System.out.println("mapped: " + crc(Files.readAllBytes(file)) + ", listed " + Arrays.toString(new File("a dir/\u00fcber").list()));
        show("missing", () -> new FileInputStream("missing"));
        show("not empty", () -> Files.deleteIfExists(Path.of("a dir")));
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(packed)) { for (int i = 0; i < data.length; i += 32) out.write(data, i, 32); }
        System.out.println("gzip round trip: " + crc(new GZIPInputStream(new ByteArrayInputStream(packed.toByteArray())).readAllBytes()));

        ExecutorService pool = Executors.newCachedThreadPool();
        InetAddress loopback = InetAddress.getLoopbackAddress();
        try (ServerSocket server = new ServerSocket(0, 5, loopback); Socket client = new Socket(loopback, server.getLocalPort()); Socket peer = server.accept()) {
            client.setSoTimeout(20);
            show("read timeout", () -> client.getInputStream().read());
            Future<Long> received = pool.submit(() -> crc(peer.getInputStream().readAllBytes()));
            for (int i = 0; i < 4; i++) { client.getOutputStream().write(data); System.gc(); }
            client.shutdownOutput();
            show("received", received::get);
            Future<Socket> accepting = pool.submit(server::accept);
            Thread.sleep(30);
            server.close();
            show("accept on a closed socket", accepting::get);
        }
        Pipe pipe = Pipe.open();
        try (Selector selector = Selector.open()) {
            pipe.source().configureBlocking(false).register(selector, SelectionKey.OP_READ);
            pool.submit(() -> pipe.sink().write(ByteBuffer.allocate(5)));
            System.out.println("selected: " + selector.select() + ", read " + pipe.source().read(ByteBuffer.allocate(9)));
        }
        pipe.source().close();
        show("broken pipe is no signal", () -> pipe.sink().write(ByteBuffer.allocate(5)));
        Pipe silent = Pipe.open();
        Thread reader = new Thread(() -> show("interrupted read", () -> silent.source().read(ByteBuffer.allocate(1))));
        reader.start();
        Thread.sleep(30);
        reader.interrupt();
        reader.join();
        pool.shutdown();

        ProcessBuilder builder = new ProcessBuilder("sh", "-c", "tr a-z A-Z; echo \"$GREETING\" >&2; exit 3").redirectErrorStream(true);
        builder.environment().put("GREETING", "gr\u00fc\u00df");
        Process child = builder.start();
        try (OutputStream in = child.getOutputStream()) { in.write("shout ".getBytes()); }
        System.out.println("child: " + new String(child.getInputStream().readAllBytes()).trim() + ", status " + child.waitFor());
        Process sleeper = new ProcessBuilder("sleep", "30").start();
        sleeper.destroy();
        System.out.println("terminated child: " + sleeper.onExit().get().exitValue());
        show("missing program", () -> new ProcessBuilder("./missing").start());
    }
}
