package org.mrbridge;

import java.io.IOException;
import org.apache.hadoop.mapred.BridgeTask;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.TaskCompletionEvent;

/** In a job that tolerates failed maps, tells a waiting reducer's agent of each map that Hadoop has given up on. */
final class LostMaps {

  private static final long POLL_MS = 1000;

  private volatile boolean stopped;

  LostMaps(JobConf job, BridgeTask task, Agent agent) {
    if (job.getMaxMapTaskFailuresPercent() <= 0) return;
    Thread thread = new Thread(() -> watch(job, task, agent), "mrbridge-lost-maps");
    thread.setDaemon(true);
    thread.start();
  }

  void stop() {
    stopped = true;
  }

  private void watch(JobConf job, BridgeTask task, Agent agent) {
    for (int seen = 0; !stopped; ) {
      try {
        TaskCompletionEvent[] events = Family.completionEvents(job, task, seen);
        seen += events.length;
        for (TaskCompletionEvent event : events) {
          int number = event.getTaskAttemptId().getTaskID().getId();
          // Set-up and clean-up tasks count as maps too, with numbers after the real ones.
          if (
            event.getTaskStatus() == TaskCompletionEvent.Status.TIPFAILED &&
            event.isMapTask() &&
            number < job.getNumMapTasks()
          ) {
            AgentProtocol.GaveUp lost = new AgentProtocol.GaveUp();
            lost.map = number;
            agent.send(AgentProtocol.GAVE_UP, lost);
          }
        }
        if (events.length > 0) continue;
      } catch (IOException e) {
        System.err.println("mrbridge: could not ask which maps have failed, and will ask again: " + e);
      }
      try {
        Thread.sleep(POLL_MS);
      } catch (InterruptedException e) {
        return;
      }
    }
  }
}
