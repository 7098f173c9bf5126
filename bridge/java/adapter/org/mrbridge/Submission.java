package org.mrbridge;

import java.io.IOException;
import java.util.Collections;
import java.util.Map;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.security.Credentials;

/** A client's call of its master's submitJob, held up. The job's files and its job.xml are in its staging folder. */
public abstract class Submission {

  /** What sees each one. It returns what {@link #send} does. */
  public interface Handler {
    Object handle(Submission submission) throws IOException;
  }

  final String job;
  final Path folder;
  final Credentials credentials;

  /** @param arguments those of submitJob */
  protected Submission(Object[] arguments) {
    job = arguments[0].toString();
    folder = new Path((String) arguments[1]);
    credentials = (Credentials) arguments[2];
  }

  /** Lets the call go on. {@code cached} are the distributed cache's properties, where job.xml has new ones. */
  protected abstract Object send(Credentials with, Map<String, String> cached) throws IOException;

  final Object sendUnchanged() throws IOException {
    return send(credentials, Collections.emptyMap());
  }
}
