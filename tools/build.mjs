// Bundles the package into dist/. Bundled code starts several times sooner, and every job starts it more than once.
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const fasterChecksum = {
  name: 'faster-checksum',
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\.\/crc32C$/ }, () => ({ path: resolve('bridge/clients/kafka/crc32c.cts') }));
  },
};
const forNode = {
  plugins: [fasterChecksum],
  bundle: true,
  platform: 'node',
  target: 'node20',
  logLevel: 'warning',
  legalComments: 'eof',
};
const forBrowsers = { bundle: true, minify: true, target: 'es2023', logLevel: 'warning', outdir: 'dist/dashboard' };
const page = 'bridge/control/dashboard/page';
const jobs = readdirSync('jobs').filter((name) => existsSync(`jobs/${name}/main.ts`));

rmSync('dist', { recursive: true, force: true });
await Promise.all([
  // Everything here is two folders deep, which bridge/base/paths.ts relies on.
  build({
    ...forNode,
    entryPoints: {
      'bin/mrbridge': 'bridge/cli/bin/mrbridge.ts',
      'bin/mrbridge-hadoop': 'bridge/cli/bin/mrbridge-hadoop.ts',
      'lib/index': 'bridge/index.ts',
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
  // The folder goes into each job's jar, where the adapter finds the agent beside its own classes.
  build({
    ...forNode,
    entryPoints: ['bridge/data/agent/main.ts'],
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
