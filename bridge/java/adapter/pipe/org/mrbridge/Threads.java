package org.mrbridge;

public final class Threads {

  private Threads() {}

  /** Not yet started. It does not keep the JVM from ending. */
  public static Thread daemon(String name, Runnable work) {
    Thread thread = new Thread(work, name);
    thread.setDaemon(true);
    return thread;
  }
}
