package org.mrbridge;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.JobSubmissionFiles;
import org.apache.hadoop.mapreduce.security.TokenCache;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.UserGroupInformation;

/** A job whose client has finished with it. It is changed in its staging folder, so the client's objects never are. */
public final class StagedJob {

  static final String XML = "job.xml";
  /** Where an ApplicationMaster has its copy of the splits' index. */
  private static final String MASTERS_INDEX = "jobSubmitDir/" + StagedSplits.INDEX;

  final JobConf conf = new JobConf(false);
  /** Null unless the ApplicationMaster is to start as a QuickMaster. */
  String masterFlags;
  private final Submission submission;
  private final JobConf site;
  private final FileSystem files;
  /** By name: what Hadoop's client wrote in the files that are changed here. */
  private final Map<String, byte[]> originals = new LinkedHashMap<>();
  /** By the name that an ApplicationMaster knows them by. */
  private final Map<String, Path> mastersFiles = new LinkedHashMap<>();
  /** For the file systems that the bridge uses, and the job may not. */
  private final Credentials tokens = new Credentials();
  private String secrets;

  public StagedJob(Submission submission, JobConf site) throws IOException {
    this.submission = submission;
    this.site = site;
    files = submission.folder.getFileSystem(site);
    conf.addResource(new ByteArrayInputStream(keepOriginal(XML)));
    // Hadoop 1 reads the stream on first use, and a copy made before that would use it up.
    conf.size();
  }

  /**
   * The one place where a job's settings change. For a job with the adapter, it asks Node how to lay the tasks out. If
   * it throws, the job is still fit to run as it was.
   */
  public StagedJob apply(ClientProtocol.Instructions plan, Console node) throws IOException {
    secrets = plan.secrets;
    try (FileSystem quick = QuickWrites.open(files)) {
      FileSystem writer = quick == null ? files : quick;
      try {
        Content index = null;
        if (plan.hdfs != null) obtainToken(new Path(plan.hdfs + "/"));
        if (plan.adapter != null) index = addAdapter(writer, plan, node);
        else plan.swap.forEach((name, value) -> Swaps.swap(conf, name, value));
        if (plan.node != null) shipNode(writer, plan);
        replace(writer, XML, XML, conf::writeXml);
        // It goes last and comes back first: without the adapter, a group would be read as its first split alone.
        if (index != null) replace(writer, StagedSplits.INDEX, MASTERS_INDEX, index);
      } catch (IOException e) {
        throw restored(e);
      }
    }
    return this;
  }

  /** How many map tasks it has. */
  public int maps() {
    return conf.getNumMapTasks();
  }

  public void send() throws IOException {
    try {
      submission.send(this);
    } catch (IOException e) {
      // Hadoop's client may try again.
      throw restored(e);
    }
  }

  Credentials withSecrets(Credentials own) {
    Credentials all = new Credentials();
    all.addAll(tokens);
    all.addAll(own);
    if (secrets != null) all.addSecretKey(Swaps.SECRETS, secrets.getBytes(StandardCharsets.UTF_8));
    return all;
  }

  /** Those of an ApplicationMaster's files that are new or have changed. */
  Map<String, FileStatus> mastersFiles() throws IOException {
    Map<String, FileStatus> changed = new LinkedHashMap<>();
    for (Map.Entry<String, Path> file : mastersFiles.entrySet()) changed.put(file.getKey(), statusOf(file.getValue()));
    return changed;
  }

  private FileStatus statusOf(Path path) throws IOException {
    return path.getFileSystem(site).getFileStatus(path);
  }

  /** Under Kerberos. Hadoop's client has seen to that of the staging folder. */
  private void obtainToken(Path path) throws IOException {
    if (!UserGroupInformation.isSecurityEnabled() || path.getFileSystem(conf).getUri().equals(files.getUri())) return;
    try {
      TokenCache.obtainTokensForNamenodes(tokens, new Path[] { path }, conf);
    } catch (IOException e) {
      throw Agent.failure("[REFUSED] There is no delegation token for " + path + ": " + e.getMessage());
    }
  }

  /** Returns the index that is to replace the splits' own, or null. */
  private Content addAdapter(FileSystem writer, ClientProtocol.Instructions plan, Console node) throws IOException {
    StagedSplits splits = new StagedSplits(files, submission.folder, site);
    ClientProtocol.Staged staged = new ClientProtocol.Staged();
    splits.describe(staged.input, plan.namesSplits);
    submission.describe(staged, conf);
    node.send(staged);
    ClientProtocol.Layout layout = node.receive(ClientProtocol.Layout.class);
    if (layout == null) throw new IOException("mrbridge's Node has ended");
    plan.swap.forEach((name, value) -> Swaps.swap(conf, name, value));
    layout.swap.forEach((name, value) -> Swaps.swap(conf, name, value));
    masterFlags = layout.masterFlags;
    Path adapter = files.makeQualified(new Path(submission.folder, Family.adapterName(conf)));
    if (!plan.masterOnly) {
      Swaps.installAdapter(conf, Arrays.asList(plan.plannedFrom.split(" ")));
      Site.verifySwaps(conf, site);
    }
    mastersFiles.put(adapter.getName(), upload(writer, plan.adapter, adapter));
    if (!plan.masterOnly) Interceptor.addToClassPath(conf, cache(adapter, ""));
    return addGroups(writer, splits, layout);
  }

  /** A stage with no tasks in the layout is not grouped. */
  private Content addGroups(FileSystem writer, StagedSplits splits, ClientProtocol.Layout layout) throws IOException {
    List<ClientProtocol.Task> maps = StagedSplits.tasksIn(layout.map.values());
    List<ClientProtocol.Task> reducers = StagedSplits.tasksIn(layout.reducer.values());
    if (maps.isEmpty() && reducers.isEmpty()) return null;
    write(writer, GroupFile.NAME, out -> splits.writeGroups(out, maps, reducers));
    Swaps.swap(conf, Swaps.GROUPS_FOLDER, submission.folder.toString());
    if (maps.isEmpty()) return null;
    keepOriginal(StagedSplits.INDEX);
    return out -> splits.writeIndex(out, maps);
  }

  /**
   * Node is uploaded once, and a worker fetches it once, since every job names the same file. That is in the user's
   * home, where nobody else can replace it. A copy for each job could fail the job for want of room.
   */
  private void shipNode(FileSystem writer, ClientProtocol.Instructions plan) throws IOException {
    File node = new File(plan.node);
    Path path;
    try {
      path = new Path(Family.homeBeside(files, site), ".mrbridge/node-" + node.length() + "-" + node.lastModified());
      FileSystem home = path.getFileSystem(site);
      obtainToken(path);
      if (!home.exists(path)) {
        Path partial = upload(home, plan.node, path.suffix("." + UUID.randomUUID()));
        // Another job may have been quicker.
        if (!home.rename(partial, path)) home.delete(partial, false);
      }
    } catch (IOException noRoom) {
      if (!plan.needsNode) return;
      path = upload(writer, plan.node, new Path(submission.folder, Swaps.SHIPPED_NODE));
    }
    Path cached = cache(path, "#" + Swaps.SHIPPED_NODE);
    if (conf.getBoolean(Swaps.RUNS_IN_MASTER, false)) mastersFiles.put(Swaps.SHIPPED_NODE, cached);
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

  private Path cache(Path path, String link) throws IOException {
    FileStatus file = statusOf(path);
    append("mapred.cache.files", file.getPath().toUri() + link);
    append("mapred.cache.files.timestamps", file.getModificationTime());
    append("mapred.cache.files.filesizes", file.getLen());
    append("mapreduce.job.cache.files.visibilities", false);
    return file.getPath();
  }

  private void append(String list, Object item) {
    String name = Family.spelling(list);
    String others = conf.get(name, "");
    Swaps.swap(conf, name, (others.isEmpty() ? "" : others + ",") + item);
  }

  private byte[] keepOriginal(String name) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    IOUtils.copyBytes(files.open(new Path(submission.folder, name)), bytes, 4096, true);
    originals.put(name, bytes.toByteArray());
    return originals.get(name);
  }

  private void replace(FileSystem writer, String name, String mastersName, Content content) throws IOException {
    mastersFiles.put(mastersName, new Path(submission.folder, name));
    write(writer, name, content);
  }

  /** Puts back the files that have been replaced, and returns the fault that calls for that. */
  private IOException restored(IOException fault) {
    try {
      if (mastersFiles.containsKey(MASTERS_INDEX)) restore(StagedSplits.INDEX);
      if (mastersFiles.containsKey(XML)) restore(XML);
    } catch (IOException too) {
      fault.addSuppressed(too);
    }
    return fault;
  }

  private void restore(String name) throws IOException {
    write(files, name, out -> out.write(originals.get(name)));
  }

  private interface Content {
    void writeTo(DataOutputStream out) throws IOException;
  }

  private void write(FileSystem writer, String name, Content content) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    content.writeTo(new DataOutputStream(bytes));
    // 0.20's NameNode cannot read the constant itself, which is of a subclass.
    FsPermission permission = new FsPermission(JobSubmissionFiles.JOB_FILE_PERMISSION);
    OutputStream out = FileSystem.create(writer, new Path(submission.folder, name), permission);
    IOUtils.copyBytes(new ByteArrayInputStream(bytes.toByteArray()), out, 4096, true);
  }
}
