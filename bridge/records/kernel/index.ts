// A map agent's hot loops, in AssemblyScript. tools/build.mjs compiles them to WebAssembly, and
// ../workspace.ts lays out their memory and types their exports.
export { digest, digestedRecords } from './digest';
export { closeLines, foldedLines, foldLines, foldRecords, keepLines, keptBytes, takenBytes } from './lines';
export { pack, packedBytes, packedRecordBytes, packedRecords } from './pack';
export { sort } from './sort';
export { attach, sink } from './table';
