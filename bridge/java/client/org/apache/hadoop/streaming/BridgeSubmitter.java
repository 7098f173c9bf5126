package org.apache.hadoop.streaming;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.FileOutputFormat;
import org.apache.hadoop.mapred.InvalidJobConfException;
import org.apache.hadoop.mapred.JobClient;
import org.apache.hadoop.util.ToolRunner;
import org.mrbridge.ClientProtocol;
import org.mrbridge.Console;
import org.mrbridge.Family;
import org.mrbridge.Interceptor;
import org.mrbridge.JobFiles;
import org.mrbridge.JobRemote;
import org.mrbridge.Probe;
import org.mrbridge.QuickWrites;
import org.mrbridge.Site;
import org.mrbridge.StagedJob;

/**
 * Hadoop's own StreamJob, so that every option means what it always has, paused just before it submits. The Node
 * client looks at the configuration, says what to swap, and follows the job through {@link JobRemote}.
 * StreamJob looks for a class named without a package in the package of its own class, hence this one's.
 */
public final class BridgeSubmitter extends StreamJob {

  private final Console console = new Console();
  private final CompletableFuture<String> missingApi = CompletableFuture.supplyAsync(Probe::missingApiForJobs, work ->
    new Thread(work).start()
  );
  /** Null for a job that stays as it is. */
  private StagedJob staged;

  public static void main(String[] args) {
    BridgeSubmitter submitter = new BridgeSubmitter();
    try {
      System.exit(ToolRunner.run(submitter, args));
    } catch (Exception e) {
      submitter.console.send(ClientProtocol.failure(e, 1));
      System.exit(1);
    }
  }

  @Override
  public int submitAndMonitorJob() throws IOException {
    ClientProtocol.Parsed job = Site.describe(jobConf_, jobConf_, null, missingApi.join());
    job.output = output_;
    for (Object file : packageFiles_) job.file.put(String.valueOf(job.file.size()), String.valueOf(file));
    console.send(job);

    JobFiles files = new JobFiles(jobConf_);
    ClientProtocol.Instructions plan = console.serve(files::answer);
    if (plan == null) return 1;
    if (plan.handOver) return super.submitAndMonitorJob();
    ClientProtocol.Submitted submitted = new ClientProtocol.Submitted();
    try {
      submitted.madeOutput = isOutputToBeMade();
      if (!plan.swap.isEmpty()) {
        QuickWrites.useInThisJvm(jobConf_);
        Interceptor.install(submission -> {
          staged = new StagedJob(submission, jobConf_).apply(plan, console);
          staged.send();
        });
      }
      jc_ = new JobClient(jobConf_);
      running_ = jc_.submitJob(jobConf_);
    } catch (IOException e) {
      console.send(ClientProtocol.failure(e, exitStatus(e)));
      return exitStatus(e);
    }
    submitted.job = running_.getID().toString();
    submitted.name = running_.getJobName();
    submitted.url = running_.getTrackingURL();
    submitted.maps = staged != null ? staged.maps() : Family.submittedMaps(jobConf_, running_);
    console.send(submitted);
    console.serve(new JobRemote(jc_, running_, files)::answer);
    return 0;
  }

  /** Some output formats allow it to be there already. */
  private boolean isOutputToBeMade() throws IOException {
    Path output = FileOutputFormat.getOutputPath(jobConf_);
    return output != null && !output.getFileSystem(jobConf_).exists(output);
  }

  /** Streaming's own codes. */
  private static int exitStatus(IOException e) {
    if (e instanceof FileNotFoundException) return 2;
    if (e instanceof InvalidJobConfException) return 3;
    return Family.ALREADY_EXISTS.isInstance(e) ? 4 : 5;
  }
}
