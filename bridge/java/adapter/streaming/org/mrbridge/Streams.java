package org.mrbridge;

import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.TextInputFormat;
import org.apache.hadoop.streaming.PipeMapRed;

/** Tells which of a task's streams are plain lines. Those move in whole blocks; the rest go record by record. */
final class Streams {

  private static final String IO = "org.apache.hadoop.streaming.io.";

  private Streams() {}

  static boolean shufflesText(JobConf job) {
    return job.getMapOutputKeyClass() == Text.class && job.getMapOutputValueClass() == Text.class;
  }

  /** @param stage "map" or "reduce"; a combiner counts as a reducer */
  static boolean readsLines(JobConf job, Class<?> program, String stage) {
    return isProgram(job, program) && uses(job, "stream." + stage + ".input.writer.class", "TextInputWriter");
  }

  static boolean writesLines(JobConf job, Class<?> program, String stage) {
    return isProgram(job, program) && uses(job, "stream." + stage + ".output.reader.class", "TextOutputReader");
  }

  /** Whether the mapper would be given each line of its file, whole and alone. */
  static boolean inputIsLines(JobConf job) {
    return (
      TextInputFormat.class.getName().equals(job.get("mapred.input.format.class")) &&
      job.getInt(Family.spelling("mapred.linerecordreader.maxlength"), Integer.MAX_VALUE) == Integer.MAX_VALUE &&
      job.get("textinputformat.record.delimiter") == null &&
      job.getBoolean("stream.map.input.ignoreKey", true)
    );
  }

  /** Tolerating a broken pipe depends on Streaming's own count of records, so such a job leaves it to Streaming. */
  private static boolean isProgram(JobConf job, Class<?> type) {
    return (
      type != null && PipeMapRed.class.isAssignableFrom(type) && job.get("stream.minRecWrittenToEnableSkip_") == null
    );
  }

  private static boolean uses(JobConf job, String property, String textClass) {
    return job.get(property, IO + textClass).equals(IO + textClass);
  }
}
