import RequestQueue from 'kafkajs/src/network/requestQueue/index.js';
import CreateTopics from 'kafkajs/src/protocol/requests/createTopics/index.js';
import Metadata from 'kafkajs/src/protocol/requests/metadata/index.js';

interface Described {
  topicMetadata: { partitionMetadata: object[] }[];
}

interface Created {
  topicErrors: { errorMessage?: string }[];
}

/** Replaces what kafkajs makes of a decoded answer, in each version of a request. */
function wrapParse<Answer>(
  request: typeof Metadata,
  wrapper: (answer: Answer, parse: (answer: Answer) => Promise<unknown>) => Promise<unknown>,
): void {
  for (const version of request.versions) {
    const { response } = request.protocol({ version })({ topics: [] });
    const { parse } = response;
    response.parse = (answer) => wrapper(answer as Answer, parse);
  }
}

/** Corrects kafkajs 2.2.4, which is no longer maintained. Call it once. */
export function patchKafkajs(): void {
  // It re-arms a 1 ms timer for ever on an idle connection (kafkajs #1704).
  const scheduleCheck = RequestQueue.prototype.scheduleCheckPendingRequests;
  RequestQueue.prototype.scheduleCheckPendingRequests = function scheduleIfPending(this: RequestQueue): void {
    if (this.pending.length > 0) scheduleCheck.call(this);
  };

  // It fails a whole answer for one partition without a leader, even in somebody else's topic.
  wrapParse<Described>(Metadata, async (answer, parse) => {
    await parse({ topicMetadata: answer.topicMetadata.map((topic) => ({ ...topic, partitionMetadata: [] })) });
    return answer;
  });

  // It drops the broker's own words, which say what a policy objects to.
  wrapParse<Created>(CreateTopics, (answer, parse) =>
    parse(answer).catch((error) => {
      error.errors[0].message = answer.topicErrors[0].errorMessage ?? error.errors[0].message;
      throw error;
    }),
  );
}
