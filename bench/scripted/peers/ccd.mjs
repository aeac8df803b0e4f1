// three.js's CCDIKSolver. Only `update` is timed: posing the bones and their matrices is free.
import { buildBones, load, localsOf, serve } from './serve.mjs';

const { Bone, Skeleton, SkinnedMesh } = await load('three/build/three.module.js');
const { CCDIKSolver } = await load('three/examples/jsm/animation/CCDIKSolver.js');

await serve((problem) => {
  const { scene, bones } = buildBones(problem);
  const [mesh, target] = [new SkinnedMesh(), new Bone()];
  scene.add(target);
  mesh.bind(new Skeleton([...bones, target]));
  const effector = bones.length - 1;
  const links = Array.from({ length: effector }, (_, count) => ({ index: effector - 1 - count }));
  const solver = new CCDIKSolver(mesh, [{ target: bones.length, effector, links, iteration: problem.passes }]);
  return (results) => {
    let elapsed = 0;
    problem.starts.forEach((rotations, index) => {
      bones.forEach((bone, at) => bone.quaternion.fromArray(rotations[at]));
      target.position.fromArray(problem.goals[index]);
      scene.updateMatrixWorld();
      const start = performance.now();
      solver.update();
      elapsed += performance.now() - start;
      results?.push(localsOf(bones));
    });
    return elapsed;
  };
});
