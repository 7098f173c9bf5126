package org.mrbridge;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.mapred.JobClient;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.JobID;
import org.apache.hadoop.mapred.RunningJob;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * Answers questions about any job by its id, for a process that did not submit it.
 *
 * <p>Arguments: a principal and its keytab, or none.
 */
public final class JobQuestions {

  private static final int MAX_JOBS = 256;

  private final String[] keytab;
  private final Map<String, JobRemote> jobs = new HashMap<>();
  private JobClient client;

  private JobQuestions(String[] keytab) {
    this.keytab = keytab;
  }

  public static void main(String[] args) throws IOException {
    new Console().serve(new JobQuestions(args)::answer);
    System.exit(0);
  }

  private Object answer(ClientProtocol.Question question) throws IOException {
    if (UserGroupInformation.isSecurityEnabled()) Helper.login(keytab);
    if (client == null) client = new JobClient(new JobConf());
    if (!jobs.containsKey(question.job)) {
      RunningJob job = client.getJob(JobID.forName(question.job));
      if (job == null) throw new IOException("The master no longer knows " + question.job + ".");
      if (jobs.size() >= MAX_JOBS) jobs.clear();
      jobs.put(question.job, new JobRemote(client, job, null));
    }
    return jobs.get(question.job).answer(question);
  }
}
