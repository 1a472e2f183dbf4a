import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** Starts the VM that it runs on again, with class paths, patches and flags, and prints what each child saw. */
public class Launching {
    private static final String OWN_PATH = System.getProperty("java.class.path");

    public static void main(String[] args) throws Exception {
        writeClassPath();
        String[] classes = {
            "plain.First", "plain.Second", "sealed.First", "sealed.Second", "versioned.First", "plain.Absent",
            "java.sql.Date", "java.sql.Time", "com.sun.source.util.Trees", "com.sun.source.util.TreePath"};
        for (String path : List.of("a b.jar:folder", "absent.jar:folder:a b.jar", "broken.jar:sealed.jar:folder")) {
            describe(List.of("-cp", path + ":" + OWN_PATH), classes);
        }
        describe(List.of("-cp", OWN_PATH, "-Xbootclasspath/a:absent:a b.jar:folder", "-ea:plain...", "-da:plain.Second"),
                "plain.First", "plain.Second", "sealed.Second");
        describe(List.of("-cp", OWN_PATH, "--patch-module", "java.base=base.jar", "--patch-module", "java.sql=sql.jar"),
                "java.sql.Date", "java.sql.Time");
        for (String ending : List.of("TERM", "hook-halts", "daemon", "late-thread")) {
            run(List.of("-cp", OWN_PATH, "Ending", ending));
        }
    }

    private static void writeClassPath() throws IOException {
        jar("a b.jar", "Class-Path: lib/next.jar absent.jar a%20b.jar\nImplementation-Version: 1\n",
                Map.of("plain/First.class", copy("plain/First", 1)));
        Files.createDirectories(Path.of("lib"));
        jar("lib/next.jar", "Class-Path: ../sealed.jar\nMulti-Release: true\n",
                Map.of("plain/Second.class", copy("plain/Second", 2), "versioned/First.class", copy("versioned/First", 2),
                        "META-INF/versions/11/versioned/First.class", copy("versioned/First", 3)));
        jar("sealed.jar", "Class-Path: lib/next.jar\n\nName: sealed/\nSealed: true\nImplementation-Version: 4\n",
                Map.of("sealed/First.class", copy("sealed/First", 4)));
        Files.writeString(Path.of("broken.jar"), "no jar");
        for (String name : List.of("plain/Second", "sealed/Second")) {
            Path file = Path.of("folder", name + ".class");
            Files.createDirectories(file.getParent());
            Files.write(file, copy(name, 5));
        }
        jar("base.jar", "", Map.of("java/util/Optional.class", changed("java/util/Optional", "No value", "Patched,")));
        jar("sql.jar", "", Map.of("java/sql/Time.class", copy("java/sql/Time", 0)));
    }

    private static byte[] copy(String name, int number) throws IOException {
        return changed(name, "copy 0", "copy " + number);
    }

    private static byte[] changed(String name, String from, String to) throws IOException {
        try (InputStream in = ClassLoader.getSystemResourceAsStream(name + ".class")) {
            return new String(in.readAllBytes(), ISO_8859_1).replace(from, to).getBytes(ISO_8859_1);
        }
    }

    private static void jar(String name, String manifest, Map<String, byte[]> entries) throws IOException {
        try (ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(Path.of(name)))) {
            out.putNextEntry(new ZipEntry("META-INF/MANIFEST.MF"));
            out.write(("Manifest-Version: 1.0\n" + manifest).getBytes(UTF_8));
            for (Map.Entry<String, byte[]> entry : entries.entrySet()) {
                out.putNextEntry(new ZipEntry(entry.getKey()));
                out.write(entry.getValue());
            }
        }
    }

    private static void describe(List<String> options, String... classes) throws Exception {
        List<String> arguments = new ArrayList<>(options);
        arguments.addAll(List.of("--add-opens=java.base/java.lang=ALL-UNNAMED", "Origins"));
        arguments.addAll(List.of(classes));
        run(arguments);
    }

    private static void run(List<String> arguments) throws Exception {
        List<String> command = new ArrayList<>(arguments);
        command.add(0, Files.readSymbolicLink(Path.of("/proc/self/exe")).toString());
        Process child = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(child.getInputStream().readAllBytes(), UTF_8);
        System.out.println(output.replace(Path.of("").toAbsolutePath().toString(), "") + "status " + child.waitFor());
    }
}
