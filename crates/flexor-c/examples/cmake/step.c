/* A foot on a step, solved in a game's own arrays. */
#include <flexor.h>
#include <stdio.h>
#include <stdlib.h>

static void must(FlexorStatus status) {
    if (status == FLEXOR_OK) return;
    fprintf(stderr, "%s\n", flexor_error_message());
    exit(EXIT_FAILURE);
}

enum { HIP, KNEE, ANKLE, BONES };

int main(void) {
    /* The game's own data. */
    const FlexorBone parents[BONES] = {FLEXOR_NO_BONE, HIP, KNEE};
    FlexorTransform locals[BONES] = {
        {{0, 0.9f, 0}, {0, 0, 0, 1}, {1, 1, 1}},
        {{0, -0.4f, 0.05f}, {0, 0, 0, 1}, {1, 1, 1}},
        {{0, -0.4f, -0.05f}, {0, 0, 0, 1}, {1, 1, 1}},
    };

    /* Once: a skeleton, a view of those transforms, and a solver. */
    FlexorSkeleton *skeleton;
    FlexorPose *pose;
    FlexorSolver *leg;
    FlexorModelPose *model;
    FlexorPoseArrays arrays = flexor_pose_arrays_defaults();
    arrays.translations = &locals[0].translation;
    arrays.rotations = &locals[0].rotation;
    arrays.scales = &locals[0].scale;
    arrays.translation_stride = arrays.rotation_stride = arrays.scale_stride = sizeof locals[0];
    must(flexor_skeleton_new(parents, locals, NULL, BONES, &skeleton));
    must(flexor_pose_new_view(skeleton, &arrays, &pose));
    must(flexor_solver_new_two_bone(skeleton, HIP, KNEE, ANKLE, NULL, &leg));
    must(flexor_model_pose_new(skeleton, &model));

    /* Every frame, with no allocation. */
    for (int frame = 0; frame < 4; frame++) {
        FlexorGoal goal = flexor_goal_defaults();
        FlexorOutcome outcome = flexor_outcome_defaults();
        FlexorVec3 ankle;
        goal.position = (FlexorVec3){0, 0.1f * frame, 0.25f};
        must(flexor_solver_solve(leg, pose, &goal, &outcome));
        must(flexor_model_pose_update(model, pose));
        must(flexor_model_pose_bone(model, ANKLE, &ankle, NULL));
        printf("ankle at height %.3f, %s\n", ankle.y,
               outcome.reach == FLEXOR_REACH_REACHED ? "on the step" : "short of the step");
    }

    flexor_model_pose_free(model);
    flexor_solver_free(leg);
    flexor_pose_free(pose);
    flexor_skeleton_free(skeleton);
    return EXIT_SUCCESS;
}
