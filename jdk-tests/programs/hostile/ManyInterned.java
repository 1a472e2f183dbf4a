// Interned strings take no room from classes.
// test: flags -XX:MaxMetaspaceSize=12m -Xmx256m
import java.lang.reflect.Proxy;

public class ManyInterned {
    public static void main(String[] args) {
        String[] kept = new String[1_600_000];
        for (int i = 0; i < kept.length; i++) kept[i] = Integer.toString(i).intern();
        int same = 0;
        for (int i = 0; i < kept.length; i += 1000) same += Integer.toString(i).intern() == kept[i] ? 1 : 0;
        System.out.println(same + " found again");
        Object made = Proxy.newProxyInstance(new ClassLoader() {}, new Class<?>[] {Runnable.class}, (proxy, method, arguments) -> "a new class");
        System.out.println(made + " beside " + kept.length);
    }
}
