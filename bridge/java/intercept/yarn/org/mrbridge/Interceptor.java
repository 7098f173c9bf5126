package org.mrbridge;

import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.DataInputByteBuffer;
import org.apache.hadoop.io.DataOutputBuffer;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.service.AbstractService;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.LocalResource;
import org.apache.hadoop.yarn.api.records.LocalResourceType;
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

  /** Every jar in a container's folder is on it already. */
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

  /** A worker refuses a file whose time is not the one that it was told. */
  private static void update(ContainerLaunchContext master, StagedJob job) throws IOException {
    Map<String, LocalResource> resources = new HashMap<>(master.getLocalResources());
    for (FileStatus file : job.mastersFiles()) {
      URI uri = file.getPath().toUri();
      URL url = URL.newInstance(uri.getScheme(), uri.getHost(), uri.getPort(), uri.getPath());
      LocalResourceVisibility own = LocalResourceVisibility.APPLICATION;
      resources.put(
        file.getPath().getName(),
        LocalResource.newInstance(url, LocalResourceType.FILE, own, file.getLen(), file.getModificationTime())
      );
    }
    master.setLocalResources(resources);

    Credentials credentials = new Credentials();
    DataInputByteBuffer before = new DataInputByteBuffer();
    before.reset(master.getTokens().duplicate());
    credentials.readTokenStorageStream(before);
    DataOutputBuffer after = new DataOutputBuffer();
    job.withSecrets(credentials).writeTokenStorageToStream(after);
    master.setTokens(ByteBuffer.wrap(after.getData(), 0, after.getLength()));
  }
}
