import { type Measurement, median } from '../../test/harness/meter.ts';
import type { Peer } from './peers.ts';

export interface Rival {
  peer: string;
  /** How many times as fast the bridge's first mode is, if it ran. */
  ratio?: number;
}

export interface SpeedResult {
  workload: string;
  floorSeconds?: number;
  /** By variant: each peer that finished, and each of the bridge's modes. */
  runs: Record<string, Measurement[]>;
  /** The peers that were stopped, and after how many seconds. */
  overSeconds: Record<string, number>;
  fastestDefault?: Rival;
  fastest?: Rival;
}

export function medianOf(runs: Measurement[], field: keyof Measurement): number {
  return median(runs.map((run) => run[field]));
}

/** The times of one workload so far. */
export class Standings {
  readonly #peers: Peer[];
  readonly #runs: Record<string, Measurement[]> = {};
  readonly #overSeconds: Record<string, number> = {};

  constructor(peers: Peer[]) {
    this.#peers = peers;
  }

  add(variant: string, measured: Measurement): void {
    this.#runs[variant] = [...(this.#runs[variant] ?? []), measured];
  }

  stopped(peer: Peer, seconds: number): void {
    this.#overSeconds[peer.name] = seconds;
  }

  /** By the first round, in which all ran: the fastest peer with this tuning, or of all. */
  fastest(tuning?: Peer['tuning']): Peer | undefined {
    return this.#peers
      .filter((peer) => peer.name in this.#runs && peer.tuning === (tuning ?? peer.tuning))
      .sort((a, b) => this.#firstSeconds(a) - this.#firstSeconds(b))[0];
  }

  /** The seconds after which a peer in its first run can no longer be the fastest with its tuning. */
  limitOf(peer: Peer): number | undefined {
    const leader = this.fastest(peer.tuning);
    return leader && !(peer.name in this.#runs) ? this.#firstSeconds(leader) : undefined;
  }

  /** `mode` is the one that is held against the peers. */
  result(mode: string | undefined): Omit<SpeedResult, 'workload' | 'floorSeconds'> {
    const seconds = (variant: string): number => medianOf(this.#runs[variant], 'seconds');
    const rival = (peer?: Peer): Rival | undefined =>
      peer && { peer: peer.name, ratio: mode ? seconds(peer.name) / seconds(mode) : undefined };
    const [ofDefaults, ofAll] = [this.fastest('default'), this.fastest()];
    // Later rounds may have turned the two around.
    const isOvertaken = ofDefaults && ofAll && seconds(ofDefaults.name) < seconds(ofAll.name);
    return {
      runs: this.#runs,
      overSeconds: this.#overSeconds,
      fastestDefault: rival(ofDefaults),
      fastest: rival(isOvertaken ? ofDefaults : ofAll),
    };
  }

  #firstSeconds({ name }: Peer): number {
    return this.#runs[name][0].seconds;
  }
}
