// Usage: node converted.mjs FPS FILE...
// Plays the last clip of each FBX or BVH file in three.js, and prints a line of JSON for each:
// { joints: { name: [position on each frame] }, vertices: [some, on the last frame], textures, shapes }.
// An FBX is brought to metres with Y up. A BVH stays in its own unit.
import { readFileSync } from 'node:fs';
import { AnimationMixer, Group, LoadingManager, LoopOnce, Texture, Vector3 } from 'three';
import { BVHLoader } from 'three/addons/loaders/BVHLoader.js';
import { FBXLoader } from 'three/addons/loaders/FBXLoader.js';

const VERTICES_OF_A_MESH = 40;
// The loader asks the window for a camera's shape.
globalThis.window ??= { innerWidth: 16, innerHeight: 9, URL };

function readFbx(file) {
  // Decoding a picture needs a browser, so only the textures that the file holds are counted.
  const pictures = { path: '', setPath() {}, load: (url) => Object.assign(new Texture(), { url }) };
  const manager = new LoadingManager().addHandler(/./, pictures);
  const scene = new FBXLoader(manager).parse(new Uint8Array(readFileSync(file)).buffer, '');
  const root = new Group().add(scene);
  root.scale.setScalar(scene.userData.unitScaleFactor / 100);
  return { root, clip: scene.animations.at(-1) };
}

function readBvh(file) {
  const { skeleton, clip } = new BVHLoader().parse(readFileSync(file, 'utf8'));
  // A track cannot find a bone whose name has a colon, so all are given plain names.
  const tracks = clip.tracks.values();
  for (const [index, bone] of skeleton.bones.entries()) {
    if (bone.name === 'ENDSITE') continue;
    bone.userData.originalName = bone.name;
    bone.name = `bone${index}`;
    for (const property of ['position', 'quaternion']) tracks.next().value.name = `${bone.name}.${property}`;
  }
  return { root: new Group().add(skeleton.bones[0]), clip };
}

const [fps, ...files] = process.argv.slice(2);
for (const file of files) {
  const { root, clip } = /\.bvh$/i.test(file) ? readBvh(file) : readFbx(file);
  const named = new Map();
  const meshes = [];
  root.traverse((node) => {
    const name = node.userData.originalName;
    if (name !== undefined && !named.has(name)) named.set(name, node);
    if (node.isMesh) meshes.push(node);
  });

  const mixer = new AnimationMixer(root);
  const action = mixer.clipAction(clip).setLoop(LoopOnce);
  action.clampWhenFinished = true;
  const joints = Object.fromEntries([...named.keys()].map((name) => [name, []]));
  for (let frame = 0; frame <= Math.round(clip.duration * Number(fps)); frame++) {
    action.reset().play();
    mixer.setTime(frame / Number(fps));
    root.updateMatrixWorld(true);
    for (const [name, node] of named) joints[name].push(node.getWorldPosition(new Vector3()).toArray());
  }

  const vertices = [];
  const textures = new Set();
  const shapes = [];
  for (const mesh of meshes) {
    const count = mesh.geometry.attributes.position.count;
    for (let index = 0; index < count; index += Math.ceil(count / VERTICES_OF_A_MESH)) {
      vertices.push(mesh.getVertexPosition(index, new Vector3()).applyMatrix4(mesh.matrixWorld).toArray());
    }
    for (const value of [mesh.material].flat().flatMap(Object.values)) {
      if (value?.url?.startsWith('blob:')) textures.add(value.url);
    }
    shapes.push(...Object.keys(mesh.morphTargetDictionary ?? {}));
  }
  console.log(JSON.stringify({ joints, vertices, textures: textures.size, shapes }));
}
