package org.mrbridge;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.LinkedHashMap;
import java.util.Map;

/** A Hadoop client's messages to and from Node. protocol.ts describes them. */
public final class ClientProtocol {

  private ClientProtocol() {}

  public static final class Printed {

    public String bytes;
  }

  public static final class Failure {

    public String error, trace;
    public int exit;
  }

  public static final class Parsed {

    public String output, missingApi, user, finals;
    public boolean plainCommit, uber;
    public long inputBytes = -1;
    public Map<String, String> file = new LinkedHashMap<>(),
      conf = new LinkedHashMap<>();
  }

  public static final class Instructions {

    public boolean handOver, needsNode, namesSplits, masterOnly;
    public String adapter, secrets, plannedFrom, node, hdfs;
    public Map<String, String> swap;
  }

  public static final class Input {

    public long bytes;
    public String hosts, name;
  }

  public static final class Staged {

    public int mapSlots, reduceSlots, sitesTasksPerJvm;
    public String chosen = "";
    public Map<String, String> input = new LinkedHashMap<>();
  }

  public static final class Task {

    public String members, hosts;
    public int poolStart, poolSize;
  }

  public static final class Layout {

    public String masterFlags;
    public Map<String, String> map, reducer, swap;
  }

  public static final class Submitted {

    public String job, name, url;
    public int maps;
    public boolean madeOutput;
  }

  public static final class Question {

    public String ask, job, about, to;
    public int from;
  }

  public static final class Status {

    public float map, reduce;
    public String end, reason;
  }

  public static final class Listed {

    public String end;
  }

  public static final class Reducers {

    public String progress;
  }

  public static final class Event {

    public String attempt, status, web;
    public int ms;
  }

  public static class Events {

    public Map<String, String> event = new LinkedHashMap<>();
  }

  public static final class Attempts extends Events {}

  public static final class Diagnostics {

    public String text;
  }

  public static final class Counter {

    public String group, name;
    public long value;
  }

  public static final class Counters {

    public Map<String, String> counter = new LinkedHashMap<>();
  }

  public static final class Queue {

    public int ahead, workers, freeMapSlots, freeReduceSlots;
    public long launchedMaps, launchedReduces;
  }

  public static final class Answer {

    public String text;
  }

  public static final class Files {

    public Map<String, String> stamp = new LinkedHashMap<>();
  }

  public static final class Split {

    public long records;
  }

  public static final class Fetch {}

  public static final class Kill {}

  public static final class Discard {}

  static Answer answer(String text) {
    Answer answer = new Answer();
    answer.text = text;
    return answer;
  }

  public static Failure failure(Exception e, int exit) {
    StringWriter trace = new StringWriter();
    e.printStackTrace(new PrintWriter(trace));
    Failure failure = new Failure();
    failure.error = e.getMessage() == null ? e.toString() : e.getMessage();
    failure.trace = trace.toString();
    failure.exit = exit;
    return failure;
  }

  static void addEvent(Map<String, String> events, Object attempt, Object status, String web, int ms) {
    Event event = new Event();
    event.attempt = attempt.toString();
    event.status = status.toString();
    event.web = web;
    event.ms = ms;
    events.put(String.valueOf(events.size()), Form.write(event));
  }
}
