/* Checks, and the figures that the tests share. */
#ifndef CHECK_H
#define CHECK_H

#include <flexor.h>
#include <math.h>
#include <string.h>

#define PI 3.14159265f
#define HERE __FILE__, __LINE__

/* The call gives this status, and allocates only if the header says that it may. */
#define GIVES(status, call) (count_from_here(), check_status(HERE, #call, call, status))
#define OK(call) GIVES(FLEXOR_OK, call)
#define FAILS(error, call) GIVES(FLEXOR_ERROR_##error, call)
#define CHECK(condition) check(HERE, #condition, condition)
#define SAYS(text) check(HERE, flexor_error_message(), strstr(flexor_error_message(), text) != NULL)
#define NEAR(found, expected) check_near(HERE, #found, found, expected, 2e-4f)
#define WITHIN(found, expected, slack) check_near(HERE, #found, found, expected, slack)
#define AT(found, x, y, z) check_at(HERE, #found, found, vec(x, y, z), 1e-3f)

void check(const char *file, int line, const char *what, int holds);
void check_near(const char *file, int line, const char *what, float found, float expected, float slack);
void check_at(const char *file, int line, const char *what, FlexorVec3 found, FlexorVec3 expected,
              float slack);
void check_status(const char *file, int line, const char *call, FlexorStatus found,
                  FlexorStatus expected);
void count_from_here(void);
unsigned long allocations_since(void);
int finish(void);

FlexorVec3 vec(float x, float y, float z);
float distance(FlexorVec3 a, FlexorVec3 b);
FlexorQuat about(float x, float y, float z, float angle);
FlexorTransform at(float x, float y, float z);
FlexorGoal goal_at(float x, float y, float z);

/* The hips are 0.9 up and 0.2 wide, and the head 1.5 up. Thigh and shin are each 0.5 long, with the
 * knee 0.3 forward, so an ankle rests 0.1 up, and its toe 0.1 ahead on the floor. */
enum { HIPS, HIP_L, KNEE_L, ANKLE_L, TOE_L, HIP_R, KNEE_R, ANKLE_R, TOE_R, HEAD, BIPED_BONES };
FlexorSkeleton *new_biped(void);
/* Four bones that hang from the origin, 1 apart. */
FlexorSkeleton *new_rope(void);
extern const FlexorBone rope_bones[4];

FlexorPose *new_pose(const FlexorSkeleton *skeleton);
FlexorSolver *new_leg(const FlexorSkeleton *biped, FlexorBone hip);
FlexorGrounding *new_grounding(const FlexorSkeleton *biped);
/* Moves the biped's hips from z = 0 to z = 2 in 2 seconds. */
FlexorClip *new_walk(const FlexorSkeleton *biped);
/* Bone 0 of the rope swings toward bone 1, with stiffness 1. */
FlexorSprings *new_pendulum(const FlexorSkeleton *rope);
/* A floor with a step of height `*user` where x > 0. */
void step_query(void *user, const FlexorProbe *probe, FlexorHit *hit);

FlexorTransform local_of(const FlexorPose *pose, FlexorBone bone);
void turn(FlexorPose *pose, FlexorBone bone, FlexorQuat rotation);
FlexorVec3 position_of(const FlexorSkeleton *skeleton, const FlexorPose *pose, FlexorBone bone);
/* Where the bone's own +Z points, in model space. */
FlexorVec3 facing_of(const FlexorSkeleton *skeleton, const FlexorPose *pose, FlexorBone bone);

void test_boundary(void);
void test_poses(void);
void test_skinning(void);
void test_solvers(void);
void test_bodies(void);
void test_grounding(void);
void test_springs(void);
void test_ragdolls(void);
void test_graphs(void);
void test_packs(void);
void test_documents(void);

#endif
