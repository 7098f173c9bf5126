// Which splits or partitions each task runs. It does no I/O. Pool.java says how the tasks of a pool even that out.

import { MIB, sum } from '../../base/units.ts';

/** A split or a partition. */
export interface Member {
  number: number;
  bytes: number;
  /** Where its bytes are. */
  hosts: string[];
}

export interface Group {
  members: number[];
  hosts: string[];
  /** The tasks that may take members from each other, itself among them. */
  poolStart: number;
  poolSize: number;
}

/** What a retry may cost, in a group that takes nothing from its neighbours and in one that takes all. */
export const MAX_GROUP_BYTES = 512 * MIB;
const MAX_POOL_BYTES = 4 * MAX_GROUP_BYTES;
const MAX_POOL_SIZE = 16;
/** Starting a program takes about as long as passing it this much. */
const PROGRAM_BYTES = MIB;
const MAX_HOSTS = 3;

const weightOf = (members: Member[]): number => sum(members.map(({ bytes }) => bytes + PROGRAM_BYTES));

/** Whole waves of the cluster's slots, and as few as the size of a group allows. */
export function taskCount(members: Member[], slots: number): number {
  return Math.min(members.length, slots * Math.ceil(weightOf(members) / MAX_GROUP_BYTES / slots));
}

/** Each goes with the host of its own that has least so far. Within a host, neighbours are dealt apart. */
function byHost(members: Member[], tasks: number): Member[] {
  const loads = new Map<string, number>();
  const placed = members.map((member) => {
    const [host = ''] = member.hosts.toSorted((a, b) => (loads.get(a) ?? 0) - (loads.get(b) ?? 0));
    loads.set(host, (loads.get(host) ?? 0) + weightOf([member]));
    return { member, host };
  });
  const turn = ({ number }: Member): number => number % tasks;
  return placed
    .sort((a, b) => Number(a.host > b.host) - Number(a.host < b.host) || turn(a.member) - turn(b.member))
    .map(({ member }) => member);
}

/** Into so many runs of about equal weight, none of them empty. */
function cut(members: Member[], runs: number): Member[][] {
  let weightLeft = weightOf(members);
  let at = 0;
  return Array.from({ length: runs }, (_, run) => {
    const [from, runsLeft] = [at, runs - run];
    const share = weightLeft / runsLeft;
    let weight = 0;
    do weight += weightOf([members[at++]]);
    while (at <= members.length - runsLeft && weight + weightOf([members[at]]) / 2 <= share);
    weightLeft -= weight;
    return members.slice(from, at);
  });
}

/** Those that hold most of its bytes. */
function hostsOf(members: Member[]): string[] {
  const held = new Map<string, number>();
  for (const member of members)
    for (const host of member.hosts) held.set(host, (held.get(host) ?? 0) + weightOf([member]));
  return [...held]
    .sort(([, a], [, b]) => b - a)
    .slice(0, MAX_HOSTS)
    .map(([host]) => host);
}

function groupOf(members: Member[], poolStart: number, poolSize: number): Group {
  const largestFirst = members.toSorted((a, b) => b.bytes - a.bytes || a.number - b.number);
  return { members: largestFirst.map(({ number }) => number), hosts: hostsOf(members), poolStart, poolSize };
}

function inPools(runs: Member[][]): Group[] {
  const most = Math.min(MAX_POOL_SIZE, Math.max(1, Math.floor((MAX_POOL_BYTES * runs.length) / weightOf(runs.flat()))));
  const pools = Math.ceil(runs.length / most);
  return Array.from({ length: pools }, (_, pool) => {
    const [start, end] = [pool, pool + 1].map((edge) => Math.floor((edge * runs.length) / pools));
    return runs.slice(start, end).map((members) => groupOf(members, start, end - start));
  }).flat();
}

/** `fixed` are groups that must stay as they are. They come last, each in a pool of its own. */
export function groupSplits(splits: Member[], slots: number, fixed: Member[][] = []): Group[] {
  const taken = new Set(fixed.flat());
  const free = splits.filter((split) => !taken.has(split));
  const tasks = taskCount(free, slots);
  const pooled = tasks > 0 ? inPools(cut(byHost(free, tasks), tasks)) : [];
  return [...pooled, ...fixed.map((members, i) => groupOf(members, tasks + i, 1))];
}

/** In ranges. How large they will be is not known, so each counts as an even share of the job's input. */
export function groupPartitions(count: number, inputBytes: number, slots: number): Group[] {
  const partitions = Array.from({ length: count }, (_, number) => ({ number, bytes: inputBytes / count, hosts: [] }));
  return count > 0 ? inPools(cut(partitions, taskCount(partitions, slots))) : [];
}
