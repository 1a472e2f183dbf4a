/** `System.arraycopy` in optimised code, where the class of one side is known exactly and does not suit the other. */
public class RefusedCopies {
    static final Object CONSTANT = new Object();

    static int copy(Object source, Object target, int count) {
        try {
            System.arraycopy(source, 0, target, 0, count);
            return 0;
        } catch (ArrayStoreException refused) {
            return 1;
        }
    }

    static int intoNewObject(int[] source) {
        try {
            System.arraycopy(source, 0, new Object(), 0, 0);
            return 0;
        } catch (ArrayStoreException refused) {
            return 1;
        }
    }

    static void intoConstant(String[] source) {
        System.arraycopy(source, 0, CONSTANT, 0, 0);
    }

    static int amongKnownClasses(int[] numbers, Object[] objects) {
        return copy(CONSTANT, numbers, 0) + copy(CONSTANT, CONSTANT, 0) + copy(numbers, new long[1], 1)
            + copy(numbers, new Object[1], 1) + copy(objects, new String[1], 1) + copy(objects, new Object[1], 1);
    }

    public static void main(String[] args) {
        int[] numbers = {1}, refusals = new int[3];
        String[] texts = {"text"};
        Object[] objects = {numbers};
        for (int round = 0; round < 50_000; round++) {
            refusals[0] += intoNewObject(numbers);
            try {
                intoConstant(texts);
            } catch (ArrayStoreException refused) {
                refusals[1]++;
            }
            if (round % 4 == 0) refusals[2] += amongKnownClasses(numbers, objects);
        }
        System.out.println(java.util.Arrays.toString(refusals));
    }
}
