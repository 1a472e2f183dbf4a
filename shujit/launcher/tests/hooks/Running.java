import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.function.IntFunction;
import shujit.hooks.CreationHook;
import shujit.hooks.Hook;

/** Code that is hot and running when its class gets a first hooked instance. Each case has classes of its own. */
public class Running {
    static class Cell { int value = 1; }
    static class Getter { int value = 1; final int value() { return value; } }
    static class Empty { void nothing() {} }
    static class Shared { int value = 1; }
    static class Short { int value = 1; }
    interface Unrelated { int answer(); }

    static int turns;
    static volatile Shared shared = new Shared();

    static <T> T hooked(java.util.function.Supplier<T> make) {
        return ((CreationHook) Elsewhere::make).during(make);
    }

    /** Gives {@code plain}, but for the last turns what {@code late} makes. */
    static <T> IntFunction<T> switching(T plain, java.util.function.Supplier<T> late) {
        return turn -> turn < turns - 10 ? plain : late.get();
    }

    static long lengths(IntFunction<int[]> source) {
        long sum = 0;
        for (int turn = 0; turn < turns; turn++) {
            int[] numbers = source.apply(turn);
            for (int i = 0; i < numbers.length; i++) sum += numbers[i];
        }
        return sum;
    }

    static long fields(IntFunction<Cell> source) {
        long sum = 0;
        for (int turn = 0; turn < turns; turn++) sum += source.apply(turn).value;
        return sum;
    }

    static long getters(IntFunction<Getter> source) {
        long sum = 0;
        for (int turn = 0; turn < turns; turn++) sum += source.apply(turn).value();
        return sum;
    }

    static Empty emptyCalls(IntFunction<Empty> source) {
        Empty last = null;
        for (int turn = 0; turn < turns; turn++) (last = source.apply(turn)).nothing();
        return last;
    }

    static int shortLived() {
        return new Short().value;
    }

    static void otherThread() throws InterruptedException {
        CountDownLatch isHot = new CountDownLatch(1);
        int[] seen = {0};
        Thread reader = new Thread(() -> {
            int value;
            for (long turn = 0; (value = shared.value) == 1; turn++) if (turn == turns) isHot.countDown();
            seen[0] = value;
        });
        reader.start();
        isHot.await();
        Shared late = new Elsewhere().newInstance(Shared.class);
        late.value = 2;
        shared = late;
        reader.join();
        Check.equal("another thread's loop", 2, seen[0]);
    }

    public static void main(String[] args) throws Exception {
        turns = Integer.parseInt(args[0]);
        for (int turn = 0; turn < turns; turn++) shortLived();
        int[] made = {0};
        CreationHook counting = creation -> { made[0]++; return null; };
        counting.during(() -> shortLived() + shortLived());
        Check.equal("an object that does not escape", 2, made[0]);

        Check.equal("lengths", 3L * turns, lengths(switching(new int[] {1, 2}, () -> {
            int[] numbers = Elsewhere.array(int[].class, List.of(1));
            numbers[0] = 3;
            return numbers;
        })));
        Check.equal("fields", (long) turns, fields(switching(new Cell(), () -> hooked(Cell::new))));
        Check.equal("getters", (long) turns, getters(switching(new Getter(), () -> hooked(Getter::new))));
        Empty empty = emptyCalls(switching(new Empty(), () -> hooked(Empty::new)));
        Check.equal("empty methods", List.of("<init>", "nothing"), Elsewhere.behind(empty).calls);
        otherThread();

        Hook answering = new Hook() {
            @Override
            protected Object call(Object target, java.lang.reflect.Executable method, Object[] arguments) { return 42; }
        };
        Unrelated one = () -> 1;
        IntFunction<Object> source = switching(one, () -> answering.newInstance(Object.class, Unrelated.class));
        long sum = 0;
        for (int turn = 0; turn < turns; turn++) sum += ((Unrelated) source.apply(turn)).answer();
        Check.equal("an added interface", turns + 410L, sum);

        // By now every case has met hooked objects, and gets hot again.
        Cell[] cells = {new Cell(), hooked(Cell::new)};
        Check.equal("fields again", (long) turns, fields(turn -> cells[turn % 1000 / 999]));
        int[][] arrays = {{1, 2}, hooked(() -> new int[] {3})};
        Check.equal("lengths again", 3L * turns, lengths(turn -> arrays[turn % 1000 / 999]));
        int same = 0;
        for (int turn = 0; turn < turns; turn++) {
            Object cell = cells[turn % 1000 / 999], array = arrays[turn % 1000 / 999];
            if (cell.getClass() == Cell.class && cell.getClass().isInstance(cells[0]) && array instanceof int[]) same++;
        }
        Check.equal("classes", turns, same);
        made[0] = 0;
        for (int turn = 0; turn < turns; turn++) if (turn % 1000 == 0) counting.during(Running::shortLived); else shortLived();
        Check.equal("creations again", (turns + 999) / 1000, made[0]);
        System.out.println("passed");
    }
}
