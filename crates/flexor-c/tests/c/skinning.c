#include "check.h"

static FlexorMatrix raising(float y) {
    return (FlexorMatrix){{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, y, 0, 1}};
}

/* The skin's joint 0 is the rope's bone 1, which has turned a quarter about Z. */
static void meshes(const FlexorSkin *bent, const FlexorSkin *resting) {
    FlexorMeshData data = flexor_mesh_data_defaults();
    data.vertex_count = 2;
    data.joints_per_vertex = 2;
    data.positions = (const FlexorVec3[]){{0, -2, 0}, {0, -2, 0}};
    data.normals = (const FlexorVec3[]){{1, 0, 0}, {1, 0, 0}};
    data.joints = (const uint16_t[]){0, 9, 0, 1};
    data.weights = (const float[]){1, 0, 3, 3};
    data.triangle_count = 1;
    data.triangles = (const uint32_t[]){0, 1, 2};
    FlexorMesh *mesh = NULL;
    FAILS(OUT_OF_RANGE, flexor_mesh_new(&data, &mesh));
    data.triangle_count = 0;
    OK(flexor_mesh_new(&data, &mesh));

    FlexorVec3 positions[3], normals[2];
    OK(flexor_mesh_deform(mesh, bent, positions, normals, 2));
    AT(positions[0], 1, -1, 0);
    AT(normals[0], 0, 1, 0);
    AT(positions[1], 0.5f, -1.5f, 0);
    OK(flexor_mesh_deform(mesh, resting, positions, NULL, 2));
    AT(positions[1], 0, -2, 0);
    FAILS(CAPACITY, flexor_mesh_deform(mesh, bent, positions, NULL, 1));
    FAILS(INVALID, flexor_mesh_deform(mesh, bent, positions, positions + 1, 2));

    FlexorMeshData stored = flexor_mesh_data_defaults();
    OK(flexor_mesh_data(mesh, &stored));
    CHECK(stored.vertex_count == 2 && stored.joints[3] == 1 && stored.weights[3] == 0.5f);
    OK(flexor_mesh_free(mesh));
    data.weights = (const float[]){1, 1, 1, 1};
    OK(flexor_mesh_new(&data, &mesh));
    FAILS(MISMATCH, flexor_mesh_deform(mesh, bent, positions, NULL, 2));
    OK(flexor_mesh_free(mesh));
}

void test_skinning(void) {
    FlexorSkeleton *rope = new_rope();
    FlexorPose *pose = new_pose(rope);
    turn(pose, 1, about(0, 0, 1, PI / 2));
    FlexorModelPose *model = NULL;
    FlexorMatrix matrices[4];
    OK(flexor_model_pose_new(rope, &model));
    OK(flexor_model_pose_update(model, pose));
    FAILS(CAPACITY, flexor_model_pose_matrices(model, matrices, 3));
    OK(flexor_model_pose_matrices(model, matrices, 4));
    const float *m = matrices[3].m;
    AT(vec(m[0], m[1], m[2]), 0, 1, 0);
    AT(vec(m[12], m[13], m[14]), 2, -1, 0);

    const FlexorBone joints[] = {1, 0};
    FlexorMatrix binds[] = {raising(1), raising(0)};
    FlexorSkin *skin = NULL, *resting = NULL;
    uint32_t count = 0;
    binds[1].m[7] = 1;
    FAILS(INVALID, flexor_skin_new(rope, joints, binds, 2, &skin));
    SAYS("transposed");
    binds[1].m[7] = 0;
    OK(flexor_skin_new(rope, joints, binds, 2, &skin));
    OK(flexor_skin_clone(skin, &resting));
    OK(flexor_skin_joint_count(skin, &count));
    CHECK(count == 2);
    OK(flexor_skin_update(skin, model));
    OK(flexor_skin_matrices(skin, matrices, 4));
    m = matrices[0].m;
    AT(vec(m[12], m[13], m[14]), -1, -1, 0);
    meshes(skin, resting);

    OK(flexor_skin_free(skin));
    OK(flexor_skin_free(resting));
    OK(flexor_model_pose_free(model));
    OK(flexor_pose_free(pose));
    OK(flexor_skeleton_free(rope));
}
