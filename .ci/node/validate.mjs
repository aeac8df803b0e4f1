// Usage: node validate.mjs FILE...
// Prints one line of JSON for each file: { "errors": [{ code, pointer, message }], "warnings": [...] }
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import validator from 'gltf-validator';

const [ERROR, WARNING] = [0, 1];

for (const file of process.argv.slice(2)) {
  const beside = (uri) => path.resolve(path.dirname(file), decodeURIComponent(uri));
  const report = await validator.validateBytes(new Uint8Array(await readFile(file)), {
    maxIssues: 0,
    externalResourceFunction: async (uri) => new Uint8Array(await readFile(beside(uri))),
  });
  const issues = (severity) =>
    report.issues.messages
      .filter((issue) => issue.severity === severity)
      .map(({ code, pointer, message }) => ({ code, pointer, message }));
  console.log(JSON.stringify({ errors: issues(ERROR), warnings: issues(WARNING) }));
}
