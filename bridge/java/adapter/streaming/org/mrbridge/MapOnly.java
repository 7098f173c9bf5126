package org.mrbridge;

import java.io.IOException;
import org.apache.hadoop.mapred.BridgeTask;
import org.apache.hadoop.mapred.InputSplit;
import org.apache.hadoop.mapred.JobConf;

/** Runs the mapper of a plain streaming job with no reducers. Each split has its part, and there is no agent. */
final class MapOnly implements Group.Work {

  private final SplitMapper mapper;
  private final Parts parts;
  private final boolean writesLines;

  private MapOnly(SplitMapper mapper, Parts parts, JobConf user) {
    this.mapper = mapper;
    this.parts = parts;
    writesLines = parts.takesLines && Streams.writesLines(user, user.getMapperClass(), "map");
  }

  /** {@code job} has the swaps. */
  static void run(JobConf job, BridgeTask task) throws IOException {
    Group group = new Group(job, task);
    try (Splits splits = new Splits(task.conf(), task.split().getSplitLocation())) {
      Parts parts = new Parts(task, group);
      group.forEach(new MapOnly(new SplitMapper(job, task, group, splits), parts, task.conf()));
      parts.awaitClosed();
    }
  }

  @Override
  public void run(Member member, boolean mayUndo) throws IOException {
    InputSplit split = mapper.take(member);
    try (Parts.Part part = parts.open(member)) {
      LastRecords last = writesLines ? new LastRecords(part.lines::write) : null;
      mapper.run(split, last, part, part::count);
      part.finish();
    }
  }

  @Override
  public boolean undo() {
    return true;
  }
}
