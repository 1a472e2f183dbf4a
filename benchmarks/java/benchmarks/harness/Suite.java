package benchmarks.harness;

import java.util.List;

/** Benchmarks that run together. An overall score needs them to share a unit. */
public record Suite(String name, boolean hasOverallScore, List<Benchmark> benchmarks) {}
