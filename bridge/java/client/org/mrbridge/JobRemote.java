package org.mrbridge;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import org.apache.hadoop.mapred.ClusterStatus;
import org.apache.hadoop.mapred.Counters;
import org.apache.hadoop.mapred.JobClient;
import org.apache.hadoop.mapred.JobStatus;
import org.apache.hadoop.mapred.RunningJob;
import org.apache.hadoop.mapred.TaskAttemptID;
import org.apache.hadoop.mapred.TaskCompletionEvent;

/** Answers the Node client's questions about one job, through the API that all Hadoop versions share. */
public final class JobRemote {
  private final JobClient client;
  private final RunningJob job;

  public JobRemote(JobClient client, RunningJob job) {
    this.client = client;
    this.job = job;
  }

  public static Form failure(Exception e) {
    StringWriter trace = new StringWriter();
    e.printStackTrace(new PrintWriter(trace));
    return new Form().put("error", e.getMessage() == null ? e : e.getMessage()).put("trace", trace);
  }

  public void serve(Console console) throws IOException {
    for (Form request; (request = console.receive()) != null; ) {
      try {
        console.send(answer(request).put("answered", true));
      } catch (IOException | RuntimeException e) {
        console.send(failure(e));
      }
    }
  }

  private Form answer(Form request) throws IOException {
    switch (request.get("ask")) {
      case "status":
        return status();
      case "events":
        return events(Integer.parseInt(request.get("from")));
      case "diagnostics":
        String[] lines = job.getTaskDiagnostics(TaskAttemptID.forName(request.get("attempt")));
        return new Form().put("text", lines == null ? "" : String.join("\n", lines));
      case "counters":
        return counters();
      case "queue":
        return queue();
      case "kill":
        job.killJob();
        return new Form();
      default:
        throw new IllegalArgumentException("unknown request " + request.get("ask"));
    }
  }

  /** isComplete always asks the master; the other getters use what it brought. */
  private Form status() throws IOException {
    boolean complete = job.isComplete();
    Form status = new Form().put("map", job.mapProgress()).put("reduce", job.reduceProgress());
    if (!complete) return status;
    int state = job.getJobState();
    String end = state == JobStatus.SUCCEEDED ? "succeeded" : state == JobStatus.KILLED ? "killed" : "failed";
    // Even a success has its reason read, for it may be a false one: see clientKnowsOutcome in versions.ts.
    return status.put("end", end).put("reason", job.getFailureInfo());
  }

  private Form events(int from) throws IOException {
    Form events = new Form();
    int n = 0;
    for (TaskCompletionEvent event : job.getTaskCompletionEvents(from)) {
      events.put("event:" + n++, new Form()
          .put("attempt", event.getTaskAttemptId())
          .put("status", event.getTaskStatus())
          .put("web", event.getTaskTrackerHttp()));
    }
    return events;
  }

  private Form counters() throws IOException {
    Form counters = new Form();
    Counters all = job.getCounters();
    if (all == null) return counters;
    int n = 0;
    for (Counters.Group group : all) {
      for (Counters.Counter counter : group) {
        counters.put("counter:" + n++, new Form()
            .put("group", group.getDisplayName())
            .put("name", counter.getDisplayName())
            .put("value", counter.getValue()));
      }
    }
    return counters;
  }

  private Form queue() throws IOException {
    int ahead = 0;
    for (JobStatus other : client.jobsToComplete()) if (other.getJobID().compareTo(job.getID()) < 0) ahead++;
    ClusterStatus cluster = client.getClusterStatus();
    Form queue = new Form()
        .put("ahead", ahead)
        .put("workers", cluster.getTaskTrackers())
        .put("freeMapSlots", cluster.getMaxMapTasks() - cluster.getMapTasks())
        .put("freeReduceSlots", cluster.getMaxReduceTasks() - cluster.getReduceTasks());
    Counters all = job.getCounters();
    if (all == null) return queue;
    for (Counters.Group group : all) {
      for (Counters.Counter counter : group) if (counter.getName().startsWith("TOTAL_LAUNCHED_")) queue.put(counter.getName(), counter.getValue());
    }
    return queue;
  }
}
