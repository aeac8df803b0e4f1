#include "check.h"

/* Two capsules on the rope's bones 1 and 2, with a hinge about Z that opens by 1 radian. */
static FlexorRagdoll *new_flail(const FlexorSkeleton *rope) {
    FlexorRigidBody bodies[2];
    FlexorShape shapes[2];
    for (int i = 0; i < 2; i++) {
        bodies[i] = flexor_rigid_body_defaults();
        bodies[i].bone = 1 + i;
        bodies[i].mass = 2 + i;
        shapes[i] = flexor_shape_defaults();
        shapes[i].body = i;
        shapes[i].kind = FLEXOR_SHAPE_CAPSULE;
        shapes[i].point = vec(0, -1 - i, 0);
        shapes[i].end = vec(0, -2 - i, 0);
        shapes[i].radius = 0.1f;
    }
    bodies[1].ignored = rope_bones + 1;
    bodies[1].ignored_count = 1;
    FlexorRagdollJoint joint = flexor_ragdoll_joint_defaults();
    joint.child = 2;
    joint.drive = FLEXOR_DRIVE_ACCELERATION;
    joint.stiffness = 30;
    FlexorLimits hinge = flexor_limits_defaults();
    hinge.bone = 2;
    hinge.swing = FLEXOR_SWING_HINGE;
    hinge.hinge_axis = vec(0, 0, 1);
    hinge.hinge_max = 1;
    FlexorRagdollDescription description = flexor_ragdoll_description_defaults();
    description.bodies = bodies;
    description.shapes = shapes;
    description.body_count = description.shape_count = 2;
    description.joints = &joint;
    description.limits = &hinge;
    description.joint_count = description.limit_count = 1;
    FlexorRagdoll *ragdoll = NULL;
    FAILS(OUT_OF_RANGE, flexor_ragdoll_new(rope, &description, &ragdoll));
    SAYS("description.joints[0].child is 2");
    joint.child = 1;
    OK(flexor_ragdoll_new(rope, &description, &ragdoll));
    return ragdoll;
}

static void reading_back(const FlexorRagdoll *ragdoll) {
    FlexorRagdollInfo info = flexor_ragdoll_info_defaults();
    FlexorRigidBody body = flexor_rigid_body_defaults();
    FlexorShape shape = flexor_shape_defaults();
    FlexorRagdollJoint joint = flexor_ragdoll_joint_defaults();
    FlexorLimits limits = flexor_limits_defaults();
    FlexorVec3 origin = {0, 0, 0};
    uint32_t index = 0;
    OK(flexor_ragdoll_info(ragdoll, &info));
    CHECK(info.body_count == 2 && info.shape_count == 2 && info.joint_count == 1 && info.mass == 5);
    OK(flexor_ragdoll_body(ragdoll, 1, &body, &origin));
    CHECK(body.bone == 2 && body.mass == 3 && body.ignored_count == 1 && body.ignored[0] == 1);
    AT(origin, 0, -2, 0);
    OK(flexor_ragdoll_shape(ragdoll, 1, &shape));
    CHECK(shape.body == 1 && shape.kind == FLEXOR_SHAPE_CAPSULE && shape.end.y == -3);
    FAILS(OUT_OF_RANGE, flexor_ragdoll_shape(ragdoll, 2, &shape));
    OK(flexor_ragdoll_joint(ragdoll, 0, &joint, &limits));
    CHECK(joint.child == 1 && joint.drive == FLEXOR_DRIVE_ACCELERATION && joint.stiffness == 30);
    CHECK(limits.bone == 2 && limits.swing == FLEXOR_SWING_HINGE && limits.hinge_max == 1);
    OK(flexor_ragdoll_find_body(ragdoll, 3, &index));
    CHECK(index == 1);
    FAILS(NOT_FOUND, flexor_ragdoll_find_body(ragdoll, 0, &index));
}

static void joints(const FlexorSkeleton *rope, const FlexorRagdoll *ragdoll, FlexorPose *pose) {
    FlexorTransform placement = at(5, 0, 0), in_parent, in_child;
    FlexorQuat target;
    float number = 0;
    placement.scale = vec(2, 2, 2);
    OK(flexor_ragdoll_scale(ragdoll, pose, &placement, &number));
    NEAR(number, 2);
    OK(flexor_ragdoll_joint_frames(ragdoll, pose, &placement, &in_parent, &in_child, 1));
    AT(in_parent.translation, 0, -2, 0);
    AT(in_child.translation, 0, 0, 0);
    placement.scale.y = 3;
    FAILS(OUT_OF_RANGE, flexor_ragdoll_scale(ragdoll, pose, &placement, &number));

    turn(pose, 2, about(0, 0, 1, 1.5f));
    OK(flexor_ragdoll_joint_targets(ragdoll, pose, &target, 1));
    NEAR(2 * atanf(target.z / target.w), 1.5f);
    OK(flexor_ragdoll_joint_excess(ragdoll, pose, &number, 1));
    NEAR(number, 0.5f);
    OK(flexor_ragdoll_clamp(ragdoll, pose));
    AT(position_of(rope, pose, 3), sinf(1), -2 - cosf(1), 0);
}

static void motion(const FlexorSkeleton *rope, const FlexorRagdoll *ragdoll, FlexorPose *pose) {
    FlexorRagdollState *state = NULL;
    FlexorRigidState bodies[2];
    FlexorTransform placement = at(5, 0, 0), upright = at(0, 0, 0);
    FlexorBool face_up = 0;
    OK(flexor_ragdoll_state_new(ragdoll, &state));
    OK(flexor_pose_reset(pose));
    turn(pose, 2, about(0, 0, 1, 0.5f));
    OK(flexor_ragdoll_bodies_from_pose(ragdoll, state, pose, &placement, 0.5f));
    OK(flexor_ragdoll_state_get(state, bodies, 2));
    AT(bodies[1].position, 5, -2, 0);
    AT(bodies[1].linear_velocity, 10, 0, 0);
    AT(bodies[1].angular_velocity, 0, 0, 1);

    /* It falls on its back, and the engine has let the joint drift apart. */
    bodies[0].rotation = bodies[1].rotation = about(1, 0, 0, -PI / 2);
    bodies[0].position = vec(7, 0.1f, 0);
    bodies[1].position = vec(7, 0.1f, 1.2f);
    FAILS(MISMATCH, flexor_ragdoll_state_set(state, bodies, 1));
    OK(flexor_ragdoll_state_set(state, bodies, 2));
    OK(flexor_ragdoll_pose_from_bodies(ragdoll, state, pose, &placement));
    AT(position_of(rope, pose, 3), 2, 0.1f, 2);
    OK(flexor_ragdoll_get_up(ragdoll, state, NULL, &upright, &face_up));
    CHECK(face_up);
    AT(upright.translation, 7, 3.1f, 0);
    bodies[1].angular_velocity.x = NAN;
    FAILS(NOT_FINITE, flexor_ragdoll_state_set(state, bodies, 2));
    OK(flexor_ragdoll_state_free(state));
}

void test_ragdolls(void) {
    FlexorSkeleton *rope = new_rope();
    FlexorPose *pose = new_pose(rope);
    FlexorRagdoll *ragdoll = new_flail(rope);
    reading_back(ragdoll);
    joints(rope, ragdoll, pose);
    motion(rope, ragdoll, pose);
    OK(flexor_ragdoll_free(ragdoll));
    OK(flexor_pose_free(pose));
    OK(flexor_skeleton_free(rope));
}
