package org.apache.hadoop.mapred;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.mapreduce.server.jobtracker.TaskTracker;
import org.mrbridge.Form;

/**
 * Hadoop's default scheduler, which also takes tags from a buffer to place a bridge job's reducers, and tells the
 * relays when to forward. Under the JobTracker's lock it touches only memory; other threads do its I/O.
 */
public class BridgeScheduler extends JobQueueTaskScheduler {

  private static final long BUSY_WATCH_MS = 20;
  private static final long IDLE_WATCH_MS = 500;
  private static final long FAULT_WATCH_MS = 5000;

  private final Map<String, WatchedJob> jobs = new ConcurrentHashMap<>();
  private final Object wake = new Object();
  private JobTracker tracker;
  private DaemonLink link;
  private InlineCommitter committer;
  private Thread watcher;
  private long tagsTaken;
  /** Relays look only for a change. Starting from the clock keeps a restart from repeating a number. */
  private long workVersion = System.currentTimeMillis();
  private long actionVersion = workVersion;

  @Override
  public synchronized void start() throws IOException {
    tracker = (JobTracker) taskTrackerManager;
    link = new DaemonLink(
      conf.get("mapred.mrbridge.plugin.address", "127.0.0.1:8471"),
      conf.get("mapred.mrbridge.cluster.id")
    );
    committer = new InlineCommitter(tracker, jobQueueJobInProgressListener, conf);
    // Added before Hadoop's own listeners, so that it sees a job before anything can be launched for it.
    tracker.addJobInProgressListener(
      new JobInProgressListener() {
        @Override
        public void jobAdded(JobInProgress job) {
          jobs.put(job.getJobID().toString(), new WatchedJob(job));
          synchronized (wake) {
            wake.notify();
          }
        }

        @Override
        public void jobRemoved(JobInProgress job) {}

        @Override
        public void jobUpdated(JobChangeEvent event) {}
      }
    );
    super.start();
    watcher = DaemonLink.spawn("mrbridge-watch", this::watchForEver);
  }

  @Override
  public synchronized void terminate() throws IOException {
    if (watcher != null) watcher.interrupt();
    if (link != null) link.close();
    if (committer != null) committer.close();
    super.terminate();
  }

  @Override
  public synchronized List<Task> assignTasks(TaskTracker worker) throws IOException {
    takeTags();
    List<WatchedJob> held = new ArrayList<>();
    for (WatchedJob watched : jobs.values())
      if (watched.holdReducersFrom(worker.getStatus(), tracker)) held.add(watched);
    List<Task> tasks;
    try {
      tasks = super.assignTasks(worker);
    } finally {
      for (WatchedJob watched : held) watched.releaseReducers();
    }
    if (tasks == null) return null;
    for (int i = 0; i < tasks.size(); i++) if (tasks.get(i).isMapTask()) tasks.set(i, new ReplayableMap(tasks.get(i)));
    return tasks;
  }

  /** First in, first out; each goes back to the daemon to be recorded. Needs the JobTracker's lock. */
  private void takeTags() {
    for (PluginProtocol.Tag tag; (tag = link.nextTag()) != null; ) {
      WatchedJob watched = jobs.get(tag.job);
      if (watched != null) watched.takeTag(tag.map, tag.bytes);
      PluginProtocol.Ack ack = new PluginProtocol.Ack();
      ack.job = tag.job;
      ack.map = tag.map;
      ack.attempt = tag.attempt;
      ack.sequence = ++tagsTaken;
      link.send(ack);
    }
  }

  private void watchForEver() {
    for (;;) {
      long restMs = 0;
      try {
        watch();
      } catch (Throwable e) {
        // With no news the relays forward at the stock rate, so no job may be left waiting for the plugin.
        LOG.warn("mrbridge could not look at the jobs, and will try again", e);
        for (WatchedJob watched : jobs.values()) InlineCommitter.handBack(watched, e);
        restMs = FAULT_WATCH_MS;
      }
      try {
        synchronized (wake) {
          wake.wait(Math.max(restMs, jobs.isEmpty() ? IDLE_WATCH_MS : BUSY_WATCH_MS));
        }
      } catch (InterruptedException stopped) {
        return;
      }
    }
  }

  private void watch() {
    Map<String, Integer> events = new TreeMap<>();
    boolean newDaemon = link.takeNewConnection();
    PluginProtocol.News news = new PluginProtocol.News();
    news.noMaps = news.noReduces = true;
    JobTracker lock = tracker;
    synchronized (lock) {
      news.trackers = tracker.getClusterStatus().getTaskTrackers();
      takeTags();
      for (Iterator<WatchedJob> each = jobs.values().iterator(); each.hasNext(); ) {
        WatchedJob watched = each.next();
        JobInProgress job = watched.job;
        // Initialisation holds the job's lock across file-system calls.
        if (!job.inited() && !job.isComplete()) continue;
        committer.attendTo(watched);
        watched.orderReducers();
        if (watched.workChanged()) workVersion++;
        news.noMaps &= !watched.wantsMapSlot;
        news.noReduces &= !watched.wantsReduceSlot;
        if (watched.actionsChanged()) actionVersion++;
        PluginProtocol.Job report = watched.reportIfChanged(newDaemon);
        if (report != null) link.send(report);
        if (job.isComplete()) each.remove();
        else events.put(job.getJobID().toString(), job.getNumTaskCompletionEvents());
      }
    }
    news.workVersion = workVersion;
    news.actionVersion = actionVersion;
    news.expiryMs = conf.getLong("mapred.tasktracker.expiry.interval", 600_000);
    news.events = Form.encode(events);
    link.sendNews(news);
  }
}
