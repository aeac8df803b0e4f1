/* Packs, actors and crowds, on the sample that crates/flexor/tests/packs.rs describes. It has legs, a
 * head and a ragdoll, and no arms. */
#include <stdio.h>

#include "check.h"

enum { PELVIS = 0, ANKLE = 3, RIGHT_ANKLE = 7, SKULL = 11, BONES = 12, BODIES = 4, ACTORS = 21 };
enum { KICK, CORNER };

static uint8_t bytes[8192];
static size_t size;
static FlexorPack *pack;
static FlexorSkeleton *skeleton;
static FlexorPose *pose;

static void loading(void) {
    FILE *file = fopen(SAMPLE_PACK, "rb");
    CHECK(file != NULL);
    size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);

    FAILS(FILE, flexor_pack_new(bytes, size - 1, &pack));
    SAYS("cut short");
    FAILS(FILE, flexor_pack_new(NULL, 0, &pack));
    FAILS(NULL, flexor_pack_new(NULL, size, &pack));
    bytes[8] = 99;
    FAILS(FILE, flexor_pack_new(bytes, size, &pack));
    SAYS("version 99");
    bytes[8] = 1;
    OK(flexor_pack_new(bytes, size, &pack));
    memset(bytes, 0, size);
    OK(flexor_skeleton_new_from_pack(pack, &skeleton));
    pose = new_pose(skeleton);
}

static void the_parts(void) {
    FlexorPackInfo info = flexor_pack_info_defaults();
    OK(flexor_pack_info(pack, &info));
    CHECK(info.bone_count == BONES && info.skin_count == 1 && info.morph_count == 2);
    CHECK(info.clip_count == 2 && info.body_count == BODIES && info.hips == PELVIS && info.head == SKULL);
    AT(info.forward, 0, 0, 1);

    FlexorSkin *skin;
    FlexorSprings *springs;
    FlexorRagdoll *ragdoll;
    FlexorRagdollInfo bodies = flexor_ragdoll_info_defaults();
    uint32_t joints = 0;
    FAILS(OUT_OF_RANGE, flexor_skin_new_from_pack(pack, 1, &skin));
    OK(flexor_skin_new_from_pack(pack, 0, &skin));
    OK(flexor_springs_new_from_pack(pack, &springs));
    OK(flexor_ragdoll_new_from_pack(pack, &ragdoll));
    OK(flexor_skin_joint_count(skin, &joints));
    OK(flexor_ragdoll_info(ragdoll, &bodies));
    CHECK(joints == 3 && bodies.mass == 32);
    OK(flexor_skin_free(skin));
    OK(flexor_springs_free(springs));
    OK(flexor_ragdoll_free(ragdoll));

    FlexorMorph morph = flexor_morph_defaults();
    OK(flexor_pack_morph(pack, 0, &morph));
    CHECK(!strcmp(morph.name, "frown") && morph.bone == SKULL && morph.weight == 0.25f);
}

static void the_clips(void) {
    uint32_t index = 0;
    FlexorPackClip clip = flexor_pack_clip_defaults();
    FAILS(NOT_FOUND, flexor_pack_find_clip(pack, "walk", &index));
    OK(flexor_pack_find_clip(pack, "corner", &index));
    OK(flexor_pack_clip(pack, index, &clip));
    CHECK(!strcmp(clip.name, "corner") && clip.looping && clip.seconds == 2);
    CHECK(clip.contact_count == 2 && clip.event_count == 3);
    AT(clip.velocity, 0, 0, 1.5f);

    FlexorContact contacts[2];
    FlexorEvent events[3];
    OK(flexor_pack_contacts(pack, CORNER, contacts, 2));
    CHECK(contacts[1].foot == RIGHT_ANKLE && contacts[1].start == 1.5f && contacts[1].end == 2.5f);
    FAILS(CAPACITY, flexor_pack_events(pack, CORNER, events, 2));
    OK(flexor_pack_events(pack, CORNER, events, 3));
    CHECK(!strcmp(events[2].name, "end") && events[2].seconds == 2);

    FlexorPack *changed;
    FAILS(INVALID, flexor_pack_new_with_event(pack, KICK, 9, "hit", &changed));
    OK(flexor_pack_new_with_event(pack, KICK, 1, "hit", &changed));
    OK(flexor_pack_events(changed, KICK, events, 1));
    CHECK(!strcmp(events[0].name, "hit"));
    OK(flexor_pack_free(changed));

    /* The pelvis is 0.1 down in the middle of each clip. */
    FlexorTransform travel;
    OK(flexor_pack_sample(pack, CORNER, 3, 0.5f, pose));
    AT(local_of(pose, PELVIS).translation, 0, 0.95f, 0);
    FAILS(OUT_OF_RANGE, flexor_pack_sample(pack, 2, 0, 1, pose));
    OK(flexor_pack_travel(pack, CORNER, 0, 4, &travel));
    AT(travel.translation, 3, 0, 3);
}

static FlexorActor *new_actor(void) {
    FlexorActor *actor = NULL;
    OK(flexor_actor_new(pack, NULL, &actor));
    return actor;
}

static FlexorActorInfo info_of(const FlexorActor *actor) {
    FlexorActorInfo info = flexor_actor_info_defaults();
    OK(flexor_actor_info(actor, &info));
    return info;
}

/* In model space. */
static FlexorVec3 joint_of(const FlexorActor *actor, FlexorBone bone) {
    FlexorMatrix matrices[BONES];
    OK(flexor_actor_model_matrices(actor, matrices, BONES));
    return vec(matrices[bone].m[12], matrices[bone].m[13], matrices[bone].m[14]);
}

static void run(FlexorActor *actor, int tenths, float *step) {
    while (tenths--) OK(flexor_actor_update(actor, 0.1f, step ? step_query : NULL, step));
}

static void playing(void) {
    FlexorActor *actor = new_actor();
    const char *warnings = NULL, *gaits[] = {"kick", "corner"};
    OK(flexor_actor_warnings(actor, &warnings));
    CHECK(!strcmp(warnings, ""));
    FAILS(INVALID, flexor_actor_play(actor, NULL, "walk", NULL));
    SAYS("walk");
    FAILS(NOT_FOUND, flexor_actor_play(actor, "arms", "kick", NULL));

    OK(flexor_actor_play(actor, NULL, "corner", NULL));
    OK(flexor_actor_update(actor, 1, NULL, NULL));
    FlexorActorInfo info = info_of(actor);
    CHECK(!strcmp(info.playing, "corner") && info.seconds == 1 && info.event_count == 2);
    AT(info.placement.translation, 0, 0, 1.5f);
    AT(info.root_motion.translation, 0, 0, 1.5f);
    FlexorEvent event;
    OK(flexor_actor_event(actor, 1, &event));
    CHECK(event.seconds == 0.5f && !strncmp(event.name, "tap", 3));
    FAILS(OUT_OF_RANGE, flexor_actor_event(actor, 2, &event));

    FlexorPlay once = flexor_play_defaults();
    FlexorMatrix skinning[3];
    float weights[2];
    once.ending = FLEXOR_ENDING_RETURN;
    once.fade = 0;
    OK(flexor_actor_play(actor, NULL, "kick", &once));
    run(actor, 10, NULL);
    OK(flexor_actor_morph_weights(actor, weights, 2));
    NEAR(weights[1], 0.5f);
    OK(flexor_actor_skinning_matrices(actor, 0, skinning, 3));
    WITHIN(skinning[2].m[13], -0.1f, 1e-3f);
    FAILS(CAPACITY, flexor_actor_skinning_matrices(actor, 0, skinning, 2));
    CHECK(info_of(actor).has_one_shot);
    run(actor, 11, NULL);
    CHECK(!strcmp(info_of(actor).playing, "corner"));

    FAILS(INVALID, flexor_actor_add_gaits(actor, "kick", gaits, 2));
    OK(flexor_actor_add_gaits(actor, "move", gaits, 2));
    OK(flexor_actor_play(actor, NULL, "move", NULL));
    FAILS(OUT_OF_RANGE, flexor_actor_set_speed(actor, -1));
    OK(flexor_actor_set_speed(actor, 3));
    run(actor, 30, NULL);
    CHECK(!strcmp(info_of(actor).playing, "move"));
    WITHIN(distance(info_of(actor).root_motion.translation, vec(0, 0, 0)), 0.3f, 0.01f);
    OK(flexor_actor_free(actor));
}

static void over_the_programs_pose(void) {
    FlexorActor *actor = new_actor();
    FlexorLayer layer = flexor_layer_defaults();
    FlexorTransform raised = at(0, 1.5f, 0);
    layer.additive = 1;
    OK(flexor_actor_add_layer(actor, "dip", &layer, NULL));
    OK(flexor_pose_set(pose, PELVIS, &raised, 1));
    OK(flexor_actor_set_pose(actor, pose));
    OK(flexor_actor_set_grounded(actor, 0));
    OK(flexor_actor_set_wind(actor, vec(0, 0, 1)));
    OK(flexor_actor_play(actor, "dip", "kick", NULL));
    OK(flexor_actor_set_weight(actor, "dip", 0.5f));
    run(actor, 10, NULL);
    OK(flexor_actor_pose(actor, pose));
    AT(local_of(pose, PELVIS).translation, 0, 1.45f, 0);
    OK(flexor_actor_stop(actor, "dip", 0));
    run(actor, 1, NULL);
    AT(joint_of(actor, PELVIS), 0, 1.5f, 0);
    OK(flexor_actor_free(actor));
}

static void standing_and_falling(void) {
    FlexorActorSettings settings = flexor_actor_settings_defaults();
    FlexorActor *actor;
    FlexorTransform place = at(0, 0, 5), grip;
    FlexorHandGoal goal = flexor_hand_goal_defaults();
    float step = 0.2f;
    settings.movement = FLEXOR_MOVEMENT_PROGRAM;
    OK(flexor_actor_new(pack, &settings, &actor));
    FAILS(NOT_FOUND, flexor_actor_reach(actor, FLEXOR_HAND_LEFT, &goal));
    FAILS(NOT_FOUND, flexor_actor_grip(actor, FLEXOR_HAND_LEFT, &grip, NULL));
    FAILS(OUT_OF_RANGE, flexor_actor_let_go(actor, 2));

    /* After half a turn it is the right foot that is over the step. */
    OK(flexor_actor_teleport(actor, &place));
    OK(flexor_actor_turn(actor, PI));
    run(actor, 20, &step);
    WITHIN(joint_of(actor, RIGHT_ANKLE).y - joint_of(actor, ANKLE).y, step, 0.01f);
    OK(flexor_actor_set_placement(actor, &place));
    run(actor, 20, NULL);

    FlexorRigidState bodies[BODIES] = {0};
    FAILS(INVALID, flexor_actor_get_up(actor, "kick", NULL, NULL, NULL, NULL));
    FAILS(INVALID, flexor_actor_set_bodies(actor, bodies, BODIES));
    FAILS(CAPACITY, flexor_actor_fall(actor, bodies, BODIES - 1));
    CHECK(info_of(actor).control == FLEXOR_CONTROL_ANIMATED);
    OK(flexor_actor_fall(actor, bodies, BODIES));
    WITHIN(bodies[0].position.z, 5, 0.01f);
    for (int body = 0; body < BODIES; body++) bodies[body].position.x += 3;
    FAILS(MISMATCH, flexor_actor_set_bodies(actor, bodies, BODIES - 1));
    OK(flexor_actor_set_bodies(actor, bodies, BODIES));
    run(actor, 5, NULL);
    CHECK(info_of(actor).control == FLEXOR_CONTROL_FALLEN);
    OK(flexor_actor_get_up(actor, "kick", NULL, NULL, NULL, &place));
    WITHIN(place.translation.x, 3, 0.05f);
    CHECK(info_of(actor).control == FLEXOR_CONTROL_GETTING_UP);
    run(actor, 25, NULL);
    CHECK(info_of(actor).control == FLEXOR_CONTROL_ANIMATED);
    OK(flexor_actor_free(actor));
}

/* Each actor stands on a floor of its own. */
static void own_floor(void *user, const FlexorProbe *probe, FlexorHit *hit) {
    uint32_t index = user ? *(uint32_t *)user : probe->actor;
    hit->found = 1;
    hit->point = vec(probe->origin.x, 0.01f * (float)index, probe->origin.z);
}

static void crowds(void) {
    FlexorActor *first = new_actor(), *stranger = new_actor(), *actors[ACTORS], *twins[ACTORS];
    FlexorCrowd *crowd;
    OK(flexor_crowd_new(first, &crowd));
    for (int i = 0; i < ACTORS; i++) {
        OK(flexor_actor_clone(first, &actors[i]));
        OK(flexor_actor_clone(first, &twins[i]));
        OK(flexor_actor_play(actors[i], NULL, i % 2 ? "kick" : "corner", NULL));
        OK(flexor_actor_update(actors[i], 0.05f * (float)i, NULL, NULL));
        OK(flexor_actor_copy(twins[i], actors[i]));
    }
    FAILS(MISMATCH, flexor_actor_copy(stranger, first));

    FlexorActor *last = actors[ACTORS - 1];
    actors[ACTORS - 1] = actors[0];
    FAILS(BUSY, flexor_crowd_update(crowd, actors, ACTORS, 0.1f, own_floor, NULL));
    SAYS("twice");
    actors[ACTORS - 1] = NULL;
    FAILS(NULL, flexor_crowd_update(crowd, actors, ACTORS, 0.1f, own_floor, NULL));
    SAYS("actors[20]");
    actors[ACTORS - 1] = last;
    OK(flexor_crowd_update(crowd, NULL, 0, 0.1f, NULL, NULL));

    for (int frame = 0; frame < 10; frame++) {
        OK(flexor_crowd_update(crowd, actors, ACTORS, 0.1f, own_floor, NULL));
        for (uint32_t i = 0; i < ACTORS; i++) OK(flexor_actor_update(twins[i], 0.1f, own_floor, &i));
    }
    for (int i = 0; i < ACTORS; i++) {
        FlexorMatrix together[BONES], alone[BONES];
        OK(flexor_actor_model_matrices(actors[i], together, BONES));
        OK(flexor_actor_model_matrices(twins[i], alone, BONES));
        CHECK(!memcmp(together, alone, sizeof alone));
        WITHIN(info_of(actors[i]).placement.translation.y, 0.01f * (float)(i - 1), 2e-3f);
        OK(flexor_actor_free(actors[i]));
        OK(flexor_actor_free(twins[i]));
    }
    OK(flexor_actor_free(first));
    OK(flexor_actor_free(stranger));
    OK(flexor_crowd_free(crowd));
}

void test_packs(void) {
    loading();
    the_parts();
    the_clips();
    playing();
    over_the_programs_pose();
    standing_and_falling();
    crowds();
    OK(flexor_pose_free(pose));
    OK(flexor_skeleton_free(skeleton));
    OK(flexor_pack_free(pack));
}
