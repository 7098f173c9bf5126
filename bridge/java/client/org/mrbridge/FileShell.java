package org.mrbridge;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FsShell;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.util.ToolRunner;
import org.apache.hadoop.util.VersionInfo;

/** The file shell of 0.20 and 1.x, which would take the flags of Hadoop 2 for paths, with those flags added. */
public final class FileShell extends FsShell {

  private static final String NEWER_COMMANDS =
    "-(appendToFile|checksum|df|find|head|rmdir|touch|truncate|usage|[gs]etf(acl|attr)|\\w+Snapshot)";
  /** Those whose flags come first, and look like nothing else. */
  private static final String WITH_FLAGS = "-(cat|copy\\w+Local|count|cp|du|get|getmerge|ls|mkdir|put|rm|test|text)";
  /** A command and a flag, that Hadoop 1 has or that this adds. */
  private static final String OLD = "-count -q|-(get|copyToLocal) -(crc|ignoreCrc)|-rm -skipTrash|-test -[dez]";
  private static final String ADDED =
    "-(put|copyFromLocal|cp) -f|-du -[sh]|-getmerge -nl|-ls -R|-mkdir -p|-rm -[frR]|-test -[fs]";
  private static final String UNITS = "KMGTPE";

  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(new FileShell(), args));
  }

  @Override
  public int run(String[] argv) {
    String command = argv.length > 0 ? argv[0] : "";
    try {
      return dispatch(command, argv);
    } catch (Exception e) {
      System.err.println(command.replaceFirst("-", "") + ": " + String.valueOf(e.getMessage()).split("\n")[0]);
      return 1;
    }
  }

  private int dispatch(String command, String[] argv) throws Exception {
    if (command.matches(NEWER_COMMANDS)) return tooNew(command);
    if (!command.matches(WITH_FLAGS)) return super.run(argv);
    List<String> paths = new ArrayList<>(Arrays.asList(argv).subList(1, argv.length));
    List<String> flags = new ArrayList<>();
    while (!paths.isEmpty() && paths.get(0).matches("-\\w+")) flags.add(paths.remove(0));
    if (flags.stream().allMatch(flag -> (command + " " + flag).matches(OLD))) return super.run(argv);
    for (String flag : flags)
      if (!(command + " " + flag).matches(OLD + "|" + ADDED)) return tooNew(command + " " + flag);
    return runNewer(command, flags, paths);
  }

  private static int tooNew(String what) {
    System.err.println("fs " + what + " needs Hadoop 2 or later, and this is " + VersionInfo.getVersion() + ".");
    return 1;
  }

  private int runNewer(String command, List<String> flags, List<String> paths) throws Exception {
    if (paths.isEmpty() && !command.matches("-ls|-du")) throw new IOException("Name a path.");
    switch (command) {
      case "-ls":
        return old(paths, "-lsr");
      case "-getmerge":
        paths.add("true");
        return old(paths, command);
      case "-mkdir":
        for (String path : paths)
          if (!systemOf(path).mkdirs(new Path(path))) throw new IOException("Cannot create " + path);
        return 0;
      case "-test":
        FileStatus[] found = matches(paths.get(0));
        return found.length > 0 && (flags.contains("-f") ? !found[0].isDir() : found[0].getLen() > 0) ? 0 : 1;
      case "-rm":
        return remove(flags, paths);
      case "-du":
        for (String path : paths.isEmpty() ? Arrays.asList(".") : paths) printUsage(path, flags);
        return 0;
      default:
        overwrite(command.equals("-cp"), paths);
        return 0;
    }
  }

  private int old(List<String> paths, String... command) throws Exception {
    List<String> argv = new ArrayList<>(Arrays.asList(command));
    argv.addAll(paths);
    return super.run(argv.toArray(new String[0]));
  }

  private int remove(List<String> flags, List<String> paths) throws Exception {
    List<String> present = new ArrayList<>();
    for (String path : paths) if (!flags.contains("-f") || matches(path).length > 0) present.add(path);
    if (present.isEmpty()) return 0;
    String command = flags.contains("-r") || flags.contains("-R") ? "-rmr" : "-rm";
    return flags.contains("-skipTrash") ? old(present, command, "-skipTrash") : old(present, command);
  }

  private void printUsage(String pattern, List<String> flags) throws IOException {
    FileSystem system = systemOf(pattern);
    for (FileStatus match : existing(system, pattern)) {
      for (FileStatus each : flags.contains("-s") ? new FileStatus[] { match } : system.listStatus(match.getPath())) {
        long bytes = system.getContentSummary(each.getPath()).getLength();
        int power = flags.contains("-h") ? (63 - Long.numberOfLeadingZeros(bytes | 1)) / 10 : 0;
        String size =
          power == 0
            ? String.valueOf(bytes)
            : String.format(Locale.ROOT, "%.1f %c", bytes / Math.pow(1024, power), UNITS.charAt(power - 1));
        System.out.println(size + "  " + each.getPath().toUri().getPath());
      }
    }
  }

  private void overwrite(boolean withinHadoop, List<String> paths) throws IOException {
    String last = paths.size() > 1 ? paths.remove(paths.size() - 1) : ".";
    FileSystem to = systemOf(last);
    Path target = to.makeQualified(new Path(last));
    if (paths.get(0).equals("-")) {
      replace(System.in, to, target);
      return;
    }
    boolean isFolder = to.exists(target) && !to.isFile(target);
    for (String pattern : paths) {
      FileSystem from = withinHadoop ? systemOf(pattern) : FileSystem.getLocal(getConf());
      FileStatus[] sources = existing(from, pattern);
      if (!isFolder && (paths.size() > 1 || sources.length > 1)) throw new IOException(last + " is not a directory.");
      for (FileStatus source : sources)
        copy(from, source, to, isFolder ? new Path(target, source.getPath().getName()) : target);
    }
  }

  private void copy(FileSystem from, FileStatus source, FileSystem to, Path target) throws IOException {
    if (!source.isDir()) {
      replace(from.open(source.getPath()), to, target);
      return;
    }
    if (target.toString().startsWith(source.getPath() + "/")) throw new IOException(target + " is inside its source.");
    if (!to.mkdirs(target)) throw new IOException("Cannot create " + target);
    for (FileStatus child : from.listStatus(source.getPath()))
      copy(from, child, to, new Path(target, child.getPath().getName()));
  }

  /** The old file stays until the new one is whole. */
  private void replace(InputStream content, FileSystem to, Path target) throws IOException {
    if (to.exists(target) && !to.isFile(target)) throw new IOException(target + " is a directory.");
    Path partial = target.suffix("._COPYING_");
    IOUtils.copyBytes(content, to.create(partial, true), getConf(), true);
    to.delete(target, false);
    if (!to.rename(partial, target)) throw new IOException("Cannot rename " + partial + " to " + target);
  }

  private FileSystem systemOf(String path) throws IOException {
    return new Path(path).getFileSystem(getConf());
  }

  private FileStatus[] matches(String pattern) throws IOException {
    FileStatus[] found = systemOf(pattern).globStatus(new Path(pattern));
    return found == null ? new FileStatus[0] : found;
  }

  private static FileStatus[] existing(FileSystem system, String pattern) throws IOException {
    FileStatus[] found = system.globStatus(system.makeQualified(new Path(pattern)));
    if (found != null && found.length > 0) return found;
    throw new FileNotFoundException(pattern + ": No such file or directory");
  }
}
