import { testGroups } from '../harness/groups.ts';

testGroups();
