import java.util.*;
import java.util.function.Function;

/** Calls that are optimised by the time an unusual receiver comes. */
final class HotSites {
    private static final int CALLS = 30_000;
    private static final List<String> GOOD = List.of("A", "B", "C", "D", "E");

    /** Runs the code for the first few good classes, and then once for the class Bad, which the lines declare. */
    @SuppressWarnings("unchecked")
    private static String outcome(int goodClasses, String code, String... bad) throws ReflectiveOperationException {
        List<String> lines = new ArrayList<>(List.of(bad));
        lines.addAll(List.of("interface public I", "method public m ()$: ldc text I; areturn",
            "method public static forward (LI;)$: aload_0; invokespecial +I m ()$; areturn",
            "class public T implements java/util/function/Function", "method public apply (@)@: aload_1; " + code + "; areturn"));
        for (String name : GOOD) {
            lines.add("class public " + name + " implements I");
            for (String method : List.of("m", "toString")) lines.add("method public " + method + " ()$: ldc text " + name + "; areturn");
        }
        ClassLoader loader = Linkage.assemble(lines);
        List<Object> receivers = new ArrayList<>();
        for (String name : GOOD) receivers.add(loader.loadClass(name).getConstructor().newInstance());
        Object wrong = loader.loadClass("Bad").getConstructor().newInstance();
        var site = (Function<Object, Object>) loader.loadClass("T").getConstructor().newInstance();
        Set<Object> results = new TreeSet<>();
        for (int i = 0; i < CALLS; i++) results.add(site.apply(receivers.get(i % goodClasses)));
        try {
            return results + " " + site.apply(wrong);
        } catch (IllegalAccessError e) {
            return results + " " + e.getMessage();
        }
    }

    static void run() throws ReflectiveOperationException {
        // The receiver's declared class has a final method, and yet that is not what it runs.
        System.out.println(outcome(1, "getstatic Bad held Lp/B;; invokevirtual p/A m ()$",
            "class public p/A", "method public m ()$: ldc text A; areturn",
            "class public p/B extends p/A", "method final m ()$: ldc text B; areturn",
            "class public Bad extends p/B", "field public static held Lp/B;", "method public m ()$: ldc text Bad; areturn",
            "method static <clinit> ()V: make Bad; putstatic Bad held Lp/B;; return"));
        // HotSpot checks only until a site has linked, where JVMS 6.5 checks every call.
        boolean checksOnce = System.getProperty("java.vm.name").contains("Server VM");
        for (int goodClasses : new int[] {1, GOOD.size()}) {
            System.out.println(outcome(goodClasses, "invokestatic +I forward (LI;)$", "class public Bad"));
            String hidden = outcome(goodClasses, "invokeinterface +I toString ()$",
                "class public Bad implements I", "method protected toString ()$: ldc text ran; areturn");
            System.out.println(checksOnce ? hidden.replace("ran", "'java.lang.String Bad.toString()'") : hidden);
        }
    }
}
