#!/usr/bin/env node
import { runProgram } from './program.ts';
import { watchStreams } from './terminal/output.ts';

watchStreams();
await runProgram(process.argv);
