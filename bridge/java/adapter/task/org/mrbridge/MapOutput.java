package org.mrbridge;

import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.mapred.BridgeTask;
import org.apache.hadoop.mapred.JobConf;

/** A map attempt's dealings with its agent, whose calls for the combiner are served on a thread of their own. */
final class MapOutput {

  final Agent agent;
  /** Those that have been mapped, for a rerun: each one's name by its number. */
  final Map<String, String> splits = new LinkedHashMap<>();
  private final BridgeTask task;
  /** Whether an earlier attempt, or the job that this one runs again, may have done the work. */
  private final boolean mayBeDone;
  /** The agent's counts, once all of the output is stored. */
  private final CompletableFuture<AgentProtocol.Counts> stored = new CompletableFuture<>();

  MapOutput(JobConf job, AgentProtocol.Start start, BridgeTask task) throws IOException {
    this.task = task;
    start.isMap = true;
    start.number = task.attempt().getTaskID().getId();
    start.retry = task.attempt().getId() > 0;
    mayBeDone = start.retry || job.getBoolean(Swaps.REUSES, false);
    agent = Agent.start(job, task.conf(), start, fields -> task.reporter().progress());
  }

  /** Runs the job's combiner once, over the records that the agent sends next. */
  interface Combiner {
    void run(ChunkOutput out) throws IOException;
  }

  /** Something that writes to the agent. */
  interface Step {
    void run() throws IOException;
  }

  /** Whether this map's output is tagged without its mapper. */
  boolean alreadyDone() throws IOException {
    if (!mayBeDone || !adoptWinner()) return false;
    agent.release();
    return true;
  }

  /** If the agent's reply names another attempt whose output counts, its counters become this attempt's. */
  private boolean adoptWinner() throws IOException {
    agent.await(AgentProtocol.REPLY);
    AgentProtocol.Earlier earlier = agent.last(AgentProtocol.Earlier.class);
    if (earlier.winner == null) return false;
    task.adoptCounters(earlier.counters);
    task.reporter().setStatus("output kept from " + earlier.winner);
    return true;
  }

  /** @param onFailure stops the mapper, which may be waiting to write */
  void serve(Combiner combiner, Runnable onFailure) {
    Threads.daemon("mrbridge-agent", () -> {
      try {
        while (agent.next() == AgentProtocol.COMBINE) combine(combiner);
        stored.complete(agent.last(AgentProtocol.Counts.class));
      } catch (Throwable e) {
        stored.completeExceptionally(e);
        agent.close();
        onFailure.run();
      }
    }).start();
  }

  private void combine(Combiner combiner) throws IOException {
    ChunkOutput out = new ChunkOutput(agent, AgentProtocol.COMBINED);
    try {
      combiner.run(out);
    } catch (IOException | RuntimeException e) {
      throw new IOException("The combiner failed: " + e.getMessage(), e);
    }
    out.flush();
    agent.send(AgentProtocol.COMBINED_END, new byte[0], 0);
  }

  /** When the agent or the combiner has failed, the mapper's broken pipe is only a consequence. */
  void throwIfFailed() throws IOException {
    try {
      stored.handle((counts, error) -> counts).get(250, TimeUnit.MILLISECONDS);
    } catch (Exception stillWorking) {
      return;
    }
    awaitStored();
  }

  void explaining(Step step) throws IOException {
    try {
      step.run();
    } catch (IOException | RuntimeException e) {
      throwIfFailed();
      throw e;
    }
  }

  /** Says that every split was read and the mapper succeeded, and waits until every segment is stored. */
  void finish() throws IOException {
    agent.send(AgentProtocol.END, new byte[0], 0);
    task.setCounters(awaitStored().counter);
  }

  /** Returns how many records a mapper that failed had written, or -1 if the agent is too busy to say. */
  long abandon(ChunkOutput rest) {
    try {
      rest.flush();
      agent.send(AgentProtocol.ABANDON, new byte[0], 0);
      return Long.parseLong(stored.get(2, TimeUnit.SECONDS).counter.get("MAP_OUTPUT_RECORDS"));
    } catch (Exception unanswered) {
      return -1;
    }
  }

  void prepare() throws IOException {
    sendCounters(AgentProtocol.PREPARE);
    agent.await(AgentProtocol.REPLY);
  }

  void publishTag() throws IOException {
    try {
      sendCounters(AgentProtocol.COMMIT);
      adoptWinner();
      agent.release();
    } finally {
      agent.close();
    }
  }

  private void sendCounters(int kind) throws IOException {
    AgentProtocol.Commit commit = new AgentProtocol.Commit();
    commit.counters = task.counters();
    commit.split = splits;
    agent.send(kind, commit);
  }

  private AgentProtocol.Counts awaitStored() throws IOException {
    try {
      return stored.join();
    } catch (CompletionException e) {
      throw new IOException(e.getCause().getMessage(), e.getCause());
    }
  }
}
