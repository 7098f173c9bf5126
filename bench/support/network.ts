import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { execa } from 'execa';
import { sum } from '../../bridge/base/units.ts';

/** This process's own namespace is the switch, and has the masters and the client. */
export const SWITCH_ADDRESS = '10.77.0.1';

export interface Host {
  name: string;
  address: string;
  /** Goes before a command that is to run there. */
  enter: string[];
}

async function run(command: string, enter: string[] = []): Promise<string> {
  const [program, ...args] = [...enter, ...command.split(' ')];
  return (await execa(program, args, { env: { PATH: `${process.env.PATH}:/usr/sbin` } })).stdout;
}

/** Hosts in network namespaces, each with one link to a switch. It needs a user and network namespace of its own. */
export class Network {
  readonly #hosts: Host[] = [];

  static async open(): Promise<Network> {
    await run('ip link set dev lo up');
    await run('ip link add name switch type bridge');
    await run(`ip address add ${SWITCH_ADDRESS}/24 dev switch`);
    await run('ip link set dev switch up');
    return new Network();
  }

  async add(name: string): Promise<Host> {
    const holder = spawn('unshare', ['--net', 'sh', '-c', 'echo; exec sleep infinity'], {
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    await once(holder.stdout, 'data');
    holder.stdout.destroy();
    holder.unref();
    const address = `10.77.0.${11 + this.#hosts.length}`;
    const host = { name, address, enter: ['nsenter', `--net=/proc/${holder.pid}/ns/net`] };
    this.#hosts.push(host);
    await run(`ip link add name ${name} type veth peer name eth0 netns ${holder.pid}`);
    await run(`ip link set dev ${name} master switch up`);
    for (const command of ['link set dev lo up', `address add ${address}/24 dev eth0`, 'link set dev eth0 up'])
      await run(`ip ${command}`, host.enter);
    return host;
  }

  /** Holds every link to this rate, in each direction. */
  async limit(megabits: number): Promise<void> {
    const bucket = `root tbf rate ${megabits}mbit burst 128kb latency 50ms`;
    for (const { name, enter } of this.#hosts) {
      await run(`tc qdisc replace dev ${name} ${bucket}`);
      await run(`tc qdisc replace dev eth0 ${bucket}`, enter);
    }
  }

  /** All that the hosts have sent so far. */
  async sentBytes(): Promise<number> {
    const links: { ifname: string; stats64: { rx: { bytes: number } } }[] = JSON.parse(await run('ip -s -j link'));
    return sum(this.#hosts.map(({ name }) => links.find(({ ifname }) => ifname === name)?.stats64.rx.bytes ?? 0));
  }
}
