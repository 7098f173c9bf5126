import java.util.Collections;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;

/** Runs Streaming's programs on Spark. Its arguments are INPUT OUTPUT MAPPER, and then REDUCER REDUCERS if it reduces. */
public final class PipedJob {

  private PipedJob() {}

  public static void main(String[] args) {
    try (JavaSparkContext spark = new JavaSparkContext()) {
      JavaRDD<String> mapped = through(args[2], spark.textFile(args[0]));
      boolean reduces = args.length > 3;
      JavaRDD<String> result = reduces ? through(args[3], shuffled(mapped, Integer.parseInt(args[4]))) : mapped;
      result.saveAsTextFile(args[1]);
    }
  }

  private static JavaRDD<String> through(String program, JavaRDD<String> lines) {
    return lines.pipe(Collections.singletonList(program));
  }

  /** As a Streaming reducer reads them: sorted by key, and with a tab even before an empty value. */
  private static JavaRDD<String> shuffled(JavaRDD<String> lines, int reducers) {
    return lines
      .mapToPair(PipedJob::keyAndValue)
      .repartitionAndSortWithinPartitions(new HashPartitioner(reducers))
      .map(pair -> pair._1() + '\t' + pair._2());
  }

  private static Tuple2<String, String> keyAndValue(String line) {
    int keyEnd = line.indexOf('\t');
    if (keyEnd == -1) return new Tuple2<>(line, "");
    return new Tuple2<>(line.substring(0, keyEnd), line.substring(keyEnd + 1));
  }
}
