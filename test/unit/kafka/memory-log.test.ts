import { testLogContract } from '../../harness/log-contract.ts';
import { MemoryKafka } from '../../harness/memory-kafka.ts';

testLogContract('in memory', new MemoryKafka().connect);
