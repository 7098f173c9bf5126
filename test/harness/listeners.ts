import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import type { Driver } from './driver.ts';
import { membersOf } from './signals.ts';

export interface Listener {
  /** A JVM's main class, or else the whole command. */
  program: string;
  /** As Linux lists it: in hexadecimal, with the bytes of each word reversed. */
  address: string;
  port: number;
}

const LISTENING = '0A';
/** 127.0.0.0/8, the same within IPv6, and ::1. */
const LOOPBACK = /^(0{16}FFFF0000)?[0-9A-F]{6}7F$|^0{24}01000000$/;

export const isExposed = ({ address }: Listener) => !LOOPBACK.test(address);

/** Files close and processes end while they are listed. */
function unlessGone<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch (error) {
    if (['ENOENT', 'ESRCH'].includes(error.code)) return [];
    throw error;
  }
}

/** The TCP sockets on which the processes of a local cluster listen, its tasks included. */
export function listenersOf(driver: Driver): Listener[] {
  const rows = ['tcp', 'tcp6'].flatMap((table) =>
    unlessGone(() => readFileSync(`/proc/net/${table}`, 'utf8').trim().split('\n')),
  );
  const listening = rows.map((row) => row.trim().split(/\s+/)).filter((fields) => fields[3] === LISTENING);
  const byFile = new Map(listening.map((fields) => [`socket:[${fields[9]}]`, fields[1].split(':')]));
  return membersOf(driver).flatMap(({ pid, command }) =>
    unlessGone(() => readdirSync(`/proc/${pid}/fd`))
      .flatMap((fd) => unlessGone(() => [readlinkSync(`/proc/${pid}/fd/${fd}`)]))
      .filter((file) => byFile.has(file))
      .map((file) => {
        const [address, port] = byFile.get(file);
        const program = / org\.apache\.hadoop\.\S+\.(\w+) /.exec(command)?.[1] ?? command;
        return { program, address, port: Number.parseInt(port, 16) };
      }),
  );
}
