package benchmarks.caffeine;

/** Makes calls: Fibonacci's recursion, alternating between a virtual and a static method. */
final class MethodTest extends Caffeine {
    MethodTest() {
        super("Method", 21);
    }

    @Override
    protected long run(int index) {
        return fibonacci(index);
    }

    int fibonacci(int index) {
        return index < 2 ? index : sumOfPrevious(this, index);
    }

    private static int sumOfPrevious(MethodTest test, int index) {
        return test.fibonacci(index - 1) + test.fibonacci(index - 2);
    }

    /** Binet's formula. */
    @Override
    protected long expected(int index) {
        return Math.round(Math.pow((1 + Math.sqrt(5)) / 2, index) / Math.sqrt(5));
    }
}
