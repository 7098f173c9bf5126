package org.mrbridge;

import java.io.IOException;
import java.util.Arrays;
import java.util.Comparator;
import org.apache.hadoop.mapred.JobClient;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.JobID;
import org.apache.hadoop.mapred.JobStatus;
import org.apache.hadoop.mapred.RunningJob;
import org.apache.hadoop.mapred.TaskAttemptID;
import org.apache.hadoop.mapred.TaskCompletionEvent;
import org.apache.hadoop.mapred.TaskReport;

/** Prints a job's attempts and the web addresses of workers, as events, for "mrbridge job logs". */
public final class JobAttempts {

  private static final int RECENT_JOBS = 20;

  private JobAttempts() {}

  public static void main(String[] args) {
    Console console = new Console();
    try {
      JobClient client = new JobClient(new JobConf());
      RunningJob job = client.getJob(JobID.forName(args[0]));
      int ended = job == null ? 0 : sendEnded(job, console);
      boolean running = job != null && !job.isComplete();
      if (running) {
        sendRunning(client.getMapTaskReports(job.getID()), console);
        sendRunning(client.getReduceTaskReports(job.getID()), console);
      }
      if (running || ended == 0) sendWorkers(client, console);
    } catch (IOException | RuntimeException e) {
      console.send(ClientProtocol.failure(e, 1));
    }
    System.exit(0);
  }

  private static int sendEnded(RunningJob job, Console console) throws IOException {
    for (int seen = 0; ; ) {
      TaskCompletionEvent[] events = job.getTaskCompletionEvents(seen);
      if (events.length == 0) return seen;
      seen += events.length;
      for (TaskCompletionEvent event : events) {
        console.send(ClientProtocol.event(event.getTaskAttemptId(), event.getTaskStatus(), event.getTaskTrackerHttp()));
      }
    }
  }

  private static void sendRunning(TaskReport[] tasks, Console console) {
    for (TaskReport task : tasks) {
      for (TaskAttemptID attempt : task.getRunningTaskAttempts()) {
        console.send(ClientProtocol.event(attempt, "RUNNING", null));
      }
    }
  }

  /** Only completion events carry a worker's web address. Running attempts and retired jobs borrow other jobs'. */
  private static void sendWorkers(JobClient client, Console console) throws IOException {
    JobStatus[] jobs = client.getAllJobs();
    Arrays.sort(jobs, Comparator.comparingLong(status -> -status.getStartTime()));
    for (int i = 0; i < Math.min(jobs.length, RECENT_JOBS); i++) {
      RunningJob job = client.getJob(jobs[i].getJobID());
      if (job == null) continue;
      for (TaskCompletionEvent event : job.getTaskCompletionEvents(0)) {
        console.send(ClientProtocol.event("", "", event.getTaskTrackerHttp()));
      }
    }
  }
}
