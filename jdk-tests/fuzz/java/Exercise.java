import java.io.DataInputStream;
import java.io.FileInputStream;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Comparator;

/**
 * Loads each mutant of {@code Subject} in a file, in a loader of its own, and prints what its methods do.
 * The second argument says how often each is called first, which changes no result.
 */
public class Exercise {
    static final int FUEL = 120;
    /** The first rounds have the tame arguments that a method is warmed with. */
    static final int TAME = 5;
    static final int ROUNDS = 14;
    static final int[] INTS = {1, 2, 3, 4, 6, 0, 5, -1, 7, Integer.MIN_VALUE, 77, Integer.MAX_VALUE, -100, 258};
    static final double[] REALS = {1, 2.5, -3, 0.25, 9, 0, -0.0, Double.NaN, 1e30, Double.NEGATIVE_INFINITY};

    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    static Object argument(Class<?> type, int round, int position) {
        int choice = round < TAME ? (round + position * 2) % TAME : round + position * (round - 3);
        int number = INTS[choice % INTS.length];
        if (type == int.class) {
            return number;
        } else if (type == long.class) {
            return round < TAME ? number : number * 0x1_0000_0000L + round;
        } else if (type == double.class) {
            return REALS[choice % REALS.length];
        } else if (type == float.class) {
            return (float) REALS[choice % REALS.length];
        } else if (round == ROUNDS - 1) {
            return null;
        } else if (type == int[].class) {
            return Arrays.copyOf(INTS, round < TAME ? 9 : round - TAME);
        }
        return type == Object.class && round % 4 == 0 ? "text"
                : round < 8 ? new World(number) : new World.Heavy(number);
    }

    static Object call(Method method, Object[] arguments) throws IllegalAccessException {
        World.fuel = FUEL;
        World.total = World.count = World.small = 0;
        World.flag = false;
        try {
            return method.invoke(null, arguments);
        } catch (InvocationTargetException e) {
            return e.getCause();
        }
    }

    static Object[] arguments(Class<?>[] types, int round) {
        Object[] arguments = new Object[types.length];
        for (int i = 0; i < types.length; i++) {
            arguments[i] = argument(types[i], round, i);
        }
        return arguments;
    }

    static String describe(Object value) {
        if (value instanceof World w) {
            return Arrays.asList(w.number, w.wide, w.real, w.single, (int) w.letter, w.half, w.truth, w.next == null)
                    .toString();
        } else if (value instanceof int[] values) {
            return Arrays.toString(values);
        }
        boolean isPlain = value == null || value instanceof Number
                || value instanceof String || value instanceof Boolean;
        return isPlain ? String.valueOf(value) : value.getClass().getName();
    }

    static void exercise(int number, Method method, int warmUps) throws IllegalAccessException {
        Class<?>[] types = method.getParameterTypes();
        for (int i = 0; i < warmUps; i++) {
            call(method, arguments(types, i % TAME));
        }
        StringBuilder lines = new StringBuilder();
        for (int round = 0; round < ROUNDS; round++) {
            Object[] arguments = arguments(types, round);
            String result = describe(call(method, arguments));
            lines.append(number).append(' ').append(method.getName()).append(' ').append(round).append(": ");
            lines.append(result).append(Arrays.asList(World.fuel, World.count, World.total, World.small, World.flag));
            for (int i = 0; i < types.length; i++) {
                lines.append(types[i].isPrimitive() ? "" : describe(arguments[i]));
                lines.append(arguments[i] != null && Thread.holdsLock(arguments[i]) ? " locked" : "");
            }
            lines.append('\n');
        }
        System.out.print(lines);
    }

    public static void main(String[] args) throws Exception {
        try (DataInputStream cases = new DataInputStream(new FileInputStream(args[0]))) {
            for (int number = 0; cases.available() > 0; number++) {
                Method[] methods;
                try {
                    methods = new Loader().define(cases.readNBytes(cases.readInt())).getMethods();
                } catch (LinkageError e) {
                    System.out.println(number + " refused: " + e);
                    continue;
                }
                Arrays.sort(methods, Comparator.comparing(Method::getName));
                for (Method method : methods) {
                    if (method.getDeclaringClass() != Object.class) {
                        exercise(number, method, Integer.parseInt(args[1]));
                    }
                }
            }
        }
    }
}
