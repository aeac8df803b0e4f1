// three-vrm's spring bones. Only the manager's `update` is timed: animating the body is free.
import { buildBones, load, localsOf, serve } from './serve.mjs';

const { Vector3 } = await load('three/build/three.module.js');
const { VRMSpringBoneCollider, VRMSpringBoneColliderShapeSphere, VRMSpringBoneJoint, VRMSpringBoneManager } =
  await load('@pixiv/three-vrm-springbone/lib/three-vrm-springbone.module.js');

// three-vrm 3.5.5 measures a bone to its child's matrix of the frame before. It is timed as it is, and its
// error is measured with the true length.
const { prototype } = VRMSpringBoneJoint;
const staleLength = prototype._calcWorldSpaceBoneLength;
function trueLength() {
  const tail = this.initialLocalChildPosition.clone().applyMatrix4(this.bone.matrixWorld);
  this._worldSpaceBoneLength = tail.distanceTo(new Vector3().setFromMatrixPosition(this.bone.matrixWorld));
}

await serve((problem) => {
  const { scene, bones } = buildBones(problem);
  const colliders = problem.spheres.map(([bone, center, radius]) => {
    const shape = new VRMSpringBoneColliderShapeSphere({ offset: new Vector3(...center), radius });
    const collider = new VRMSpringBoneCollider(shape);
    bones[bone].add(collider);
    return collider;
  });
  const [manager, groups] = [new VRMSpringBoneManager(), [{ colliders }]];
  for (const [bone, child, stiffness, dragForce, gravity, hitRadius] of problem.joints) {
    const gravityDir = new Vector3(...gravity);
    const gravityPower = gravityDir.length();
    const settings = { stiffness, dragForce, gravityPower, gravityDir: gravityDir.normalize(), hitRadius };
    manager.addJoint(new VRMSpringBoneJoint(bones[bone], bones[child], settings, groups));
  }
  manager.setInitState();
  const animate = (body) =>
    body.forEach(({ translation, rotation }, index) => {
      bones[index].position.fromArray(translation);
      bones[index].quaternion.fromArray(rotation);
    });
  return (results) => {
    prototype._calcWorldSpaceBoneLength = results ? trueLength : staleLength;
    animate(problem.motion[0]);
    scene.updateMatrixWorld();
    manager.reset();
    scene.updateMatrixWorld();
    let elapsed = 0;
    for (const body of problem.motion) {
      animate(body);
      const start = performance.now();
      manager.update(1 / problem.rate);
      elapsed += performance.now() - start;
      results?.push(localsOf(bones));
    }
    return elapsed;
  };
});
