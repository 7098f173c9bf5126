import { runProgram } from '../streaming/program.ts';
import { sumCounts, wordMapper } from './stages.ts';

await runProgram({ map: wordMapper, reduce: sumCounts });
