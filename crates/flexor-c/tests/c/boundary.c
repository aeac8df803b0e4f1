/* What all functions share: errors, structs of other releases, and threads. */
#include <pthread.h>
#include <stdlib.h>

#include "check.h"

static void errors(const FlexorSkeleton *biped, const FlexorSolver *leg, FlexorPose *pose) {
    FlexorGoal goal = goal_at(0.1f, 0.3f, 0);
    FAILS(NULL, flexor_solver_solve(NULL, pose, &goal, NULL));
    CHECK(!strcmp(flexor_error_message(), "flexor_solver_solve: solver is NULL"));
    FAILS(NULL, flexor_solver_solve(leg, NULL, &goal, NULL));
    FAILS(NULL, flexor_solver_solve(leg, pose, NULL, NULL));
    FAILS(NULL, flexor_pose_new(biped, NULL));
    FAILS(NULL, flexor_pose_get(pose, 0, NULL, 1));
    FAILS(MISMATCH, flexor_solver_solve((const FlexorSolver *)biped, pose, &goal, NULL));
    SAYS("solver is not a FlexorSolver");
    FAILS(MISMATCH, flexor_clip_free((FlexorClip *)pose));
    FAILS(BUSY, flexor_pose_blend(pose, pose, 0.5f, NULL));
    OK(flexor_pose_free(NULL));

    goal.pole.y = NAN;
    FAILS(NOT_FINITE, flexor_solver_solve(leg, pose, &goal, NULL));
    SAYS("goal.pole is [0, NaN, 0]");
    goal = goal_at(1e30f, 0, 0);
    FAILS(OUT_OF_RANGE, flexor_solver_solve(leg, pose, &goal, NULL));
    goal = goal_at(0.1f, 0.3f, 0);
    goal.weight = 1.5f;
    FAILS(OUT_OF_RANGE, flexor_solver_solve(leg, pose, &goal, NULL));
    goal.weight = 1;
    goal.rotation.w = 0;
    FAILS(INVALID, flexor_solver_solve(leg, pose, &goal, NULL));
    goal.rotation.w = 1;
    FlexorOutcome unset = {0};
    FAILS(STRUCT_SIZE, flexor_solver_solve(leg, pose, &goal, &unset));
    AT(position_of(biped, pose, ANKLE_L), 0.1f, 0.1f, 0);

    /* As many bones as the rope, but not its shape. */
    FlexorSkeleton *rope = new_rope(), *fan = NULL;
    const FlexorTransform rest[] = {at(0, 0, 0), at(1, 0, 0), at(0, 1, 0), at(0, 0, 1)};
    OK(flexor_skeleton_new((const FlexorBone[]){-1, 0, 0, 0}, rest, NULL, 4, &fan));
    FlexorPose *of_rope = new_pose(rope), *of_fan = new_pose(fan);
    FAILS(MISMATCH, flexor_solver_solve(leg, of_rope, &goal, NULL));
    SAYS("pose was made for a skeleton of 4 bones, not 10");
    FAILS(MISMATCH, flexor_pose_copy(of_rope, of_fan));
    OK(flexor_skeleton_free(rope));
    OK(flexor_skeleton_free(fan));
    OK(flexor_pose_reset(of_rope));
    OK(flexor_pose_free(of_rope));
    OK(flexor_pose_free(of_fan));
}

/* The structs are on the heap at their exact sizes, where valgrind sees any access past them. */
static void older_structs(const FlexorSkeleton *biped, const FlexorSolver *leg, FlexorPose *pose) {
    const uint32_t goal_size = offsetof(FlexorGoal, weight), outcome_size = offsetof(FlexorOutcome, miss);
    unsigned char *goal = malloc(goal_size);
    int32_t *outcome = malloc(outcome_size);
    OK(flexor_goal_init((FlexorGoal *)goal, goal_size));
    OK(flexor_outcome_init((FlexorOutcome *)outcome, outcome_size));
    memcpy(goal + offsetof(FlexorGoal, position), &(FlexorVec3){0.1f, 0.3f, 0}, sizeof(FlexorVec3));
    OK(flexor_solver_solve(leg, pose, (FlexorGoal *)goal, (FlexorOutcome *)outcome));
    CHECK(outcome[0] == (int32_t)outcome_size && outcome[1] == FLEXOR_REACH_REACHED);
    AT(position_of(biped, pose, ANKLE_L), 0.1f, 0.3f, 0);
    FAILS(STRUCT_SIZE, flexor_goal_init((FlexorGoal *)goal, goal_size - 4));
    free(goal);
    free(outcome);
}

static void newer_structs(const FlexorSkeleton *biped, const FlexorSolver *leg, FlexorPose *pose) {
    struct { FlexorGoal known; float added[2]; } goal;
    struct { FlexorOutcome known; uint32_t added; } outcome;
    memset(&goal, 0xff, sizeof goal);
    OK(flexor_goal_init(&goal.known, sizeof goal));
    CHECK(goal.known.size == sizeof goal && goal.known.weight == 1 && goal.added[1] == 0);
    OK(flexor_outcome_init(&outcome.known, sizeof outcome));
    goal.known.position = vec(0.1f, 0.4f, 0);
    outcome.added = 7;
    OK(flexor_solver_solve(leg, pose, &goal.known, &outcome.known));
    CHECK(outcome.known.reach == FLEXOR_REACH_REACHED && outcome.added == 0);
    AT(position_of(biped, pose, ANKLE_L), 0.1f, 0.4f, 0);
    goal.added[1] = 1;
    FAILS(STRUCT_SIZE, flexor_solver_solve(leg, pose, &goal.known, NULL));
    SAYS("newer than Flexor " FLEXOR_VERSION);

    /* The items of an array lie as far apart as their size says, in and out. */
    struct { FlexorLimits known; uint32_t added[3]; } limits[3];
    for (int i = 0; i < 3; i++) OK(flexor_limits_init(&limits[i].known, sizeof limits[i]));
    FlexorHumanoidPart part = flexor_humanoid_part_defaults();
    part.part = FLEXOR_BODY_PART_LEG;
    part.bones = (const FlexorBone[]){HIP_L, KNEE_L, ANKLE_L};
    part.bone_count = 3;
    OK(flexor_humanoid_limits(biped, &part, 1, NULL, &limits[0].known, 3));
    CHECK(limits[2].known.bone == ANKLE_L);
    FlexorLimiter *limiter = NULL;
    OK(flexor_limiter_new(biped, &limits[0].known, 3, &limiter));
    OK(flexor_limiter_free(limiter));
    limits[2].known.swing = 3;
    FAILS(OUT_OF_RANGE, flexor_limiter_new(biped, &limits[0].known, 3, &limiter));
    SAYS("limits[2].swing is 3, which is no FlexorSwing");
    limits[1].known = flexor_limits_defaults();
    FAILS(STRUCT_SIZE, flexor_limiter_new(biped, &limits[0].known, 3, &limiter));
}

typedef struct {
    const FlexorSolver *leg;
    FlexorPose *pose;
    float height;
    int sound;
} Job;

static void *work(void *argument) {
    Job *job = argument;
    FlexorGoal goal = goal_at(0.1f, job->height, 0);
    job->sound = *flexor_error_message() == '\0';
    for (int i = 0; i < 50; i++) {
        job->sound &= flexor_pose_reset(job->pose) == FLEXOR_OK;
        job->sound &= flexor_solver_solve(job->leg, job->pose, &goal, NULL) == FLEXOR_OK;
    }
    job->sound &= flexor_pose_reset(NULL) == FLEXOR_ERROR_NULL;
    return NULL;
}

static void threads_share_a_solver(const FlexorSkeleton *biped, const FlexorSolver *leg) {
    Job jobs[4];
    pthread_t threads[4];
    for (int i = 0; i < 4; i++) jobs[i] = (Job){leg, new_pose(biped), 0.2f + 0.1f * i, 0};
    FAILS(NULL, flexor_pose_copy(jobs[0].pose, NULL));
    for (int i = 0; i < 4; i++) CHECK(!pthread_create(&threads[i], NULL, work, &jobs[i]));
    for (int i = 0; i < 4; i++) CHECK(!pthread_join(threads[i], NULL) && jobs[i].sound);
    SAYS("flexor_pose_copy: source is NULL");
    for (int i = 0; i < 4; i++) {
        AT(position_of(biped, jobs[i].pose, ANKLE_L), 0.1f, jobs[i].height, 0);
        OK(flexor_pose_free(jobs[i].pose));
    }
}

void test_boundary(void) {
    CHECK(!strcmp(flexor_version(), FLEXOR_VERSION));
    FlexorSkeleton *biped = new_biped();
    CHECK(allocations_since() > 0);
    FlexorSolver *leg = new_leg(biped, HIP_L);
    FlexorPose *pose = new_pose(biped);
    errors(biped, leg, pose);
    older_structs(biped, leg, pose);
    newer_structs(biped, leg, pose);
    threads_share_a_solver(biped, leg);
    OK(flexor_pose_free(pose));
    OK(flexor_solver_free(leg));
    OK(flexor_skeleton_free(biped));
}
