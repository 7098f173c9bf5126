export const JUNIT_JARS = { name: 'junit', artifacts: ['junit:junit:4.13.2'], unwantedJars: [] };
