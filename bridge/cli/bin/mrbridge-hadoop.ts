#!/usr/bin/env node
import { main } from '../main.ts';

await main(['hadoop', ...process.argv.slice(2)]);
