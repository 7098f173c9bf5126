package org.mrbridge;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.security.PrivilegedExceptionAction;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.mapred.FileOutputCommitter;
import org.apache.hadoop.mapred.FileOutputFormat;
import org.apache.hadoop.mapred.JobClient;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.JobID;
import org.apache.hadoop.mapred.RunningJob;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.security.UserGroupInformation;

/** One of {@link HookedJobs}, and its line to Node. What is said there is what BridgeSubmitter says. */
final class HookedJob {

  private final Submission submission;
  private final Set<HookedJob> followed;
  private final CompletableFuture<Void> done = new CompletableFuture<>();
  private UserGroupInformation user;
  private Socket socket;
  private Console console;
  /** The job's own, which may name another master than the site's. */
  private JobConf conf;
  /** Null for a job that stays as it is. */
  private StagedJob changed;
  private JobClient client;
  private RunningJob running;

  HookedJob(Submission submission, Set<HookedJob> followed) {
    this.submission = submission;
    this.followed = followed;
  }

  /** Describes the job to Node, and changes it as Node says. If this throws, the job is as it was. */
  void plan(String address, String missingApi) throws IOException {
    String[] portAndToken = address.split(":");
    socket = new Socket(InetAddress.getLoopbackAddress(), Integer.parseInt(portAndToken[0]));
    socket.setTcpNoDelay(true);
    console = new Console(socket.getInputStream(), socket.getOutputStream());
    console.send(ClientProtocol.answer(portAndToken[1]));
    user = UserGroupInformation.getCurrentUser();
    JobConf site = new JobConf();
    StagedJob staged = new StagedJob(submission, site);
    conf = new JobConf(staged.conf);
    console.send(describe(site, missingApi));
    for (
      ClientProtocol.Instructions plan = instructions();
      plan.adapter != null || !plan.swap.isEmpty();
      plan = instructions()
    ) {
      try {
        changed = staged.apply(plan, console);
        return;
      } catch (IOException e) {
        // With the status 0 it has cost nothing yet, and other instructions follow.
        console.send(ClientProtocol.failure(e, 0));
        staged = new StagedJob(submission, site);
      }
    }
  }

  private ClientProtocol.Instructions instructions() throws IOException {
    ClientProtocol.Instructions plan = console.receive(ClientProtocol.Instructions.class);
    if (plan == null) throw new IOException("mrbridge's Node has ended");
    return plan;
  }

  void submit() throws IOException {
    try {
      if (changed == null) submission.send(null);
      else changed.send();
    } catch (IOException | RuntimeException e) {
      console.send(ClientProtocol.failure(e, 1));
      close();
      throw e;
    }
    ClientProtocol.Submitted submitted = new ClientProtocol.Submitted();
    submitted.job = submission.job;
    submitted.name = conf.getJobName();
    submitted.maps = changed != null ? changed.maps() : conf.getNumMapTasks();
    console.send(submitted);
    followed.add(this);
    HookedJobs.serve(this::serve);
  }

  private ClientProtocol.Parsed describe(JobConf site, String missingApi) throws IOException {
    ClientProtocol.Parsed parsed = Site.describe(conf, site, submission.folder, missingApi);
    Path output = FileOutputFormat.getOutputPath(conf);
    if (output != null) parsed.output = output.getFileSystem(conf).makeQualified(output).toString();
    parsed.inputBytes = new StagedSplits(submission.folder.getFileSystem(site), submission.folder, site).bytes();
    parsed.user = user.getShortUserName();
    parsed.plainCommit = commitsPlainly(conf);
    return parsed;
  }

  /** Whether its committer is Hadoop's own FileOutputCommitter. */
  private static boolean commitsPlainly(JobConf job) {
    if (job.getUseNewMapper() != job.getUseNewReducer()) return false;
    String usual = FileOutputCommitter.class.getName();
    if (!job.getUseNewReducer()) return job.get("mapred.output.committer.class", usual).equals(usual);
    Class<?> plain = org.apache.hadoop.mapreduce.lib.output.FileOutputFormat.class;
    try {
      String format = job.get(Family.spelling("mapreduce.outputformat.class"), plain.getName());
      return (
        job.getClassByName(format).getMethod("getOutputCommitter", TaskAttemptContext.class).getDeclaringClass() ==
        plain
      );
    } catch (ReflectiveOperationException unknown) {
      return false;
    }
  }

  private Object serve() throws IOException {
    try {
      return console.serve(question -> {
        RunningJob job = running();
        JobRemote remote = new JobRemote(client, job, new JobFiles(conf));
        return user.doAs((PrivilegedExceptionAction<Object>) () -> remote.answer(question));
      });
    } finally {
      close();
      if (client != null) client.close();
    }
  }

  private synchronized RunningJob running() throws IOException, InterruptedException {
    if (client == null) client = user.doAs((PrivilegedExceptionAction<JobClient>) () -> new JobClient(conf));
    if (running == null) running = client.getJob(JobID.forName(submission.job));
    if (running == null) throw new IOException("The master does not know " + submission.job + ".");
    return running;
  }

  /** Node then hands the job to the daemon. Of one that has ended it still wants the counters, and why it failed. */
  void leaveIfRunning() {
    try {
      if (!running().isComplete()) socket.shutdownOutput();
    } catch (IOException | InterruptedException noMaster) {
      close();
    }
  }

  /** Until Node has finished with the job. */
  void await() {
    done.join();
  }

  void close() {
    followed.remove(this);
    done.complete(null);
    IOUtils.closeSocket(socket);
  }
}
