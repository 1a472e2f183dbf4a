package benchmarks.caffeine;

import benchmarks.harness.Benchmark;
import benchmarks.harness.Suite;
import java.util.List;

/** Six small tests on the subjects of CaffeineMark 3. The code is our own, so scores do not compare with its. */
public abstract class Caffeine extends Benchmark {
    Caffeine(String name, int size) {
        super(name, size, "runs/s", 1);
    }

    public static Suite suite() {
        return new Suite("caffeine", true, List.of(
                new SieveTest(), new LoopTest(), new LogicTest(), new StringTest(), new FloatTest(), new MethodTest()));
    }
}
