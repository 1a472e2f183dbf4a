// Objects that never escape until one rare call: their fields, identity, cycles and locks must all be rebuilt.
// test: gc-stress 100000
import java.util.Arrays;

@SuppressWarnings("serial")
public class EscapeOnDeopt {
    static final int CALLS = 400_000;
    static Object leaked;

    static final class Cell { boolean z; byte b; char c; float f; long l; double d; Cell next; int[] ints; }
    static final class Thrown extends RuntimeException { final Cell cell; Thrown(Cell cell) { super(null, null, false, false); this.cell = cell; } }

    static long fields(int i, boolean rare) {
        Cell a = new Cell();
        a.z = true; a.b = (byte) -i; a.c = (char) -i; a.f = -0f; a.l = (long) i << 32; a.d = i / 4.0;
        if (rare) System.out.println("fields: " + (leaked = a).equals(a) + " " + a.z + " " + a.b + " " + (int) a.c + " " + a.f + " " + a.l + " " + a.d + " " + a.next);
        a.l++;
        return a.l + a.b + a.c;
    }

    static long cycle(int i, boolean rare) {
        Cell a = new Cell(), b = new Cell(), either = i % 2 == 0 ? a : b;
        a.next = b; b.next = a; a.ints = b.ints = new int[] {i, 2, 3};
        either.l = 5;
        mutate(a, rare);
        return a.l * 10 + b.l + b.ints[1] + (b.next == a ? 1000 : 0) + (leaked == either ? 10_000 : 0);
    }
    static void mutate(Cell c, boolean rare) { if (rare) { leaked = c; System.gc(); ((Cell) leaked).next.next.ints[1] = 70; ((Cell) leaked).next.l += 2; } }

    static long locks(int i, boolean rare) throws InterruptedException {
        Cell a = new Cell(), b = new Cell();
        synchronized (a) { synchronized (b) { synchronized (a) {
            a.l = i;
            if (rare) {
                Thread rival = new Thread(() -> { synchronized (leaked) { ((Cell) leaked).l = -1; leaked.notify(); } });
                leaked = a;
                rival.start();
                while (rival.getState() != Thread.State.BLOCKED && rival.isAlive()) Thread.yield();
                System.out.println("locks: held " + Thread.holdsLock(a) + " " + Thread.holdsLock(b) + ", rival " + rival.getState());
                while (a.l >= 0) a.wait();
            }
        } } }
        if (rare) System.out.println("locks: held afterwards " + Thread.holdsLock(a) + " " + Thread.holdsLock(b));
        return a.l;
    }

    static long thrown(int i, boolean rare) {
        Cell a = new Cell();
        int[] parts = new int[3];
        try {
            synchronized (a) { parts[0] = i; a.l = 1; parts[rare ? 3 : 1] = 8; a.l = 2; parts[2] = 9; }
            throw new Thrown(a);
        } catch (Thrown e) {
            return e.cell.l + parts[2];
        } catch (ArrayIndexOutOfBoundsException e) {
            System.out.println("thrown: " + a.l + " " + Arrays.toString(parts) + ", locked " + Thread.holdsLock(a));
            return -1;
        }
    }

    static long boxes(int i, boolean rare) {
        Integer small = i & 63;
        Long wide = (long) (i & 63);
        StringBuilder text = new StringBuilder().append('a').append(i & 7);
        if (rare) System.out.println("boxes: cached " + (small == Integer.valueOf(i & 63)) + " " + (wide == Long.valueOf(i & 63)) + ", builder " + text.append("rare"));
        return small + wide + text.append('z').toString().length();
    }

    static long carried(int i, boolean rare) {
        Cell previous = new Cell(), current = previous;
        for (int n = 0; n < 4; n++) {
            previous = current;
            current = new Cell();
            current.l = previous.l + i;
            if (rare && n == 2) { leaked = previous; ((Cell) leaked).l = 0; }
        }
        return current.l - previous.l + (previous == current ? 1 : 0);
    }

    public static void main(String[] args) throws Exception {
        String[] names = {"fields", "cycle", "locks", "thrown", "boxes", "carried"};
        for (int which = 0; which < names.length; which++) {
            long sum = 0;
            for (int i = 0; i <= CALLS + 1000; i++) {
                boolean rare = i == CALLS;
                long value = switch (which) {
                    case 0 -> fields(i, rare);
                    case 1 -> cycle(i, rare);
                    case 2 -> locks(i, rare);
                    case 3 -> thrown(i, rare);
                    case 4 -> boxes(i, rare);
                    default -> carried(i, rare);
                };
                if (rare) System.out.println(names[which] + " rare call: " + value);
                sum += value;
            }
            System.out.println(names[which] + " sum: " + sum);
        }
    }
}
