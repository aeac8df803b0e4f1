#include "check.h"

static void leg_limits(const FlexorSkeleton *biped, FlexorLimits limits[6]) {
    const FlexorBone legs[2][3] = {{HIP_L, KNEE_L, ANKLE_L}, {HIP_R, KNEE_R, ANKLE_R}};
    FlexorHumanoidPart parts[2];
    for (int i = 0; i < 2; i++) {
        parts[i] = flexor_humanoid_part_defaults();
        parts[i].part = FLEXOR_BODY_PART_LEG;
        parts[i].bones = legs[i];
        parts[i].bone_count = 3;
    }
    for (int i = 0; i < 6; i++) limits[i] = flexor_limits_defaults();
    FlexorHumanoidSettings settings = flexor_humanoid_settings_defaults();
    FAILS(CAPACITY, flexor_humanoid_limits(biped, parts, 2, &settings, limits, 5));
    OK(flexor_humanoid_limits(biped, parts, 2, &settings, limits, 6));
    /* A knee stops at straight, which is the resting bend away. */
    CHECK(limits[4].bone == KNEE_R && limits[4].swing == FLEXOR_SWING_HINGE);
    AT(limits[4].hinge_axis, 1, 0, 0);
    NEAR(limits[4].hinge_min, -2 * atan2f(3, 4));
    parts[1].bone_count = 2;
    FAILS(MISMATCH, flexor_humanoid_limits(biped, parts, 2, NULL, limits, 6));
}

void test_bodies(void) {
    FlexorSkeleton *biped = new_biped();
    FlexorPose *pose = new_pose(biped);
    FlexorLimits limits[6];
    leg_limits(biped, limits);
    FlexorEffector effectors[] = {flexor_effector_defaults(), flexor_effector_defaults()};
    effectors[0].bone = ANKLE_L;
    effectors[1].bone = ANKLE_R;
    FlexorBodyJoint hips = flexor_body_joint_defaults();
    hips.bone = HIPS;
    hips.stiffness = 1;
    FlexorBodyDescription description = flexor_body_description_defaults();
    description.top = HIPS;
    description.effectors = effectors;
    description.effector_count = 2;
    description.limits = limits;
    description.limit_count = 6;
    description.joints = &hips;
    description.joint_count = 1;

    const FlexorGoal goals[] = {goal_at(0.15f, 0.3f, 0.2f), goal_at(-0.1f, 0.2f, 0.1f)};
    FlexorBodyScratch *earlier = NULL;
    for (FlexorMethod method = FLEXOR_METHOD_DAMPED; method <= FLEXOR_METHOD_XPBD; method++) {
        FlexorBody *body = NULL;
        FlexorBodyScratch *scratch = NULL;
        FlexorOutcome outcome = flexor_outcome_defaults();
        float misses[2] = {1, 1};
        description.method = method;
        OK(flexor_body_new(biped, &description, &body));
        OK(flexor_body_scratch_new(body, &scratch));
        OK(flexor_pose_reset(pose));
        OK(flexor_body_solve(body, scratch, pose, goals, 2, &outcome));
        CHECK(outcome.reach == FLEXOR_REACH_REACHED);
        AT(position_of(biped, pose, ANKLE_L), 0.15f, 0.3f, 0.2f);
        AT(position_of(biped, pose, HEAD), 0, 1.5f, 0);
        OK(flexor_body_scratch_misses(scratch, misses, 2));
        NEAR(misses[1], distance(position_of(biped, pose, ANKLE_R), goals[1].position));
        FAILS(MISMATCH, flexor_body_solve(body, scratch, pose, goals, 1, NULL));
        if (earlier) FAILS(MISMATCH, flexor_body_solve(body, earlier, pose, goals, 2, NULL));
        OK(flexor_body_scratch_free(earlier));
        earlier = scratch;
        OK(flexor_body_free(body));
    }
    OK(flexor_body_scratch_free(earlier));
    OK(flexor_pose_free(pose));
    OK(flexor_skeleton_free(biped));
}
