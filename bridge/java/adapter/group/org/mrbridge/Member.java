package org.mrbridge;

/** One split or partition of a task's group: what would be a task of its own on stock. */
final class Member {

  final int number;
  /** Of a split, in the job's split file. */
  final long offset;

  Member(int number, long offset) {
    this.number = number;
    this.offset = offset;
  }
}
