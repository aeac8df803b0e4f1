// Usage: node compress.mjs METHOD IN OUT.glb
// Compresses a model. METHOD is `draco` or `draco-sequential`, by Google's encoder; `meshopt-ext`,
// `meshopt-khr` or `quantized`, by gltfpack; or `plain`, which decodes a compressed model again.
import { readFileSync, writeFileSync } from 'node:fs';
import { NodeIO } from '@gltf-transform/core';
import { ALL_EXTENSIONS, KHRDracoMeshCompression } from '@gltf-transform/extensions';
import draco from 'draco3dgltf';
import { pack } from 'gltfpack';
import { MeshoptDecoder } from 'meshoptimizer';

const GLTFPACK = { 'meshopt-ext': ['-cc', '-ce', 'ext'], 'meshopt-khr': ['-cz', '-ce', 'khr'], quantized: [] };
const { EDGEBREAKER, SEQUENTIAL } = KHRDracoMeshCompression.EncoderMethod;
const DRACO = { draco: { method: EDGEBREAKER, encodeSpeed: 3, decodeSpeed: 3 }, 'draco-sequential': { method: SEQUENTIAL } };

const [method, input, output] = process.argv.slice(2);
if (method in GLTFPACK) {
  // Named nodes, constant curves and key times are kept, so that the two files can be compared.
  const options = ['-kn', '-km', '-kv', '-ac', '-af', '0', ...GLTFPACK[method]];
  await pack(['-i', input, '-o', output, ...options], { read: (path) => readFileSync(path), write: writeFileSync });
} else {
  await MeshoptDecoder.ready;
  const io = new NodeIO().registerExtensions(ALL_EXTENSIONS).registerDependencies({
    'draco3d.decoder': await draco.createDecoderModule(),
    'draco3d.encoder': await draco.createEncoderModule(),
    'meshopt.decoder': MeshoptDecoder,
  });
  // glTF-Transform knows meshopt only by its older name, but hands either kind of data to the decoder.
  const { json, resources } = await io.readAsJSON(input);
  const renamed = JSON.parse(JSON.stringify(json).replaceAll('KHR_meshopt_compression', 'EXT_meshopt_compression'));
  const document = await io.readJSON({ json: renamed, resources });
  for (const extension of document.getRoot().listExtensionsUsed()) {
    if (extension.extensionName.endsWith('_compression')) extension.dispose();
  }
  if (method !== 'plain') document.createExtension(KHRDracoMeshCompression).setRequired(true).setEncoderOptions(DRACO[method]);
  await io.write(output, document);
}
