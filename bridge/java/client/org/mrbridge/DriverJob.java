package org.mrbridge;

import java.io.File;
import java.io.IOException;
import java.net.Socket;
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

/** One job of a {@link Driver}, and its line to Node. What is said there is what BridgeSubmitter says. */
final class DriverJob {

  private final Submission submission;
  private final Socket socket;
  private final Console console;
  private final Set<DriverJob> followed;
  private final JobConf site = new JobConf();
  private final CompletableFuture<Void> done = new CompletableFuture<>();
  /** The job's own, which may name another master than the site's. */
  private JobConf conf;
  private JobClient client;
  private RunningJob running;

  DriverJob(Submission submission, Socket socket, Set<DriverJob> followed) throws IOException {
    this.submission = submission;
    this.socket = socket;
    this.followed = followed;
    socket.setTcpNoDelay(true);
    console = new Console(socket.getInputStream(), socket.getOutputStream());
  }

  Object submit(String token, String missingApi, File adapter) throws IOException {
    try {
      ClientProtocol.Answer greeting = new ClientProtocol.Answer();
      greeting.text = token;
      console.send(greeting);
      StagedJob staged = new StagedJob(submission, site);
      conf = new JobConf(staged.conf);
      console.send(describe(staged.conf, missingApi));
      ClientProtocol.Submitted submitted = new ClientProtocol.Submitted();
      submitted.job = submission.job;
      submitted.name = staged.conf.getJobName();
      submitted.maps = staged.conf.getNumMapTasks();
      Object status = send(staged, adapter);
      console.send(submitted);
      followed.add(this);
      Driver.background(this::serve);
      return status;
    } catch (IOException | RuntimeException e) {
      console.send(ClientProtocol.failure(e, 1));
      socket.close();
      throw e;
    }
  }

  /** A failure with the status 0 has cost nothing yet, and other instructions follow. */
  private Object send(StagedJob staged, File adapter) throws IOException {
    ClientProtocol.Instructions plan = console.receive(ClientProtocol.Instructions.class);
    if (plan == null || plan.swap.isEmpty()) return submission.sendUnchanged();
    try {
      staged.apply(plan, adapter);
    } catch (IOException e) {
      console.send(ClientProtocol.failure(e, 0));
      return send(new StagedJob(submission, site), adapter);
    }
    return staged.send();
  }

  private ClientProtocol.Parsed describe(JobConf job, String missingApi) throws IOException {
    ClientProtocol.Parsed parsed = new ClientProtocol.Parsed();
    Path output = FileOutputFormat.getOutputPath(job);
    if (output != null) parsed.output = output.getFileSystem(job).makeQualified(output).toString();
    parsed.missingApi = missingApi;
    parsed.user = UserGroupInformation.getCurrentUser().getShortUserName();
    parsed.plainCommit = commitsPlainly(job);
    parsed.uber = Family.isUber(job, submission.folder);
    parsed.finals = Site.finals(site);
    parsed.conf = Swaps.resolved(job);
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

  private void serve() {
    try {
      console.serve(question -> {
        RunningJob job = running();
        return new JobRemote(client, job, null).answer(question);
      });
    } catch (IOException nodeHasGone) {
      // The job does not need it.
    } finally {
      followed.remove(this);
      done.complete(null);
      IOUtils.closeSocket(socket);
    }
  }

  private synchronized RunningJob running() throws IOException {
    if (client == null) client = new JobClient(conf);
    if (running == null) running = client.getJob(JobID.forName(submission.job));
    if (running == null) throw new IOException("The master does not know " + submission.job + ".");
    return running;
  }

  /** Node still wants its counters, and why it failed. */
  void awaitIfEnded() {
    try {
      if (running().isComplete()) done.join();
    } catch (IOException noMaster) {
      // Node could learn nothing either.
    }
  }
}
