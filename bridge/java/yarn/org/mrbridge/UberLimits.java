package org.mrbridge;

import java.io.IOException;
import java.util.Arrays;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.InputSplit;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.split.JobSplit.TaskSplitMetaInfo;
import org.apache.hadoop.mapreduce.split.SplitMetaInfoReader;

/**
 * Foretells whether an ApplicationMaster would run a job's tasks itself. A wrong answer costs only time: the job then
 * runs in containers, on Hadoop's shuffle or the bridge's.
 */
final class UberLimits {

  private UberLimits() {}

  static boolean allow(JobConf job, Path staged) {
    if (!job.getBoolean(MRJobConfig.JOB_UBERTASK_ENABLE, false)) return false;
    try {
      int reducers = job.getNumReduceTasks();
      if (reducers > job.getInt(MRJobConfig.JOB_UBERTASK_MAXREDUCES, 1)) return false;
      if (!tasksFitInMaster(job)) return false;
      long[] splits = staged == null ? plannedSplits(job) : stagedSplits(job, staged);
      Path home = staged == null ? new Path("/") : staged;
      long maxBytes = job.getLong(MRJobConfig.JOB_UBERTASK_MAXBYTES, home.getFileSystem(job).getDefaultBlockSize(home));
      return (
        splits.length <= job.getInt(MRJobConfig.JOB_UBERTASK_MAXMAPS, 9) && Arrays.stream(splits).sum() <= maxBytes
      );
    } catch (IOException | RuntimeException e) {
      // Hadoop meets the same fault when it takes the job, and reports it in its usual words.
      return false;
    }
  }

  private static boolean tasksFitInMaster(JobConf job) {
    long memory = Math.max(job.getLong(MRJobConfig.MAP_MEMORY_MB, 0), job.getLong(MRJobConfig.REDUCE_MEMORY_MB, 0));
    int cores = Math.max(job.getInt(MRJobConfig.MAP_CPU_VCORES, 1), job.getInt(MRJobConfig.REDUCE_CPU_VCORES, 1));
    return (
      memory <= job.getInt(MRJobConfig.MR_AM_VMEM_MB, MRJobConfig.DEFAULT_MR_AM_VMEM_MB) &&
      cores <= job.getInt(MRJobConfig.MR_AM_CPU_VCORES, 1)
    );
  }

  private static long[] plannedSplits(JobConf job) throws IOException {
    JobConf copy = new JobConf(job);
    InputSplit[] splits = copy.getInputFormat().getSplits(copy, copy.getNumMapTasks());
    long[] lengths = new long[splits.length];
    for (int i = 0; i < splits.length; i++) lengths[i] = splits[i].getLength();
    return lengths;
  }

  private static long[] stagedSplits(JobConf job, Path folder) throws IOException {
    TaskSplitMetaInfo[] splits = SplitMetaInfoReader.readSplitMetaInfo(null, folder.getFileSystem(job), job, folder);
    return Arrays.stream(splits).mapToLong(TaskSplitMetaInfo::getInputDataLength).toArray();
  }
}
