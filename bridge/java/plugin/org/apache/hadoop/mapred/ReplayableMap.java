package org.apache.hadoop.mapred;

import java.io.DataOutput;
import java.io.IOException;
import org.apache.hadoop.io.DataOutputBuffer;

/**
 * A map task forgets its split once it has been written, so a heartbeat reply that the JobTracker repeats would
 * launch it broken. This one is serialised once and written as often as asked.
 */
final class ReplayableMap extends MapTask {

  private final DataOutputBuffer bytes = new DataOutputBuffer();
  private final TaskAttemptID attempt;

  ReplayableMap(Task task) throws IOException {
    attempt = task.getTaskID();
    task.write(bytes);
  }

  @Override
  public TaskAttemptID getTaskID() {
    return attempt;
  }

  @Override
  public void write(DataOutput out) throws IOException {
    out.write(bytes.getData(), 0, bytes.getLength());
  }
}
