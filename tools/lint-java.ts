// Compiles the Java parts and the tests' Java under Error Prone, once for each family. Any warning fails.

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { packagePath } from '../bridge/base/paths.ts';
import { KAFKA_JARS } from '../bridge/cluster/kafka.ts';
import { findJdk } from '../bridge/toolchain/jdk.ts';
import { fetchJars } from '../bridge/toolchain/maven.ts';
import { profileOf } from '../bridge/toolchain/profiles.ts';
import { AVRO } from '../test/harness/frameworks.ts';
import { JUNIT_JARS } from '../test/harness/junit.ts';
import { filesIn } from './files-in.ts';

const COMMON = ['bridge/java/adapter', 'bridge/java/client'];
const SOURCES = [
  {
    version: '1.2.1',
    folders: [
      ...COMMON,
      'bridge/java/classic',
      'bridge/java/intercept/classic',
      'bridge/java/plugin',
      'bridge/java/start-up',
      'bridge/java/worker',
      'test/fixtures',
      'test/unit/java',
    ],
  },
  {
    version: '3.3.5',
    folders: [...COMMON, 'bridge/java/yarn', 'bridge/java/intercept/yarn', 'bridge/java/hook', 'bridge/java/master'],
  },
  { version: '3.3.5', folders: ['test/frameworks', 'test/site'], first: AVRO },
  // build-java.ts says why.
  {
    version: '3.3.5',
    folders: ['bridge/java/loopback'],
    flags: ['-source', '8', '-Xlint:-options', '-XDignore.symbol.file'],
  },
];
const ERROR_PRONE = {
  name: 'error-prone',
  artifacts: ['com.google.errorprone:error_prone_core:2.42.0'],
  unwantedJars: [],
};
const OFF = [
  // Their fix needs Guava or more than Java 8, which the adapter cannot count on.
  ...[
    'CanIgnoreReturnValueSuggester',
    'StringSplitter',
    'PatternMatchingInstanceof',
    'StatementSwitchToExpressionSwitch',
  ],
  // The tests' programs are single files.
  'DefaultPackage',
];
const COMPILER_PACKAGES = ['api', 'code', 'comp', 'file', 'main', 'model', 'parser', 'processing', 'tree', 'util'];

const plugin = await fetchJars(ERROR_PRONE, console.error);
const others = [...(await fetchJars(JUNIT_JARS, console.error)), ...(await fetchJars(KAFKA_JARS, console.error))];
for (const { version, folders, flags = [], first } of SOURCES) {
  const jars = [
    ...(first ? await fetchJars(first, console.error) : []),
    ...others,
    ...(await fetchJars({ name: `hadoop-${version}`, ...profileOf(version) }, console.error)),
  ];
  const sources = folders.flatMap((folder) => filesIn(packagePath(folder), '.java'));
  const classes = mkdtempSync(join(tmpdir(), 'mrbridge-lint-'));
  const args = [
    ...COMPILER_PACKAGES.map((name) => `-J--add-opens=jdk.compiler/com.sun.tools.javac.${name}=ALL-UNNAMED`),
    ...['-J-XX:TieredStopAtLevel=1', '-XDcompilePolicy=simple', '--should-stop=ifError=FLOW'],
    ...[
      '-processorpath',
      plugin.join(delimiter),
      `-Xplugin:ErrorProne ${OFF.map((name) => `-Xep:${name}:OFF`).join(' ')}`,
    ],
    ...[...flags, '-proc:none', '-encoding', 'UTF-8', '-cp', jars.join(delimiter), '-d', classes, ...sources],
  ];
  const { failed, stderr } = await execa(join(findJdk().home, 'bin', 'javac'), args, {
    cwd: packagePath(),
    stderr: ['inherit', 'pipe'],
    reject: false,
  });
  rmSync(classes, { recursive: true });
  // -Werror would stop at the first file that has one.
  if (failed || stderr.includes('warning:')) process.exitCode = 1;
}
