// Usage: node joints.mjs FILE [CLIP] [FPS]
// Plays a clip of a glTF, VRM or BVH file in three.js. CLIP is a name, an index or `last` (the
// default); FPS defaults to 30. Prints JSON: { names, seconds, frames: [frame][node] = [x, y, z] },
// in the scene. glTF nodes keep their indices; BVH joints and end sites are in file order and units.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { AnimationMixer, Group, LoopOnce, Vector3 } from 'three';
import { BVHLoader } from 'three/addons/loaders/BVHLoader.js';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';

// three.js reports the reading of a data URI with this browser class.
globalThis.ProgressEvent ??= class extends Event {};

const dataUri = (bytes) => `data:application/octet-stream;base64,${bytes.toString('base64')}`;

// Only nodes and clips are kept, since images and compressed meshes need a browser.
async function readGltf(file) {
  const bytes = readFileSync(file);
  const binary = bytes.toString('latin1', 0, 4) === 'glTF';
  const jsonEnd = binary ? 20 + bytes.readUInt32LE(12) : bytes.length;
  const json = JSON.parse(bytes.toString('utf8', binary ? 20 : 0, jsonEnd));
  for (const buffer of json.buffers ?? []) {
    if (buffer.uri === undefined) buffer.uri = dataUri(bytes.subarray(jsonEnd + 8));
    if (buffer.uri.startsWith('data:')) continue;
    buffer.uri = dataUri(readFileSync(path.resolve(path.dirname(file), decodeURIComponent(buffer.uri))));
  }
  const names = json.nodes.map((node, index) => node.name ?? `#${index}`);
  const children = new Set(json.nodes.flatMap((node) => node.children ?? []));
  json.nodes = json.nodes.map(({ mesh, skin, camera, extensions, ...node }, index) => ({ ...node, name: `node${index}` }));
  json.scenes = [{ nodes: [...json.nodes.keys()].filter((index) => !children.has(index)) }];
  for (const animation of json.animations ?? []) {
    animation.channels = animation.channels.filter(({ target }) => !['weights', 'pointer'].includes(target.path));
  }
  for (const key of ['scene', 'meshes', 'skins', 'extensionsUsed', 'extensionsRequired']) delete json[key];
  const gltf = await new GLTFLoader().parseAsync(JSON.stringify(json), '');
  const nodes = names.map((_, index) => gltf.scene.getObjectByName(`node${index}`));
  return { root: gltf.scene, names, nodes, clips: gltf.animations };
}

function readBvh(file) {
  const { skeleton, clip } = new BVHLoader().parse(readFileSync(file, 'utf8'));
  const root = new Group().add(skeleton.bones[0]);
  return { root, names: skeleton.bones.map((bone) => bone.name), nodes: skeleton.bones, clips: [clip] };
}

const [file, wanted = 'last', fps = '30'] = process.argv.slice(2);
const { root, names, nodes, clips } = /\.bvh$/i.test(file) ? readBvh(file) : await readGltf(file);
const clip = wanted === 'last' ? clips.at(-1) : (clips.findLast(({ name }) => name === wanted) ?? clips[Number(wanted)]);
if (!clip) throw new Error(`${file} has no clip ${wanted}`);

const mixer = new AnimationMixer(root);
const action = mixer.clipAction(clip).setLoop(LoopOnce);
action.clampWhenFinished = true;
const frames = [];
for (let frame = 0; frame <= Math.round(clip.duration * Number(fps)); frame++) {
  action.reset().play();
  mixer.setTime(frame / Number(fps));
  root.updateMatrixWorld(true);
  frames.push(nodes.map((node) => new Vector3().setFromMatrixPosition(node.matrixWorld).toArray()));
}
console.log(JSON.stringify({ names, seconds: clip.duration, frames }));
