import { readFileSync } from 'node:fs';
import { delimiter } from 'node:path';
import test from 'ava';
import { execa } from 'execa';
import { AGENT, Kind } from '../../bridge/agent/pipe/protocol.ts';
import { Form, writeForm } from '../../bridge/base/form.ts';
import { packagePath } from '../../bridge/base/paths.ts';
import { PLUGIN } from '../../bridge/daemon/plugin-protocol.ts';
import { SHORT_LIVED_JVM } from '../../bridge/hadoop/client/client.ts';
import { CLIENT } from '../../bridge/hadoop/client/protocol.ts';
import { profileOf } from '../../bridge/toolchain/profiles.ts';
import { prepareToolkit } from '../../bridge/toolchain/toolkit.ts';

const fixture = (name: string) => packagePath('test', 'fixtures', 'protocols', name);
const fieldsOf = (wire: string) => [...new URLSearchParams(wire)].filter(([name]) => name !== 'type').sort();
const className = (name: string) => name[0].toUpperCase() + name.slice(1);
const namesIn = (list = '') => list.split(',').filter(Boolean).sort();

async function echoInJava(...args: string[]) {
  const { jdk, clientJar, pluginJar } = await prepareToolkit(profileOf('1.2.1'), () => {});
  const classPath = [clientJar, pluginJar].join(delimiter);
  return (
    await execa(jdk.java, [...SHORT_LIVED_JVM, '-cp', classPath, fixture('EchoForms.java'), ...args], { lines: true })
  ).stdout;
}

for (const [protocol, schemas] of Object.entries({ agent: AGENT, client: CLIENT, plugin: PLUGIN })) {
  const { java, fromJava, fromNode } = JSON.parse(readFileSync(fixture(`${protocol}.json`), 'utf8'));
  const samples = Object.entries({ ...fromJava, ...fromNode });

  test(`${protocol}: TypeScript reads and writes the fixtures, which cover every message and field`, (t) => {
    t.deepEqual(samples.map(([name]) => name).sort(), Object.keys(schemas).sort());
    for (const [name, { wire, value }] of samples) {
      t.deepEqual(new Form(wire).as(schemas[name]), value, name);
      t.deepEqual(Object.keys(value).sort(), Object.keys(schemas[name].shape).sort(), name);
      if (name in fromNode) t.deepEqual(fieldsOf(writeForm(schemas[name], value)), fieldsOf(wire), name);
    }
  });

  test(`${protocol}: Java reads and writes the same fixtures, and has no other message or field`, async (t) => {
    const lines = await echoInJava(...samples.flatMap(([name, { wire }]) => [`${java}$${className(name)}`, wire]));
    for (const [i, [name, { wire, value }]] of samples.entries()) {
      const [written, fields, messages] = lines[i].split(' ');
      t.deepEqual(fieldsOf(written), fieldsOf(wire), name);
      if (name in fromJava) t.is(new Form(written).type, new Form(wire).type);
      t.deepEqual(namesIn(fields), Object.keys(value).sort(), name);
      t.deepEqual(namesIn(messages), Object.keys(schemas).map(className).sort());
    }
  });
}

test("both sides number the pipe's kinds alike", (t) => {
  const source = readFileSync(packagePath('bridge/java/adapter/pipe/org/mrbridge/AgentProtocol.java'), 'utf8');
  t.deepEqual(
    Object.fromEntries([...source.matchAll(/([A-Z_]+) = (\d+)/g)].map(([, name, n]) => [name, Number(n)])),
    Kind,
  );
});

test('a number that is missing or is none is an error on both sides, never 0', async (t) => {
  const rest = 'type=question&ask=events';
  for (const wire of [rest, `${rest}&from=`, `${rest}&from=x`, `${rest}&from=1x`])
    t.throws(() => new Form(wire).as(CLIENT.question), { code: 'BAD_FORMAT', message: /question has no valid from/ });
  await t.throwsAsync(echoInJava('org.mrbridge.ClientProtocol$Question', rest), { message: /has no from/ });
});
