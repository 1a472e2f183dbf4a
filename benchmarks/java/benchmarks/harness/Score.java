package benchmarks.harness;

import java.util.List;
import java.util.Locale;

/** A speed in {@code unit}, the seconds that one run took, what it computed, and how it warmed up. */
public record Score(String name, double value, String unit, double seconds, String result, List<Batch> batches) {
    /** A batch of runs that ended {@code end} seconds after the first began, and its speed. */
    public record Batch(double end, double value) {}

    /** The geometric mean of scores that share a unit. */
    public static Score overall(List<Score> scores) {
        double logValues = 0;
        double logSeconds = 0;
        for (Score score : scores) {
            logValues += Math.log(score.value) / scores.size();
            logSeconds += Math.log(score.seconds) / scores.size();
        }
        String unit = scores.get(0).unit;
        return new Score("Overall", Math.exp(logValues), unit, Math.exp(logSeconds), "geometric mean", List.of());
    }

    public String tabSeparated() {
        return String.join("\t", name, Double.toString(value), unit, result);
    }

    /** As {@link #tabSeparated}, and then two more columns for each batch. */
    public String tabSeparatedWithBatches() {
        StringBuilder line = new StringBuilder(tabSeparated());
        for (Batch batch : batches) {
            line.append('\t').append(batch.end).append('\t').append(batch.value);
        }
        return line.toString();
    }

    public String readable() {
        return String.format(Locale.ROOT, "%-20s %,15.1f %-10s %10.3f ms  %s", name, value, unit, seconds * 1e3, result);
    }
}
