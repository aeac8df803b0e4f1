/* A character from a pack in memory walks, climbs stairs, looks, runs with a weapon in both hands,
 * is knocked down and gets up. It needs only the run time.
 *
 *     flexor bake Knight.glb -o hero.flexor
 *     hero hero.flexor Idle Walking_A Running_B 2H_Melee_Idle Lie_StandUp
 */
#include <flexor.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define FRAME (1.0f / 30)
#define MOST_BODIES 64

/* Five stairs lead along +Z to a landing. */
#define FOOT_OF_STAIRS 1.0f
#define TREAD 0.4f
#define RISE 0.12f
#define STAIRS 5

static void must(FlexorStatus status) {
    if (status == FLEXOR_OK) return;
    fprintf(stderr, "%s\n", flexor_error_message());
    exit(EXIT_FAILURE);
}

/* ---- What a game engine would supply: files, ray casts and physics. ---- */

static FlexorPack *load(const char *path) {
    FILE *file = fopen(path, "rb");
    long size = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    uint8_t *bytes = size < 0 ? NULL : malloc((size_t)size + 1);
    if (!bytes) {
        perror(path);
        exit(EXIT_FAILURE);
    }
    rewind(file);
    size_t count = fread(bytes, 1, (size_t)size, file);
    fclose(file);

    FlexorPack *pack;
    must(flexor_pack_new(bytes, count, &pack));
    free(bytes);
    return pack;
}

static float ground_height(float z) {
    return RISE * fminf(fmaxf(ceilf((z - FOOT_OF_STAIRS) / TREAD), 0), STAIRS);
}

/* An actor's rays go straight down. */
static void cast_ray(void *user, const FlexorProbe *probe, FlexorHit *hit) {
    (void)user;
    hit->point = probe->origin;
    hit->point.y = ground_height(probe->origin.z);
    hit->found = hit->point.y <= probe->origin.y && probe->origin.y - hit->point.y <= probe->length;
}

/* In place of a physics engine, the body topples backward in one piece, about a line along X through
 * `heels`. A game makes the bodies and joints that flexor_ragdoll_new_from_pack describes. */
static FlexorRigidState toppled(FlexorRigidState body, FlexorVec3 heels, float angle) {
    float height = body.position.y - heels.y, ahead = body.position.z - heels.z;
    float back_thickness = 0.15f * sinf(angle);
    body.position.y = heels.y + height * cosf(angle) + ahead * sinf(angle) + back_thickness;
    body.position.z = heels.z - height * sinf(angle) + ahead * cosf(angle);

    float s = -sinf(angle / 2), c = cosf(angle / 2);
    FlexorQuat q = body.rotation;
    body.rotation = (FlexorQuat){c * q.x + s * q.w, c * q.y - s * q.z, c * q.z + s * q.y, c * q.w - s * q.x};
    return body;
}

/* ---- The game. ---- */

static FlexorActor *hero;
static FlexorActorInfo now;
static FlexorMatrix *matrices;
static uint32_t joint_count, footfalls;

static void next_frame(void) {
    must(flexor_actor_update(hero, FRAME, cast_ray, NULL));
    must(flexor_actor_info(hero, &now));
    /* A game would draw the mesh at now.placement with these, and play a sound for each event. */
    if (joint_count) must(flexor_actor_skinning_matrices(hero, 0, matrices, joint_count));
    footfalls += now.event_count;
}

static float speed_of(const FlexorPack *pack, const char *clip) {
    FlexorPackClip info = flexor_pack_clip_defaults();
    uint32_t index;
    must(flexor_pack_find_clip(pack, clip, &index));
    must(flexor_pack_clip(pack, index, &info));
    return hypotf(info.velocity.x, info.velocity.z);
}

static void climb_and_look(float speed) {
    must(flexor_actor_play(hero, NULL, "move", NULL));
    must(flexor_actor_set_speed(hero, speed));
    for (int frame = 0; frame < 600 && now.placement.translation.z < 4; frame++) {
        must(flexor_actor_look_at(hero, (FlexorVec3){2, 2, now.placement.translation.z + 2}));
        next_frame();
    }
    must(flexor_actor_stop_looking(hero));
    printf("walked up to a height of %.2f\n", now.placement.translation.y);
}

static void run_with_weapon(float speed, const char *guard) {
    FlexorHandGoal on_handle = flexor_hand_goal_defaults();
    on_handle.hold = FLEXOR_HOLD_HANDLE;
    on_handle.distance = -0.15f;
    must(flexor_actor_play(hero, "arms", guard, NULL));
    must(flexor_actor_reach(hero, FLEXOR_HAND_LEFT, &on_handle));
    must(flexor_actor_set_speed(hero, speed));
    float start = now.placement.translation.z;
    for (int frame = 0; frame < 60; frame++) next_frame();

    FlexorTransform left, right;
    must(flexor_actor_grip(hero, FLEXOR_HAND_LEFT, &left, NULL));
    must(flexor_actor_grip(hero, FLEXOR_HAND_RIGHT, &right, NULL));
    FlexorVec3 a = left.translation, b = right.translation;
    printf("ran %.1f with the fists %.2f apart\n", now.placement.translation.z - start,
           hypotf(hypotf(a.x - b.x, a.y - b.y), a.z - b.z));
}

static void fall_and_get_up(uint32_t body_count, const char *clip) {
    FlexorRigidState standing[MOST_BODIES], falling[MOST_BODIES];
    FlexorVec3 heels = now.placement.translation;
    must(flexor_actor_fall(hero, standing, MOST_BODIES));
    must(flexor_actor_let_go(hero, FLEXOR_HAND_LEFT));
    must(flexor_actor_stop(hero, "arms", 0));
    must(flexor_actor_set_speed(hero, 0));
    for (int frame = 1; frame <= 30; frame++) {
        float seconds = (float)frame * FRAME, angle = fminf(3 * seconds * seconds, 1.57f);
        for (uint32_t body = 0; body < body_count; body++) falling[body] = toppled(standing[body], heels, angle);
        must(flexor_actor_set_bodies(hero, falling, body_count));
        next_frame();
    }
    printf("lay face %s\n", now.face_up ? "up" : "down");

    must(flexor_actor_get_up(hero, clip, NULL, cast_ray, NULL, NULL));
    do next_frame();
    while (now.control == FLEXOR_CONTROL_GETTING_UP);
    printf("got up at a height of %.2f, after %u footfalls\n", now.placement.translation.y, (unsigned)footfalls);
}

int main(int count, char **arguments) {
    if (count != 7) {
        fputs("usage: hero PACK IDLE WALK RUN GUARD GET_UP, where all but the first are clips\n", stderr);
        return EXIT_FAILURE;
    }
    const char *gaits[] = {arguments[2], arguments[3], arguments[4]};
    FlexorPack *pack = load(arguments[1]);
    FlexorPackInfo info = flexor_pack_info_defaults();
    must(flexor_pack_info(pack, &info));
    if (info.skin_count) {
        FlexorSkin *skin;
        must(flexor_skin_new_from_pack(pack, 0, &skin));
        must(flexor_skin_joint_count(skin, &joint_count));
        flexor_skin_free(skin);
        matrices = calloc(joint_count, sizeof *matrices);
    }

    FlexorLayer arms = flexor_layer_defaults();
    arms.upper_body = 1;
    now = flexor_actor_info_defaults();
    must(flexor_actor_new(pack, NULL, &hero));
    must(flexor_actor_add_gaits(hero, "move", gaits, 3));
    must(flexor_actor_add_layer(hero, "arms", &arms, NULL));

    climb_and_look(speed_of(pack, gaits[1]));
    run_with_weapon(speed_of(pack, gaits[2]), arguments[5]);
    fall_and_get_up(info.body_count, arguments[6]);

    free(matrices);
    flexor_actor_free(hero);
    flexor_pack_free(pack);
    return EXIT_SUCCESS;
}
