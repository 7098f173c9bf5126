import test from 'ava';
import CreateTopics from 'kafkajs/src/protocol/requests/createTopics/index.js';
import Metadata from 'kafkajs/src/protocol/requests/metadata/index.js';
import '../../../bridge/kafka/connection.ts';
import { explain } from '../../../bridge/kafka/faults.ts';

const parser = (request, version) => request.protocol({ version })({ topics: [] }).response.parse;

test('a partition without a leader fails no listing, and an unknown topic still does', async (t) => {
  for (const version of Metadata.versions) {
    const partitionMetadata = [{ partitionErrorCode: 5, partitionId: 0, leader: -1 }];
    const answer = { topicMetadata: [{ topicErrorCode: 0, topic: 'other', partitionMetadata }] };
    t.is(await parser(Metadata, version)(answer), answer);
    const unknown = { topicMetadata: [{ topicErrorCode: 3, topic: 'own', partitionMetadata: [] }] };
    t.is((await t.throwsAsync(parser(Metadata, version)(unknown))).type, 'UNKNOWN_TOPIC_OR_PARTITION');
  }
});

test("a policy's refusal is passed on in the broker's words", async (t) => {
  const answer = { topicErrors: [{ topic: 'own', errorCode: 44, errorMessage: 'Topics need four replicas.' }] };
  const error = explain(await t.throwsAsync(parser(CreateTopics, 3)(answer)), 'create own', ['broker:9092']);
  t.regex(error.message, /refused to create own: Topics need four replicas\. Have .*mrbridge\.kafka\.replicas/);
});
