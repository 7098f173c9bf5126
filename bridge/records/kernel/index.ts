// A map agent's hot loops, in AssemblyScript. tools/build.mjs compiles them to WebAssembly, and
// ../shuffle/workspace.ts lays out their memory and types their exports.
export { closeLines, foldedLines, foldLines, keepLines, keptBytes } from './lines';
export { pack, packedBytes, packedRecordBytes, packedRecords } from './pack';
export { sort } from './sort';
export { attach, sink } from './table';
