// Fetches and builds what the default cluster needs, once, before tests that run side by side each try to.
import { KAFKA_JARS } from '../../bridge/cluster/kafka.ts';
import { DEFAULT_VERSION } from '../../bridge/hadoop/versions.ts';
import { fetchJars } from '../../bridge/toolchain/maven.ts';
import { profileOf } from '../../bridge/toolchain/profiles.ts';
import { prepareToolkit } from '../../bridge/toolchain/toolkit.ts';

await Promise.all([prepareToolkit(profileOf(DEFAULT_VERSION), console.log), fetchJars(KAFKA_JARS, console.log)]);
