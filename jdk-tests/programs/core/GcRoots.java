// Objects move while held in every kind of slot: locals, operands, arguments, statics, old objects, locks, exceptions.
// test: flags -Xmx48m
// test: javac -XDstringConcat=inline
// test: gc-stress 20000
@SuppressWarnings("serial")
public class GcRoots {
    static final String[] NAMES = {"locals", "operands", "arguments", "static", "old field", "old array", "arraycopy", "clone", "lock and hash",
        "exception", "store targets", "constructor", "reused slot", "deep frames"};
    static final Node[] OLD_NODES = new Node[1024], OLD_ARRAY = new Node[300_000];
    static Node root;
    static Object garbage;

    static class Base { byte pad; Node link; long wide = 0x7f0000001000L; }
    static final class Node extends Base implements Cloneable {
        final int id;
        Node other;
        Node(int id) { this.id = id; }
        Node(Node link, int id, Node other) { churn(); this.link = link; this.id = id; this.other = other; }
        Node copy() { try { return (Node) clone(); } catch (CloneNotSupportedException e) { throw new AssertionError(e); } }
    }
    static final class Carrier extends RuntimeException {
        final Node node;
        Carrier(Node node) { super(null, null, false, false); this.node = node; }
    }

    static int churn() { garbage = new byte[1500]; return 1; }
    static Node node(int id) { churn(); return new Node(id); }
    static long many(Node a, long b, Node c, double d, Node e, Node f, Node g, float h, Node i, Node j, Node k) {
        churn();
        return a.id + b + c.id * 2L + (long) d + e.id * 3L + f.id * 5L + g.id * 7L + (long) h + i.id * 11L + j.id * 13L + k.id * 17L;
    }
    static long deep(int depth, Node mine) { return depth == 0 ? churn() : deep(depth - 1, new Node(mine.id + 1)) + mine.id; }
    static int idOf(Node n) { return n == null ? -1 : n.id; }

    static long hold(int kind, int i) {
        int slot = (i * 293 & Integer.MAX_VALUE) % (OLD_ARRAY.length - 4), earlier = (Math.max(0, i - 900) * 293) % (OLD_ARRAY.length - 4);
        switch (kind) {
            case 0: { Node a = node(i); long address = a.wide; Node b = node(-i), alias = a; churn(); return a.id * 3L + b.id + address + (alias == a ? 1 : 0); }
            case 1: return new Node[] {node(i), node(i + 1)}[churn()].id + (node(i) == node(i) ? 1 : 0);
            case 2: return many(node(i), i, node(1), 2.5, node(i + 2), node(3), node(i + 4), 5f, node(6), node(7), node(i + 8));
            case 3: { int was = idOf(root); root = node(i); churn(); return was; }
            case 4: { Node old = OLD_NODES[i & 1023]; int was = idOf(old.link); old.link = node(i); return was; }
            case 5: OLD_ARRAY[slot] = node(i); return idOf(OLD_ARRAY[earlier]);
            case 6: System.arraycopy(new Object[] {node(i), null, node(-i)}, 0, OLD_ARRAY, slot, 3); return idOf(OLD_ARRAY[earlier]) * 3L + idOf(OLD_ARRAY[earlier + 2]);
            case 7: { Node copy = new Node(node(i), 1, node(2)).copy(); Node[] all = new Node[] {copy}.clone(); churn(); return all[0].link.id + copy.other.id; }
            case 8: {
                Node lock = node(i);
                int early = i % 2 == 0 ? lock.hashCode() : 0;
                synchronized (lock) {
                    int inside = lock.hashCode();
                    synchronized (lock) { churn(); }
                    return (Thread.holdsLock(lock) ? 1 : 0) + (inside == System.identityHashCode(lock) ? 2 : 0) + (i % 2 != 0 || early == inside ? 4 : 0);
                }
            }
            case 9: try { try { throw new Carrier(node(i)); } finally { churn(); } } catch (Carrier e) { churn(); return e.node.id; }
            case 10: { Node a = node(i); Node[] box = {a}; (box[0].link = node(1)).other = box[churn() - 1] = node(i + 2); return a.link.other.id + box[0].id; }
            case 11: { Node n = new Node(node(i), churn(), new Node(node(1), 2, node(i + 3))); return n.link.id + n.other.other.id; }
            case 12: { long sum = 0; { Node n = node(i); sum += n.id; } { long notPointer = 0x7f0000001000L + i * 8L; churn(); sum += notPointer; } return sum; }
            default: return deep(i % 1000 == 0 ? 2000 : 4, node(i));
        }
    }

    public static void main(String[] args) {
        for (int i = 0; i < OLD_NODES.length; i++) OLD_NODES[i] = new Node(i);
        Node list = null;
        for (int i = 0; i < 200_000; i++) { Node n = new Node(i); n.link = list; list = n; }
        int hash = list.hashCode();
        System.gc();
        for (int kind = 0; kind < NAMES.length; kind++) {
            long h = 0;
            for (int i = 0; i < 25_000; i++) h = h * 31 + hold(kind, i);
            System.out.println(NAMES[kind] + ": " + h);
        }
        System.gc();
        long sum = 0;
        for (Node n = list; n != null; n = n.link) sum += n.id;
        System.out.println("long list: " + sum + ", hash kept: " + (hash == list.hashCode()));
    }
}
