// Helpful NullPointerException messages, cold and hot.
// test: flags -XX:-OmitStackTraceInFastThrow
// test: javac -XDstringConcat=inline
// test: gc-stress 200
public class NullMessages {
    static NullMessages shared;
    NullMessages next;
    int[][] grid = new int[2][];
    long count;

    static NullMessages find(String key, int[] hints, long limit) { return null; }

    static long fail(int kind, NullMessages self, String text, int index) {
        Object[] objects = null;
        Integer boxed = null;
        switch (kind) {
            case 0: return text.length();
            case 1: return self.next.count;
            case 2: return self.next.count = 1;
            case 3: return shared.next.count;
            case 4: return self.grid[index][0];
            case 5: return self.grid[1][index] = 2;
            case 6: return objects.length;
            case 7: objects[0] = text; return 0;
            case 8: return find("key", null, 1).count;
            case 9: return boxed;
            case 10: synchronized (text) { return 0; }
            case 11: throw (RuntimeException) (Object) text;
            case 12: return ((Comparable<String>) text).compareTo("a");
            case 13: return (index > 0 ? text : null).indexOf("a", 2);
            case 14: throw new NullPointerException();
            case 15: return "abc".concat(text).length();
            default: return index;
        }
    }

    static void show(String label, int kind, NullMessages self) {
        try {
            fail(kind, self, null, 1);
        } catch (NullPointerException e) {
            System.out.println(label + kind + ": " + e.getMessage());
        }
    }

    public static void main(String[] args) {
        NullMessages self = new NullMessages();
        for (int kind = 0; kind < 16; kind++) show("cold ", kind, self);
        for (int i = 0; i < 50_000; i++) fail(16, self, "", i);
        for (int kind = 0; kind < 16; kind++) show("hot ", kind, self);
    }
}
