#include "check.h"

const FlexorBone rope_bones[4] = {0, 1, 2, 3};

FlexorVec3 vec(float x, float y, float z) { return (FlexorVec3){x, y, z}; }

float distance(FlexorVec3 a, FlexorVec3 b) { return hypotf(hypotf(a.x - b.x, a.y - b.y), a.z - b.z); }

FlexorQuat about(float x, float y, float z, float angle) {
    float sine = sinf(angle / 2);
    return (FlexorQuat){x * sine, y * sine, z * sine, cosf(angle / 2)};
}

FlexorTransform at(float x, float y, float z) {
    return (FlexorTransform){{x, y, z}, {0, 0, 0, 1}, {1, 1, 1}};
}

FlexorGoal goal_at(float x, float y, float z) {
    FlexorGoal goal = flexor_goal_defaults();
    goal.position = vec(x, y, z);
    return goal;
}

FlexorSkeleton *new_biped(void) {
    const FlexorBone parents[] = {FLEXOR_NO_BONE, HIPS,  HIP_L,  KNEE_L,  ANKLE_L,
                                  HIPS,           HIP_R, KNEE_R, ANKLE_R, HIPS};
    const char *const names[BIPED_BONES] = {"hips", "hip", "genou gauché", NULL, "", "hip"};
    const FlexorTransform knee = at(0, -0.4f, 0.3f), ankle = at(0, -0.4f, -0.3f), toe = at(0, -0.1f, 0.1f);
    const FlexorTransform rest[] = {at(0, 0.9f, 0),  at(0.1f, 0, 0), knee,  ankle, toe,
                                    at(-0.1f, 0, 0), knee,           ankle, toe,   at(0, 0.6f, 0)};
    FlexorSkeleton *skeleton = NULL;
    OK(flexor_skeleton_new(parents, rest, names, BIPED_BONES, &skeleton));
    return skeleton;
}

FlexorSkeleton *new_rope(void) {
    const FlexorBone parents[] = {FLEXOR_NO_BONE, 0, 1, 2};
    const FlexorTransform rest[] = {at(0, 0, 0), at(0, -1, 0), at(0, -1, 0), at(0, -1, 0)};
    FlexorSkeleton *skeleton = NULL;
    OK(flexor_skeleton_new(parents, rest, NULL, 4, &skeleton));
    return skeleton;
}

FlexorPose *new_pose(const FlexorSkeleton *skeleton) {
    FlexorPose *pose = NULL;
    OK(flexor_pose_new(skeleton, &pose));
    return pose;
}

FlexorSolver *new_leg(const FlexorSkeleton *biped, FlexorBone hip) {
    FlexorSolver *leg = NULL;
    OK(flexor_solver_new_two_bone(biped, hip, hip + 1, hip + 2, NULL, &leg));
    return leg;
}

FlexorGrounding *new_grounding(const FlexorSkeleton *biped) {
    FlexorSolver *left = new_leg(biped, HIP_L), *right = new_leg(biped, HIP_R);
    FlexorLeg legs[] = {flexor_leg_defaults(), flexor_leg_defaults()};
    legs[0].solver = left;
    legs[0].toe = TOE_L;
    legs[1].solver = right;
    FlexorGroundingSettings settings = flexor_grounding_settings_defaults();
    settings.softness = 0;
    FlexorGrounding *grounding = NULL;
    FAILS(INVALID, flexor_grounding_new(biped, HIPS, legs, 0, &settings, &grounding));
    OK(flexor_grounding_new(biped, HIPS, legs, 2, &settings, &grounding));
    OK(flexor_solver_free(left));
    OK(flexor_solver_free(right));
    return grounding;
}

FlexorClip *new_walk(const FlexorSkeleton *biped) {
    FlexorCurve curve = flexor_curve_defaults();
    curve.bone = HIPS;
    curve.key_count = 2;
    curve.times = (const float[]){0, 2};
    curve.values = (const float[]){0, 0.9f, 0, 0, 0.9f, 2};
    FlexorClip *clip = NULL;
    OK(flexor_clip_new(biped, &curve, 1, NULL, &clip));
    return clip;
}

FlexorSprings *new_pendulum(const FlexorSkeleton *rope) {
    FlexorSpringJoint joints[] = {flexor_spring_joint_defaults(), flexor_spring_joint_defaults()};
    joints[0].bone = 0;
    joints[1].bone = 1;
    FlexorSpringChain chain = flexor_spring_chain_defaults();
    chain.joints = joints;
    chain.joint_count = 2;
    FlexorSpringsDescription description = flexor_springs_description_defaults();
    description.chains = &chain;
    description.chain_count = 1;
    FlexorSprings *springs = NULL;
    OK(flexor_springs_new(rope, &description, &springs));
    return springs;
}

void step_query(void *user, const FlexorProbe *probe, FlexorHit *hit) {
    hit->found = 1;
    hit->point = vec(probe->origin.x, probe->origin.x > 0 ? *(float *)user : 0, probe->origin.z);
}

FlexorTransform local_of(const FlexorPose *pose, FlexorBone bone) {
    FlexorTransform local = at(NAN, NAN, NAN);
    OK(flexor_pose_get(pose, bone, &local, 1));
    return local;
}

void turn(FlexorPose *pose, FlexorBone bone, FlexorQuat rotation) {
    FlexorTransform local = local_of(pose, bone);
    local.rotation = rotation;
    OK(flexor_pose_set(pose, bone, &local, 1));
}

static void place(const FlexorSkeleton *skeleton, const FlexorPose *pose, FlexorBone bone,
                  FlexorVec3 *position, FlexorQuat *rotation) {
    FlexorModelPose *model = NULL;
    OK(flexor_model_pose_new(skeleton, &model));
    OK(flexor_model_pose_update(model, pose));
    OK(flexor_model_pose_bone(model, bone, position, rotation));
    OK(flexor_model_pose_free(model));
}

FlexorVec3 position_of(const FlexorSkeleton *skeleton, const FlexorPose *pose, FlexorBone bone) {
    FlexorVec3 position = {NAN, NAN, NAN};
    place(skeleton, pose, bone, &position, NULL);
    return position;
}

FlexorVec3 facing_of(const FlexorSkeleton *skeleton, const FlexorPose *pose, FlexorBone bone) {
    FlexorQuat q = {NAN, NAN, NAN, NAN};
    place(skeleton, pose, bone, NULL, &q);
    return vec(2 * (q.x * q.z + q.w * q.y), 2 * (q.y * q.z - q.w * q.x), 1 - 2 * (q.x * q.x + q.y * q.y));
}
