// Bundles the package into dist/. Bundled code starts several times sooner, and every job starts it more than once.
import { cpSync, existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import asc from 'assemblyscript/asc';
import { build } from 'esbuild';
import { tsImport } from 'tsx/esm/api';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const forNode = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  logLevel: 'warning',
  legalComments: 'eof',
};
const forBrowsers = { bundle: true, minify: true, target: 'es2023', logLevel: 'warning', outdir: 'dist/dashboard' };
const page = 'bridge/dashboard/page';
const jobs = readdirSync('jobs').filter((name) => existsSync(`jobs/${name}/main.ts`));

/** As a module of text, so that the agent stays one file. */
async function buildKernel() {
  const flags = ['--runtime', 'stub', '--enable', 'simd', '--importMemory', '--noExportMemory', '--use', 'abort='];
  const { error, stderr } = await asc.main(['bridge/records/kernel/index.ts', '-O3', ...flags, '-o', 'kernel.wasm'], {
    writeFile(_name, bytes) {
      writeFileSync('dist/kernel.js', `export const base64 = '${Buffer.from(bytes).toString('base64')}';\n`);
    },
  });
  if (error) throw new Error(`The kernel does not compile:\n${stderr}`);
}

rmSync('dist', { recursive: true, force: true });
mkdirSync('dist');
await buildKernel();
for (const name of ['README.md', 'visits']) cpSync(`jobs/${name}`, `dist/jobs/${name}`, { recursive: true });
cpSync('bridge/cli/bin/mrbridge-hadoop', 'dist/bin/mrbridge-hadoop');
const [{ packAdapters }] = await Promise.all([
  tsImport('./build-java.ts', import.meta.url),
  // Everything here is two folders deep, which bridge/base/paths.ts relies on.
  build({
    ...forNode,
    entryPoints: {
      'bin/mrbridge': 'bridge/cli/bin/mrbridge.ts',
      'lib/hook': 'bridge/cli/bin/hook.ts',
      'lib/index': 'bridge/index.ts',
      'lib/history-worker': 'bridge/daemon/history-worker.ts',
    },
    outdir: 'dist',
    chunkNames: 'lib/[name]-[hash]',
    format: 'esm',
    splitting: true,
    external: ['java-caller', 'pino', 'prom-client', 'webhdfs'],
    banner: {
      js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
    },
  }),
  // It goes into the adapter's jar, beside the classes that start it.
  build({
    ...forNode,
    entryPoints: ['bridge/agent/main.ts'],
    outfile: 'dist/task/org/mrbridge/agent.cjs',
    minifyWhitespace: true,
  }),
  build({
    ...forNode,
    entryPoints: Object.fromEntries(jobs.map((name) => [name, `jobs/${name}/main.ts`])),
    outdir: 'dist/jobs',
    outExtension: { '.js': '.mjs' },
    format: 'esm',
  }),
  build({
    entryPoints: { dashboard: `${page}/main.ts`, index: `${page}/index.html` },
    ...forBrowsers,
    format: 'esm',
    loader: { '.html': 'copy' },
  }),
  build({ entryPoints: [`${page}/dashboard.css`], ...forBrowsers }),
]);
await packAdapters();
