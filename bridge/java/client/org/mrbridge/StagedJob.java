package org.mrbridge;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.JobSubmissionFiles;
import org.apache.hadoop.security.Credentials;

/** A job whose client has finished with it. It is changed in its staging folder, so the client's objects never are. */
public final class StagedJob {

  static final String XML = "job.xml";

  final JobConf conf = new JobConf(false);
  private final Submission submission;
  private final JobConf site;
  private final FileSystem files;
  private final byte[] original;
  private FileStatus adapter;
  private String secrets;

  public StagedJob(Submission submission, JobConf site) throws IOException {
    this.submission = submission;
    this.site = site;
    files = submission.folder.getFileSystem(site);
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    IOUtils.copyBytes(files.open(new Path(submission.folder, XML)), bytes, 4096, true);
    original = bytes.toByteArray();
    conf.addResource(new ByteArrayInputStream(original));
    // Hadoop 1 reads the stream on first use, and a copy made before that would use it up.
    conf.size();
  }

  /** The one place where a job's settings change. If it throws, the job is still fit to run as it was. */
  public StagedJob apply(ClientProtocol.Instructions plan) throws IOException {
    plan.swap.forEach((name, value) -> Swaps.swap(conf, name, value));
    secrets = plan.secrets;
    try (FileSystem quick = QuickWrites.open(files)) {
      FileSystem writer = quick == null ? files : quick;
      if (plan.adapter != null) {
        Swaps.installAdapter(conf, Arrays.asList(plan.plannedFrom.split(" ")));
        Site.verifySwaps(conf, site);
        adapter = cache(upload(writer, plan.adapter, new Path(submission.folder, "mrbridge-adapter.jar")), "");
        Interceptor.addToClassPath(conf, adapter.getPath());
      }
      if (plan.node != null) shipNode(writer, plan);
      replaceXml(writer);
    }
    return this;
  }

  public void send() throws IOException {
    try {
      submission.send(this);
    } catch (IOException e) {
      // Hadoop's client may try again.
      try {
        writeXml(files, original);
      } catch (IOException too) {
        e.addSuppressed(too);
      }
      throw e;
    }
  }

  Credentials withSecrets(Credentials own) {
    Credentials all = new Credentials();
    all.addAll(own);
    if (secrets != null) all.addSecretKey(Swaps.SECRETS, secrets.getBytes(StandardCharsets.UTF_8));
    return all;
  }

  /** Those of an ApplicationMaster's files that are new or have changed. */
  List<FileStatus> mastersFiles() throws IOException {
    List<FileStatus> changed = new ArrayList<>();
    changed.add(files.getFileStatus(new Path(submission.folder, XML)));
    if (adapter != null) changed.add(adapter);
    return changed;
  }

  /**
   * Node is uploaded once, and a worker fetches it once, since every job names the same file. That is in the user's
   * home, where nobody else can replace it. A copy for each job could fail the job for want of room.
   */
  private void shipNode(FileSystem writer, ClientProtocol.Instructions plan) throws IOException {
    File node = new File(plan.node);
    Path path = new Path(files.getHomeDirectory(), ".mrbridge/node-" + node.length() + "-" + node.lastModified());
    try {
      if (!files.exists(path)) {
        Path partial = upload(writer, plan.node, path.suffix("." + UUID.randomUUID()));
        // Another job may have been quicker.
        if (!files.rename(partial, path)) files.delete(partial, false);
      }
      cache(path, "#" + Swaps.SHIPPED_NODE);
    } catch (IOException noRoom) {
      if (!plan.needsNode) return;
      cache(upload(writer, plan.node, new Path(submission.folder, Swaps.SHIPPED_NODE)), "#" + Swaps.SHIPPED_NODE);
    }
    Swaps.swap(conf, Family.spelling("mapred.create.symlink"), "yes");
  }

  private static Path upload(FileSystem writer, String file, Path path) throws IOException {
    try {
      writer.copyFromLocalFile(new Path(new File(file).toURI()), path);
    } catch (IOException e) {
      // The job goes on without it, and may need the room.
      writer.delete(path, false);
      throw e;
    }
    return path;
  }

  private FileStatus cache(Path path, String link) throws IOException {
    FileStatus file = files.getFileStatus(path);
    append("mapred.cache.files", file.getPath().toUri() + link);
    append("mapred.cache.files.timestamps", file.getModificationTime());
    append("mapred.cache.files.filesizes", file.getLen());
    append("mapreduce.job.cache.files.visibilities", false);
    return file;
  }

  private void append(String list, Object item) {
    String name = Family.spelling(list);
    String others = conf.get(name, "");
    Swaps.swap(conf, name, (others.isEmpty() ? "" : others + ",") + item);
  }

  private void replaceXml(FileSystem writer) throws IOException {
    ByteArrayOutputStream xml = new ByteArrayOutputStream();
    conf.writeXml(xml);
    try {
      writeXml(writer, xml.toByteArray());
    } catch (IOException e) {
      writeXml(writer, original);
      throw e;
    }
  }

  private void writeXml(FileSystem writer, byte[] xml) throws IOException {
    // 0.20's NameNode cannot read the constant itself, which is of a subclass.
    FsPermission permission = new FsPermission(JobSubmissionFiles.JOB_FILE_PERMISSION);
    OutputStream out = FileSystem.create(writer, new Path(submission.folder, XML), permission);
    IOUtils.copyBytes(new ByteArrayInputStream(xml), out, 4096, true);
  }
}
