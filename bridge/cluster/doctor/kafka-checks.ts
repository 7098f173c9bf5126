import { formatDuration } from '../../base/format.ts';
import { hadoopUser } from '../../config/hadoop.ts';
import { kafkaOptions, logsInByKerberos } from '../../config/kafka.ts';
import type { Settings } from '../../config/schema.ts';
import { KafkaClient } from '../../kafka/client.ts';
import { issueToken } from '../../shuffle/lifetime/job-token.ts';
import { type Finding, note, runCheck } from './finding.ts';

const RETRY_TIMEOUT_MS = 3000;

async function withKafka(settings: Settings, work: (kafka: KafkaClient) => Promise<string>): Promise<string> {
  const kafka = new KafkaClient(kafkaOptions(settings), RETRY_TIMEOUT_MS);
  return work(kafka).finally(() => kafka.close());
}

function checkLogin(settings: Settings): Promise<Finding> {
  const remedy = logsInByKerberos(settings)
    ? `The listener needs GSSAPI, and each broker the principal ${settings['kafka.sasl.service']}/HOST for the name that it advertises and that mrbridge.kafka.brokers has. See mrbridge.kafka.sasl.service.`
    : "Start Kafka, or fix mrbridge.kafka.brokers, the TLS and SASL settings, or the brokers' advertised.listeners.";
  return runCheck('kafka', remedy, () =>
    withKafka(settings, async (kafka) => {
      await kafka.connect();
      return `connected through ${settings['kafka.brokers'].join(', ')}`;
    }),
  );
}

async function checkToken(settings: Settings): Promise<Finding> {
  const finding = await runCheck('kafka-token', "Until then, jobs run on Hadoop's own shuffle.", () =>
    withKafka(settings, async ({ tokens }) => {
      const { id, expiresAt, login } = await issueToken(settings, tokens, await hadoopUser(settings));
      await tokens.cancel(id);
      const life = formatDuration(expiresAt - Date.now());
      return `tasks log in by ${login.mechanism.toUpperCase()}, with a token that lasts ${life} unless it is renewed`;
    }),
  );
  if (finding.status !== 'ok' || settings['daemon.principal']) return finding;
  const remedy = 'Set mrbridge.daemon.principal here too, so that the daemon renews it for a job that has no client.';
  return note(finding.check, finding.detail, remedy);
}

export async function checkKafka(settings: Settings): Promise<Finding[]> {
  const login = await checkLogin(settings);
  return login.status === 'ok' && logsInByKerberos(settings) ? [login, await checkToken(settings)] : [login];
}
