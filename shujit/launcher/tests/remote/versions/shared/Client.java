import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import jitdo.JitdoController;
import jitdo.Node;
import jitdo.Registry;
import jitdo.VMAddress;

/** A program that exists in two versions. The arguments are a node's address and a job. */
public class Client {
    static class Greeter {
        static int greeted;

        String greet() { return Greeting.text() + " " + ++greeted; }
    }

    static class Account {
        int balance;
    }

    static class Refused extends RuntimeException {
        private static final long serialVersionUID = 1;

        Refused(int amount) { super("refused: " + amount); }
    }

    /** First needed after the program that opened the bank has ended. */
    static class Auditor {
        static String audit() { return "audited"; }
    }

    static class Bank {
        final List<Account> accounts = new ArrayList<>();
        int total;

        Account add(Account account, Consumer<Account> listener) {
            if (account.balance < 0) throw new Refused(account.balance);
            accounts.add(account);
            total += account.balance;
            listener.accept(account);
            return account;
        }

        String audit() { return Auditor.audit(); }
    }

    public static void main(String[] args) throws InterruptedException {
        VMAddress node = VMAddress.parse(args[0]);
        JitdoController.setInstantiationVM(args[1].equals("serve") ? null : node);
        switch (args[1]) {
            case "greet" -> System.out.println(new Greeter().greet());
            case "open" -> {
                Registry.at(node).bind("bank", new Bank());
                System.out.println("opened");
            }
            case "serve" -> {
                Registry.local().bind("bank", new Bank());
                System.out.println("listening on " + Node.listen(node));
                Thread.sleep(Long.MAX_VALUE);
            }
            default -> use(Registry.at(node));
        }
    }

    static void use(Registry registry) {
        Bank bank = (Bank) registry.lookup("bank");
        Account far = new Account();
        JitdoController.setInstantiationVM(null);
        Account near = new Account();
        far.balance = 5;
        near.balance = 7;
        boolean same = bank.add(far, added -> added.balance = -1) == far && bank.add(near, added -> {}) == near;
        try {
            bank.add(far, null);
        } catch (Refused refused) {
            System.out.println(registry.names() + " " + bank.total + " " + same + " " + refused.getMessage() + " " + bank.audit());
        }
    }
}
