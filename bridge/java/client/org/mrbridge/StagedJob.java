package org.mrbridge;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.JobSubmissionFiles;
import org.apache.hadoop.security.Credentials;

/** A job whose client has finished with it. It is changed in its staging folder, so a driver's own objects never are. */
public final class StagedJob {

  final JobConf conf = new JobConf(false);
  private final Submission submission;
  private final JobConf site;
  private final FileSystem files;
  private final Path xml;
  private final byte[] original;
  private final Credentials credentials = new Credentials();
  private final Map<String, String> cached = new LinkedHashMap<>();

  public StagedJob(Submission submission, JobConf site) throws IOException {
    this.submission = submission;
    this.site = site;
    files = submission.folder.getFileSystem(site);
    xml = new Path(submission.folder, "job.xml");
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    IOUtils.copyBytes(files.open(xml), bytes, 4096, true);
    original = bytes.toByteArray();
    conf.addResource(new ByteArrayInputStream(original));
    // Hadoop 1 reads the stream on first use, and a copy made before that would use it up.
    conf.size();
    credentials.addAll(submission.credentials);
  }

  /** {@code adapter} is a jar, or null if the job's own has the adapter. */
  public void apply(ClientProtocol.Instructions plan, File adapter) throws IOException {
    apply(plan, conf, credentials);
    if (!plan.adapter) return;
    Site.verifySwaps(conf, site);
    if (adapter != null) {
      Path jar = upload(adapter, "mrbridge-adapter.jar");
      cache(jar, "");
      Family.addToClassPath(conf, jar);
    }
    if (plan.node == null) return;
    Path node = ShippedNode.stored(site, new File(plan.node));
    // A driver's job cannot start again, so it takes a copy of its own rather than count on the workers'.
    if (node == null && adapter == null && !ShippedNode.isNeeded(conf)) return;
    cache(node != null ? node : upload(new File(plan.node), Swaps.SHIPPED_NODE), "#" + Swaps.SHIPPED_NODE);
    Swaps.swap(conf, Family.spelling("mapred.create.symlink"), "yes");
  }

  public static void apply(ClientProtocol.Instructions plan, JobConf job, Credentials credentials) {
    for (Map.Entry<String, String> swap : plan.swap.entrySet()) Swaps.swap(job, swap.getKey(), swap.getValue());
    if (plan.adapter) Swaps.installAdapter(job, Arrays.asList(plan.plannedFrom.split(" ")));
    if (plan.secrets != null) credentials.addSecretKey(Swaps.SECRETS, plan.secrets.getBytes(StandardCharsets.UTF_8));
  }

  private Path upload(File file, String name) throws IOException {
    Path path = files.makeQualified(new Path(submission.folder, name));
    try {
      files.copyFromLocalFile(new Path(file.toURI()), path);
    } catch (IOException e) {
      // The job goes on without the bridge, and may need the room.
      files.delete(path, false);
      throw e;
    }
    return path;
  }

  private void cache(Path path, String link) throws IOException {
    FileStatus file = path.getFileSystem(site).getFileStatus(path);
    append("mapred.cache.files", path.toUri() + link);
    append("mapred.cache.files.timestamps", file.getModificationTime());
    append("mapred.cache.files.filesizes", file.getLen());
    append("mapreduce.job.cache.files.visibilities", false);
  }

  private void append(String list, Object item) {
    String name = Family.spelling(list);
    String others = conf.get(name, "");
    cached.put(name, (others.isEmpty() ? "" : others + ",") + item);
    Swaps.swap(conf, name, cached.get(name));
  }

  /** 0.20's NameNode cannot read the constant itself, which is of a subclass. */
  private OutputStream createXml() throws IOException {
    return FileSystem.create(files, xml, new FsPermission(JobSubmissionFiles.JOB_FILE_PERMISSION));
  }

  public Object send() throws IOException {
    try {
      try (OutputStream out = createXml()) {
        conf.writeXml(out);
      }
      return submission.send(credentials, cached);
    } catch (IOException e) {
      // Hadoop's client may try again.
      try (OutputStream out = createXml()) {
        out.write(original);
      } catch (IOException too) {
        e.addSuppressed(too);
      }
      throw e;
    }
  }
}
