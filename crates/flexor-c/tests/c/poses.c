#include "check.h"

static void skeletons(const FlexorSkeleton *biped) {
    uint32_t count = 0;
    FlexorBone bone = 0;
    const char *name = "";
    OK(flexor_skeleton_bone_count(biped, &count));
    CHECK(count == BIPED_BONES);
    OK(flexor_skeleton_parent(biped, HIPS, &bone));
    CHECK(bone == FLEXOR_NO_BONE);
    OK(flexor_skeleton_parent(biped, KNEE_R, &bone));
    CHECK(bone == HIP_R);
    OK(flexor_skeleton_find(biped, "genou gauché", &bone));
    CHECK(bone == KNEE_L);
    OK(flexor_skeleton_name(biped, HIP_R, &name));
    CHECK(!strcmp(name, "#5"));
    FAILS(NOT_FOUND, flexor_skeleton_find(biped, "tail", &bone));
    FAILS(INVALID, flexor_skeleton_find(biped, "\xff", &bone));
    FAILS(OUT_OF_RANGE, flexor_skeleton_parent(biped, BIPED_BONES, &bone));
    FAILS(OUT_OF_RANGE, flexor_skeleton_name(biped, FLEXOR_NO_BONE, &name));

    FlexorSkeleton *refused = NULL;
    FlexorTransform rest[] = {at(0, 0, 0), at(0, 1, 0)};
    FAILS(INVALID, flexor_skeleton_new((const FlexorBone[]){1, 0}, rest, NULL, 2, &refused));
    SAYS("is its own ancestor");
    FAILS(OUT_OF_RANGE, flexor_skeleton_new((const FlexorBone[]){-1, 2}, rest, NULL, 2, &refused));
    FAILS(OUT_OF_RANGE, flexor_skeleton_new((const FlexorBone[]){-2, 0}, rest, NULL, 2, &refused));
    rest[1].scale.z = INFINITY;
    FAILS(NOT_FINITE, flexor_skeleton_new((const FlexorBone[]){-1, 0}, rest, NULL, 2, &refused));
    SAYS("rest[1].scale");
    CHECK(refused == NULL);
}

static void views(const FlexorSkeleton *biped, FlexorPose *own) {
    struct { float wxyz[4]; int id; float position[3], scale; } records[BIPED_BONES];
    for (int i = 0; i < BIPED_BONES; i++) records[i].id = i;
    FlexorPoseArrays arrays = flexor_pose_arrays_defaults();
    arrays.translations = records[0].position;
    arrays.rotations = records[0].wxyz;
    arrays.scales = &records[0].scale;
    arrays.w_first = arrays.uniform_scale = 1;
    FlexorPose *view = NULL;
    FAILS(INVALID, flexor_pose_new_view(biped, &arrays, &view));
    arrays.translation_stride = arrays.rotation_stride = arrays.scale_stride = 9;
    FAILS(OUT_OF_RANGE, flexor_pose_new_view(biped, &arrays, &view));
    arrays.translation_stride = arrays.rotation_stride = arrays.scale_stride = sizeof records[0];
    OK(flexor_pose_new_view(biped, &arrays, &view));
    OK(flexor_pose_reset(view));
    turn(view, HEAD, about(0, 1, 0, PI / 3));
    NEAR(records[HEAD].wxyz[0], sqrtf(0.75f));
    NEAR(records[HEAD].wxyz[2], 0.5f);
    records[HIPS].scale = 2;
    AT(position_of(biped, view, HEAD), 0, 0.9f + 1.2f, 0);
    for (int i = 0; i < BIPED_BONES; i++) CHECK(records[i].id == i);
    /* A quarter turn about Z, at a length of 2.8. */
    records[HIPS].wxyz[0] = records[HIPS].wxyz[3] = 2;
    AT(position_of(biped, view, HEAD), -1.2f, 0.9f, 0);
    records[HIPS].wxyz[0] = records[HIPS].wxyz[3] = 0;
    FAILS(INVALID, flexor_pose_copy(own, view));
    records[HIPS].wxyz[0] = 1;

    FlexorSolver *leg = new_leg(biped, HIP_L);
    FlexorGoal goal = goal_at(0.1f, 0.3f, 0.2f);
    records[KNEE_L].position[0] = NAN;
    FAILS(NOT_FINITE, flexor_pose_copy(own, view));
    SAYS("source[2].translation");
    FAILS(INVALID, flexor_solver_solve(leg, view, &goal, NULL));

    FlexorVec3 positions[BIPED_BONES];
    FlexorQuat rotations[BIPED_BONES];
    arrays = flexor_pose_arrays_defaults();
    arrays.translations = positions;
    arrays.rotations = rotations;
    FAILS(MISMATCH, flexor_pose_set_view(own, &arrays));
    OK(flexor_pose_set_view(view, &arrays));
    OK(flexor_pose_copy(view, own));
    AT(positions[KNEE_R], 0, -0.4f, 0.3f);
    OK(flexor_solver_solve(leg, view, &goal, NULL));
    OK(flexor_solver_solve(leg, own, &goal, NULL));
    FlexorQuat solved = local_of(own, KNEE_L).rotation;
    CHECK(solved.w < 1 && !memcmp(&solved, &rotations[KNEE_L], sizeof solved));
    FAILS(OUT_OF_RANGE, flexor_pose_get(own, HEAD, (FlexorTransform[2]){at(0, 0, 0)}, 2));
    OK(flexor_solver_free(leg));
    OK(flexor_pose_free(view));
}

static void clips(const FlexorSkeleton *biped, FlexorPose *pose) {
    const float times[] = {0, 1};
    FlexorCurve curves[3];
    for (int i = 0; i < 3; i++) {
        curves[i] = flexor_curve_defaults();
        curves[i].bone = HEAD;
        curves[i].key_count = 2;
        curves[i].times = times;
    }
    curves[0].interpolation = FLEXOR_INTERPOLATION_CUBIC;
    curves[0].values = (const float[18]){[12] = 1};
    curves[1].property = FLEXOR_PROPERTY_ROTATION;
    curves[1].values = (const float[]){0, 0, 0, 1, 0, sqrtf(0.5f), 0, sqrtf(0.5f)};
    curves[2].interpolation = FLEXOR_INTERPOLATION_STEP;
    curves[2].values = (const float[]){2, 2, 2, 3, 3, 3};
    FlexorClipInfo info = flexor_clip_info_defaults();
    info.name = "nod";
    info.seconds = 1.5f;
    info.frame_rate = 24;
    FlexorClip *clip = NULL;
    FAILS(INVALID, flexor_clip_new(biped, curves, 3, &info, &clip));
    SAYS("curves[2] has the bone and the property of an earlier curve");
    curves[2].property = FLEXOR_PROPERTY_SCALE;
    OK(flexor_clip_new(biped, curves, 3, &info, &clip));
    info = flexor_clip_info_defaults();
    OK(flexor_clip_info(clip, &info));
    CHECK(!strcmp(info.name, "nod") && info.seconds == 1.5f && info.frame_rate == 24);

    OK(flexor_clip_sample(clip, 0.25f, pose));
    /* With flat tangents the spline is 3t^2 - 2t^3. */
    AT(local_of(pose, HEAD).translation, 0.15625f, 0, 0);
    AT(facing_of(biped, pose, HEAD), sinf(PI / 8), 0, cosf(PI / 8));
    AT(local_of(pose, HEAD).scale, 2, 2, 2);
    FAILS(NOT_FINITE, flexor_clip_sample(clip, NAN, pose));
    OK(flexor_clip_free(clip));
}

static void blends(const FlexorSkeleton *biped, FlexorPose *pose) {
    FlexorPose *other = new_pose(biped);
    FlexorTransform hips = at(4, 0.9f, 0);
    OK(flexor_pose_set(other, HIPS, &hips, 1));
    turn(other, HEAD, about(0, 1, 0, PI / 2));
    OK(flexor_pose_reset(pose));
    OK(flexor_pose_blend(pose, other, 0.25f, NULL));
    AT(position_of(biped, pose, HIPS), 1, 0.9f, 0);

    FlexorMask *mask = NULL;
    OK(flexor_mask_new(biped, 0, &mask));
    OK(flexor_mask_set_subtree(mask, HIPS, 0.5f));
    OK(flexor_mask_set_bone(mask, HIPS, 0));
    FAILS(OUT_OF_RANGE, flexor_mask_set_bone(mask, HIPS, -0.1f));
    FAILS(OUT_OF_RANGE, flexor_mask_set_subtree(mask, 99, 1));
    OK(flexor_pose_reset(pose));
    OK(flexor_pose_blend(pose, other, 1, mask));
    AT(position_of(biped, pose, HIPS), 0, 0.9f, 0);
    AT(facing_of(biped, pose, HEAD), sqrtf(0.5f), 0, sqrtf(0.5f));

    OK(flexor_pose_reset(pose));
    OK(flexor_pose_subtract(other, pose));
    OK(flexor_pose_add(pose, other, 1, NULL));
    OK(flexor_pose_add(pose, other, 1, mask));
    AT(position_of(biped, pose, HIPS), 4, 0.9f, 0);
    AT(facing_of(biped, pose, HEAD), sqrtf(0.5f), 0, -sqrtf(0.5f));
    OK(flexor_mask_free(mask));
    OK(flexor_pose_free(other));
}

void test_poses(void) {
    FlexorSkeleton *biped = new_biped();
    FlexorPose *pose = new_pose(biped);
    skeletons(biped);
    views(biped, pose);
    clips(biped, pose);
    blends(biped, pose);
    OK(flexor_pose_free(pose));
    OK(flexor_skeleton_free(biped));
}
