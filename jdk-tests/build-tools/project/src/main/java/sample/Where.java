package sample;

/** Says which VM runs it. */
public class Where {
    static String describe(String role) {
        return role + " on " + System.getProperty("java.vm.name") + " in " + System.getProperty("java.home");
    }

    public static void main(String[] words) {
        System.out.println(describe(String.join(" ", words)));
    }
}
