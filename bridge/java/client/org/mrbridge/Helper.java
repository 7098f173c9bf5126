package org.mrbridge;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.PrivilegedActionException;
import java.security.cert.Certificate;
import java.util.Arrays;
import java.util.Base64;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapred.JobClient;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.JobID;
import org.apache.hadoop.mapred.JobStatus;
import org.apache.hadoop.mapred.RunningJob;
import org.apache.hadoop.mapred.TaskCompletionEvent;
import org.apache.hadoop.mapred.TaskReport;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.util.VersionInfo;

/**
 * Answers Node's questions about the site, the login, the master, and any job by its id. protocol.ts lists them.
 *
 * <p>Arguments: a principal and its keytab, or none to use the user's ticket.
 */
public final class Helper {

  private static final int MAX_JOBS = 256;
  private static final int RECENT_JOBS = 20;

  private final KerberosLogin login;
  private final Map<String, JobRemote> jobs = new HashMap<>();
  private JobClient client;

  public Helper(String... keytab) {
    login = new KerberosLogin(keytab);
  }

  public static void main(String[] args) throws IOException {
    new Console().serve(new Helper(args)::answer);
    System.exit(0);
  }

  /** Returns a message, or the text of an Answer. */
  Object answer(ClientProtocol.Question question)
    throws IOException, GeneralSecurityException, InterruptedException, PrivilegedActionException {
    switch (question.ask) {
      case "build":
        return VersionInfo.getVersion() + " on Java " + System.getProperty("java.version");
      case "missingApi":
        String missingApi = question.about.equals("plugin") ? Probe.missingApiForPlugin() : Probe.missingApiForJobs();
        return missingApi == null ? "" : missingApi;
      case "authorities":
        return authorities();
      case "identity":
        return identity();
      case "fileServer":
        login.require();
        return FileServer.access(new Configuration());
      case "negotiate":
        return login.negotiate(question.about);
      case "beginSasl":
        return login.beginSasl(question.from, question.about);
      case "respond":
        return login.respond(question.from, question.about == null ? "" : question.about);
      default:
        if (UserGroupInformation.isSecurityEnabled()) login.require();
        if (client == null) client = new JobClient(new JobConf());
        return askMaster(question);
    }
  }

  /** How this JVM has logged in, and as whom, with a space between. */
  private String identity() throws IOException {
    UserGroupInformation holder = login.holder();
    UserGroupInformation user = UserGroupInformation.getCurrentUser();
    String manner;
    if (!holder.hasKerberosCredentials() && !user.getTokens().isEmpty()) manner = "tokens";
    else manner = login.require().equals(user) ? "ticket" : "proxy";
    return manner + " " + user.getShortUserName();
  }

  private Object askMaster(ClientProtocol.Question question) throws IOException {
    switch (question.ask) {
      case "workers":
        return String.valueOf(client.getClusterStatus().getTaskTrackers());
      case "system":
        return client.getSystemDir().toString();
      case "unfinished":
        StringJoiner unfinished = new StringJoiner(" ");
        for (JobStatus status : client.jobsToComplete()) unfinished.add(status.getJobID().toString());
        return unfinished.toString();
      case "submitter":
        return listed(question.job).map(JobStatus::getUsername).orElse("");
      case "started":
        return String.valueOf(listed(question.job).map(JobStatus::getStartTime).orElse(0L));
      case "ended":
        return String.valueOf(lastTasksEnd(JobID.forName(question.job)));
      case "state":
        RunningJob job = client.getJob(JobID.forName(question.job));
        if (job == null) return "unknown";
        return job.isComplete() ? JobRemote.endOf(job.getJobState()) : "running";
      case "attempts":
        return attempts(client.getJob(JobID.forName(question.job)));
      default:
        return remote(question.job).answer(question);
    }
  }

  /** Hadoop 1's RunningJob names neither its user nor its start. */
  private Optional<JobStatus> listed(String job) throws IOException {
    return Arrays.stream(client.getAllJobs())
      .filter(status -> status.getJobID().toString().equals(job))
      .findAny();
  }

  /** 0 for a job that the master has retired. */
  private long lastTasksEnd(JobID job) throws IOException {
    return Stream.of(client.getCleanupTaskReports(job), client.getReduceTaskReports(job), client.getMapTaskReports(job))
      .flatMap(Arrays::stream)
      .mapToLong(TaskReport::getFinishTime)
      .max()
      .orElse(0);
  }

  private JobRemote remote(String id) throws IOException {
    if (!jobs.containsKey(id)) {
      RunningJob job = client.getJob(JobID.forName(id));
      if (job == null) throw new IOException("The master no longer knows " + id + ".");
      if (jobs.size() >= MAX_JOBS) jobs.clear();
      jobs.put(id, new JobRemote(client, job, null));
    }
    return jobs.get(id);
  }

  /** @param job null for one that the master has retired */
  private ClientProtocol.Attempts attempts(RunningJob job) throws IOException {
    ClientProtocol.Attempts attempts = new ClientProtocol.Attempts();
    Map<String, String> events = attempts.event;
    for (boolean more = job != null; more; ) more = JobRemote.addEvents(job, events.size(), events) > 0;
    boolean running = job != null && !job.isComplete();
    if (running) {
      addRunning(client.getMapTaskReports(job.getID()), events);
      addRunning(client.getReduceTaskReports(job.getID()), events);
    }
    if (running || events.isEmpty()) addWorkers(events);
    return attempts;
  }

  private static void addRunning(TaskReport[] tasks, Map<String, String> events) {
    for (TaskReport task : tasks) {
      for (Object attempt : task.getRunningTaskAttempts()) ClientProtocol.addEvent(events, attempt, "RUNNING", null, 0);
    }
  }

  /** Only completion events carry a worker's web address. Running attempts and retired jobs borrow other jobs'. */
  private void addWorkers(Map<String, String> events) throws IOException {
    JobStatus[] all = client.getAllJobs();
    Arrays.sort(all, Comparator.comparingLong(status -> -status.getStartTime()));
    for (int i = 0; i < Math.min(all.length, RECENT_JOBS); i++) {
      RunningJob job = client.getJob(all[i].getJobID());
      if (job == null) continue;
      for (TaskCompletionEvent event : job.getTaskCompletionEvents(0)) {
        ClientProtocol.addEvent(events, "", "", event.getTaskTrackerHttp(), 0);
      }
    }
  }

  /** The certificates that Hadoop's own client trusts, in base64, with spaces between. */
  private static String authorities() throws IOException, GeneralSecurityException {
    Configuration ssl = new Configuration(false);
    ssl.addResource(new Configuration().get("hadoop.ssl.client.conf", "ssl-client.xml"));
    String ofJava = System.getProperty("java.home") + "/lib/security/cacerts";
    String file = ssl.get("ssl.client.truststore.location", System.getProperty("javax.net.ssl.trustStore", ofJava));
    String password = ssl.get("ssl.client.truststore.password");
    KeyStore store = KeyStore.getInstance(ssl.get("ssl.client.truststore.type", "jks"));
    try (InputStream bytes = new FileInputStream(file)) {
      store.load(bytes, password == null ? null : password.toCharArray());
    }
    StringJoiner all = new StringJoiner(" ");
    for (String alias : Collections.list(store.aliases())) {
      Certificate certificate = store.getCertificate(alias);
      if (certificate != null) all.add(Base64.getEncoder().encodeToString(certificate.getEncoded()));
    }
    return all.toString();
  }
}
