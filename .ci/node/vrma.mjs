// Usage: node vrma.mjs FPS AVATAR.vrm ANIMATION.vrma...
// Plays each animation on the avatar as a VRM application does, and prints a line of JSON for each:
// { joints: { humanBone: [position on each frame] }, expressions: { name: [value on each frame] } }.
import { readFileSync } from 'node:fs';
import { VRMLoaderPlugin } from '@pixiv/three-vrm';
import { VRMAnimationLoaderPlugin, createVRMAnimationClip } from '@pixiv/three-vrm-animation';
import { AnimationMixer, LoopOnce, Texture, Vector3 } from 'three';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';

// Decoding a picture needs a browser, so every texture is a blank one.
const loader = new GLTFLoader()
  .register(() => ({ name: 'blank textures', loadTexture: async () => new Texture() }))
  .register((parser) => new VRMLoaderPlugin(parser))
  .register((parser) => new VRMAnimationLoaderPlugin(parser));
const read = async (file) => (await loader.parseAsync(new Uint8Array(readFileSync(file)).buffer, '')).userData;

const [fps, avatar, ...files] = process.argv.slice(2);
for (const file of files) {
  const { vrm } = await read(avatar);
  const clip = createVRMAnimationClip((await read(file)).vrmAnimations[0], vrm);
  const mixer = new AnimationMixer(vrm.scene);
  const action = mixer.clipAction(clip).setLoop(LoopOnce);
  action.clampWhenFinished = true;
  const joints = {};
  const expressions = {};
  for (let frame = 0; frame <= Math.round(clip.duration * Number(fps)); frame++) {
    action.reset().play();
    mixer.setTime(frame / Number(fps));
    vrm.humanoid.update();
    vrm.scene.updateMatrixWorld(true);
    for (const [name, { node }] of Object.entries(vrm.humanoid.rawHumanBones)) {
      (joints[name] ??= []).push(node.getWorldPosition(new Vector3()).toArray());
    }
    for (const { expressionName, weight } of vrm.expressionManager?.expressions ?? []) {
      (expressions[expressionName] ??= []).push(weight);
    }
  }
  console.log(JSON.stringify({ joints, expressions }));
}
