import java.io.IOException;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.avro.mapred.AvroKey;
import org.apache.avro.mapred.AvroValue;
import org.apache.avro.mapreduce.AvroJob;
import org.apache.avro.mapreduce.AvroKeyValueOutputFormat;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Partitioner;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/**
 * Adds up plays by user and artist, with Avro's keys, comparator and files, and prints the rows. Its Avro is newer than
 * Hadoop's own, which lacks {@code Schema.isNullable}.
 */
@SuppressWarnings("SameNameButDifferent")
public class AvroSums extends Configured implements Tool {

  static final Schema COUNT = Schema.create(Schema.Type.LONG);
  static final Schema KEY = SchemaBuilder.record("Key")
    .fields()
    .requiredInt("user")
    .name("artist")
    .orderDescending()
    .type()
    .intType()
    .noDefault()
    .endRecord();

  public static class Parse extends Mapper<LongWritable, Text, AvroKey<GenericRecord>, AvroValue<Long>> {

    @Override
    protected void map(LongWritable offset, Text line, Context context) throws IOException, InterruptedException {
      String[] fields = line.toString().split("\t", -1);
      GenericRecordBuilder key = new GenericRecordBuilder(KEY)
        .set("user", Integer.valueOf(fields[0]))
        .set("artist", Integer.valueOf(fields[1]));
      if (!KEY.isNullable()) context.write(new AvroKey<>(key.build()), new AvroValue<>(Long.valueOf(fields[2])));
    }
  }

  public static class Sum
    extends Reducer<AvroKey<GenericRecord>, AvroValue<Long>, AvroKey<GenericRecord>, AvroValue<Long>>
  {

    @Override
    protected void reduce(AvroKey<GenericRecord> key, Iterable<AvroValue<Long>> counts, Context context)
      throws IOException, InterruptedException {
      long sum = 0;
      for (AvroValue<Long> count : counts) sum += count.datum();
      context.write(key, new AvroValue<>(sum));
    }
  }

  public static class ByUser extends Partitioner<AvroKey<GenericRecord>, Object> {

    @Override
    public int getPartition(AvroKey<GenericRecord> key, Object value, int partitions) {
      return (Integer) key.datum().get("user") % partitions;
    }
  }

  @Override
  public int run(String[] args) throws Exception {
    Job job = Job.getInstance(getConf(), "avro sums");
    job.setJarByClass(AvroSums.class);
    job.setNumReduceTasks(2);
    job.setMapperClass(Parse.class);
    job.setCombinerClass(Sum.class);
    job.setReducerClass(Sum.class);
    job.setPartitionerClass(ByUser.class);
    job.setOutputFormatClass(AvroKeyValueOutputFormat.class);
    AvroJob.setMapOutputKeySchema(job, KEY);
    AvroJob.setMapOutputValueSchema(job, COUNT);
    AvroJob.setOutputKeySchema(job, KEY);
    AvroJob.setOutputValueSchema(job, COUNT);
    FileInputFormat.addInputPath(job, new Path(args[0]));
    FileOutputFormat.setOutputPath(job, new Path(args[1]));
    if (!job.waitForCompletion(true)) return 1;

    FileSystem files = FileSystem.get(getConf());
    for (FileStatus part : files.globStatus(new Path(args[1], "*.avro"))) {
      try (DataFileStream<Object> rows = new DataFileStream<>(files.open(part.getPath()), new GenericDatumReader<>())) {
        for (Object row : rows) System.out.println(part.getPath().getName() + " " + row);
      }
    }
    return 0;
  }

  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(new AvroSums(), args));
  }
}
