import { CORE, testCases } from '../conformance/runner.ts';

testCases((name) => CORE.includes(name));
