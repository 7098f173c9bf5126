package org.mrbridge;

import java.util.LinkedHashMap;
import java.util.Map;

/** The adapter's messages to and from its agent. The agent's protocol.ts describes them. */
public final class AgentProtocol {

  static final int START = 1,
    DATA = 2,
    END = 3,
    COMMIT = 4,
    COMBINED = 5,
    COMBINED_END = 6,
    EVENTS = 7,
    PREPARE = 14,
    ABANDON = 15,
    SPILL = 16,
    MORE = 17;
  static final int CREDIT = 8,
    PROGRESS = 9,
    COMBINE = 10,
    REPLY = 11,
    FAILED = 12,
    ASK = 13,
    MERGE = 18;

  private AgentProtocol() {}

  public static final class Start {

    public String agentConfig, secrets, fileServer, attempt, host, scratch, keys, order;
    public int number, maps;
    public long startedAt;
    public boolean isMap, retry, combines, text, mapsLines, feedsLines, combinesLines;
    public Map<String, String> conf = new LinkedHashMap<>(),
      split = new LinkedHashMap<>();
  }

  public static final class Commit {

    public String counters;
    public Map<String, String> split = new LinkedHashMap<>();
  }

  public static final class Events {

    public Map<String, String> status = new LinkedHashMap<>();
  }

  public static final class Ask {

    public String failedFetches;
  }

  public static final class Merge {

    public int runs;
  }

  public static final class Merged {

    public long records;
  }

  public static final class Account {

    public String received, tagged;
    public Map<String, String> counter;
  }

  public static final class Progress {

    public Float fetched, reduced;
    public String given;
  }

  public static final class Earlier {

    public String winner, counters;
  }

  public static final class Counts {

    public Map<String, String> counter;
  }

  public static final class Failed {

    public String message;
  }
}
