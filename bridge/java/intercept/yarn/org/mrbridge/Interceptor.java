package org.mrbridge;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.DataInputByteBuffer;
import org.apache.hadoop.io.DataOutputBuffer;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.service.AbstractService;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.LocalResource;
import org.apache.hadoop.yarn.api.records.LocalResourceVisibility;
import org.apache.hadoop.yarn.api.records.URL;
import org.apache.hadoop.yarn.client.api.YarnClientApplication;
import org.apache.hadoop.yarn.client.api.impl.YarnClientImpl;
import org.apache.hadoop.yarn.exceptions.YarnException;

/**
 * Takes the place of the YarnClient through which MapReduce submits. What it changes belongs to one submission, so
 * jobs that share a client or a configuration cannot disturb each other.
 */
public final class Interceptor extends YarnClientImpl {

  private static final String OWNER = "org.apache.hadoop.mapred.ResourceMgrDelegate";

  private static final String FIRST_OPTION = " -Djava.io.tmpdir=";
  private static final String MASTER = " " + MRJobConfig.APPLICATION_MASTER_CLASS + " ";
  /** The name stays as an argument, for whoever looks for it among the processes. */
  private static final String QUICK_MASTER = " org.mrbridge.QuickMaster" + MASTER;

  private final Submission.Handler handler;

  private Interceptor(Submission.Handler handler) {
    this.handler = handler;
  }

  /** Has each job of the JobClients that are made from now on go through the handler. */
  public static void install(Submission.Handler handler) {
    AbstractService.registerGlobalListener(service -> {
      if (!service.getClass().getName().equals(OWNER) || !service.isInState(STATE.INITED)) return;
      Interceptor client = new Interceptor(handler);
      client.init(service.getConfig());
      Internals.set(Internals.Yarn.YARN_CLIENT, service, client);
    });
  }

  /** Every jar in a container's folder is on it already, or else QuickMaster puts this one there. */
  static void addToClassPath(JobConf job, Path jar) {}

  @Override
  public YarnClientApplication createApplication() throws YarnException, IOException {
    handler.expect();
    return super.createApplication();
  }

  @Override
  public ApplicationId submitApplication(ApplicationSubmissionContext application) throws IOException {
    ContainerLaunchContext master = application.getAMContainerSpec();
    URL xml = master.getLocalResources().get(StagedJob.XML).getResource();
    String authority = xml.getHost() == null ? null : xml.getHost() + (xml.getPort() < 0 ? "" : ":" + xml.getPort());
    String job = application.getApplicationId().toString().replace("application", "job");
    handler.handle(
      new Submission(job, new Path(xml.getScheme(), authority, xml.getFile()).getParent()) {
        @Override
        void describe(ClientProtocol.Staged staged, JobConf conf) {
          staged.chosen = String.join(" ", ChosenProperties.of(conf));
          staged.sitesTasksPerJvm = Site.tasksPerJvm(conf);
        }

        @Override
        void send(StagedJob changed) throws IOException {
          if (changed != null) update(master, changed);
          try {
            Interceptor.super.submitApplication(application);
          } catch (YarnException e) {
            throw new IOException(e);
          }
        }
      }
    );
    return application.getApplicationId();
  }

  /** The flags go first, so that the job's and the site's own win. */
  private static List<String> quickCommands(List<String> commands, String flags) {
    List<String> quick = new ArrayList<>();
    for (String command : commands) {
      int options = command.indexOf(FIRST_OPTION);
      if (options < 0) quick.add(command);
      else quick.add(
        command.substring(0, options) + " " + flags + command.substring(options).replace(MASTER, QUICK_MASTER)
      );
    }
    return quick;
  }

  /** A worker refuses a file whose time is not the one that it was told. */
  private static void update(ContainerLaunchContext master, StagedJob job) throws IOException {
    Map<String, LocalResource> resources = new HashMap<>(master.getLocalResources());
    for (Map.Entry<String, FileStatus> named : job.mastersFiles().entrySet()) {
      // A worker keeps a private file for the user's next job.
      LocalResourceVisibility own = named.getKey().equals(Swaps.SHIPPED_NODE)
        ? LocalResourceVisibility.PRIVATE
        : LocalResourceVisibility.APPLICATION;
      resources.put(named.getKey(), LocalResources.of(named.getValue(), own));
    }
    master.setLocalResources(resources);
    if (job.masterFlags != null) master.setCommands(quickCommands(master.getCommands(), job.masterFlags));
    if (job.masterFlags != null && Family.isolatesClasses(job.conf)) Family.addAdapterToClassPath(master);

    Credentials credentials = new Credentials();
    DataInputByteBuffer before = new DataInputByteBuffer();
    before.reset(master.getTokens().duplicate());
    credentials.readTokenStorageStream(before);
    DataOutputBuffer after = new DataOutputBuffer();
    job.withSecrets(credentials).writeTokenStorageToStream(after);
    master.setTokens(ByteBuffer.wrap(after.getData(), 0, after.getLength()));
  }
}
