// One thread has each class's monitors to itself until it is hot; then others join it, to lock and to hash.
import java.util.function.Supplier;

public class SecondLocker {
    static final int TURNS = 30_000;

    static class Counter {
        int count;

        synchronized void step() {
            count++;
        }
    }

    static void steps(Counter counter) {
        for (int i = 0; i < TURNS; i++) counter.step();
    }

    static void race(Supplier<Counter> maker) throws InterruptedException {
        Counter counter = maker.get();
        Counter[] hashed = new Counter[2000];
        int[] hashes = new int[hashed.length];
        for (int i = 0; i < hashed.length; i++) hashed[i] = maker.get();
        steps(counter);
        Thread second = new Thread(() -> {
            for (int i = 0; i < hashed.length; i++) hashes[i] = hashed[i].hashCode();
            steps(counter);
        });
        second.start();
        for (int round = 0; round < 20; round++) {
            for (Counter each : hashed) each.step();
        }
        steps(counter);
        second.join();
        int changed = 0;
        for (int i = 0; i < hashed.length; i++) changed += hashes[i] == hashed[i].hashCode() ? 0 : 1;
        System.out.println(counter.count + " steps, " + changed + " hashes changed");
    }

    public static void main(String[] args) throws InterruptedException {
        race(() -> new Counter() {});
        race(() -> new Counter() {});
        race(() -> new Counter() {});
        race(() -> new Counter() {});
    }
}
