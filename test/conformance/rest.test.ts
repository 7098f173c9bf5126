// Its jobs wait for a minute, which the cases fill.
import './speculation.ts';
import { CORE, testCases } from './runner.ts';

testCases((name) => !CORE.includes(name));
