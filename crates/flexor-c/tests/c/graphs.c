#include "check.h"

/* Frees the builder and the graph, which the instance outlives. */
static FlexorInstance *instance_of(FlexorGraphBuilder *builder, FlexorNode output) {
    FlexorGraph *graph = NULL;
    FlexorInstance *instance = NULL;
    OK(flexor_graph_new(builder, output, &graph));
    FAILS(INVALID, flexor_graph_builder_rest(builder, NULL, &output));
    OK(flexor_graph_builder_free(builder));
    OK(flexor_instance_new(graph, &instance));
    OK(flexor_graph_free(graph));
    return instance;
}

static void clips_and_blends(const FlexorSkeleton *biped, FlexorPose *pose) {
    FlexorGraphBuilder *builder = NULL;
    FlexorClip *clip = new_walk(biped);
    FlexorMask *mask = NULL;
    FlexorParameter half, supplied;
    FlexorNode rest, walk, slow, input, difference, sum, found;
    FlexorPlayback playback = flexor_playback_defaults();
    playback.looping = 1;
    OK(flexor_mask_new(biped, 0.5f, &mask));
    OK(flexor_graph_builder_new(biped, &builder));
    OK(flexor_graph_builder_float(builder, "half", 0.5f, &half));
    FAILS(INVALID, flexor_graph_builder_pose(builder, "half", &supplied));
    OK(flexor_graph_builder_pose(builder, NULL, &supplied));
    OK(flexor_graph_builder_rest(builder, NULL, &rest));
    OK(flexor_graph_builder_clip(builder, "walk", clip, &playback, &walk));
    FAILS(MISMATCH, flexor_graph_builder_blend(builder, NULL, rest, walk, supplied, NULL, &slow));
    OK(flexor_graph_builder_blend(builder, NULL, rest, walk, half, NULL, &slow));
    OK(flexor_graph_builder_input(builder, NULL, supplied, &input));
    OK(flexor_graph_builder_subtract(builder, NULL, input, rest, &difference));
    OK(flexor_graph_builder_add(builder, NULL, slow, difference, half, mask, &sum));
    OK(flexor_mask_free(mask));
    OK(flexor_clip_free(clip));

    FlexorGraph *graph = NULL;
    FlexorInstance *instance = NULL, *clone = NULL;
    FlexorParameter named;
    FlexorTransform hips = at(4, 0.9f, 0);
    float value = 0;
    OK(flexor_graph_new(builder, sum, &graph));
    OK(flexor_graph_find_node(graph, "walk", &found));
    OK(flexor_graph_find_parameter(graph, "half", &named));
    FAILS(NOT_FOUND, flexor_graph_find_node(graph, "run", &found));
    OK(flexor_instance_new(graph, &instance));
    OK(flexor_pose_set(pose, HIPS, &hips, 1));
    OK(flexor_instance_set_pose(instance, supplied, pose));
    OK(flexor_instance_update(instance, 2.5f, NULL, NULL, pose));
    AT(position_of(biped, pose, HIPS), 1, 0.9f, 0.25f);

    OK(flexor_instance_set_float(instance, named, 1));
    FAILS(NOT_FINITE, flexor_instance_set_float(instance, named, NAN));
    OK(flexor_instance_seek(instance, found, 1));
    FAILS(MISMATCH, flexor_instance_seek(instance, rest, 1));
    OK(flexor_instance_clone(instance, &clone));
    OK(flexor_instance_get_float(clone, half, &value));
    CHECK(value == 1);
    OK(flexor_instance_update(clone, 0.25f, NULL, NULL, pose));
    AT(position_of(biped, pose, HIPS), 2, 0.9f, 1.25f);

    OK(flexor_graph_builder_free(builder));
    OK(flexor_graph_builder_new(biped, &builder));
    OK(flexor_graph_builder_rest(builder, NULL, &found));
    FAILS(MISMATCH, flexor_graph_new(builder, rest, &graph));
    OK(flexor_graph_builder_free(builder));
    OK(flexor_instance_free(instance));
    OK(flexor_instance_free(clone));
    OK(flexor_graph_free(graph));
}

static void legs(const FlexorSkeleton *biped, FlexorPose *pose) {
    FlexorGraphBuilder *builder = NULL;
    FlexorGrounding *grounding = new_grounding(biped);
    FlexorSolver *leg = new_leg(biped, HIP_R);
    FlexorGoalInputs goal = flexor_goal_inputs_defaults();
    FlexorGroundingInputs inputs = flexor_grounding_inputs_defaults();
    FlexorNode rest, ground, kick;
    OK(flexor_graph_builder_new(biped, &builder));
    OK(flexor_graph_builder_rest(builder, NULL, &rest));
    OK(flexor_graph_builder_grounding(builder, NULL, rest, grounding, &inputs, &ground));
    FAILS(NULL, flexor_graph_builder_solver(builder, NULL, ground, leg, &goal, &kick));
    SAYS("goal.position");
    OK(flexor_graph_builder_vector(builder, NULL, vec(0, 0, 0), &goal.position));
    OK(flexor_graph_builder_rotation(builder, NULL, about(0, 1, 0, 0), &goal.rotation));
    goal.relative_to = ANKLE_L;
    OK(flexor_graph_builder_solver(builder, NULL, ground, leg, &goal, &kick));
    FlexorInstance *instance = instance_of(builder, kick);

    FlexorOutcome outcome = flexor_outcome_defaults();
    FlexorGroundingState *state = NULL;
    FlexorBool has_ground = 0;
    FlexorVec3 offset = {0, 0, 0};
    FlexorQuat rotation = {0, 0, 0, 1};
    float height = 0.2f;
    OK(flexor_instance_set_vector(instance, goal.position, vec(-0.2f, 0.1f, 0.3f)));
    OK(flexor_instance_set_rotation(instance, goal.rotation, (FlexorQuat){0, 2, 0, 2}));
    OK(flexor_instance_get_vector(instance, goal.position, &offset));
    OK(flexor_instance_get_rotation(instance, goal.rotation, &rotation));
    AT(offset, -0.2f, 0.1f, 0.3f);
    NEAR(rotation.y, sqrtf(0.5f));
    OK(flexor_instance_update(instance, 0.1f, step_query, &height, pose));
    AT(position_of(biped, pose, ANKLE_R), -0.1f, 0.4f, 0.3f);
    AT(facing_of(biped, pose, ANKLE_R), 1, 0, 0);
    OK(flexor_instance_outcome(instance, kick, &outcome));
    CHECK(outcome.reach == FLEXOR_REACH_REACHED);
    FAILS(MISMATCH, flexor_instance_outcome(instance, rest, &outcome));
    OK(flexor_grounding_state_new(grounding, &state));
    OK(flexor_instance_grounding_state(instance, ground, state));
    OK(flexor_grounding_state_leg(state, 0, &has_ground, NULL));
    CHECK(has_ground);
    height = INFINITY;
    FAILS(NOT_FINITE, flexor_instance_update(instance, 0.1f, step_query, &height, pose));

    OK(flexor_grounding_state_free(state));
    OK(flexor_instance_free(instance));
    OK(flexor_grounding_free(grounding));
    OK(flexor_solver_free(leg));
}

static void folds_and_bodies(const FlexorSkeleton *rope, FlexorPose *pose) {
    FlexorEffector tip = flexor_effector_defaults();
    tip.bone = 3;
    FlexorBodyDescription description = flexor_body_description_defaults();
    description.top = 2;
    description.effectors = &tip;
    description.effector_count = 1;
    FlexorBody *body = NULL;
    FlexorSolver *fold = NULL;
    OK(flexor_body_new(rope, &description, &body));
    OK(flexor_solver_new_fold(rope, rope_bones, 4, NULL, &fold));

    FlexorGraphBuilder *builder = NULL;
    FlexorGoalInputs foot = flexor_goal_inputs_defaults(), far = foot;
    FlexorFoldShapeInputs shape = flexor_fold_shape_inputs_defaults();
    FlexorNode node;
    OK(flexor_graph_builder_new(rope, &builder));
    OK(flexor_graph_builder_vector(builder, NULL, vec(0, -2, 0), &foot.position));
    OK(flexor_graph_builder_vector(builder, NULL, vec(3, 0, 0), &far.position));
    OK(flexor_graph_builder_float(builder, NULL, 0.3f, &shape.pitch));
    far.relative_to = 2;
    OK(flexor_graph_builder_rest(builder, NULL, &node));
    OK(flexor_graph_builder_solver_shaped(builder, NULL, node, fold, &foot, &shape, &node));
    OK(flexor_graph_builder_body(builder, NULL, node, body, &far, 1, &node));
    FlexorInstance *instance = instance_of(builder, node);

    float miss = 0;
    OK(flexor_instance_update(instance, 0, NULL, NULL, pose));
    OK(flexor_instance_misses(instance, node, &miss, 1));
    WITHIN(miss, 2, 2e-3f);
    FlexorQuat knee = local_of(pose, 1).rotation;
    FlexorGoal goal = goal_at(0, -2, 0);
    FlexorFoldShape pitched = flexor_fold_shape_defaults();
    pitched.pitch = 0.3f;
    OK(flexor_pose_reset(pose));
    OK(flexor_solver_solve_shaped(fold, pose, &goal, &pitched, NULL));
    FlexorQuat direct = local_of(pose, 1).rotation;
    CHECK(!memcmp(&knee, &direct, sizeof knee));
    OK(flexor_instance_free(instance));
    OK(flexor_body_free(body));
    OK(flexor_solver_free(fold));
}

static void smoothing(const FlexorSkeleton *rope, FlexorPose *pose) {
    FlexorGraphBuilder *builder = NULL;
    FlexorSprings *springs = new_pendulum(rope);
    FlexorTurnLimit *limit = NULL;
    FlexorSpringInputs inputs = flexor_spring_inputs_defaults();
    FlexorParameter one;
    FlexorNode node;
    OK(flexor_turn_limit_new(rope, rope_bones, (const float[]){0.1f}, 1, &limit));
    OK(flexor_graph_builder_new(rope, &builder));
    OK(flexor_graph_builder_vector(builder, NULL, vec(0, 0, 0), &inputs.force));
    OK(flexor_graph_builder_float(builder, NULL, 1, &one));
    OK(flexor_graph_builder_rest(builder, NULL, &node));
    OK(flexor_graph_builder_springs(builder, NULL, node, springs, &inputs, &node));
    OK(flexor_graph_builder_turn_limit(builder, NULL, node, limit, one, &node));
    FlexorInstance *instance = instance_of(builder, node);

    /* The wind would swing it much faster than 0.1 radians a second. */
    OK(flexor_instance_update(instance, 0.1f, NULL, NULL, pose));
    OK(flexor_instance_set_vector(instance, inputs.force, vec(2, 0, 0)));
    for (int i = 0; i < 10; i++) OK(flexor_instance_update(instance, 0.1f, NULL, NULL, pose));
    AT(position_of(rope, pose, 1), sinf(0.1f), -cosf(0.1f), 0);
    OK(flexor_instance_reset(instance));
    OK(flexor_instance_update(instance, 0, NULL, NULL, pose));
    AT(position_of(rope, pose, 1), 0, -1, 0);
    OK(flexor_instance_free(instance));
    OK(flexor_turn_limit_free(limit));
    OK(flexor_springs_free(springs));
}

void test_graphs(void) {
    FlexorSkeleton *biped = new_biped(), *rope = new_rope();
    FlexorPose *standing = new_pose(biped), *hanging = new_pose(rope);
    clips_and_blends(biped, standing);
    legs(biped, standing);
    folds_and_bodies(rope, hanging);
    smoothing(rope, hanging);
    OK(flexor_pose_free(standing));
    OK(flexor_pose_free(hanging));
    OK(flexor_skeleton_free(biped));
    OK(flexor_skeleton_free(rope));
}
