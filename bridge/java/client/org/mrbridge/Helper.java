package org.mrbridge;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.PrivilegedExceptionAction;
import java.security.cert.Certificate;
import java.util.Base64;
import java.util.Collections;
import java.util.StringJoiner;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapred.JobClient;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.JobID;
import org.apache.hadoop.mapred.JobStatus;
import org.apache.hadoop.mapred.RunningJob;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.util.VersionInfo;
import org.ietf.jgss.GSSContext;
import org.ietf.jgss.GSSException;
import org.ietf.jgss.GSSManager;
import org.ietf.jgss.GSSName;
import org.ietf.jgss.Oid;

/**
 * Does for Node what takes Kerberos or the site's Java. client-protocol.ts lists the inquiries.
 *
 * <p>Arguments: a principal and its keytab, or none to use the user's ticket.
 */
public final class Helper {

  private static final String KERBEROS = "1.2.840.113554.1.2.2";

  private final String[] keytab;
  private JobClient client;

  private Helper(String[] keytab) {
    this.keytab = keytab;
  }

  public static void main(String[] args) throws IOException {
    Console console = new Console();
    Helper helper = new Helper(args);
    for (ClientProtocol.Inquiry inquiry; (inquiry = console.receive(ClientProtocol.Inquiry.class)) != null; ) {
      try {
        ClientProtocol.Answer answer = new ClientProtocol.Answer();
        answer.text = helper.answer(inquiry.ask, inquiry.about);
        console.send(answer);
      } catch (Exception e) {
        console.send(ClientProtocol.failure(e, 1));
      }
    }
    System.exit(0);
  }

  private String answer(String ask, String about) throws Exception {
    switch (ask) {
      case "build":
        return VersionInfo.getVersion() + " on Java " + System.getProperty("java.version");
      case "missingApi":
        String missingApi = about.equals("plugin") ? Probe.missingApiForPlugin() : Probe.missingApiForJobs();
        return missingApi == null ? "" : missingApi;
      case "authorities":
        return authorities();
      case "identity":
        return identity();
      case "files":
        login(keytab);
        return FileServer.access(new Configuration());
      case "negotiate":
        return login(keytab).doAs((PrivilegedExceptionAction<String>) () -> negotiate(about));
      default:
        login(keytab);
        if (client == null) client = new JobClient(new JobConf());
        return askMaster(ask, about);
    }
  }

  /** How this JVM has logged in, and as whom, with a space between. */
  private String identity() throws IOException {
    UserGroupInformation holder = holder(keytab);
    UserGroupInformation user = UserGroupInformation.getCurrentUser();
    String manner;
    if (!holder.hasKerberosCredentials() && !user.getTokens().isEmpty()) manner = "tokens";
    else manner = login(keytab).equals(user) ? "ticket" : "proxy";
    return manner + " " + user.getShortUserName();
  }

  private String askMaster(String ask, String job) throws IOException {
    if (ask.equals("workers")) return String.valueOf(client.getClusterStatus().getTaskTrackers());
    if (ask.equals("system")) return client.getSystemDir().toString();
    if (ask.equals("unfinished")) {
      StringJoiner jobs = new StringJoiner(" ");
      for (JobStatus status : client.jobsToComplete()) jobs.add(status.getJobID().toString());
      return jobs.toString();
    }
    if (ask.equals("submitter")) {
      // Hadoop 1's RunningJob does not name its user.
      for (JobStatus status : client.getAllJobs()) {
        if (status.getJobID().toString().equals(job)) return status.getUsername();
      }
      return "";
    }
    RunningJob running = client.getJob(JobID.forName(job));
    if (running == null) return "unknown";
    if (ask.equals("kill")) running.killJob();
    return running.isComplete() ? JobRemote.endOf(running) : "running";
  }

  static UserGroupInformation login(String[] keytab) throws IOException {
    UserGroupInformation holder = holder(keytab);
    if (holder.hasKerberosCredentials()) return holder;
    throw new IOException("No valid credentials provided");
  }

  /** Who holds the ticket, if there is one. Under HADOOP_PROXY_USER that is not the current user. */
  private static UserGroupInformation holder(String[] keytab) throws IOException {
    if (keytab.length > 0 && !UserGroupInformation.isLoginKeytabBased()) {
      UserGroupInformation.loginUserFromKeytab(keytab[0], keytab[1]);
    }
    UserGroupInformation user = UserGroupInformation.getLoginUser();
    user.checkTGTAndReloginFromKeytab();
    return user.getRealUser() == null ? user : user.getRealUser();
  }

  /** A token for SPNEGO, good for one request to the web server on this host. */
  private static String negotiate(String host) throws GSSException {
    GSSManager manager = GSSManager.getInstance();
    GSSName server = manager.createName("HTTP@" + host, GSSName.NT_HOSTBASED_SERVICE);
    GSSContext context = manager.createContext(server, new Oid(KERBEROS), null, GSSContext.DEFAULT_LIFETIME);
    try {
      return Base64.getEncoder().encodeToString(context.initSecContext(new byte[0], 0, 0));
    } finally {
      context.dispose();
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
