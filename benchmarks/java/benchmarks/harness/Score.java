package benchmarks.harness;

import java.util.List;
import java.util.Locale;

/** A speed in {@code unit}, the seconds that one run took, and what it computed. */
public record Score(String name, double value, String unit, double seconds, String result) {
    /** The geometric mean of scores that share a unit. */
    public static Score overall(List<Score> scores) {
        double logValues = 0;
        double logSeconds = 0;
        for (Score score : scores) {
            logValues += Math.log(score.value) / scores.size();
            logSeconds += Math.log(score.seconds) / scores.size();
        }
        return new Score("Overall", Math.exp(logValues), scores.get(0).unit, Math.exp(logSeconds), "geometric mean");
    }

    public String tabSeparated() {
        return String.join("\t", name, Double.toString(value), unit, result);
    }

    public String readable() {
        return String.format(Locale.ROOT, "%-20s %,15.1f %-10s %10.3f ms  %s", name, value, unit, seconds * 1e3, result);
    }
}
