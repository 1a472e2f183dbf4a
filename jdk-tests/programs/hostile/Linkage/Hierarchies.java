import java.util.*;

/** Random classes and interfaces in two packages that all may declare a method m, and every way of calling it. */
final class Hierarchies {
    private static final int INTERFACES = 3, CLASSES = 4;
    private static final String[] VISIBILITIES = {"public", "public", "protected", "", "", "private"};
    private static final String[] MODIFIERS = {"", "", "", "", "", "", "", "abstract", "static", "final"};

    private final Random random;
    private final List<String> lines = new ArrayList<>(), interfaces = new ArrayList<>(), classes = new ArrayList<>();
    /** The class that holds each call, and the call. */
    private final List<String[]> calls = new ArrayList<>();

    private Hierarchies(int seed) {
        random = new Random(new SplittableRandom(seed).nextLong());
        boolean hasDefaults = seed % 2 == 0;
        for (int i = 0; i < INTERFACES; i++) {
            lines.add("interface public I" + i + " implements " + String.join(" ", someOf(interfaces)));
            declare("I" + i, pick("public abstract", "private", "public static", hasDefaults ? "public" : "public abstract", hasDefaults ? "public" : "public abstract"));
            interfaces.add("I" + i);
        }
        String superclass = "java/lang/Object";
        for (int i = 0; i < CLASSES; i++) {
            String name = pick("p/C", "q/C") + i, visibility = pick(VISIBILITIES), modifier = pick(MODIFIERS);
            // Where a private or static method lies across a default one, HotSpot departs from JVMS 5.4.6.
            if (hasDefaults && visibility.equals("private")) visibility = "protected";
            if (hasDefaults && modifier.equals("static")) modifier = "";
            List<String> direct = someOf(interfaces);
            lines.add("class public " + name + " extends " + superclass + " implements " + String.join(" ", direct));
            declare(name, visibility.equals("private") ? visibility : visibility + " " + modifier);
            classes.add(name);
            for (String named : classes) call(name, "invokespecial " + named, name);
            for (String named : direct) call(name, "invokespecial +" + named, name);
            for (String named : classes) call(name, "invokevirtual " + named, name);
            superclass = name;
        }
        for (String caller : List.of("p/T", "q/T")) {
            lines.add("class public " + caller);
            for (int i = 0; i < CLASSES; i++) {
                for (String named : classes.subList(0, i + 1)) call(caller, "invokevirtual " + named, classes.get(i));
                for (String named : interfaces) call(caller, "invokeinterface +" + named, classes.get(i));
            }
        }
    }

    private String pick(String... choices) { return choices[random.nextInt(choices.length)]; }
    private List<String> someOf(List<String> all) { return all.stream().filter(item -> random.nextInt(3) == 0).toList(); }

    private void declare(String owner, String flags) {
        if (random.nextInt(5) < 3) lines.add("method " + flags + " m ()$" + (flags.contains("abstract") ? "" : ": ldc text " + owner + "; areturn"));
    }

    private void call(String caller, String instruction, String receiver) {
        lines.add("method public static call" + calls.size() + " ()@: make " + receiver + "; " + instruction + " m ()$; areturn");
        calls.add(new String[] {caller, instruction + " on " + receiver});
    }

    static void run(int seed) throws ReflectiveOperationException {
        Hierarchies hierarchy = new Hierarchies(seed);
        Linkage.Loader loader = Linkage.assemble(hierarchy.lines);
        System.out.println(seed + " " + hierarchy.lines.stream().filter(line -> !line.contains(" call")).map(line -> line.split(":")[0]).toList());
        for (int i = 0; i < hierarchy.calls.size(); i++) {
            String caller = hierarchy.calls.get(i)[0], call = hierarchy.calls.get(i)[1];
            String outcomes = Linkage.outcomes(loader, caller.replace('/', '.'), "call" + i, 2).toString();
            // Before JDK 25, HotSpot's interpreter throws this subclass for default methods that conflict.
            if (call.startsWith("invokeinterface")) outcomes = outcomes.replace("AbstractMethodError", "IncompatibleClassChangeError");
            System.out.println(seed + " " + caller + " " + call + ": " + outcomes);
        }
    }
}
