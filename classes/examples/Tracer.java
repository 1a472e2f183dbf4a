import java.lang.reflect.Field;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.LongAdder;
import shujit.hooks.CreationHook;
import shujit.hooks.Hook;

/** Counts the reads and writes of each field, in code that knows nothing of it: {@code shujit Tracer.java 1000}. */
public class Tracer extends Hook {
    private final Map<String, LongAdder> counts = new ConcurrentSkipListMap<>();

    @Override
    protected Object getField(Object target, Field field) {
        count(field, "read");
        return super.getField(target, field);
    }

    @Override
    protected void setField(Object target, Field field, Object value) {
        count(field, "written");
        super.setField(target, field, value);
    }

    private void count(Field field, String use) {
        String name = field.getDeclaringClass().getSimpleName() + "." + field.getName() + " " + use;
        counts.computeIfAbsent(name, unseen -> new LongAdder()).increment();
    }

    public static void main(String[] args) {
        int payments = args.length > 0 ? Integer.parseInt(args[0]) : 1000;
        System.out.println("untraced: " + Account.simulate(payments));

        Tracer tracer = new Tracer();
        CreationHook instances = creation -> creation.type().isArray() ? null : tracer.create(creation);
        System.out.println("traced: " + instances.during(() -> Account.simulate(payments)));
        tracer.counts.forEach((name, count) -> System.out.println(name + " " + count));
    }

    /** The code under study. */
    static class Account {
        private long balance;
        private int payments;

        Account(long balance) {
            this.balance = balance;
        }

        void pay(Account other, long amount) {
            balance -= amount;
            other.balance += amount;
            payments++;
        }

        static long simulate(int payments) {
            Account buyer = new Account(payments * 3L), seller = new Account(0);
            for (int i = 0; i < payments; i++) buyer.pay(seller, 2);
            return seller.balance;
        }
    }
}
