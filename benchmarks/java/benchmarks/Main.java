package benchmarks;

import benchmarks.caffeine.Caffeine;
import benchmarks.harness.Benchmark;
import benchmarks.harness.Score;
import benchmarks.harness.Suite;
import benchmarks.linpack.Linpack;
import benchmarks.runtime.RuntimeCosts;
import benchmarks.threads.VirtualThreads;
import java.util.ArrayList;
import java.util.List;

/** The jar's command line: runs the named suites or single benchmarks, and prints a line for each. */
public final class Main {
    private static final String USAGE =
            "usage: [--seconds S] [--tsv [--batches]] [--list] [linpack | caffeine | runtime | virtual | BENCHMARK]...";
    private static final int USAGE_STATUS = 2;

    private final List<Suite> suites =
            List.of(Linpack.suite(), Caffeine.suite(), RuntimeCosts.suite(), VirtualThreads.suite());
    private final List<Suite> chosen = new ArrayList<>();
    private double seconds = 1;
    private boolean tabSeparated;
    private boolean withBatches;
    private boolean listOnly;

    private Main() {}

    public static void main(String[] arguments) throws Throwable {
        Main main = new Main();
        try {
            main.parse(arguments);
        } catch (IllegalArgumentException error) {
            System.err.println(error.getMessage());
            System.err.println(USAGE);
            System.exit(USAGE_STATUS);
        }
        for (Suite suite : main.chosen) {
            main.run(suite);
        }
    }

    private void parse(String[] arguments) {
        for (int i = 0; i < arguments.length; i++) {
            switch (arguments[i]) {
                case "--tsv" -> tabSeparated = true;
                case "--batches" -> withBatches = true;
                case "--list" -> listOnly = true;
                case "--seconds" -> {
                    if (++i == arguments.length) {
                        throw new IllegalArgumentException("--seconds needs a number");
                    }
                    seconds = Double.parseDouble(arguments[i]);
                    if (!Double.isFinite(seconds) || seconds < 0) {
                        throw new IllegalArgumentException("--seconds needs a finite number, 0 or more");
                    }
                }
                default -> chosen.add(find(arguments[i]));
            }
        }
        if (chosen.isEmpty()) {
            chosen.addAll(List.of(find("linpack"), find("caffeine")));
        }
    }

    private Suite find(String name) {
        for (Suite suite : suites) {
            if (suite.name().equalsIgnoreCase(name)) {
                return suite;
            }
            for (Benchmark benchmark : suite.benchmarks()) {
                if (benchmark.name.equalsIgnoreCase(name)) {
                    return new Suite(name, false, List.of(benchmark));
                }
            }
        }
        throw new IllegalArgumentException("no such suite, benchmark or option: " + name);
    }

    private void run(Suite suite) throws Throwable {
        List<Score> scores = new ArrayList<>();
        for (Benchmark benchmark : suite.benchmarks()) {
            if (listOnly) {
                System.out.println(benchmark.name);
                continue;
            }
            Score score = benchmark.measure(seconds);
            scores.add(score);
            print(score);
        }
        if (suite.hasOverallScore() && !listOnly) {
            print(Score.overall(scores));
        }
    }

    private void print(Score score) {
        if (tabSeparated) {
            System.out.println(withBatches ? score.tabSeparatedWithBatches() : score.tabSeparated());
        } else {
            System.out.println(score.readable());
        }
    }
}
