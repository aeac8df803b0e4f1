#include <stdio.h>

#include "check.h"

/* The mannequin, and what the tests need of it. */
static FlexorDocument *document;
static FlexorSkeleton *skeleton;
static FlexorPose *pose;
static FlexorBone wrist;

static FlexorDocumentInfo info_of(const FlexorDocument *of) {
    FlexorDocumentInfo info = flexor_document_info_defaults();
    OK(flexor_document_info(of, &info));
    return info;
}

static const char *warnings(void) {
    const char *text = "";
    OK(flexor_document_warnings(document, &text));
    return text;
}

static FlexorVec3 handle_at(const FlexorDocument *of, float frame, const char *name) {
    FlexorRigHandle handle = flexor_rig_handle_defaults();
    OK(flexor_document_handle(of, frame, name, &handle));
    return handle.position;
}

static FlexorEdit edit(uint32_t frame, const char *on, FlexorOperation operation, FlexorVec3 vector) {
    FlexorEdit made = flexor_edit_defaults();
    made.frame = frame;
    made.on = on;
    made.operation = operation;
    made.vector = vector;
    return made;
}

static void the_rig(void) {
    FlexorComponent arm = flexor_component_defaults();
    FlexorRigHandle handle = flexor_rig_handle_defaults();
    uint32_t index = 0, wrists = 0, handle_count = info_of(document).handle_count;
    OK(flexor_document_find_component(document, "ARM.l", &index));
    OK(flexor_document_component(document, index, &arm));
    CHECK(!strcmp(arm.name, "arm.L") && arm.kind == FLEXOR_COMPONENT_LIMB && arm.bone_count == 3);
    CHECK(arm.role == FLEXOR_ROLE_ARM && arm.side == FLEXOR_SIDE_LEFT && arm.place == FLEXOR_PLACE_NONE);
    wrist = arm.bones[2];
    NEAR(distance(handle_at(document, 0, "arm.L.wrist"), position_of(skeleton, pose, wrist)), 0);
    for (index = 0; index < handle_count; index++) {
        const char *name = "";
        OK(flexor_document_handle_name(document, index, &name));
        wrists += strstr(name, ".wrist") != NULL;
    }
    CHECK(wrists == 2);
    FAILS(NOT_FOUND, flexor_document_handle(document, 0, "wing.L", &handle));
    FAILS(NOT_FOUND, flexor_document_find_component(document, "wing.L", &index));

    OK(flexor_document_apply_rig_file(document, "rig.toml", "[components.\"arm.R\"]\nbones = []"));
    FAILS(NOT_FOUND, flexor_document_find_component(document, "arm.R", &index));

    /* The role and the side do not come from the name. */
    OK(flexor_document_apply_rig_file(document, "rig.toml",
                                      "[components.claw]\nkind = 'limb'\nrole = 'arm'\nside = 'right'\n"
                                      "bones = ['UpperArm.R', 'Forearm.R', 'Hand.R']"));
    OK(flexor_document_find_component(document, "claw", &index));
    OK(flexor_document_component(document, index, &arm));
    CHECK(arm.role == FLEXOR_ROLE_ARM && arm.side == FLEXOR_SIDE_RIGHT && arm.number == 0);
    OK(flexor_document_undo(document));
    CHECK(info_of(document).handle_count < handle_count);
    OK(flexor_document_undo(document));
    CHECK(info_of(document).handle_count == handle_count);
    FAILS(NOT_FOUND, flexor_document_undo(document));
}

static void the_parts(void) {
    FlexorMesh *mesh = NULL;
    FlexorSkin *skin = NULL;
    FlexorSprings *springs = NULL;
    FlexorRagdoll *ragdoll = NULL;
    FlexorMeshData data = flexor_mesh_data_defaults();
    FlexorSpringsInfo hair = flexor_springs_info_defaults();
    FlexorRagdollInfo doll = flexor_ragdoll_info_defaults();
    static FlexorVec3 positions[1 << 16];
    FAILS(OUT_OF_RANGE, flexor_document_mesh(document, info_of(document).mesh_count, &mesh, &skin));
    OK(flexor_document_mesh(document, 0, &mesh, &skin));
    OK(flexor_mesh_data(mesh, &data));
    OK(flexor_mesh_deform(mesh, skin, positions, NULL, 1 << 16));
    CHECK(data.triangle_count > 0);
    NEAR(distance(positions[data.vertex_count - 1], data.positions[data.vertex_count - 1]), 0);
    OK(flexor_document_springs(document, &springs));
    OK(flexor_springs_info(springs, &hair));
    CHECK(hair.joint_count > 0);
    OK(flexor_document_ragdoll(document, &ragdoll));
    OK(flexor_ragdoll_info(ragdoll, &doll));
    CHECK(doll.joint_count == doll.body_count - 1 && doll.posture == FLEXOR_POSTURE_UPRIGHT);
    OK(flexor_mesh_free(mesh));
    OK(flexor_skin_free(skin));
    OK(flexor_springs_free(springs));
    OK(flexor_ragdoll_free(ragdoll));
}

/* The wrist goes in a straight line from (0.3, 1.2, 0.3) at frame 0 to (0.3, 1.4, 0.3) at frame 10. */
static void editing(void) {
    FlexorEdit edits[] = {edit(0, "arm.L.wrist", FLEXOR_OPERATION_MOVE_TO, vec(0.3f, 1.2f, 0.3f)),
                          edit(0, "arm.L", FLEXOR_OPERATION_SET, vec(0, 0, 0)),
                          edit(10, "arm.L.rist", FLEXOR_OPERATION_MOVE_BY, vec(0, 0.2f, 0))};
    edits[0].ease = FLEXOR_EASE_LINEAR;
    edits[0].mirror = 1;
    FAILS(NULL, flexor_document_apply(document, edits, 3));
    SAYS("edits[1].name is NULL");
    edits[1].name = "path";
    edits[1].value = 1;
    FAILS(INVALID, flexor_document_apply(document, edits, 3));
    SAYS("did you mean");
    CHECK(!info_of(document).is_dirty);
    edits[2].on = "arm.L.wrist";
    OK(flexor_document_set_fps(document, 10));
    OK(flexor_document_apply(document, edits, 3));
    CHECK(!*warnings());
    AT(handle_at(document, 0, "arm.R.wrist"), -0.3f, 1.2f, 0.3f);

    float path = 0;
    OK(flexor_document_channel(document, 5, "arm.L", "path", &path));
    CHECK(path == 1);
    OK(flexor_document_evaluate(document, 2.5f, pose));
    AT(position_of(skeleton, pose, wrist), 0.3f, 1.25f, 0.3f);
    OK(flexor_pose_reset(pose));
    OK(flexor_document_evaluate_over(document, 7.5f, pose));
    AT(position_of(skeleton, pose, wrist), 0.3f, 1.35f, 0.3f);

    FAILS(INVALID, flexor_document_apply_script(document, "far.toml", "[[edit]]\nframe = -1"));
    SAYS("far.toml:2");
    OK(flexor_document_apply_script(document, "far.toml",
                                    "[[edit]]\nframe = 20\non = 'arm.L.wrist'\nmove_to = [9, 1, 0]"));
    CHECK(strstr(warnings(), "out of reach") != NULL);
    OK(flexor_document_undo(document));
    OK(flexor_document_redo(document));
    CHECK(info_of(document).last_frame == 20);
    OK(flexor_document_undo(document));
    OK(flexor_document_set_looping(document, 1));
    CHECK(info_of(document).looping);
    AT(handle_at(document, 10, "arm.L.wrist"), 0.3f, 1.2f, 0.3f);
    OK(flexor_document_undo(document));

    /* A change of rate keeps the keys at their times. */
    OK(flexor_document_set_fps(document, 30));
    CHECK(info_of(document).last_frame == 30);
    AT(handle_at(document, 15, "arm.L.wrist"), 0.3f, 1.3f, 0.3f);
    OK(flexor_document_set_fps(document, 10));
    NEAR(info_of(document).seconds, 1);
}

/* Frees the clip. */
static void plays_the_lift(FlexorClip *clip) {
    OK(flexor_pose_reset(pose));
    OK(flexor_clip_sample(clip, 0.5f, pose));
    AT(position_of(skeleton, pose, wrist), 0.3f, 1.3f, 0.3f);
    OK(flexor_clip_free(clip));
}

static void writing(void) {
    FlexorBakeSettings settings = flexor_bake_settings_defaults();
    FlexorDocument *reopened = NULL;
    FlexorClip *clip = NULL;
    uint32_t index = 9;
    settings.name = "lift";
    OK(flexor_document_set_bake_settings(document, &settings));
    OK(flexor_document_bake(document, &clip));
    plays_the_lift(clip);
    FAILS(FILE, flexor_document_export(document, "missing/lift.glb"));
    OK(flexor_document_export(document, "levée.glb"));
    FAILS(FILE, flexor_document_export(document, "lift.vrm"));
    OK(flexor_document_export(document, "lift.fbx"));
    OK(flexor_document_export(document, "lift.bvh"));
    OK(flexor_document_export(document, "lift.vrma"));
    settings.has_reduce = 1;
    settings.reduce = -1;
    FAILS(INVALID, flexor_document_set_bake_settings(document, &settings));
    OK(flexor_document_save(document, "lift.shot"));
    CHECK(!info_of(document).is_dirty);

    OK(flexor_document_open("lift.fbx", NULL, &reopened));
    OK(flexor_document_set_base_clip(reopened, 0, 1));
    AT(handle_at(reopened, 0.5f * info_of(reopened).fps, "arm.L.wrist"), 0.3f, 1.3f, 0.3f);
    OK(flexor_document_free(reopened));

    OK(flexor_document_open("lift.shot", NULL, &reopened));
    AT(handle_at(reopened, 5, "arm.L.wrist"), 0.3f, 1.3f, 0.3f);
    OK(flexor_document_free(reopened));
    OK(flexor_document_open("levée.glb", NULL, &reopened));
    OK(flexor_document_find_clip(reopened, "lift", &index));
    OK(flexor_document_clip(reopened, index, &clip));
    OK(flexor_document_set_base_clip(reopened, index, 1));
    AT(handle_at(reopened, 0.5f * info_of(reopened).fps, "arm.L.wrist"), 0.3f, 1.3f, 0.3f);
    OK(flexor_document_clear_base_clip(reopened));
    CHECK(info_of(reopened).last_frame == 0);

    FlexorEdit reset[] = {edit(0, "pose", FLEXOR_OPERATION_DELETE_KEY, vec(0, 0, 0)),
                          edit(10, "pose", FLEXOR_OPERATION_DELETE_KEY, vec(0, 0, 0))};
    OK(flexor_document_apply(document, reset, 2));
    OK(flexor_document_fit_clip(document, reopened, index));
    WITHIN(distance(handle_at(document, 10, "arm.L.wrist"), vec(0.3f, 1.4f, 0.3f)), 0, 0.01f);
    OK(flexor_document_free(reopened));
    plays_the_lift(clip);
}

static void checking(void) {
    uint32_t faults = 9;
    OK(flexor_document_clear_base_clip(document));
    OK(flexor_document_check(document, &faults));
    CHECK(faults == 0);
    OK(flexor_document_apply_script(document, "slide.toml",
                                    "edit = [{ frame = 0, on = 'leg.L', key = true, ease = 'linear' },\n"
                                    "{ frame = 10, on = 'leg.L.ankle', move_by = [0.06, 0, 0] }]"));
    float before = distance(handle_at(document, 1, "leg.L.ankle"), handle_at(document, 9, "leg.L.ankle"));
    OK(flexor_document_check(document, &faults));
    CHECK(faults == 1 && strstr(warnings(), "slides") != NULL);
    OK(flexor_document_lock_feet(document));
    float after = distance(handle_at(document, 1, "leg.L.ankle"), handle_at(document, 9, "leg.L.ankle"));
    CHECK(before > 0.04f && after < 0.001f);
}

static void import_settings(void) {
    FILE *file = fopen("stick.bvh", "w");
    fputs("HIERARCHY\nROOT foot { OFFSET 0 0 0 CHANNELS 3 Xrotation Yrotation Zrotation\n"
          "JOINT top { OFFSET 0 0 150 CHANNELS 3 Xrotation Yrotation Zrotation\n"
          "End Site { OFFSET 0 0 10 } } }\nMOTION\nFrames: 1\nFrame Time: 0.1\n0 0 0 0 0 0\n", file);
    fclose(file);
    FlexorOpenOptions options = flexor_open_options_defaults();
    FlexorDocument *stick = NULL;
    FlexorSprings *springs = NULL;
    options.unit = 0.01f;
    options.up = FLEXOR_UP_Z;
    FAILS(FILE, flexor_document_open("missing.bvh", &options, &stick));
    SAYS("missing.bvh");
    OK(flexor_document_open("stick.bvh", &options, &stick));
    NEAR(handle_at(stick, 0, "bone:top").y - handle_at(stick, 0, "bone:foot").y, 1.5f);
    FAILS(NOT_FOUND, flexor_document_springs(stick, &springs));
    OK(flexor_document_free(stick));
}

/* One node, whose mesh has a morph target that moves nothing. */
static void the_face(void) {
    FlexorDocument *head = NULL;
    FlexorClip *clip = NULL;
    FlexorEdit smile = flexor_edit_defaults();
    const char *name = "";
    uint32_t count = 0;
    float value = 0;
    FILE *file = fopen("head.gltf", "w");
    CHECK(file != NULL);
    fputs("{\"asset\": {\"version\": \"2.0\"}, \"nodes\": [{\"mesh\": 0}], \"meshes\": [{\"primitives\": "
          "[{\"attributes\": {}, \"targets\": [{}]}], \"extras\": {\"targetNames\": [\"smile\"]}}]}",
          file);
    fclose(file);
    OK(flexor_document_open("head.gltf", NULL, &head));
    smile.on = "face";
    smile.operation = FLEXOR_OPERATION_SET;
    smile.name = "smile";
    smile.value = 0.75f;
    OK(flexor_document_apply(head, &smile, 1));
    OK(flexor_document_face_count(head, &count));
    OK(flexor_document_face_setting(head, 0, 0, &name, &value));
    CHECK(count == 1 && !strcmp(name, "smile") && value == 0.75f);
    FAILS(OUT_OF_RANGE, flexor_document_face_setting(head, 1, 0, &name, &value));
    OK(flexor_document_bake(head, &clip));
    value = 0;
    OK(flexor_clip_sample_named(clip, "smile", 0, &value));
    CHECK(value == 0.75f);
    FAILS(NOT_FOUND, flexor_clip_sample_named(clip, "frown", 0, &value));
    OK(flexor_clip_free(clip));
    OK(flexor_document_free(head));
}

/* The mannequin has the arms and the head that the sample pack's figure lacks. */
static void an_actor(void) {
    FlexorPack *pack;
    FlexorActor *actor;
    FlexorPackInfo info = flexor_pack_info_defaults();
    OK(flexor_document_pack(document, &pack));
    OK(flexor_pack_info(pack, &info));
    OK(flexor_actor_new(pack, NULL, &actor));
    OK(flexor_pack_free(pack));

    FlexorHandGoal goal = flexor_hand_goal_defaults();
    FlexorOutcome outcome = flexor_outcome_defaults();
    FlexorTransform place = at(10, 0, 0), grip;
    goal.grip = at(10.3f, 1.3f, 0.3f);
    OK(flexor_actor_teleport(actor, &place));
    OK(flexor_actor_reach(actor, FLEXOR_HAND_LEFT, &goal));
    OK(flexor_actor_look_at(actor, vec(1010, 1.6f, 2000)));
    for (int frame = 0; frame < 30; frame++) OK(flexor_actor_update(actor, 0.1f, NULL, NULL));
    OK(flexor_actor_grip(actor, FLEXOR_HAND_LEFT, &grip, &outcome));
    WITHIN(distance(grip.translation, goal.grip.translation), 0, 0.005f);
    CHECK(outcome.reach == FLEXOR_REACH_REACHED);
    OK(flexor_actor_pose(actor, pose));
    FlexorVec3 gaze = facing_of(skeleton, pose, info.head);
    WITHIN(gaze.x / gaze.z, 0.5f, 0.01f);

    OK(flexor_actor_let_go(actor, FLEXOR_HAND_LEFT));
    OK(flexor_actor_stop_looking(actor));
    for (int frame = 0; frame < 30; frame++) OK(flexor_actor_update(actor, 0.1f, NULL, NULL));
    OK(flexor_actor_grip(actor, FLEXOR_HAND_LEFT, &grip, &outcome));
    CHECK(outcome.reach == FLEXOR_REACH_SKIPPED && grip.translation.z < 0.2f);
    OK(flexor_actor_pose(actor, pose));
    AT(facing_of(skeleton, pose, info.head), 0, 0, 1);
    OK(flexor_actor_free(actor));
}

void test_documents(void) {
    OK(flexor_document_open("demo:mannequin", NULL, &document));
    OK(flexor_document_skeleton(document, &skeleton));
    pose = new_pose(skeleton);
    the_rig();
    the_parts();
    an_actor();
    editing();
    writing();
    checking();
    import_settings();
    the_face();
    OK(flexor_pose_free(pose));
    OK(flexor_skeleton_free(skeleton));
    OK(flexor_document_free(document));
}
