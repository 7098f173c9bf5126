import { runProgram } from '../streaming/program.ts';
import { requestMapper, sumTraffic } from './stages.ts';

await runProgram({ map: ({ counters }) => requestMapper(counters), reduce: sumTraffic });
