// Usage: node springs.mjs FILE < MOTION.json
// Plays a file's constraints and spring bones in three-vrm at 60 Hz. MOTION is { nodes: [index], frames:
// [frame][moved node] = [tx, ty, tz, qx, qy, qz, qw] }, in each node's parent. Prints JSON: [frame][node] = that
// node's matrix in the scene, by columns.
import { readFileSync } from 'node:fs';
import { VRMNodeConstraintLoaderPlugin, VRMSpringBoneJoint, VRMSpringBoneLoaderPlugin } from '@pixiv/three-vrm';
import { Group, Vector3 } from 'three';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';

// three-vrm 3.5.5 measures a bone to its child's matrix of the frame before. This is the true length.
VRMSpringBoneJoint.prototype._calcWorldSpaceBoneLength = function () {
  const tail = this.initialLocalChildPosition.clone().applyMatrix4(this.bone.matrixWorld);
  this._worldSpaceBoneLength = tail.distanceTo(new Vector3().setFromMatrixPosition(this.bone.matrixWorld));
};

const bytes = readFileSync(process.argv[2]);
const binary = bytes.toString('latin1', 0, 4) === 'glTF';
const json = JSON.parse(binary ? bytes.toString('utf8', 20, 20 + bytes.readUInt32LE(12)) : bytes.toString('utf8'));
json.nodes = json.nodes.map(({ mesh, skin, camera, ...node }) => node);
for (const key of ['meshes', 'skins', 'animations', 'buffers']) delete json[key];
const loader = new GLTFLoader()
  .register((parser) => new VRMNodeConstraintLoaderPlugin(parser))
  .register((parser) => new VRMSpringBoneLoaderPlugin(parser));
const gltf = await loader.parseAsync(JSON.stringify(json), '');
const nodes = await gltf.parser.getDependencies('node');

const motion = JSON.parse(readFileSync(0, 'utf8'));
// three-vrm takes a spring joint's own translation to be fixed, so a new parent carries such a node.
const joints = new Set([...(gltf.userData.vrmSpringBoneManager?.joints ?? [])].map(({ bone }) => bone));
const carriers = motion.nodes.map((index) => {
  if (!joints.has(nodes[index])) return undefined;
  const carrier = new Group();
  nodes[index].parent.add(carrier);
  return carrier.add(nodes[index]);
});
const frames = motion.frames.map((locals) => {
  locals.forEach((local, moved) => {
    const node = nodes[motion.nodes[moved]];
    if (carriers[moved]) return void carriers[moved].position.fromArray(local).sub(node.position);
    node.position.fromArray(local);
    node.quaternion.fromArray(local, 3);
    node.updateMatrix();
  });
  gltf.userData.vrmNodeConstraintManager?.update();
  gltf.scene.updateMatrixWorld(true);
  gltf.userData.vrmSpringBoneManager?.update(1 / 60);
  gltf.scene.updateMatrixWorld(true);
  return nodes.map((node) => [...node.matrixWorld.elements]);
});
console.log(JSON.stringify(frames));
