package org.mrbridge;

import java.io.IOException;
import java.util.Map;
import java.util.StringJoiner;
import org.apache.hadoop.mapred.ClusterStatus;
import org.apache.hadoop.mapred.Counters;
import org.apache.hadoop.mapred.JobClient;
import org.apache.hadoop.mapred.JobStatus;
import org.apache.hadoop.mapred.RunningJob;
import org.apache.hadoop.mapred.TaskAttemptID;
import org.apache.hadoop.mapred.TaskCompletionEvent;
import org.apache.hadoop.mapred.TaskReport;

/** Answers the Node client's questions about one job, through the API that all Hadoop versions share. */
public final class JobRemote {

  private final JobClient client;
  private final RunningJob job;
  private final JobFiles files;

  /** @param files null for a job that was found by its id */
  public JobRemote(JobClient client, RunningJob job, JobFiles files) {
    this.files = files;
    this.client = client;
    this.job = job;
  }

  public Object answer(ClientProtocol.Question question) throws IOException {
    switch (question.ask) {
      case "status":
        return status(question.about != null);
      case "listed":
        return listed();
      case "reducers":
        return reducers();
      case "events":
        ClientProtocol.Events events = new ClientProtocol.Events();
        addEvents(job, question.from, events.event);
        return events;
      case "diagnostics":
        String[] lines = job.getTaskDiagnostics(TaskAttemptID.forName(question.about));
        ClientProtocol.Diagnostics diagnostics = new ClientProtocol.Diagnostics();
        diagnostics.text = lines == null ? "" : String.join("\n", lines);
        return diagnostics;
      case "counters":
        return counters();
      case "queue":
        return queue();
      case "kill":
        job.killJob();
        return new ClientProtocol.Kill();
      default:
        return files.answer(question);
    }
  }

  /** isComplete always asks the master; the other getters use what it brought. */
  private ClientProtocol.Status status(boolean withReason) throws IOException {
    boolean complete = job.isComplete();
    ClientProtocol.Status status = new ClientProtocol.Status();
    status.map = job.mapProgress();
    status.reduce = job.reduceProgress();
    if (complete) status.end = endOf(job.getJobState());
    else if (!withReason) return status;
    // Even a success has its reason read, for it may be a false one: see clientKnowsOutcome in family.ts.
    status.reason = job.getFailureInfo();
    return status;
  }

  private ClientProtocol.Listed listed() throws IOException {
    ClientProtocol.Listed listed = new ClientProtocol.Listed();
    for (JobStatus each : client.getAllJobs()) {
      if (each.getJobID().equals(job.getID()) && each.isJobComplete()) listed.end = endOf(each.getRunState());
    }
    return listed;
  }

  private ClientProtocol.Reducers reducers() throws IOException {
    StringJoiner all = new StringJoiner(" ");
    for (TaskReport task : client.getReduceTaskReports(job.getID())) all.add(String.valueOf(task.getProgress()));
    ClientProtocol.Reducers reducers = new ClientProtocol.Reducers();
    reducers.progress = all.toString();
    return reducers;
  }

  static String endOf(int state) {
    return state == JobStatus.SUCCEEDED ? "succeeded" : state == JobStatus.KILLED ? "killed" : "failed";
  }

  /** Returns how many there were in the master's next page. */
  static int addEvents(RunningJob job, int from, Map<String, String> events) throws IOException {
    TaskCompletionEvent[] page = job.getTaskCompletionEvents(from);
    for (TaskCompletionEvent each : page) {
      String web = each.getTaskTrackerHttp();
      ClientProtocol.addEvent(events, each.getTaskAttemptId(), each.getTaskStatus(), web, each.getTaskRunTime());
    }
    return page.length;
  }

  private ClientProtocol.Counters counters() throws IOException {
    ClientProtocol.Counters counters = new ClientProtocol.Counters();
    for (Counters.Group group : groups()) {
      for (Counters.Counter each : group) {
        ClientProtocol.Counter counter = new ClientProtocol.Counter();
        counter.group = group.getDisplayName();
        counter.name = each.getDisplayName();
        counter.value = each.getValue();
        counters.counter.put(String.valueOf(counters.counter.size()), Form.write(counter));
      }
    }
    return counters;
  }

  private ClientProtocol.Queue queue() throws IOException {
    ClientProtocol.Queue queue = new ClientProtocol.Queue();
    for (JobStatus other : client.jobsToComplete()) if (other.getJobID().compareTo(job.getID()) < 0) queue.ahead++;
    ClusterStatus cluster = client.getClusterStatus();
    queue.workers = cluster.getTaskTrackers();
    queue.freeMapSlots = cluster.getMaxMapTasks() - cluster.getMapTasks();
    queue.freeReduceSlots = cluster.getMaxReduceTasks() - cluster.getReduceTasks();
    for (Counters.Group group : groups()) {
      for (Counters.Counter counter : group) {
        if (counter.getName().equals("TOTAL_LAUNCHED_MAPS")) queue.launchedMaps = counter.getValue();
        if (counter.getName().equals("TOTAL_LAUNCHED_REDUCES")) queue.launchedReduces = counter.getValue();
      }
    }
    return queue;
  }

  private Counters groups() throws IOException {
    Counters all = job.getCounters();
    return all == null ? new Counters() : all;
  }
}
