import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.server.handler.AbstractHandler;

/**
 * Jetty serves an H2 database on loopback. Each round loads H2 anew, starts a new server and checks its answers.
 * The arguments are H2's jar and the seconds to run for. Every column but the counts should level off.
 */
public final class Soak {
    private static final int USERS = 4;
    private static final int REQUESTS_PER_USER = 250;
    private static final int REPORTS = 12;
    private static final long NANOS_PER_SECOND = 1_000_000_000;

    private static final HttpClient CLIENT =
            HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).version(HttpClient.Version.HTTP_1_1).build();

    /** Books an amount for a user, and answers with the user's total. */
    private static final class Ledger extends AbstractHandler {
        private final Driver driver;
        private final String url;

        Ledger(Driver driver, String url) {
            this.driver = driver;
            this.url = url;
        }

        Connection connect() throws SQLException {
            return driver.connect(url, new Properties());
        }

        @Override
        public void handle(String path, Request base, HttpServletRequest request, HttpServletResponse response)
                throws IOException {
            try (Connection connection = connect();
                    PreparedStatement insert = connection.prepareStatement("insert into entries values (?, ?)");
                    PreparedStatement sum = connection.prepareStatement("select sum(amount) from entries where who = ?")) {
                insert.setString(1, path);
                insert.setInt(2, Integer.parseInt(request.getParameter("amount")));
                insert.executeUpdate();
                sum.setString(1, path);
                ResultSet total = sum.executeQuery();
                total.next();
                response.getWriter().print(total.getLong(1));
                base.setHandled(true);
            } catch (SQLException error) {
                throw new IOException(error);
            }
        }
    }

    private Soak() {}

    public static void main(String[] arguments) throws Exception {
        URL jar = Path.of(arguments[0]).toUri().toURL();
        long start = System.nanoTime();
        long period = Long.parseLong(arguments[1]) * NANOS_PER_SECOND / REPORTS;
        System.out.println("seconds  rounds  classes  resident MB  heap MB  code MB  threads  descriptors");
        for (int report = 1, rounds = 0; report <= REPORTS; report++) {
            for (; System.nanoTime() - start < report * period; rounds++) {
                runRound(jar);
            }
            // The code cache is the process's only shared memory.
            System.out.printf("%7d %7d %8d %12d %8d %8d %8d %12d%n", (System.nanoTime() - start) / NANOS_PER_SECOND,
                    rounds, ManagementFactory.getClassLoadingMXBean().getLoadedClassCount(), status("VmRSS") >> 10,
                    Runtime.getRuntime().totalMemory() >> 20, status("RssShmem") >> 10, status("Threads"),
                    new File("/proc/self/fd").list().length);
        }
    }

    private static void runRound(URL jar) throws Exception {
        Path folder = Files.createTempDirectory("soak");
        try (URLClassLoader loader = new URLClassLoader(new URL[] {jar}, ClassLoader.getPlatformClassLoader())) {
            Class<?> driver = loader.loadClass("org.h2.Driver");
            String url = "jdbc:h2:" + folder.resolve("ledger") + ";DB_CLOSE_ON_EXIT=FALSE";
            Ledger ledger = new Ledger((Driver) driver.getConstructor().newInstance(), url);
            // H2 leaves thread-locals behind, which would keep its loader, so the main thread stays out of it.
            runAll(List.of(() -> serve(ledger)));
            driver.getMethod("unload").invoke(null);
        }
        for (File file : folder.toFile().listFiles()) {
            Files.delete(file.toPath());
        }
        Files.delete(folder);
    }

    private static Void serve(Ledger ledger) throws Exception {
        Server server = new Server();
        ServerConnector connector = new ServerConnector(server, 1, 1);
        connector.setHost("127.0.0.1");
        server.addConnector(connector);
        server.setHandler(ledger);
        try (Connection connection = ledger.connect(); Statement statement = connection.createStatement()) {
            statement.execute("create table entries (who varchar, amount int); create index on entries (who)");
            server.start();
            List<Callable<Void>> users = new ArrayList<>();
            for (int i = 0; i < USERS; i++) {
                String address = "http://127.0.0.1:" + connector.getLocalPort() + "/user" + i + "?amount=";
                users.add(() -> visit(address));
            }
            runAll(users);
        } finally {
            server.stop();
        }
        return null;
    }

    private static Void visit(String address) throws Exception {
        for (int amount = 1; amount <= REQUESTS_PER_USER; amount++) {
            HttpRequest request = HttpRequest.newBuilder(URI.create(address + amount)).build();
            String total = CLIENT.send(request, HttpResponse.BodyHandlers.ofString()).body();
            if (!total.equals(Integer.toString(amount * (amount + 1) / 2))) {
                throw new AssertionError(request + " gave " + total);
            }
        }
        return null;
    }

    /** Runs each task on a new thread, and waits for all. */
    private static void runAll(List<Callable<Void>> tasks) throws Exception {
        ExecutorService threads = Executors.newFixedThreadPool(tasks.size());
        try {
            for (Future<Void> result : threads.invokeAll(tasks)) {
                result.get();
            }
        } finally {
            threads.shutdown();
        }
    }

    /** A number from the kernel's account of the process. */
    private static long status(String name) throws IOException {
        List<String> lines = Files.readAllLines(Path.of("/proc/self/status"));
        String line = lines.stream().filter(text -> text.startsWith(name + ":")).findFirst().orElseThrow();
        return Long.parseLong(line.replaceAll("\\D", ""));
    }
}
