// Usage: node faces.mjs FILE TIME... [--play ANIMATION.vrma]
// Plays the last clip of a GLB in three.js, or with --play that animation on a VRM in three-vrm.
// Prints JSON for each time: { weights: { node: [weight of each morph] } }.
import { readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { VRMLoaderPlugin } from '@pixiv/three-vrm';
import { createVRMAnimationClip, VRMAnimationLoaderPlugin, VRMLookAtQuaternionProxy } from '@pixiv/three-vrm-animation';
import { AnimationMixer, LoopOnce, Texture } from 'three';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';

function load(file) {
  const loader = new GLTFLoader()
    // Images need a browser.
    .register(() => ({ name: 'blank', loadTexture: async () => new Texture() }))
    .register((parser) => new VRMLoaderPlugin(parser))
    .register((parser) => new VRMAnimationLoaderPlugin(parser));
  return loader.parseAsync(new Uint8Array(readFileSync(file)).buffer, '');
}

const { values, positionals } = parseArgs({ options: { play: { type: 'string' } }, allowPositionals: true });
const [file, ...times] = positionals;
const gltf = await load(file);
const { vrm } = gltf.userData;
let clip = gltf.animations.at(-1);
if (values.play) {
  vrm.scene.add(Object.assign(new VRMLookAtQuaternionProxy(vrm.lookAt), { name: 'gaze' }));
  clip = createVRMAnimationClip((await load(values.play)).userData.vrmAnimations[0], vrm);
}

const nodes = await gltf.parser.getDependencies('node');
const mixer = new AnimationMixer(gltf.scene);
const action = mixer.clipAction(clip).setLoop(LoopOnce);
action.clampWhenFinished = true;
for (const time of times) {
  action.reset().play();
  mixer.setTime(Number(time));
  if (values.play) vrm.update(0);
  // A node with several primitives becomes a group of meshes.
  const influences = (node) => node.morphTargetInfluences ?? (node.isGroup ? node.children[0]?.morphTargetInfluences : undefined);
  const weights = Object.fromEntries(nodes.map((node, index) => [index, influences(node)]));
  console.log(JSON.stringify({ weights }));
}
