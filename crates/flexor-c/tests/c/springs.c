#include <stdlib.h>

#include "check.h"

/* Runs at 10 frames a second in a wind along X. */
static void blow(const FlexorSprings *springs, FlexorSpringState *state, FlexorPose *pose, float wind,
                 int frames) {
    FlexorSpringFrame frame = flexor_spring_frame_defaults();
    frame.seconds = 0.1f;
    frame.force = vec(wind, 0, 0);
    for (int i = 0; i < frames; i++) {
        OK(flexor_pose_reset(pose));
        OK(flexor_springs_step(springs, state, pose, &frame, NULL));
        OK(flexor_springs_apply(springs, state, pose));
    }
}

static void saving(const FlexorSkeleton *rope, const FlexorSprings *springs, FlexorPose *pose) {
    FlexorSprings *rebuilt = new_pendulum(rope);
    FlexorSpringState *states[3] = {NULL};
    uint32_t count = 0;
    OK(flexor_spring_state_new(springs, &states[0]));
    OK(flexor_spring_state_new(rebuilt, &states[2]));
    OK(flexor_springs_save(springs, states[0], NULL, 0, &count));
    uint8_t *bytes = malloc(count);
    blow(springs, states[0], pose, 1, 3);
    FAILS(CAPACITY, flexor_springs_save(springs, states[0], bytes, count - 1, &count));
    OK(flexor_springs_save(springs, states[0], bytes, count, &count));
    OK(flexor_spring_state_clone(states[0], &states[1]));
    FAILS(INVALID, flexor_springs_restore(rebuilt, states[2], bytes, count - 1));
    FAILS(MISMATCH, flexor_springs_restore(springs, states[2], bytes, count));
    OK(flexor_springs_restore(rebuilt, states[2], bytes, count));
    FlexorQuat swung[3];
    for (int i = 0; i < 3; i++) {
        blow(i == 2 ? rebuilt : springs, states[i], pose, 0, 2);
        swung[i] = local_of(pose, 0).rotation;
        CHECK(swung[i].z > 0.01f && !memcmp(&swung[i], &swung[0], sizeof swung[0]));
        OK(flexor_spring_state_free(states[i]));
    }
    free(bytes);
    OK(flexor_springs_free(rebuilt));
}

static void colliders(const FlexorSkeleton *rope, FlexorPose *pose) {
    FlexorSpringJoint joint = flexor_spring_joint_defaults();
    joint.bone = 3;
    FlexorCollider wall = flexor_collider_defaults();
    wall.bone = 0;
    wall.kind = FLEXOR_COLLIDER_PLANE;
    wall.point = vec(0.3f, 0, 0);
    wall.normal = vec(-1, 0, 0);
    FlexorSpringChain chain = flexor_spring_chain_defaults();
    chain.joints = &joint;
    chain.joint_count = chain.collider_count = chain.has_tip = 1;
    chain.tip = vec(0, 0, 1);
    chain.colliders = (const uint32_t[]){0};
    FlexorSpringsDescription description = flexor_springs_description_defaults();
    description.chains = &chain;
    description.chain_count = 1;
    FlexorSprings *springs = NULL;
    FlexorSpringState *state = NULL;
    FAILS(OUT_OF_RANGE, flexor_springs_new(rope, &description, &springs));
    description.colliders = &wall;
    description.collider_count = 1;
    OK(flexor_springs_new(rope, &description, &springs));
    OK(flexor_spring_state_new(springs, &state));
    blow(springs, state, pose, 2, 15);
    WITHIN(facing_of(rope, pose, 3).x, 0.3f, 0.01f);

    FlexorSpringsInfo info = flexor_springs_info_defaults();
    OK(flexor_springs_info(springs, &info));
    CHECK(info.joint_count == 1 && info.collider_count == 1);
    wall = flexor_collider_defaults();
    OK(flexor_springs_collider(springs, 0, &wall));
    wall.point.x += 0.2f;
    OK(flexor_springs_set_collider(springs, 0, &wall));
    blow(springs, state, pose, 2, 15);
    WITHIN(facing_of(rope, pose, 3).x, 0.5f, 0.01f);
    wall.bone = 1;
    FAILS(MISMATCH, flexor_springs_set_collider(springs, 0, &wall));
    OK(flexor_spring_state_free(state));
    OK(flexor_springs_free(springs));
}

void test_springs(void) {
    FlexorSkeleton *rope = new_rope();
    FlexorPose *pose = new_pose(rope);
    FlexorSprings *springs = new_pendulum(rope);
    FlexorSpringState *state = NULL;
    saving(rope, springs, pose);
    colliders(rope, pose);

    /* It settles along the sum of the stiffness, downward, and the wind. */
    FlexorSpringJoint joint = flexor_spring_joint_defaults();
    OK(flexor_springs_joint(springs, 0, &joint));
    FAILS(OUT_OF_RANGE, flexor_springs_joint(springs, 1, &joint));
    joint.stiffness *= 4;
    OK(flexor_springs_set_joint(springs, &joint));
    OK(flexor_spring_state_new(springs, &state));
    blow(springs, state, pose, 3, 15);
    AT(position_of(rope, pose, 1), 0.6f, -0.8f, 0);

    FlexorSpringFrame frame = flexor_spring_frame_defaults();
    uint32_t steps = 0;
    frame.seconds = 0.05f;
    frame.force = vec(3, 0, 0);
    OK(flexor_springs_step(springs, state, pose, &frame, &steps));
    CHECK(steps == 3);
    OK(flexor_spring_state_teleport(state));
    frame.placement = at(0, 0, 500);
    OK(flexor_springs_step(springs, state, pose, &frame, NULL));
    OK(flexor_springs_apply(springs, state, pose));
    AT(position_of(rope, pose, 1), 0.6f, -0.8f, 0);
    OK(flexor_spring_state_reset(state));
    blow(springs, state, pose, 0, 1);
    AT(position_of(rope, pose, 1), 0, -1, 0);

    OK(flexor_spring_state_free(state));
    OK(flexor_springs_free(springs));
    OK(flexor_pose_free(pose));
    OK(flexor_skeleton_free(rope));
}
