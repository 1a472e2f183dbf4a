import java.util.List;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;
import scala.Tuple2;

/** A shuffle job and a SQL job. Results go to standard output, and times to standard error. */
public class Jobs {
    private static final int PARTITIONS = 4;
    private static final int KEYS = 10_007;

    public static void main(String[] args) throws Exception {
        int rows = Integer.parseInt(args[0]);
        try (SparkSession spark = SparkSession.builder().appName("jobs").getOrCreate()) {
            JavaSparkContext context = JavaSparkContext.fromSparkContext(spark.sparkContext());
            List<Integer> partitions = IntStream.range(0, PARTITIONS).boxed().toList();
            var executors = context.parallelize(partitions, PARTITIONS).map(part -> System.getProperty("java.vm.name"));
            System.err.println("driver on " + System.getProperty("java.vm.name") + ", tasks on " + executors.collect());
            timed("shuffle", () -> shuffle(context, partitions, rows));
            timed("sql", () -> sql(spark, rows));
        }
    }

    private static void timed(String name, Runnable job) {
        long start = System.nanoTime();
        job.run();
        System.err.printf("%s: %.1f s%n", name, (System.nanoTime() - start) / 1e9);
    }

    /** Counts words, and then how many words have each count. */
    private static void shuffle(JavaSparkContext context, List<Integer> partitions, int rows) {
        var counts = context.parallelize(partitions, PARTITIONS)
                .flatMap(part -> IntStream.range(0, rows / PARTITIONS).map(row -> row * PARTITIONS + part).iterator())
                .mapToPair(row -> new Tuple2<>("word" + (long) row * row % KEYS, 1L))
                .reduceByKey(Long::sum);
        System.out.println(counts.sortByKey().take(5));
        System.out.println(new TreeMap<>(counts.values().countByValue()));
    }

    private static void sql(SparkSession spark, int rows) {
        spark.sql("SELECT id, pmod(hash(id), 1000) AS shop, CAST(id % 9973 / 100 AS DECIMAL(9, 2)) AS price"
                + " FROM range(" + rows + ")").createOrReplaceTempView("sales");
        spark.sql("SELECT id AS shop, concat('region ', id % 7) AS region FROM range(1000)")
                .createOrReplaceTempView("shops");
        spark.sql("""
                SELECT region, count(*) AS sales, count(DISTINCT shop) AS shops, sum(price) AS total, max(id) AS last
                FROM sales JOIN shops USING (shop) WHERE price > 1 GROUP BY region ORDER BY region
                """).collectAsList().forEach(System.out::println);
    }
}
