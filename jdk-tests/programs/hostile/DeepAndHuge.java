// A million frames in a big stack, tiny stacks, impossible arrays, and a very deep object graph.
// test: flags -Xmx256m
import java.lang.reflect.Array;
import java.util.concurrent.Callable;

public class DeepAndHuge {
    static long descend(int depth, int[] mine) {
        if (depth == 0) { System.gc(); return 0; }
        return descend(depth - 1, depth % 100 == 0 ? new int[] {depth} : mine) + mine[0];
    }
    static int throwFrom(int depth) { if (depth == 0) throw new IllegalStateException(); return throwFrom(depth - 1) + 1; }

    static void show(String label, long stack, Callable<Object> action) throws InterruptedException {
        Thread thread = new Thread(null, () -> {
            try { System.out.println(label + ": " + action.call()); } catch (Throwable e) { System.out.println(label + ": " + e.getClass().getName()); }
        }, label, stack);
        thread.start();
        thread.join();
    }

    public static void main(String[] args) throws Exception {
        show("a million frames", 512 << 20, () -> descend(1_000_000, new int[1]));
        show("thrown through 200,000 frames", 512 << 20, () -> throwFrom(200_000));
        show("a stack of one byte", 1, () -> descend(50, new int[] {1}));
        show("overflow of a small stack", 200_000, () -> throwFrom(Integer.MAX_VALUE));
        show("a million nested arrays", 0, () -> {
            Object[] chain = null;
            for (int i = 0; i < 1_000_000; i++) chain = i % 2 == 0 ? new Object[] {chain, null} : new Object[] {null, chain};
            System.gc();
            int depth = 0;
            for (; chain != null; depth++) chain = (Object[]) (chain[0] != null ? chain[0] : chain[1]);
            return depth;
        });
        for (int length : new int[] {Integer.MAX_VALUE, 1 << 29, (1 << 30) + 1, Integer.MIN_VALUE}) show("long[" + length + "]", 0, () -> new long[length].length);
        for (int length : new int[] {Integer.MAX_VALUE - 2, Integer.MAX_VALUE - 1}) show("byte[" + length + "]", 0, () -> {
            try { return new byte[length].length; } catch (OutOfMemoryError e) { return e.getMessage(); }
        });
        show("Object[MAX]", 0, () -> new Object[Integer.MAX_VALUE].length);
        show("255 dimensions", 0, () -> Array.newInstance(int.class, new int[255]).getClass().getName().length());
        show("256 dimensions", 0, () -> Array.newInstance(Array.newInstance(int.class, new int[255]).getClass(), 1));
    }
}
