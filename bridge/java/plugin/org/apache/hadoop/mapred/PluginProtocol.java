package org.apache.hadoop.mapred;

/** The scheduler plugin's messages to and from the daemon. plugin-protocol.ts describes them. */
public final class PluginProtocol {

  private PluginProtocol() {}

  public static final class Hello {

    public int format = 3;
    public String cluster;
  }

  public static final class News {

    public long workVersion, actionVersion, expiryMs;
    public int trackers;
    public boolean noMaps, noReduces;
    public String events;
  }

  public static final class Job {

    public String job, name, user, shuffleId, state;
    public int maps, reducers, failures;
    public float map, reduce, reducing;
    public long startedAt;
  }

  public static final class Tag {

    public String job, attempt, sizes;
    public int map;
    /** The sizes, read before the tag comes near the JobTracker's lock. */
    long[] bytes;
  }

  public static final class Ack {

    public String job, attempt;
    public int map;
    public long sequence;
  }
}
