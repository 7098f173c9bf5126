package org.apache.hadoop.mapred;

import java.io.IOException;
import org.apache.hadoop.io.DataInputBuffer;
import org.apache.hadoop.util.Progress;
import org.mrbridge.Marker;

/** Stands in for Hadoop 3's shuffle. It fetches nothing and yields the marker. */
public final class MarkerShuffle implements ShuffleConsumerPlugin<Object, Object>, RawKeyValueIterator {

  private Context<Object, Object> context;
  private boolean given;

  public static TaskCompletionEvent[] mapEvents(BridgeTask bridged, int from) throws IOException {
    Task task = bridged.task;
    return bridged
      .umbilical()
      .getMapCompletionEvents(task.getJobID(), from, BridgeTask.EVENTS_PER_CALL, task.getTaskID())
      .getMapTaskCompletionEvents();
  }

  @Override
  public void init(Context<Object, Object> context) {
    this.context = context;
  }

  @Override
  public RawKeyValueIterator run() {
    return this;
  }

  @Override
  public boolean next() {
    boolean first = !given;
    given = true;
    return first;
  }

  @Override
  public DataInputBuffer getKey() throws IOException {
    return empty(context.getJobConf().getMapOutputKeyClass());
  }

  @Override
  public DataInputBuffer getValue() throws IOException {
    return empty(context.getJobConf().getMapOutputValueClass());
  }

  @Override
  public Progress getProgress() {
    return new Progress();
  }

  @Override
  public void close() {}

  private static DataInputBuffer empty(Class<?> type) throws IOException {
    byte[] bytes = Marker.empty(type);
    DataInputBuffer buffer = new DataInputBuffer();
    buffer.reset(bytes, bytes.length);
    return buffer;
  }
}
