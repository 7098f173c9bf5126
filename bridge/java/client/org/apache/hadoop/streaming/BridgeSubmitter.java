package org.apache.hadoop.streaming;

import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.FileOutputFormat;
import org.apache.hadoop.mapred.InvalidJobConfException;
import org.apache.hadoop.mapred.JobClient;
import org.apache.hadoop.util.ToolRunner;
import org.mrbridge.ClientProtocol;
import org.mrbridge.Console;
import org.mrbridge.Family;
import org.mrbridge.JobFiles;
import org.mrbridge.JobRemote;
import org.mrbridge.Probe;
import org.mrbridge.ShippedNode;
import org.mrbridge.Site;
import org.mrbridge.StagedJob;
import org.mrbridge.Swaps;

/**
 * Hadoop's own StreamJob, so that every option means what it always has, paused just before it submits. The Node
 * client looks at the configuration, says what to swap, and follows the job through {@link JobRemote}.
 * StreamJob looks for a class named without a package in the package of its own class, hence this one's.
 *
 * <p>Arguments: the folders to add to the job's jar, as one path list, then Streaming's own.
 */
public final class BridgeSubmitter extends StreamJob {

  private final Console console = new Console();
  private final String[] shipped;
  private final CompletableFuture<String> missingApi = CompletableFuture.supplyAsync(Probe::missingApiForJobs);
  private int usersFiles;

  private BridgeSubmitter(String[] shipped) {
    this.shipped = shipped;
  }

  public static void main(String[] args) {
    String[] own = Arrays.copyOfRange(args, 1, args.length);
    BridgeSubmitter submitter = new BridgeSubmitter(args[0].split(File.pathSeparator));
    try {
      System.exit(ToolRunner.run(submitter, own));
    } catch (Exception e) {
      submitter.console.send(ClientProtocol.failure(e, 1));
      System.exit(1);
    }
  }

  @Override
  @SuppressWarnings("unchecked")
  protected String packageJobJar() throws IOException {
    usersFiles = packageFiles_.size();
    packageFiles_.addAll(Arrays.asList(shipped));
    return super.packageJobJar();
  }

  @Override
  public int submitAndMonitorJob() throws IOException {
    ClientProtocol.Parsed job = new ClientProtocol.Parsed();
    job.output = output_;
    for (int i = 0; i < usersFiles; i++) job.file.put(String.valueOf(i), String.valueOf(packageFiles_.get(i)));
    job.uber = Family.isUber(jobConf_, null);
    job.finals = Site.finals(jobConf_);
    job.conf = Swaps.resolved(jobConf_);
    job.missingApi = missingApi.join();
    console.send(job);

    JobFiles files = new JobFiles(jobConf_);
    ClientProtocol.Instructions plan = console.serve(files::answer);
    if (plan == null) return 1;
    if (plan.handOver) return super.submitAndMonitorJob();
    ClientProtocol.Submitted submitted = new ClientProtocol.Submitted();
    try {
      submitted.madeOutput = isOutputToBeMade();
      apply(plan);
      jc_ = new JobClient(jobConf_);
      running_ = jc_.submitJob(jobConf_);
    } catch (IOException e) {
      console.send(ClientProtocol.failure(e, exitStatus(e)));
      return exitStatus(e);
    }
    submitted.job = running_.getID().toString();
    submitted.name = running_.getJobName();
    submitted.url = running_.getTrackingURL();
    submitted.maps = Family.submittedMaps(jobConf_, running_);
    console.send(submitted);
    console.serve(new JobRemote(jc_, running_, files)::answer);
    return 0;
  }

  private void apply(ClientProtocol.Instructions plan) throws IOException {
    if (plan.adapter) {
      // The client itself must still see the job's real classes.
      try {
        Family.intercept(submission -> {
          StagedJob staged = new StagedJob(submission, jobConf_);
          staged.apply(plan, null);
          return staged.send();
        });
      } catch (ReflectiveOperationException e) {
        throw new IOException("mrbridge [OVERRIDDEN] The client cannot be intercepted: " + e + ". Run it on stock.", e);
      }
      return;
    }
    StagedJob.apply(plan, jobConf_, jobConf_.getCredentials());
    if (!plan.adapter) return;
    Site.verifySwaps(jobConf_, jobConf_);
    if (plan.node != null) ShippedNode.add(jobConf_, new File(plan.node));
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
