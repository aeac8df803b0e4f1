#include "check.h"

/* Solves from rest, and frees the solver. */
static FlexorOutcome solve_once(FlexorSolver *solver, FlexorPose *pose, FlexorGoal goal) {
    FlexorOutcome outcome = flexor_outcome_defaults();
    OK(flexor_pose_reset(pose));
    OK(flexor_solver_solve(solver, pose, &goal, &outcome));
    OK(flexor_solver_free(solver));
    return outcome;
}

static void two_bones(const FlexorSkeleton *biped, FlexorPose *pose) {
    /* 0.6 from the hip, so the knee stands 0.4 off the line, toward the pole. */
    FlexorGoal goal = goal_at(0.1f, 0.3f, 0);
    goal.has_pole = goal.has_rotation = 1;
    goal.pole = vec(5, 0.6f, 0);
    goal.rotation = about(0, 1, 0, -PI / 2);
    CHECK(solve_once(new_leg(biped, HIP_L), pose, goal).reach == FLEXOR_REACH_REACHED);
    AT(position_of(biped, pose, KNEE_L), 0.5f, 0.6f, 0);
    AT(position_of(biped, pose, TOE_L), 0, 0.2f, 0);

    goal = goal_at(0.1f, -0.6f, 0);
    FlexorOutcome outcome = solve_once(new_leg(biped, HIP_L), pose, goal);
    CHECK(outcome.reach == FLEXOR_REACH_OUT_OF_REACH);
    NEAR(outcome.miss, 0.5f);

    FlexorTwoBoneSettings settings = flexor_two_bone_settings_defaults();
    FlexorSolver *leg = NULL;
    settings.stretch = 1;
    OK(flexor_solver_new_two_bone(biped, HIP_L, KNEE_L, ANKLE_L, &settings, &leg));
    solve_once(leg, pose, goal);
    AT(position_of(biped, pose, ANKLE_L), 0.1f, -0.6f, 0);

    /* At full reach, a softness s leaves it s / 4 short. */
    settings.stretch = 0;
    settings.softness = 0.2f;
    OK(flexor_solver_new_two_bone(biped, HIP_L, KNEE_L, ANKLE_L, &settings, &leg));
    outcome = solve_once(leg, pose, goal_at(0.1f, -0.1f, 0));
    CHECK(outcome.reach == FLEXOR_REACH_SOFTENED);
    NEAR(outcome.miss, 0.05f);

    goal.weight = 0;
    CHECK(solve_once(new_leg(biped, HIP_L), pose, goal).reach == FLEXOR_REACH_SKIPPED);
    FAILS(INVALID, flexor_solver_new_two_bone(biped, HIP_L, KNEE_R, ANKLE_L, NULL, &leg));
    SAYS("not a chain");
}

static void straight_limbs_and_folds(const FlexorSkeleton *rope, FlexorPose *pose) {
    FlexorTwoBoneSettings settings = flexor_two_bone_settings_defaults();
    FlexorSolver *solver = NULL;
    FlexorFoldShape shape = flexor_fold_shape_defaults();
    FlexorGoal goal = goal_at(0, -1.2f, 0);
    settings.bend_direction = vec(-1, 0, 0);
    OK(flexor_solver_new_two_bone(rope, 0, 1, 2, &settings, &solver));
    FAILS(MISMATCH, flexor_solver_solve_shaped(solver, pose, &goal, &shape, NULL));
    solve_once(solver, pose, goal);
    AT(position_of(rope, pose, 1), -0.8f, -0.6f, 0);

    /* Three unit segments with right angles between them span the root of 5. */
    FlexorFoldSettings fold = flexor_fold_settings_defaults();
    fold.bend_directions = (const FlexorVec3[4]){[1] = {1, 0, 0}, [2] = {-1, 0, 0}};
    goal = goal_at(0, -sqrtf(5), 0);
    OK(flexor_solver_new_fold(rope, rope_bones, 4, &fold, &solver));
    OK(flexor_pose_reset(pose));
    OK(flexor_solver_solve(solver, pose, &goal, NULL));
    AT(position_of(rope, pose, 1), 1 / sqrtf(5), -2 / sqrtf(5), 0);
    shape.bow = 0.5f;
    OK(flexor_solver_solve_shaped(solver, pose, &goal, &shape, NULL));
    AT(position_of(rope, pose, 3), 0, -sqrtf(5), 0);
    /* The hock circles the line from knee to foot, at a radius of the root of a half. */
    NEAR(fabsf(position_of(rope, pose, 2).z), sqrtf(0.5f) * sinf(0.5f));
    shape.pitch = 2;
    FAILS(OUT_OF_RANGE, flexor_solver_solve_shaped(solver, pose, &goal, &shape, NULL));
    OK(flexor_solver_free(solver));
    FAILS(INVALID, flexor_solver_new_fold(rope, NULL, 0, NULL, &solver));
}

static void aims(const FlexorSkeleton *biped, FlexorPose *pose) {
    const FlexorBone bones[] = {HIPS, HEAD};
    FlexorSolver *aim = NULL;
    OK(flexor_solver_new_aim(biped, bones + 1, 1, NULL, &aim));
    solve_once(aim, pose, goal_at(3, 1.5f, 4));
    AT(facing_of(biped, pose, HEAD), 0.6f, 0, 0.8f);

    FlexorAimSettings settings = flexor_aim_settings_defaults();
    settings.cone_angle = 0.8f;
    settings.shares = (const float[]){1, 3};
    OK(flexor_solver_new_aim(biped, bones, 2, &settings, &aim));
    FlexorOutcome outcome = solve_once(aim, pose, goal_at(5, 1.5f, 0));
    CHECK(outcome.reach == FLEXOR_REACH_LIMITED);
    FlexorVec3 head = position_of(biped, pose, HEAD), target = vec(5, 1.5f, 0);
    float along = (target.x - head.x) * sinf(0.8f) + (target.z - head.z) * cosf(0.8f);
    NEAR(outcome.miss, acosf(along / distance(head, target)));
    AT(facing_of(biped, pose, HEAD), sinf(0.8f), 0, cosf(0.8f));
    FAILS(INVALID, flexor_solver_new_aim(biped, bones, 0, NULL, &aim));
}

static void chains(const FlexorSkeleton *rope, FlexorPose *pose) {
    FlexorChain chain = flexor_chain_defaults();
    chain.bones = rope_bones;
    chain.bone_count = 4;
    FlexorCcdSettings ccd = flexor_ccd_settings_defaults();
    FlexorDampedChainSettings damped = flexor_damped_chain_settings_defaults();
    FlexorSolver *solvers[3] = {NULL};
    OK(flexor_solver_new_ccd(rope, &chain, &ccd, &solvers[0]));
    OK(flexor_solver_new_fabrik(rope, &chain, &solvers[1]));
    OK(flexor_solver_new_damped_chain(rope, &chain, &damped, &solvers[2]));
    for (int i = 0; i < 3; i++) {
        FlexorOutcome outcome = solve_once(solvers[i], pose, goal_at(1, -1.5f, 0.5f));
        CHECK(outcome.reach == FLEXOR_REACH_REACHED && outcome.passes > 0);
        AT(position_of(rope, pose, 3), 1, -1.5f, 0.5f);
    }

    /* One link on a hinge about Z gets no further than its stop. */
    FlexorLimits hinge = flexor_limits_defaults();
    hinge.bone = 0;
    hinge.swing = FLEXOR_SWING_HINGE;
    hinge.hinge_axis = vec(0, 0, 1);
    hinge.hinge_max = 0.5f;
    chain.bone_count = 2;
    chain.limits = &hinge;
    chain.limit_count = 1;
    OK(flexor_solver_new_damped_chain(rope, &chain, NULL, &solvers[0]));
    CHECK(solve_once(solvers[0], pose, goal_at(1, 0, 0)).reach == FLEXOR_REACH_LIMITED);
    AT(position_of(rope, pose, 1), sinf(0.5f), -cosf(0.5f), 0);
    damped.restarts = -1;
    FAILS(OUT_OF_RANGE, flexor_solver_new_damped_chain(rope, &chain, &damped, &solvers[0]));
    ccd.max_step = 0;
    FAILS(INVALID, flexor_solver_new_ccd(rope, &chain, &ccd, &solvers[0]));
}

static void limiters(const FlexorSkeleton *rope, FlexorPose *pose) {
    FlexorLimits limits[] = {flexor_limits_defaults(), flexor_limits_defaults()};
    limits[0].bone = 0;
    limits[0].swing = FLEXOR_SWING_CONE;
    limits[0].cone_angle = 0.25f;
    limits[1].bone = 2;
    limits[1].has_twist_range = 1;
    limits[1].twist_min = -0.1f;
    limits[1].twist_max = 0.1f;
    FlexorLimiter *limiter = NULL;
    float excess[2];
    OK(flexor_limiter_new(rope, limits, 2, &limiter));
    OK(flexor_pose_reset(pose));
    turn(pose, 0, about(0, 0, 1, 1));
    turn(pose, 2, about(0, 1, 0, 0.4f));
    OK(flexor_limiter_excess(limiter, pose, excess, 2));
    NEAR(excess[0], 0.75f);
    NEAR(excess[1], 0.3f);
    OK(flexor_limiter_clamp(limiter, pose));
    AT(position_of(rope, pose, 1), sinf(0.25f), -cosf(0.25f), 0);
    OK(flexor_limiter_free(limiter));
    limits[1].bone = 0;
    FAILS(INVALID, flexor_limiter_new(rope, limits, 2, &limiter));
}

static void turn_limits(const FlexorSkeleton *rope, FlexorPose *pose) {
    FlexorTurnLimit *limit = NULL, *other = NULL;
    FlexorTurnLimitState *state = NULL, *clone = NULL;
    FlexorOutcome outcome = flexor_outcome_defaults();
    OK(flexor_turn_limit_new(rope, rope_bones, (const float[]){2}, 1, &limit));
    OK(flexor_turn_limit_new(rope, rope_bones, (const float[]){3}, 1, &other));
    OK(flexor_turn_limit_state_new(limit, &state));
    OK(flexor_pose_reset(pose));
    OK(flexor_turn_limit_apply(limit, state, pose, 0.1f, 1, NULL));
    OK(flexor_turn_limit_state_clone(state, &clone));
    turn(pose, 0, about(0, 0, 1, 1));
    OK(flexor_turn_limit_apply(limit, clone, pose, 0.1f, 1, &outcome));
    NEAR(outcome.miss, 0.8f);
    AT(position_of(rope, pose, 1), sinf(0.2f), -cosf(0.2f), 0);
    OK(flexor_turn_limit_state_reset(state));
    OK(flexor_turn_limit_apply(limit, state, pose, 0, 1, &outcome));
    CHECK(outcome.reach == FLEXOR_REACH_REACHED);
    FAILS(MISMATCH, flexor_turn_limit_apply(other, state, pose, 0.1f, 1, NULL));
    FAILS(OUT_OF_RANGE, flexor_turn_limit_apply(limit, state, pose, -0.1f, 1, NULL));
    OK(flexor_turn_limit_state_free(state));
    OK(flexor_turn_limit_state_free(clone));
    OK(flexor_turn_limit_free(limit));
    OK(flexor_turn_limit_free(other));
}

void test_solvers(void) {
    FlexorSkeleton *biped = new_biped(), *rope = new_rope();
    FlexorPose *standing = new_pose(biped), *hanging = new_pose(rope);
    two_bones(biped, standing);
    aims(biped, standing);
    straight_limbs_and_folds(rope, hanging);
    chains(rope, hanging);
    limiters(rope, hanging);
    turn_limits(rope, hanging);
    OK(flexor_pose_free(standing));
    OK(flexor_pose_free(hanging));
    OK(flexor_skeleton_free(biped));
    OK(flexor_skeleton_free(rope));
}
