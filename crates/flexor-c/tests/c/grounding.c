#include "check.h"

/* The solve holds the pose, so its query can neither change nor free it. */
static void meddling_query(void *pose, const FlexorProbe *probe, FlexorHit *hit) {
    CHECK(probe->size == sizeof *probe && hit->size == sizeof *hit && !hit->found);
    FAILS(BUSY, flexor_pose_reset(pose));
    FAILS(BUSY, flexor_pose_free(pose));
}

static void batches(const FlexorSkeleton *biped, const FlexorGrounding *grounding,
                    FlexorGroundingState *state, FlexorPose *pose) {
    FlexorProbe probes[3];
    FlexorHit hits[3];
    FlexorGroundingFrame frame = flexor_grounding_frame_defaults();
    float depth = -0.15f, offset = 0;
    for (int i = 0; i < 3; i++) probes[i] = flexor_probe_defaults();
    OK(flexor_pose_reset(pose));
    FAILS(CAPACITY, flexor_grounding_probes(grounding, pose, probes, 2));
    OK(flexor_grounding_probes(grounding, pose, probes, 3));
    /* The last is the toe's, from 0.6 of the leg's length above the floor. */
    AT(probes[2].origin, 0.1f, 0.6f, 0.1f);
    AT(probes[2].direction, 0, -1, 0);
    for (int i = 0; i < 3; i++) {
        hits[i] = flexor_hit_defaults();
        step_query(&depth, &probes[i], &hits[i]);
    }
    OK(flexor_grounding_state_reset(state));
    FAILS(MISMATCH, flexor_grounding_solve_with_hits(grounding, state, pose, &frame, hits, 2, NULL));
    OK(flexor_grounding_solve_with_hits(grounding, state, pose, &frame, hits, 3, NULL));
    AT(position_of(biped, pose, ANKLE_L), 0.1f, -0.05f, 0);
    OK(flexor_grounding_state_pelvis_offset(state, &offset));
    CHECK(offset < 0);
    AT(position_of(biped, pose, HIPS), 0, 0.9f + offset, 0);
}

void test_grounding(void) {
    FlexorSkeleton *biped = new_biped();
    FlexorPose *pose = new_pose(biped);
    FlexorGrounding *grounding = new_grounding(biped);
    FlexorGroundingState *state = NULL, *clone = NULL;
    FlexorGroundingFrame frame = flexor_grounding_frame_defaults();
    FlexorOutcome outcome = flexor_outcome_defaults();
    FlexorBool has_ground = 0;
    float height = NAN;
    frame.seconds = 1 / 60.0f;
    OK(flexor_grounding_state_new(grounding, &state));
    FAILS(NULL, flexor_grounding_solve(grounding, state, pose, &frame, NULL, NULL, NULL));
    FAILS(NOT_FINITE, flexor_grounding_solve(grounding, state, pose, &frame, step_query, &height, NULL));
    OK(flexor_grounding_solve(grounding, state, pose, &frame, meddling_query, pose, &outcome));
    CHECK(outcome.reach == FLEXOR_REACH_SKIPPED);

    height = 0.2f;
    OK(flexor_grounding_state_reset(state));
    OK(flexor_grounding_solve(grounding, state, pose, &frame, step_query, &height, NULL));
    AT(position_of(biped, pose, ANKLE_L), 0.1f, 0.3f, 0);
    AT(position_of(biped, pose, ANKLE_R), -0.1f, 0.1f, 0);
    OK(flexor_grounding_state_clone(state, &clone));
    OK(flexor_grounding_state_leg(clone, 0, &has_ground, &outcome));
    CHECK(has_ground == 1 && outcome.reach == FLEXOR_REACH_REACHED);
    FAILS(OUT_OF_RANGE, flexor_grounding_state_leg(clone, 2, &has_ground, NULL));
    batches(biped, grounding, state, pose);

    OK(flexor_grounding_state_free(state));
    OK(flexor_grounding_state_free(clone));
    OK(flexor_grounding_free(grounding));
    OK(flexor_pose_free(pose));
    OK(flexor_skeleton_free(biped));
}
