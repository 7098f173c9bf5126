package org.mrbridge;

import java.io.IOException;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.JobConf;

/** A job on its way to the master, held up. Its files and its job.xml are in its staging folder. */
public abstract class Submission {

  /** What sees each one, on the thread and as the user that submits it. */
  public interface Handler {
    /** A job has been given its id, and is about to be staged. */
    default void expect() {}

    /** It calls {@link #send} once, or throws. */
    void handle(Submission submission) throws IOException;
  }

  final String job;
  final Path folder;

  Submission(String job, Path folder) {
    this.job = job;
    this.folder = folder;
  }

  /** Adds what only this family's client can tell of the job and its cluster. */
  abstract void describe(ClientProtocol.Staged staged, JobConf conf) throws IOException;

  /** Lets the call go on. {@code changed} is null for a job that is as its client left it. */
  abstract void send(StagedJob changed) throws IOException;
}
