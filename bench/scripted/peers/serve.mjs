// The peer's end of the exchange that src/peer.rs describes.
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';

/** Imports a file from the packages in the folder named on the command line. */
export const load = (file) => import(pathToFileURL(join(process.argv[2], 'node_modules', file)));

const { Bone, Group } = await load('three/build/three.module.js');

/** The problem's bones at rest, under one group. */
export function buildBones(problem) {
  const scene = new Group();
  const bones = problem.bones.map(() => new Bone());
  problem.bones.forEach(({ parent, translation }, index) => {
    bones[index].position.fromArray(translation);
    (bones[parent] ?? scene).add(bones[index]);
  });
  scene.updateMatrixWorld();
  return { scene, bones };
}

export const localsOf = (bones) =>
  bones.map((bone) => ({ translation: bone.position.toArray(), rotation: bone.quaternion.toArray() }));

/**
 * `prepare(problem)` gives a function that runs one round and returns its milliseconds. If that is
 * handed a list, it adds its results to it.
 */
export async function serve(prepare) {
  let round;
  for await (const line of createInterface({ input: process.stdin })) {
    if (round) {
      console.log(round() * 1e6);
      continue;
    }
    const [problem, results] = [JSON.parse(line), []];
    round = prepare(problem);
    round(results);
    for (let count = 0; count < problem.warm_ups; count++) round();
    console.log(JSON.stringify(results));
  }
}
