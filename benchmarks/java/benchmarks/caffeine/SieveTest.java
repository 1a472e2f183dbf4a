package benchmarks.caffeine;

/** Counts primes with the sieve of Eratosthenes. */
final class SieveTest extends Caffeine {
    SieveTest() {
        super("Sieve", 20_000);
    }

    @Override
    protected long run(int limit) {
        boolean[] composite = new boolean[limit];
        int primes = 0;
        for (int candidate = 2; candidate < limit; candidate++) {
            if (!composite[candidate]) {
                primes++;
                for (int multiple = 2 * candidate; multiple < limit; multiple += candidate) {
                    composite[multiple] = true;
                }
            }
        }
        return primes;
    }

    /** By trial division. */
    @Override
    protected long expected(int limit) {
        int primes = 0;
        for (int candidate = 2; candidate < limit; candidate++) {
            int divisor = 2;
            while (divisor * divisor <= candidate && candidate % divisor != 0) {
                divisor++;
            }
            primes += divisor * divisor > candidate ? 1 : 0;
        }
        return primes;
    }
}
