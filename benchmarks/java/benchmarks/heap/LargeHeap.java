package benchmarks.heap;

import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/**
 * A store of accounts in hash maps, sorted maps, trees and strings, which is filled and then rewritten at random.
 * It prints the time of each phase, and the longest that the program stood still in it.
 */
public final class LargeHeap {
    private static final int BYTES_PER_ACCOUNT = 560;
    private static final int ACCOUNTS_PER_BRANCH = 1 << 14;
    private static final int LEDGER_DEPTH = 3;
    private static final int REPORTS_PER_REWRITE = 2;

    private record Ledger(Ledger earlier, Ledger later, int amount) {
        static Ledger of(int depth, int amount) {
            return depth == 1
                    ? new Ledger(null, null, amount)
                    : new Ledger(of(depth - 1, amount + 1), of(depth - 1, amount + 2), amount);
        }

        long total() {
            return earlier == null ? amount : amount + earlier.total() + later.total();
        }
    }

    private record Account(String name, String address, Ledger ledger, long[] history) {}

    private record Branch(Map<String, Account> byName, TreeMap<Integer, Account> byNumber) {}

    private final Branch[] branches;
    private long random = 1;
    private long checksum;
    private long lastStep;
    private long longestStep;

    private LargeHeap(int accounts) {
        branches = new Branch[accounts / ACCOUNTS_PER_BRANCH + 1];
        for (int i = 0; i < branches.length; i++) {
            branches[i] = new Branch(new HashMap<>(), new TreeMap<>());
        }
    }

    /** The argument is the megabytes of live data; 2048 without one. */
    public static void main(String[] arguments) {
        long megabytes = arguments.length == 0 ? 2048 : Long.parseLong(arguments[0]);
        int accounts = (int) ((megabytes << 20) / BYTES_PER_ACCOUNT);
        LargeHeap store = new LargeHeap(accounts);
        store.time("fill", () -> {
            for (int number = 0; number < accounts; number++) {
                store.open(number);
            }
        });
        store.time("rewrite", () -> {
            for (int i = 0; i < accounts; i++) {
                store.report(store.open(store.nextBelow(accounts)));
            }
        });
        store.time("System.gc", System::gc);
        long live = Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
        System.out.println("live " + (live >> 20) + " MB, checksum " + store.checksum);
    }

    private void time(String phase, Runnable work) {
        long start = System.nanoTime();
        lastStep = start;
        longestStep = 0;
        work.run();
        endStep();
        System.out.printf(Locale.ROOT, "%-10s %7.2f s, longest pause %5.0f ms%n",
                phase, (lastStep - start) / 1e9, longestStep / 1e6);
    }

    private void endStep() {
        long now = System.nanoTime();
        longestStep = Math.max(longestStep, now - lastStep);
        lastStep = now;
    }

    private int nextBelow(int bound) {
        random = random * 6364136223846793005L + 1442695040888963407L;
        return (int) ((random >>> 33) % bound);
    }

    /** Makes an account, in place of any that has the number. */
    private Account open(int number) {
        String address = nextBelow(1000) + " Long Acre, in the town of " + nextBelow(100_000);
        Account account = new Account("account " + number, address, Ledger.of(LEDGER_DEPTH, number), new long[16]);
        Branch branch = branches[number / ACCOUNTS_PER_BRANCH];
        Account former = branch.byName.remove(account.name);
        branch.byName.put(account.name, account);
        branch.byNumber.put(number, account);
        checksum += former == null ? 0 : former.ledger.total() + former.address.length();
        endStep();
        return account;
    }

    /** Makes garbage that dies young. */
    private void report(Account account) {
        for (int i = 0; i < REPORTS_PER_REWRITE; i++) {
            String line = account.name + " of " + account.address + " has " + (account.ledger.total() + i);
            checksum += line.lastIndexOf(' ');
        }
    }
}
