/* Flexor 0.1.0 for C99 and C++. Licensed under MIT or Apache-2.0, at your option.
 * Generated from the flexor-c crate's source; change it there.
 *
 * Errors. Every function that can fail returns a FlexorStatus, and flexor_error_message says why.
 * A call that fails writes no result and changes no handle, unless its comment says so. A pointer
 * may be NULL only where a comment allows it, or for an array of no items. Every float must be
 * finite, every weight from 0 to 1, and no length of time negative.
 *
 * Handles. Each one that a function gives belongs to the program, which frees it with the _free
 * function of its type. Freeing NULL does nothing. Handles can be freed in any order: each keeps
 * what it needs of those that it was made from. Arrays and strings are copied, except the arrays
 * of a pose's view. The memory for a result must not overlap any other argument's.
 *
 * Structs. One that starts with `size` may gain fields in a later release. Start it from its
 * _defaults function, also where it is only to be filled, and for every item of an array:
 *
 *     FlexorGoal goal = flexor_goal_defaults();
 *
 * A default is zero, NULL, FLEXOR_NO_BONE or the identity unless a comment gives another. A program
 * works unchanged with any later library. An earlier library accepts a later program's struct as
 * long as the fields that it does not know are zero. Enumerations may gain values too. Bindings to
 * other languages call the _init function with the size of their own struct.
 *
 * Threads. Any number of threads may pass a handle as const at once. A call that takes it as
 * non-const must be alone with it; if it is not, one of the calls fails with FLEXOR_ERROR_BUSY.
 * Nothing waits, and no handle belongs to a thread. Never free a handle that another thread may
 * still use, or touch a view's arrays during a call that is given the view.
 *
 * Memory. Only these allocate: functions with _new or _clone in their names, flexor_graph_builder_,
 * flexor_actor_add_ and flexor_document_ functions, flexor_humanoid_limits, flexor_springs_save and
 * _restore, and a flexor_springs_set_ or flexor_actor_ call that fails. If memory runs out, the
 * process ends.
 *
 * Units. Goals are in model space, and lengths in any one unit. Angles are radians except in a
 * FlexorEdit. A rotation that is passed in is brought to length 1. Strings are UTF-8, paths too.
 * Every name that starts with flexor_, Flexor or FLEXOR_ is reserved.
 */

#ifndef FLEXOR_H
#define FLEXOR_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The release that this header belongs to. */
#define FLEXOR_VERSION "0.1.0"
#define FLEXOR_VERSION_MAJOR 0
#define FLEXOR_VERSION_MINOR 1
#define FLEXOR_VERSION_PATCH 0

/** The release of the library that is linked, in the form of FLEXOR_VERSION. */
const char *flexor_version(void);

/** How a call ended. Take any value but FLEXOR_OK for a failure, since more may be added. */
typedef int32_t FlexorStatus;
#define FLEXOR_OK 0
/** A pointer, a node or a parameter that is needed is missing. */
#define FLEXOR_ERROR_NULL 1
/** A float is NaN or infinite. */
#define FLEXOR_ERROR_NOT_FINITE 2
/** An index, a bone, an enumeration's value, a weight or the like is outside its range. */
#define FLEXOR_ERROR_OUT_OF_RANGE 3
/** Arguments do not belong together, or a handle is of another type. */
#define FLEXOR_ERROR_MISMATCH 4
/** A description, a setting, a pose or an edit cannot be used. */
#define FLEXOR_ERROR_INVALID 5
/** A struct's `size` was not set, or it sets a field that this library does not know. */
#define FLEXOR_ERROR_STRUCT_SIZE 6
/** An array for results is too short. */
#define FLEXOR_ERROR_CAPACITY 7
/** There is no such thing. */
#define FLEXOR_ERROR_NOT_FOUND 8
/** A handle is being changed by another call, or is given twice to a call that changes it. */
#define FLEXOR_ERROR_BUSY 9
/** A file cannot be read or written, or is damaged. */
#define FLEXOR_ERROR_FILE 10
/** A fault in Flexor. The handles that the call took as non-const can then only be freed. */
#define FLEXOR_ERROR_INTERNAL 11

/** Why the last call that failed on this thread did, for people to read. It is never NULL, and
 *  lasts until the thread's next call to Flexor. */
const char *flexor_error_message(void);

/** Defines a struct's _defaults function, which tells the library this header's size for it. */
#define FLEXOR_DEFAULTS(Type, defaults, init) \
    static inline Type defaults(void) {       \
        Type value;                           \
        (void)init(&value, sizeof value);     \
        return value;                         \
    }

/** 0 is false, and anything else true. Flexor gives 0 or 1. */
typedef uint32_t FlexorBool;

/** A bone's index, as the skeleton was given it. */
typedef int32_t FlexorBone;
#define FLEXOR_NO_BONE (-1)

typedef struct FlexorVec3 {
    float x, y, z;
} FlexorVec3;

typedef struct FlexorQuat {
    float x, y, z, w;
} FlexorQuat;

/** Four columns of four, as glTF and OpenGL have them: the translation is m[12], m[13], m[14]. */
typedef struct FlexorMatrix {
    float m[16];
} FlexorMatrix;

/* ==== Skeletons */

/** A place within another: scaled, then rotated, then translated. */
typedef struct FlexorTransform {
    FlexorVec3 translation;
    FlexorQuat rotation;
    FlexorVec3 scale;
} FlexorTransform;

/** A hierarchy of named bones with a rest pose. It never changes. Two skeletons with the same
 *  parents can stand for each other, so one clip serves characters of different proportions. */
typedef struct FlexorSkeleton FlexorSkeleton;
FlexorStatus flexor_skeleton_free(FlexorSkeleton *handle);

/** Builds a skeleton from each bone's parent (FLEXOR_NO_BONE for a root) and its local transform at
 *  rest. Parents may come after their children. `names` may be NULL, and so may any name. */
FlexorStatus flexor_skeleton_new(const FlexorBone *parents, const FlexorTransform *rest,
    const char *const *names, uint32_t count, FlexorSkeleton **skeleton);

/** How many bones there are. */
FlexorStatus flexor_skeleton_bone_count(const FlexorSkeleton *skeleton, uint32_t *count);

/** A bone's parent, or FLEXOR_NO_BONE for a root. */
FlexorStatus flexor_skeleton_parent(const FlexorSkeleton *skeleton, FlexorBone bone,
    FlexorBone *parent);

/** A name that no other bone has: the given one, or "#N" after the index where that is empty or
 *  taken. It lasts as long as the skeleton. */
FlexorStatus flexor_skeleton_name(const FlexorSkeleton *skeleton, FlexorBone bone,
    const char **name);

/** The bone that has this name. */
FlexorStatus flexor_skeleton_find(const FlexorSkeleton *skeleton, const char *name,
    FlexorBone *bone);

/* ==== Poses */

/** A local transform for each bone: its own, or a view of the program's arrays. */
typedef struct FlexorPose FlexorPose;
FlexorStatus flexor_pose_free(FlexorPose *handle);

/** Where a program keeps its local transforms: in one array of records, or in separate arrays. Each
 *  pointer is to the first float of bone 0, and each stride is the bytes from one bone to the next,
 *  or 0 if there are no gaps. Other bytes are never touched. */
typedef struct FlexorPoseArrays {
    uint32_t size;
    /** For `translations`. */
    uint32_t translation_stride;
    /** For `rotations`. */
    uint32_t rotation_stride;
    /** For `scales`. */
    uint32_t scale_stride;
    /** Rotations are stored as w, x, y, z. */
    FlexorBool w_first;
    /** A scale is one float. Writing a scale stores its X. */
    FlexorBool uniform_scale;
    /** Three floats for each bone. */
    void *translations;
    /** Four floats for each bone, which are read as if brought to length 1. */
    void *rotations;
    /** Three floats for each bone. If it is NULL, scales read as 1 and are not written. */
    void *scales;
} FlexorPoseArrays;
FlexorStatus flexor_pose_arrays_init(FlexorPoseArrays *value, size_t size);
FLEXOR_DEFAULTS(FlexorPoseArrays, flexor_pose_arrays_defaults, flexor_pose_arrays_init)

/** A pose with its own memory, at rest. */
FlexorStatus flexor_pose_new(const FlexorSkeleton *skeleton, FlexorPose **pose);

/** A pose that reads and writes the program's arrays in place. They must have an item for each bone
 *  whenever the pose is used, and be writable unless it is only ever passed as const. */
FlexorStatus flexor_pose_new_view(const FlexorSkeleton *skeleton, const FlexorPoseArrays *arrays,
    FlexorPose **pose);

/** Points a view at other arrays, so that one view can serve a crowd. */
FlexorStatus flexor_pose_set_view(FlexorPose *pose, const FlexorPoseArrays *arrays);

/** Puts every bone at rest. */
FlexorStatus flexor_pose_reset(FlexorPose *pose);

/** Makes `pose` the same as `source`. */
FlexorStatus flexor_pose_copy(FlexorPose *pose, const FlexorPose *source);

/** Reads the local transforms of `count` bones, starting at `first`. */
FlexorStatus flexor_pose_get(const FlexorPose *pose, FlexorBone first, FlexorTransform *locals,
    uint32_t count);

/** Replaces the local transforms of `count` bones, starting at `first`. `locals` must not be memory
 *  that the pose is a view of. */
FlexorStatus flexor_pose_set(FlexorPose *pose, FlexorBone first, const FlexorTransform *locals,
    uint32_t count);

/* ==== Clips */

/** An animation that starts at time zero. It never changes. */
typedef struct FlexorClip FlexorClip;
FlexorStatus flexor_clip_free(FlexorClip *handle);

/** A part of a bone's local transform. */
typedef int32_t FlexorProperty;
/** Three floats. */
#define FLEXOR_PROPERTY_TRANSLATION 0
/** Four floats: x, y, z, w. */
#define FLEXOR_PROPERTY_ROTATION 1
/** Three floats. */
#define FLEXOR_PROPERTY_SCALE 2

/** How a curve gets from one key to the next. These are glTF's three. */
typedef int32_t FlexorInterpolation;
/** A straight line, or for rotations the short way round. */
#define FLEXOR_INTERPOLATION_LINEAR 0
/** Holds the earlier key. */
#define FLEXOR_INTERPOLATION_STEP 1
/** A Hermite spline. Each key has three values: in-tangent, value, out-tangent. */
#define FLEXOR_INTERPOLATION_CUBIC 2

/** The keys of one property of one bone. */
typedef struct FlexorCurve {
    uint32_t size;
    /** The bone that moves. */
    FlexorBone bone;
    /** What of it moves. The default is its translation. */
    FlexorProperty property;
    /** The default is linear. */
    FlexorInterpolation interpolation;
    /** At least 1. */
    uint32_t key_count;
    /** In seconds, in order. */
    const float *times;
    /** The floats of each key in turn. */
    const float *values;
} FlexorCurve;
FlexorStatus flexor_curve_init(FlexorCurve *value, size_t size);
FLEXOR_DEFAULTS(FlexorCurve, flexor_curve_defaults, flexor_curve_init)

/** What a clip has besides its curves. */
typedef struct FlexorClipInfo {
    uint32_t size;
    /** How long it lasts, which is at least until its last key. */
    float seconds;
    /** The frames a second that it was made at, or 0 if that is unknown. Sampling ignores it. */
    float frame_rate;
    /** It may be NULL. One that Flexor gives lasts as long as the clip. */
    const char *name;
} FlexorClipInfo;
FlexorStatus flexor_clip_info_init(FlexorClipInfo *value, size_t size);
FLEXOR_DEFAULTS(FlexorClipInfo, flexor_clip_info_defaults, flexor_clip_info_init)

/** Builds a clip. `info` may be NULL. */
FlexorStatus flexor_clip_new(const FlexorSkeleton *skeleton, const FlexorCurve *curves,
    uint32_t count, const FlexorClipInfo *info, FlexorClip **clip);

/** The clip's length, frame rate and name. */
FlexorStatus flexor_clip_info(const FlexorClip *clip, FlexorClipInfo *info);

/** Writes the properties that have curves into the pose, and leaves the others. A time outside the
 *  clip gives its first or last pose. */
FlexorStatus flexor_clip_sample(const FlexorClip *clip, float seconds, FlexorPose *pose);

/** The value of a curve that moves no bone, such as a morph target's weight, by its name. */
FlexorStatus flexor_clip_sample_named(const FlexorClip *clip, const char *name, float seconds,
    float *value);

/* ==== Blending */

/** A weight from 0 to 1 for each bone, to blend or add only part of a pose. */
typedef struct FlexorMask FlexorMask;
FlexorStatus flexor_mask_free(FlexorMask *handle);

/** A mask with every bone at `weight`. */
FlexorStatus flexor_mask_new(const FlexorSkeleton *skeleton, float weight, FlexorMask **mask);

/** Sets one bone's weight. */
FlexorStatus flexor_mask_set_bone(FlexorMask *mask, FlexorBone bone, float weight);

/** Sets the weight of a bone and of everything below it. */
FlexorStatus flexor_mask_set_subtree(FlexorMask *mask, FlexorBone bone, float weight);

/** Moves `pose` toward `other`. To blend more poses, blend each in turn by its weight over the
 *  total so far. `mask` may be NULL. */
FlexorStatus flexor_pose_blend(FlexorPose *pose, const FlexorPose *other, float weight,
    const FlexorMask *mask);

/** Turns `pose` into its difference from `reference`, for flexor_pose_add. */
FlexorStatus flexor_pose_subtract(FlexorPose *pose, const FlexorPose *reference);

/** Lays a difference on `pose`. Translations add, scales multiply, and rotations turn about each
 *  bone's own axes. `mask` may be NULL. */
FlexorStatus flexor_pose_add(FlexorPose *pose, const FlexorPose *difference, float weight,
    const FlexorMask *mask);

/* ==== Model matrices */

/** Each bone's matrix in model space, as of the last update. Solvers do not need one. */
typedef struct FlexorModelPose FlexorModelPose;
FlexorStatus flexor_model_pose_free(FlexorModelPose *handle);

/** The matrices of the rest pose. */
FlexorStatus flexor_model_pose_new(const FlexorSkeleton *skeleton, FlexorModelPose **model);

/** Computes the matrices of a pose. */
FlexorStatus flexor_model_pose_update(FlexorModelPose *model, const FlexorPose *pose);

/** Copies out one matrix for each bone. */
FlexorStatus flexor_model_pose_matrices(const FlexorModelPose *model, FlexorMatrix *matrices,
    uint32_t capacity);

/** Where one bone is, and its rotation as a goal takes it. Either may be NULL. */
FlexorStatus flexor_model_pose_bone(const FlexorModelPose *model, FlexorBone bone,
    FlexorVec3 *position, FlexorQuat *rotation);

/* ==== Skins */

/** The bones that deform a mesh, with one character's skinning matrices as of the last update. */
typedef struct FlexorSkin FlexorSkin;
FlexorStatus flexor_skin_free(FlexorSkin *handle);

/** Builds a skin, at rest. Each inverse bind takes a vertex into the space of its joint. */
FlexorStatus flexor_skin_new(const FlexorSkeleton *skeleton, const FlexorBone *joints,
    const FlexorMatrix *inverse_binds, uint32_t count, FlexorSkin **skin);

/** The same skin for another character. The two share all but their matrices. */
FlexorStatus flexor_skin_clone(const FlexorSkin *skin, FlexorSkin **clone);

/** How many joints there are. */
FlexorStatus flexor_skin_joint_count(const FlexorSkin *skin, uint32_t *count);

/** Computes each joint's skinning matrix: its model matrix times its inverse bind. */
FlexorStatus flexor_skin_update(FlexorSkin *skin, const FlexorModelPose *model);

/** Copies out one skinning matrix for each joint, as a vertex shader takes them. */
FlexorStatus flexor_skin_matrices(const FlexorSkin *skin, FlexorMatrix *matrices,
    uint32_t capacity);

/* ==== Meshes */

/** Vertices that are bound to the joints of a skin. It never changes. */
typedef struct FlexorMesh FlexorMesh;
FlexorStatus flexor_mesh_free(FlexorMesh *handle);

/** A mesh as it was bound. */
typedef struct FlexorMeshData {
    uint32_t size;
    /** How many vertices there are. */
    uint32_t vertex_count;
    /** How many joints each vertex lists. The default is 4. */
    uint32_t joints_per_vertex;
    /** It may be 0, since skinning needs no triangles. */
    uint32_t triangle_count;
    /** One for each vertex. */
    const FlexorVec3 *positions;
    /** One for each vertex, or NULL. */
    const FlexorVec3 *normals;
    /** For each vertex in turn, indices into the skin's joints. */
    const uint16_t *joints;
    /** One for each of `joints`. A vertex's weights are scaled to total 1. */
    const float *weights;
    /** Three vertex indices for each, anticlockwise from outside. */
    const uint32_t *triangles;
} FlexorMeshData;
FlexorStatus flexor_mesh_data_init(FlexorMeshData *value, size_t size);
FLEXOR_DEFAULTS(FlexorMeshData, flexor_mesh_data_defaults, flexor_mesh_data_init)

/** Builds a mesh. */
FlexorStatus flexor_mesh_new(const FlexorMeshData *data, FlexorMesh **mesh);

/** The mesh's own arrays, which last as long as it does. */
FlexorStatus flexor_mesh_data(const FlexorMesh *mesh, FlexorMeshData *data);

/** Writes each vertex as the skin's matrices move it. `normals` may be NULL; they are not brought
 *  back to length 1. */
FlexorStatus flexor_mesh_deform(const FlexorMesh *mesh, const FlexorSkin *skin,
    FlexorVec3 *positions, FlexorVec3 *normals, uint32_t capacity);

/* ==== Solvers. Each works in place, and checks only the bones that it needs. */

/** Brings bones to one goal: a two-bone limb, a folding leg, an aim or a chain. It never changes
 *  and remembers nothing, so one serves any number of characters. */
typedef struct FlexorSolver FlexorSolver;
FlexorStatus flexor_solver_free(FlexorSolver *handle);

/** What one solve is asked for, in model space. */
typedef struct FlexorGoal {
    uint32_t size;
    /** Where the end is to be, or what an aim is to point at. */
    FlexorVec3 position;
    /** Blends from the input pose (0) to the solved pose (1, the default). */
    float weight;
    /** Whether the end bone is given `rotation`. An aim ignores it. */
    FlexorBool has_rotation;
    /** The end bone's rotation. */
    FlexorQuat rotation;
    /** How far the end bone turns toward it, from 0 to 1 (the default). */
    float rotation_weight;
    /** Whether `pole` is used. */
    FlexorBool has_pole;
    /** A point that the middle joint, or an aim's up axis, turns toward. */
    FlexorVec3 pole;
    /** How far it turns toward it, from 0 to 1 (the default). */
    float pole_weight;
    /** A right-handed turn about the line to the goal, applied after the pole. */
    float twist;
} FlexorGoal;
FlexorStatus flexor_goal_init(FlexorGoal *value, size_t size);
FLEXOR_DEFAULTS(FlexorGoal, flexor_goal_defaults, flexor_goal_init)

/** Whether a goal was reached, and if not, why. None of these is an error. */
typedef int32_t FlexorReach;
/** The weight is 0, or there was nothing to solve for. The pose is untouched. */
#define FLEXOR_REACH_SKIPPED 0
/** The end is on the goal. */
#define FLEXOR_REACH_REACHED 1
/** The goal is too far or too near. The end is as close as it can get. */
#define FLEXOR_REACH_OUT_OF_REACH 2
/** Softness holds the end short of a goal that is near full reach. */
#define FLEXOR_REACH_SOFTENED 3
/** A limit holds a bone back. */
#define FLEXOR_REACH_LIMITED 4
/** An iterative solver used all its passes first. */
#define FLEXOR_REACH_OUT_OF_PASSES 5

/** What a solve did at full weight, before the blend with the input pose. */
typedef struct FlexorOutcome {
    uint32_t size;
    /** Whether the goal was reached. */
    FlexorReach reach;
    /** How far off the end is: a distance in model space, or radians for an aim. */
    float miss;
    /** How many passes an iterative solver took. */
    uint32_t passes;
} FlexorOutcome;
FlexorStatus flexor_outcome_init(FlexorOutcome *value, size_t size);
FLEXOR_DEFAULTS(FlexorOutcome, flexor_outcome_defaults, flexor_outcome_init)

/** Changes to a folding leg's shape that leave its foot where it is. */
typedef struct FlexorFoldShape {
    uint32_t size;
    /** Shifts the fold toward the knee (up to 1) or the hock (down to -1). */
    float pitch;
    /** Turns the lower segments about the line from the knee to the foot. */
    float bow;
    /** Turns the upper segments about the line from the hip to the hock. */
    float twist;
} FlexorFoldShape;
FlexorStatus flexor_fold_shape_init(FlexorFoldShape *value, size_t size);
FLEXOR_DEFAULTS(FlexorFoldShape, flexor_fold_shape_defaults, flexor_fold_shape_init)

/** Brings the solver's end to the goal, or as near as it can get. `outcome` may be NULL. */
FlexorStatus flexor_solver_solve(const FlexorSolver *solver, FlexorPose *pose,
    const FlexorGoal *goal, FlexorOutcome *outcome);

/** Solves a folding leg, then changes its shape. `outcome` may be NULL. */
FlexorStatus flexor_solver_solve_shaped(const FlexorSolver *solver, FlexorPose *pose,
    const FlexorGoal *goal, const FlexorFoldShape *shape, FlexorOutcome *outcome);

/* ==== Limbs */

/** How an arm or a leg of two bones behaves. */
typedef struct FlexorTwoBoneSettings {
    uint32_t size;
    /** Eases into full reach, from 0 to 1. With 0.05 the end starts to trail the goal at 95% of the
     *  limb's length, and the limb is straight at 105%. */
    float softness;
    /** How much of what it falls short by the limb makes up by lengthening, from 0 to 1. */
    float stretch;
    /** The way that the knee or elbow points as it bends, in model space at rest. If it is zero, it
     *  comes from the bend at rest, or failing that from a figure that faces +Z with Y up. */
    FlexorVec3 bend_direction;
} FlexorTwoBoneSettings;
FlexorStatus flexor_two_bone_settings_init(FlexorTwoBoneSettings *value, size_t size);
FLEXOR_DEFAULTS(FlexorTwoBoneSettings, flexor_two_bone_settings_defaults,
    flexor_two_bone_settings_init)

/** How a folding leg behaves. */
typedef struct FlexorFoldSettings {
    uint32_t size;
    /** As for two bones. */
    float softness;
    /** As for two bones. */
    float stretch;
    /** NULL, or a bend direction for each of the leg's joints. Those of the first and the last must
     *  be zero, and any other may be. */
    const FlexorVec3 *bend_directions;
} FlexorFoldSettings;
FlexorStatus flexor_fold_settings_init(FlexorFoldSettings *value, size_t size);
FLEXOR_DEFAULTS(FlexorFoldSettings, flexor_fold_settings_defaults, flexor_fold_settings_init)

/** A solver for a hip, knee and ankle, or a shoulder, elbow and wrist. Other bones may lie between
 *  them. `settings` may be NULL. */
FlexorStatus flexor_solver_new_two_bone(const FlexorSkeleton *skeleton, FlexorBone top,
    FlexorBone middle, FlexorBone end, const FlexorTwoBoneSettings *settings,
    FlexorSolver **solver);

/** A solver for a leg whose joints all fold together, as a dog's or a horse's do. It takes from 3
 *  to 33 joints, from the hip down to the foot. `settings` may be NULL. */
FlexorStatus flexor_solver_new_fold(const FlexorSkeleton *skeleton, const FlexorBone *joints,
    uint32_t count, const FlexorFoldSettings *settings, FlexorSolver **solver);

/* ==== Aims */

/** Which way an aim's last bone faces, and how far it may turn. */
typedef struct FlexorAimSettings {
    uint32_t size;
    /** The way that the bone faces. The default is +Z. */
    FlexorVec3 forward;
    /** What a pole draws. The default is +Y. */
    FlexorVec3 up;
    /** From the bone's origin to the eyes or the barrel. */
    FlexorVec3 offset;
    /** Those three are in the bone's own space. Otherwise they are in model space at rest. */
    FlexorBool in_bone_space;
    /** How far the aim may stray from its rest direction. The default, pi, is no limit. */
    float cone_angle;
    /** Each bone's part of the turn, in proportion. If it is NULL they share it evenly. */
    const float *shares;
} FlexorAimSettings;
FlexorStatus flexor_aim_settings_init(FlexorAimSettings *value, size_t size);
FLEXOR_DEFAULTS(FlexorAimSettings, flexor_aim_settings_defaults, flexor_aim_settings_init)

/** A solver that points the last of these bones at the goal. They are listed from the top down, and
 *  share the turn. `settings` may be NULL. */
FlexorStatus flexor_solver_new_aim(const FlexorSkeleton *skeleton, const FlexorBone *bones,
    uint32_t count, const FlexorAimSettings *settings, FlexorSolver **solver);

/* ==== Limits */

/** How a bone's direction may change. */
typedef int32_t FlexorSwing;
/** In any way. */
#define FLEXOR_SWING_FREE 0
/** Within a cone. */
#define FLEXOR_SWING_CONE 1
/** About one axis. */
#define FLEXOR_SWING_HINGE 2

/** How far one bone may turn from its rest pose. Directions are in model space at rest, so they do
 *  not depend on the bone's own axes. A range spans at most a whole turn. */
typedef struct FlexorLimits {
    uint32_t size;
    /** The bone. */
    FlexorBone bone;
    /** The default is free. */
    FlexorSwing swing;
    /** The cone's half angle, from 0 to pi (the default). */
    float cone_angle;
    /** Which way the cone points. If it is zero, it points along the resting bone. */
    FlexorVec3 cone_center;
    /** The hinge's axis, about which angles are right-handed. */
    FlexorVec3 hinge_axis;
    /** The hinge's least angle. */
    float hinge_min;
    /** Its greatest. */
    float hinge_max;
    /** Whether the next two apply. Otherwise a hinge cannot twist, and any other bone is free
     *  to. */
    FlexorBool has_twist_range;
    /** The least turn about the bone's own length. */
    float twist_min;
    /** The greatest. */
    float twist_max;
    /** Which way the bone points. If it is zero, it points at the next bone. */
    FlexorVec3 bone_direction;
} FlexorLimits;
FlexorStatus flexor_limits_init(FlexorLimits *value, size_t size);
FLEXOR_DEFAULTS(FlexorLimits, flexor_limits_defaults, flexor_limits_init)

/** Limits that are fitted to their bones, to test or clamp a pose. It never changes. */
typedef struct FlexorLimiter FlexorLimiter;
FlexorStatus flexor_limiter_free(FlexorLimiter *handle);

/** Fits limits to their bones. */
FlexorStatus flexor_limiter_new(const FlexorSkeleton *skeleton, const FlexorLimits *limits,
    uint32_t count, FlexorLimiter **limiter);

/** Brings each bone within its limits. */
FlexorStatus flexor_limiter_clamp(const FlexorLimiter *limiter, FlexorPose *pose);

/** For each of the limits in turn, the angle by which the pose is beyond them. */
FlexorStatus flexor_limiter_excess(const FlexorLimiter *limiter, const FlexorPose *pose,
    float *angles, uint32_t capacity);

/* ==== Limits for a person */

/** A part of a person, of either side. */
typedef int32_t FlexorBodyPart;
/** Three bones: shoulder, elbow and wrist. */
#define FLEXOR_BODY_PART_ARM 0
/** Three bones: hip, knee and ankle. */
#define FLEXOR_BODY_PART_LEG 1
/** One bone. */
#define FLEXOR_BODY_PART_CLAVICLE 2
/** The bones above the hips, up to the chest. */
#define FLEXOR_BODY_PART_SPINE 3
/** The neck's bones, then the head. */
#define FLEXOR_BODY_PART_NECK 4

/** The bones of one part of a person. */
typedef struct FlexorHumanoidPart {
    uint32_t size;
    /** The default is an arm. */
    FlexorBodyPart part;
    /** How many bones it has. */
    uint32_t bone_count;
    /** From the body outward. */
    const FlexorBone *bones;
} FlexorHumanoidPart;
FlexorStatus flexor_humanoid_part_init(FlexorHumanoidPart *value, size_t size);
FLEXOR_DEFAULTS(FlexorHumanoidPart, flexor_humanoid_part_defaults, flexor_humanoid_part_init)

/** How a person stands at rest. */
typedef struct FlexorHumanoidSettings {
    uint32_t size;
    /** The way that the figure faces, in model space. The default is +Z. */
    FlexorVec3 forward;
    /** The default is +Y. */
    FlexorVec3 up;
    /** How far knees and elbows may bend backward. */
    float backward_bend;
} FlexorHumanoidSettings;
FlexorStatus flexor_humanoid_settings_init(FlexorHumanoidSettings *value, size_t size);
FLEXOR_DEFAULTS(FlexorHumanoidSettings, flexor_humanoid_settings_defaults,
    flexor_humanoid_settings_init)

/** Writes a person's limits, fitted to the rest pose: one for each bone of each part, in order.
 *  `settings` may be NULL. */
FlexorStatus flexor_humanoid_limits(const FlexorSkeleton *skeleton, const FlexorHumanoidPart *parts,
    uint32_t count, const FlexorHumanoidSettings *settings, FlexorLimits *limits,
    uint32_t capacity);

/* ==== Chains */

/** Bones that each hang from the one before. The last one's origin goes to the goal. */
typedef struct FlexorChain {
    uint32_t size;
    /** From 2 to 64. */
    uint32_t bone_count;
    /** How many `limits` there are. */
    uint32_t limit_count;
    /** A bone that the input holds beyond its limits may stay that far beyond them. */
    FlexorBool lenient_limits;
    /** The miss that counts as reached, as a part of the chain's length. The default is 1e-4. */
    float tolerance;
    /** The most passes in one solve. The default is 256. */
    uint32_t max_passes;
    /** From the top down. Bones that lie between them keep their local transforms. */
    const FlexorBone *bones;
    /** For any of those bones. */
    const FlexorLimits *limits;
    /** NULL, or for each bone the axis that it turns about when the chain is straight and must
     *  fold, in model space at rest. Any may be zero. */
    const FlexorVec3 *bend_axes;
} FlexorChain;
FlexorStatus flexor_chain_init(FlexorChain *value, size_t size);
FLEXOR_DEFAULTS(FlexorChain, flexor_chain_defaults, flexor_chain_init)

/** How cyclic coordinate descent behaves. */
typedef struct FlexorCcdSettings {
    uint32_t size;
    /** The most that a joint turns in one pass. A small step spreads the bend. The default is
     *  0.5. */
    float max_step;
} FlexorCcdSettings;
FlexorStatus flexor_ccd_settings_init(FlexorCcdSettings *value, size_t size);
FLEXOR_DEFAULTS(FlexorCcdSettings, flexor_ccd_settings_defaults, flexor_ccd_settings_init)

/** When a solver that limits have trapped may try again from other poses, which can snap. */
typedef int32_t FlexorRestarts;
/** Only when the input is the rest pose. */
#define FLEXOR_RESTARTS_FROM_REST 0
/** It stays near the input, even if that misses. */
#define FLEXOR_RESTARTS_NEVER 1
/** Whenever the first try misses. */
#define FLEXOR_RESTARTS_ALWAYS 2

/** How a damped chain behaves. */
typedef struct FlexorDampedChainSettings {
    uint32_t size;
    /** The default is from rest. */
    FlexorRestarts restarts;
} FlexorDampedChainSettings;
FlexorStatus flexor_damped_chain_settings_init(FlexorDampedChainSettings *value, size_t size);
FLEXOR_DEFAULTS(FlexorDampedChainSettings, flexor_damped_chain_settings_defaults,
    flexor_damped_chain_settings_init)

/** A solver for a chain that curls from its tip. `settings` may be NULL. */
FlexorStatus flexor_solver_new_ccd(const FlexorSkeleton *skeleton, const FlexorChain *chain,
    const FlexorCcdSettings *settings, FlexorSolver **solver);

/** A solver for a chain that has no limits, such as a tail. Limits hold, but often trap it. */
FlexorStatus flexor_solver_new_fabrik(const FlexorSkeleton *skeleton, const FlexorChain *chain,
    FlexorSolver **solver);

/** A solver for a chain that has limits or hinges, by damped least squares. `settings` may be
 *  NULL. */
FlexorStatus flexor_solver_new_damped_chain(const FlexorSkeleton *skeleton,
    const FlexorChain *chain, const FlexorDampedChainSettings *settings, FlexorSolver **solver);

/* ==== Whole bodies */

/** Brings several effectors to their goals at once, by turning every bone between them and a top
 *  bone. It never changes. */
typedef struct FlexorBody FlexorBody;
FlexorStatus flexor_body_free(FlexorBody *handle);

/** Working memory for a body. Nothing in it affects the next solve, so one for each thread can
 *  serve any number of characters. */
typedef struct FlexorBodyScratch FlexorBodyScratch;
FlexorStatus flexor_body_scratch_free(FlexorBodyScratch *handle);

/** How each pass of a body's solve finds its step. */
typedef int32_t FlexorMethod;
/** Damped least squares, which reaches a goal soonest. */
#define FLEXOR_METHOD_DAMPED 0
/** Damps only the directions that are nearly singular. */
#define FLEXOR_METHOD_SELECTIVELY_DAMPED 1
/** Position-based dynamics, whose cost grows least with the number of effectors. */
#define FLEXOR_METHOD_XPBD 2

/** A bone of a body that is given a goal in each solve. */
typedef struct FlexorEffector {
    uint32_t size;
    /** The top bone, or one below it. */
    FlexorBone bone;
    /** When goals conflict, a stronger effector is served first. The default is 1. */
    float strength;
    /** How much of the way to its goal's position it goes, from 0 to 1 (the default). */
    float position_weight;
} FlexorEffector;
FlexorStatus flexor_effector_init(FlexorEffector *value, size_t size);
FLEXOR_DEFAULTS(FlexorEffector, flexor_effector_defaults, flexor_effector_init)

/** How one bone of a body turns. */
typedef struct FlexorBodyJoint {
    uint32_t size;
    /** The bone. */
    FlexorBone bone;
    /** How much it leaves turning to the others, from 0 to 1. Give twist bones 1. */
    float stiffness;
    /** The part of its rest length by which it may grow, when turning cannot reach. */
    float stretch;
    /** What it turns about when its limb is straight and must fold, in model space at rest. It may
     *  be zero. */
    FlexorVec3 bend_axis;
} FlexorBodyJoint;
FlexorStatus flexor_body_joint_init(FlexorBodyJoint *value, size_t size);
FLEXOR_DEFAULTS(FlexorBodyJoint, flexor_body_joint_defaults, flexor_body_joint_init)

/** Describes a body. Limits and joints for bones that lead to no effector have no effect. */
typedef struct FlexorBodyDescription {
    uint32_t size;
    /** The bone that it hangs from, such as the hips. */
    FlexorBone top;
    /** The top bone may move. Otherwise it only turns. */
    FlexorBool free_top;
    /** A bone that the input holds beyond its limits may stay that far beyond them. */
    FlexorBool lenient_limits;
    /** The default is damped. */
    FlexorMethod method;
    /** The default is from rest. */
    FlexorRestarts restarts;
    /** The miss that counts as reached, as a part of the body's length. The default is 5e-4. */
    float tolerance;
    /** The most passes in one solve. The default is 256. */
    uint32_t max_passes;
    /** From 1 to 32. */
    uint32_t effector_count;
    /** How many `limits` there are. */
    uint32_t limit_count;
    /** How many `joints` there are. */
    uint32_t joint_count;
    /** In the order of their goals. */
    const FlexorEffector *effectors;
    /** For any bones. */
    const FlexorLimits *limits;
    /** For any bones. */
    const FlexorBodyJoint *joints;
} FlexorBodyDescription;
FlexorStatus flexor_body_description_init(FlexorBodyDescription *value, size_t size);
FLEXOR_DEFAULTS(FlexorBodyDescription, flexor_body_description_defaults,
    flexor_body_description_init)

/** Builds a body. */
FlexorStatus flexor_body_new(const FlexorSkeleton *skeleton,
    const FlexorBodyDescription *description, FlexorBody **body);

/** Working memory for this body. */
FlexorStatus flexor_body_scratch_new(const FlexorBody *body, FlexorBodyScratch **scratch);

/** Solves for one goal for each effector. The largest of their weights blends the whole result, and
 *  an effector whose goal has weight 0 is free. `outcome` may be NULL; it has the largest miss. */
FlexorStatus flexor_body_solve(const FlexorBody *body, FlexorBodyScratch *scratch, FlexorPose *pose,
    const FlexorGoal *goals, uint32_t count, FlexorOutcome *outcome);

/** How far each effector was from its position after the last solve. */
FlexorStatus flexor_body_scratch_misses(const FlexorBodyScratch *scratch, float *misses,
    uint32_t capacity);

/* ==== Grounding */

/** Places and tilts the feet on uneven ground, and moves the pelvis so that they can reach it. It
 *  never changes. */
typedef struct FlexorGrounding FlexorGrounding;
FlexorStatus flexor_grounding_free(FlexorGrounding *handle);

/** One character's smoothing, and what its last grounding did. */
typedef struct FlexorGroundingState FlexorGroundingState;
FlexorStatus flexor_grounding_state_free(FlexorGroundingState *handle);

/** A leg to be grounded. */
typedef struct FlexorLeg {
    uint32_t size;
    /** A bone below the ankle to probe under too, which keeps the toes out of the next stair. */
    FlexorBone toe;
    /** A two-bone limb or a folding leg, best with no softness of its own. */
    const FlexorSolver *solver;
} FlexorLeg;
FlexorStatus flexor_leg_init(FlexorLeg *value, size_t size);
FLEXOR_DEFAULTS(FlexorLeg, flexor_leg_defaults, flexor_leg_init)

/** How grounding behaves. Lengths but for `floor` are fractions of the leg's length. */
typedef struct FlexorGroundingSettings {
    uint32_t size;
    /** Up, in model space. The default is +Y. */
    FlexorVec3 up;
    /** The height in model space of the flat floor that the clips were made on. */
    float floor;
    /** How far above or below that floor a foot may go. The default is 0.6. */
    float max_step;
    /** The most that a foot tilts. The default is pi / 4. */
    float max_tilt;
    /** The lift at which a foot no longer tilts with the ground. The default is 0.15. */
    float swing_height;
    /** The seconds in which nine tenths of a sudden change is made. The default is 0.25. */
    float smoothing;
    /** Keeps a nearly straight knee from popping. The default is 0.05. */
    float softness;
    /** How far softness may leave a planted foot in the ground. */
    float max_sink;
    /** How much of the slope a quadruped's body takes, from 0 to 1 (the default). */
    float body_tilt;
} FlexorGroundingSettings;
FlexorStatus flexor_grounding_settings_init(FlexorGroundingSettings *value, size_t size);
FLEXOR_DEFAULTS(FlexorGroundingSettings, flexor_grounding_settings_defaults,
    flexor_grounding_settings_init)

/** What grounding needs to know about one frame. */
typedef struct FlexorGroundingFrame {
    uint32_t size;
    /** The time since the last frame. */
    float seconds;
    /** How high the model's origin is in the world, so that smoothing hides a climbed step. */
    float elevation;
    /** Scales every offset and tilt, from 0 to 1 (the default). Fade it out for a jump. */
    float weight;
} FlexorGroundingFrame;
FlexorStatus flexor_grounding_frame_init(FlexorGroundingFrame *value, size_t size);
FLEXOR_DEFAULTS(FlexorGroundingFrame, flexor_grounding_frame_defaults, flexor_grounding_frame_init)

/** A ray that grounding asks the program to cast: in model space, or for an actor in the world. */
typedef struct FlexorProbe {
    uint32_t size;
    /** One for each leg in order, then one for each toe. A solve casts several rays with each. */
    uint32_t index;
    /** Straight above the foot, as high as it may step. */
    FlexorVec3 origin;
    /** Straight down, at length 1. */
    FlexorVec3 direction;
    /** A hit that is further than this is ignored. */
    float length;
    /** In a crowd's update, the index of the actor that asks. */
    uint32_t actor;
} FlexorProbe;
FlexorStatus flexor_probe_init(FlexorProbe *value, size_t size);
FLEXOR_DEFAULTS(FlexorProbe, flexor_probe_defaults, flexor_probe_init)

/** Where a probe met the ground, in the probe's own space. */
typedef struct FlexorHit {
    uint32_t size;
    /** Whether it did. A foot with no ground stays on the animation's floor. */
    FlexorBool found;
    /** A point of the ground. It need not be exactly on the ray. */
    FlexorVec3 point;
    /** The ground's normal there, at any length. The default is +Y. */
    FlexorVec3 normal;
} FlexorHit;
FlexorStatus flexor_hit_init(FlexorHit *value, size_t size);
FLEXOR_DEFAULTS(FlexorHit, flexor_hit_defaults, flexor_hit_init)

/** Casts one ray, on the thread that asked for the solve. `hit` arrives with its defaults. Both
 *  structs have the library's size, so use no field that lies beyond their `size`. It may call
 *  Flexor, but must not free a handle that the solve was given, and must return: no exception or
 *  longjmp may leave it. */
typedef void (*FlexorGroundQuery)(void *user, const FlexorProbe *probe, FlexorHit *hit);

/** Grounding for 1 to 32 legs that hang from `pelvis`. Of four, the hind legs come first.
 *  `settings` may be NULL. */
FlexorStatus flexor_grounding_new(const FlexorSkeleton *skeleton, FlexorBone pelvis,
    const FlexorLeg *legs, uint32_t count, const FlexorGroundingSettings *settings,
    FlexorGrounding **grounding);

/** The state for one character. Its first frame goes straight to the ground. */
FlexorStatus flexor_grounding_state_new(const FlexorGrounding *grounding,
    FlexorGroundingState **state);

/** A copy that goes on to give the same bits. */
FlexorStatus flexor_grounding_state_clone(const FlexorGroundingState *state,
    FlexorGroundingState **clone);

/** Forgets all smoothing, as after a teleport. */
FlexorStatus flexor_grounding_state_reset(FlexorGroundingState *state);

/** How far the pelvis was raised, in model space. A camera can follow it. */
FlexorStatus flexor_grounding_state_pelvis_offset(const FlexorGroundingState *state, float *offset);

/** Whether there was ground within reach under a leg, and what its solver did. Either may be
 *  NULL. */
FlexorStatus flexor_grounding_state_leg(const FlexorGroundingState *state, uint32_t leg,
    FlexorBool *has_ground, FlexorOutcome *outcome);

/** Asks `query` for the ground under each foot, and moves the pose onto it. Give it a fresh pose on
 *  each frame, not its own result. `outcome` may be NULL; it is that of the worst foot. */
FlexorStatus flexor_grounding_solve(const FlexorGrounding *grounding, FlexorGroundingState *state,
    FlexorPose *pose, const FlexorGroundingFrame *frame, FlexorGroundQuery query, void *user,
    FlexorOutcome *outcome);

/** Rays to cast in a batch: one for each leg, then each toe. A query is better on stairs. */
FlexorStatus flexor_grounding_probes(const FlexorGrounding *grounding, const FlexorPose *pose,
    FlexorProbe *probes, uint32_t capacity);

/** As flexor_grounding_solve, with one hit for each of those probes. */
FlexorStatus flexor_grounding_solve_with_hits(const FlexorGrounding *grounding,
    FlexorGroundingState *state, FlexorPose *pose, const FlexorGroundingFrame *frame,
    const FlexorHit *hits, uint32_t count, FlexorOutcome *outcome);

/* ==== Turn limits */

/** Bounds how fast bones may turn in their parents, to hide a goal or a pole that jumps. It never
 *  changes. */
typedef struct FlexorTurnLimit FlexorTurnLimit;
FlexorStatus flexor_turn_limit_free(FlexorTurnLimit *handle);

/** Where the bones of one character's turn limit were last shown. */
typedef struct FlexorTurnLimitState FlexorTurnLimitState;
FlexorStatus flexor_turn_limit_state_free(FlexorTurnLimitState *handle);

/** Holds each of these bones to its own speed. */
FlexorStatus flexor_turn_limit_new(const FlexorSkeleton *skeleton, const FlexorBone *bones,
    const float *radians_per_second, uint32_t count, FlexorTurnLimit **limit);

/** The state for one character. Its first pose passes unchanged. */
FlexorStatus flexor_turn_limit_state_new(const FlexorTurnLimit *limit,
    FlexorTurnLimitState **state);

/** A copy that goes on to give the same bits. */
FlexorStatus flexor_turn_limit_state_clone(const FlexorTurnLimitState *state,
    FlexorTurnLimitState **clone);

/** Lets the next pose through as it is, as after a cut or a teleport. */
FlexorStatus flexor_turn_limit_state_reset(FlexorTurnLimitState *state);

/** Holds back each bone that has turned too far in `seconds`, and blends that in by `weight`.
 *  `outcome` may be NULL. Its miss is the largest lag, in radians. */
FlexorStatus flexor_turn_limit_apply(const FlexorTurnLimit *limit, FlexorTurnLimitState *state,
    FlexorPose *pose, float seconds, float weight, FlexorOutcome *outcome);

/* ==== Springs */

/** Spring chains and their colliders. It holds no motion, so many characters can share one. */
typedef struct FlexorSprings FlexorSprings;
FlexorStatus flexor_springs_free(FlexorSprings *handle);

/** How one bone swings, with the meanings of VRMC_springBone. A force of 1 moves the bone's tail by
 *  1 / reference_rate units in each step. */
typedef struct FlexorSpringJoint {
    uint32_t size;
    /** The bone that turns. */
    FlexorBone bone;
    /** The force toward the direction that the pose gives the bone. The default is 1. */
    float stiffness;
    /** The part of its speed that the tail loses in each step. The default is 0.5. */
    float drag;
    /** A steady force in world space. */
    FlexorVec3 gravity;
    /** The tail's radius against colliders. */
    float hit_radius;
    /** How far it may swing from the pose. The default, pi, is no limit. */
    float max_angle;
    /** The axis that it swings about, in the bone's own space, or zero for any. */
    FlexorVec3 hinge_axis;
    /** How far it may lean out of the plane of its hinge. */
    float max_lean;
    /** The middle of its range, in the bone's own space, or zero for along the bone. */
    FlexorVec3 limit_center;
} FlexorSpringJoint;
FlexorStatus flexor_spring_joint_init(FlexorSpringJoint *value, size_t size);
FLEXOR_DEFAULTS(FlexorSpringJoint, flexor_spring_joint_defaults, flexor_spring_joint_init)

/** The form of a collider. */
typedef int32_t FlexorColliderKind;
/** A ball about `point`. */
#define FLEXOR_COLLIDER_SPHERE 0
/** The line from `point` to `end`, with thickness. */
#define FLEXOR_COLLIDER_CAPSULE 1
/** An endless wall through `point`. */
#define FLEXOR_COLLIDER_PLANE 2

/** A shape that keeps tails out, or in. Its points are in its bone's space. */
typedef struct FlexorCollider {
    uint32_t size;
    /** The bone that carries it. */
    FlexorBone bone;
    /** The default is a sphere. */
    FlexorColliderKind kind;
    /** A sphere's middle, one end of a capsule, or a point of a plane. */
    FlexorVec3 point;
    /** A capsule's other end. */
    FlexorVec3 end;
    /** From a plane toward the side that tails stay on. The default is +Y. */
    FlexorVec3 normal;
    /** Of a sphere or a capsule, in model units. */
    float radius;
    /** Tails stay within the sphere or capsule. */
    FlexorBool inside;
} FlexorCollider;
FlexorStatus flexor_collider_init(FlexorCollider *value, size_t size);
FLEXOR_DEFAULTS(FlexorCollider, flexor_collider_defaults, flexor_collider_init)

/** A strand of bones, each of which swings to point at the next. */
typedef struct FlexorSpringChain {
    uint32_t size;
    /** Whether there is a `tip`. Otherwise the last joint only marks the end. */
    FlexorBool has_tip;
    /** A point in the last joint's space, for it to swing as if a bone were there. */
    FlexorVec3 tip;
    /** A bone whose motion does not disturb the chain. */
    FlexorBone center;
    /** How many `joints` there are. */
    uint32_t joint_count;
    /** How many `colliders` there are. */
    uint32_t collider_count;
    /** From the body outward. */
    const FlexorSpringJoint *joints;
    /** What it can hit: indices into the description's colliders. */
    const uint32_t *colliders;
} FlexorSpringChain;
FlexorStatus flexor_spring_chain_init(FlexorSpringChain *value, size_t size);
FLEXOR_DEFAULTS(FlexorSpringChain, flexor_spring_chain_defaults, flexor_spring_chain_init)

/** Describes springs. */
typedef struct FlexorSpringsDescription {
    uint32_t size;
    /** The steps a second that the settings were tuned at, and so run at. The default is 60. */
    float reference_rate;
    /** The most steps that one frame takes. The default is 16. */
    uint32_t max_steps;
    /** How many `chains` there are. */
    uint32_t chain_count;
    /** How many `colliders` there are. */
    uint32_t collider_count;
    /** A chain may hang from another, but no bone swings in two. */
    const FlexorSpringChain *chains;
    /** What the chains can list. */
    const FlexorCollider *colliders;
} FlexorSpringsDescription;
FlexorStatus flexor_springs_description_init(FlexorSpringsDescription *value, size_t size);
FLEXOR_DEFAULTS(FlexorSpringsDescription, flexor_springs_description_defaults,
    flexor_springs_description_init)

/** How much springs have. */
typedef struct FlexorSpringsInfo {
    uint32_t size;
    /** The joints that swing, in all the chains. */
    uint32_t joint_count;
    /** The colliders. */
    uint32_t collider_count;
} FlexorSpringsInfo;
FlexorStatus flexor_springs_info_init(FlexorSpringsInfo *value, size_t size);
FLEXOR_DEFAULTS(FlexorSpringsInfo, flexor_springs_info_defaults, flexor_springs_info_init)

/** Builds springs. */
FlexorStatus flexor_springs_new(const FlexorSkeleton *skeleton,
    const FlexorSpringsDescription *description, FlexorSprings **springs);

/** How many joints and colliders there are. */
FlexorStatus flexor_springs_info(const FlexorSprings *springs, FlexorSpringsInfo *info);

/** One of the joints that swing, counted chain by chain. */
FlexorStatus flexor_springs_joint(const FlexorSprings *springs, uint32_t index,
    FlexorSpringJoint *joint);

/** Changes the joint on `joint->bone` from the next step on. States carry on from where they
 *  are. */
FlexorStatus flexor_springs_set_joint(FlexorSprings *springs, const FlexorSpringJoint *joint);

/** One of the colliders. */
FlexorStatus flexor_springs_collider(const FlexorSprings *springs, uint32_t index,
    FlexorCollider *collider);

/** Reshapes a collider from the next step on. Its `bone` and `inside` must stay as they are. */
FlexorStatus flexor_springs_set_collider(FlexorSprings *springs, uint32_t index,
    const FlexorCollider *collider);

/* ==== Springs in motion */

/** The motion of one character's springs. */
typedef struct FlexorSpringState FlexorSpringState;
FlexorStatus flexor_spring_state_free(FlexorSpringState *handle);

/** What happens to springs in one frame. */
typedef struct FlexorSpringFrame {
    uint32_t size;
    /** The time since the last frame. */
    float seconds;
    /** Where the character is in the world at the end of it. The default is the origin. */
    FlexorTransform placement;
    /** Wind or any other force, in world space. */
    FlexorVec3 force;
} FlexorSpringFrame;
FlexorStatus flexor_spring_frame_init(FlexorSpringFrame *value, size_t size);
FLEXOR_DEFAULTS(FlexorSpringFrame, flexor_spring_frame_defaults, flexor_spring_frame_init)

/** The state for one character. It starts still, at the first pose that it is stepped against. */
FlexorStatus flexor_spring_state_new(const FlexorSprings *springs, FlexorSpringState **state);

/** A copy that goes on to give the same bits. */
FlexorStatus flexor_spring_state_clone(const FlexorSpringState *state, FlexorSpringState **clone);

/** Starts again from the next pose, still and with no swing. */
FlexorStatus flexor_spring_state_reset(FlexorSpringState *state);

/** Carries the chains to the next pose and placement in the shape that they have. */
FlexorStatus flexor_spring_state_teleport(FlexorSpringState *state);

/** Moves the state on to this pose, in fixed steps. `steps` may be NULL; it gets their number.
 *  After FLEXOR_ERROR_INVALID the chains carry on from the next good frame, as if teleported. */
FlexorStatus flexor_springs_step(const FlexorSprings *springs, FlexorSpringState *state,
    const FlexorPose *pose, const FlexorSpringFrame *frame, uint32_t *steps);

/** Writes the rotations of the bones that swing, as of the last step. */
FlexorStatus flexor_springs_apply(const FlexorSprings *springs, const FlexorSpringState *state,
    FlexorPose *pose);

/** Writes the state as bytes that every later release can restore, and gives their number. That is
 *  the same for all states of these springs; to learn it, pass NULL for `bytes`. */
FlexorStatus flexor_springs_save(const FlexorSprings *springs, const FlexorSpringState *state,
    uint8_t *bytes, uint32_t capacity, uint32_t *count);

/** Replaces the state by one that was saved from springs of the same description. The motion
 *  carries on bit for bit. */
FlexorStatus flexor_springs_restore(const FlexorSprings *springs, FlexorSpringState *state,
    const uint8_t *bytes, uint32_t count);

/* ==== Ragdolls */

/** A ragdoll's bodies and joints, for the program to make in its own physics engine. A body's frame
 *  has its origin at its bone, and the model's axes when the skeleton is at rest. It never
 *  changes. */
typedef struct FlexorRagdoll FlexorRagdoll;
FlexorStatus flexor_ragdoll_free(FlexorRagdoll *handle);

/** What moves a rigid body. */
typedef int32_t FlexorMotion;
/** Physics. */
#define FLEXOR_MOTION_DYNAMIC 0
/** The pose, always. */
#define FLEXOR_MOTION_KINEMATIC 1
/** Nothing. */
#define FLEXOR_MOTION_STATIC 2

/** A rigid body that moves a bone, and with it the bones below that have no body. */
typedef struct FlexorRigidBody {
    uint32_t size;
    /** The bone. */
    FlexorBone bone;
    /** The default is dynamic. */
    FlexorMotion motion;
    /** In kilograms. The default is 1. */
    float mass;
    /** The coefficient of friction. The default is 0.6. */
    float friction;
    /** How much it bounces. */
    float restitution;
    /** Multiplies gravity. The default is 1. */
    float gravity_factor;
    /** Whether the next is given. Otherwise it comes from the shapes. */
    FlexorBool has_center_of_mass;
    /** The centre of mass. */
    FlexorVec3 center_of_mass;
    /** Whether the next two are given. Otherwise they come from the shapes. */
    FlexorBool has_inertia;
    /** The principal moments. */
    FlexorVec3 inertia;
    /** Their axes. */
    FlexorQuat inertia_axes;
    /** How many `ignored` there are. */
    uint32_t ignored_count;
    /** How many `followers` there are. */
    uint32_t follower_count;
    /** The bones of other bodies that it passes through. */
    const FlexorBone *ignored;
    /** Bones that hang elsewhere but go with it, such as a foot left on the root by an IK rig. */
    const FlexorBone *followers;
} FlexorRigidBody;
FlexorStatus flexor_rigid_body_init(FlexorRigidBody *value, size_t size);
FLEXOR_DEFAULTS(FlexorRigidBody, flexor_rigid_body_defaults, flexor_rigid_body_init)

/** The form of a shape. */
typedef int32_t FlexorShapeKind;
/** A ball about `point`. */
#define FLEXOR_SHAPE_SPHERE 0
/** The line from `point` to `end`, with thickness. */
#define FLEXOR_SHAPE_CAPSULE 1
/** The same with flat ends. */
#define FLEXOR_SHAPE_CYLINDER 2
/** A box about `point`. */
#define FLEXOR_SHAPE_BOX 3
/** The least convex solid round `points`. */
#define FLEXOR_SHAPE_HULL 4

/** A solid part of a rigid body. */
typedef struct FlexorShape {
    uint32_t size;
    /** The index of its body. */
    uint32_t body;
    /** The default is a sphere. */
    FlexorShapeKind kind;
    /** The middle of a sphere or a box, or one end of a capsule or a cylinder. */
    FlexorVec3 point;
    /** The other end. */
    FlexorVec3 end;
    /** Of a sphere, a capsule or a cylinder. */
    float radius;
    /** From a box's own axes to the model's. */
    FlexorQuat rotation;
    /** Half of a box's size along each of its own axes. */
    FlexorVec3 half_size;
    /** For a hull, at least 4. */
    uint32_t point_count;
    /** A hull's points. */
    const FlexorVec3 *points;
} FlexorShape;
FlexorStatus flexor_shape_init(FlexorShape *value, size_t size);
FLEXOR_DEFAULTS(FlexorShape, flexor_shape_defaults, flexor_shape_init)

/** What turns a joint toward a pose in a powered ragdoll. */
typedef int32_t FlexorDrive;
/** Nothing. */
#define FLEXOR_DRIVE_NONE 0
/** A damped spring that gives a torque. */
#define FLEXOR_DRIVE_TORQUE 1
/** One that gives an angular acceleration, whatever the bodies weigh. */
#define FLEXOR_DRIVE_ACCELERATION 2

/** Holds one rigid body to another at a point. */
typedef struct FlexorRagdollJoint {
    uint32_t size;
    /** The index of the body that holds. */
    uint32_t parent;
    /** The index of the body that hangs. */
    uint32_t child;
    /** Whether `pivot` is given. Otherwise the point is the child's bone. */
    FlexorBool has_pivot;
    /** The point. */
    FlexorVec3 pivot;
    /** Whether the two bodies hit each other. */
    FlexorBool collides;
    /** The default is none. */
    FlexorDrive drive;
    /** The drive's, for each radian from the target. */
    float stiffness;
    /** The drive's, for each radian a second. */
    float damping;
    /** The most that the drive can exert. The default, FLT_MAX, is no bound. */
    float max_torque;
} FlexorRagdollJoint;
FlexorStatus flexor_ragdoll_joint_init(FlexorRagdollJoint *value, size_t size);
FLEXOR_DEFAULTS(FlexorRagdollJoint, flexor_ragdoll_joint_defaults, flexor_ragdoll_joint_init)

/** How a character stands, which says where its belly is. */
typedef int32_t FlexorPosture;
/** On two legs. */
#define FLEXOR_POSTURE_UPRIGHT 0
/** On four. */
#define FLEXOR_POSTURE_ALL_FOURS 1

/** Describes a ragdoll. All its points and directions are in model space at rest. */
typedef struct FlexorRagdollDescription {
    uint32_t size;
    /** The way the character faces. The default is +Z. */
    FlexorVec3 forward;
    /** The default is +Y. */
    FlexorVec3 up;
    /** The default is upright. */
    FlexorPosture posture;
    /** How many `bodies` there are. */
    uint32_t body_count;
    /** How many `shapes` there are. */
    uint32_t shape_count;
    /** How many `joints` there are. */
    uint32_t joint_count;
    /** How many `limits` there are. */
    uint32_t limit_count;
    /** At most one for each bone. */
    const FlexorRigidBody *bodies;
    /** Any number for each body. */
    const FlexorShape *shapes;
    /** At most one for each child. */
    const FlexorRagdollJoint *joints;
    /** Each limits the joint that its bone's body hangs by. Those of other bones have no effect. */
    const FlexorLimits *limits;
} FlexorRagdollDescription;
FlexorStatus flexor_ragdoll_description_init(FlexorRagdollDescription *value, size_t size);
FLEXOR_DEFAULTS(FlexorRagdollDescription, flexor_ragdoll_description_defaults,
    flexor_ragdoll_description_init)

/** A ragdoll as a whole. */
typedef struct FlexorRagdollInfo {
    uint32_t size;
    /** How many bodies it has. */
    uint32_t body_count;
    /** How many shapes, in all of them. */
    uint32_t shape_count;
    /** How many joints. */
    uint32_t joint_count;
    /** That of the dynamic bodies, in kilograms. */
    float mass;
    /** The scale at which it has the size of something alive, in metres. It is usually 1. */
    float life_scale;
    /** The way the character faces. */
    FlexorVec3 forward;
    /** From its feet toward the sky. */
    FlexorVec3 up;
    /** How it stands. */
    FlexorPosture posture;
} FlexorRagdollInfo;
FlexorStatus flexor_ragdoll_info_init(FlexorRagdollInfo *value, size_t size);
FLEXOR_DEFAULTS(FlexorRagdollInfo, flexor_ragdoll_info_defaults, flexor_ragdoll_info_init)

/** Builds a ragdoll. */
FlexorStatus flexor_ragdoll_new(const FlexorSkeleton *skeleton,
    const FlexorRagdollDescription *description, FlexorRagdoll **ragdoll);

/** Its counts, its mass and how it stands. */
FlexorStatus flexor_ragdoll_info(const FlexorRagdoll *ragdoll, FlexorRagdollInfo *info);

/** One body, whose arrays last as long as the ragdoll. `origin` may be NULL. It is the body's
 *  origin at rest: subtract it from a shape's points to have them in the body's frame. */
FlexorStatus flexor_ragdoll_body(const FlexorRagdoll *ragdoll, uint32_t index,
    FlexorRigidBody *body, FlexorVec3 *origin);

/** One shape, counted body by body. A hull's points last as long as the ragdoll. */
FlexorStatus flexor_ragdoll_shape(const FlexorRagdoll *ragdoll, uint32_t index, FlexorShape *shape);

/** One joint. `limits` may be NULL. */
FlexorStatus flexor_ragdoll_joint(const FlexorRagdoll *ragdoll, uint32_t index,
    FlexorRagdollJoint *joint, FlexorLimits *limits);

/** The index of the body that moves a bone: its own, or the nearest above it. */
FlexorStatus flexor_ragdoll_find_body(const FlexorRagdoll *ragdoll, FlexorBone bone,
    uint32_t *index);

/* ==== Ragdolls in motion. A `placement` is the character's in the world, with one positive
 * scale on all axes, or NULL for the origin. */

/** Where the bodies of one character's ragdoll are in the world, and how they move. */
typedef struct FlexorRagdollState FlexorRagdollState;
FlexorStatus flexor_ragdoll_state_free(FlexorRagdollState *handle);

/** Where one rigid body is in the world, and how it moves. */
typedef struct FlexorRigidState {
    /** Its origin, which is its bone's and not its centre of mass. */
    FlexorVec3 position;
    /** How it has turned from the rest pose. */
    FlexorQuat rotation;
    /** The velocity of its origin. */
    FlexorVec3 linear_velocity;
    /** In radians a second, about the world's axes. */
    FlexorVec3 angular_velocity;
} FlexorRigidState;

/** The state for one character, with the bodies still, at rest at the origin. */
FlexorStatus flexor_ragdoll_state_new(const FlexorRagdoll *ragdoll, FlexorRagdollState **state);

/** Copies out each body's state, for the physics engine. */
FlexorStatus flexor_ragdoll_state_get(const FlexorRagdollState *state, FlexorRigidState *bodies,
    uint32_t capacity);

/** Takes each body's state from the physics engine. */
FlexorStatus flexor_ragdoll_state_set(FlexorRagdollState *state, const FlexorRigidState *bodies,
    uint32_t count);

/** Moves the bodies to where the pose has them, with the velocities that take them there in
 *  `seconds`. If that is 0, they are still. */
FlexorStatus flexor_ragdoll_bodies_from_pose(const FlexorRagdoll *ragdoll,
    FlexorRagdollState *state, const FlexorPose *pose, const FlexorTransform *placement,
    float seconds);

/** Turns each dynamic body's bone as the body has turned. Bones keep their lengths however the
 *  bodies have drifted, and those with no body keep what the pose has. */
FlexorStatus flexor_ragdoll_pose_from_bodies(const FlexorRagdoll *ragdoll,
    const FlexorRagdollState *state, FlexorPose *pose, const FlexorTransform *placement);

/** How many times larger than its description the ragdoll is. Scale its shapes by that. */
FlexorStatus flexor_ragdoll_scale(const FlexorRagdoll *ragdoll, const FlexorPose *pose,
    const FlexorTransform *placement, float *scale);

/** Each joint's frame in its parent body and in its child body, in world units, for a ragdoll made
 *  in this pose. X is the axis of the cone and of the twist, and Z is the hinge. */
FlexorStatus flexor_ragdoll_joint_frames(const FlexorRagdoll *ragdoll, const FlexorPose *pose,
    const FlexorTransform *placement, FlexorTransform *in_parents, FlexorTransform *in_children,
    uint32_t capacity);

/** For a powered ragdoll: each joint's child body's rotation in its parent body, in this pose. */
FlexorStatus flexor_ragdoll_joint_targets(const FlexorRagdoll *ragdoll, const FlexorPose *pose,
    FlexorQuat *targets, uint32_t capacity);

/** The angle by which the pose takes each joint beyond its limits. */
FlexorStatus flexor_ragdoll_joint_excess(const FlexorRagdoll *ragdoll, const FlexorPose *pose,
    float *angles, uint32_t capacity);

/** Brings every joint within its limits, so that a physics engine does not start with a snap. */
FlexorStatus flexor_ragdoll_clamp(const FlexorRagdoll *ragdoll, FlexorPose *pose);

/** Where to put a fallen character for a clip that gets up, given the placement that it fell from.
 *  `face_up` may be NULL; it says whether the belly is toward the sky. */
FlexorStatus flexor_ragdoll_get_up(const FlexorRagdoll *ragdoll, const FlexorRagdollState *state,
    const FlexorTransform *placement, FlexorTransform *upright, FlexorBool *face_up);

/* ==== Graphs */

/** Collects a graph's parameters and nodes. A name may be NULL; it only serves to find the thing
 *  later. Nodes copy the clips, masks and solvers that they are given. A call that fails adds
 *  nothing. */
typedef struct FlexorGraphBuilder FlexorGraphBuilder;
FlexorStatus flexor_graph_builder_free(FlexorGraphBuilder *handle);

/** A fixed network that turns parameters into a pose on each frame. It never changes. */
typedef struct FlexorGraph FlexorGraph;
FlexorStatus flexor_graph_free(FlexorGraph *handle);

/** A node of one graph, and the pose that it gives. Its fields are Flexor's own. */
typedef struct FlexorNode {
    uint32_t graph;
    uint32_t index;
} FlexorNode;

/** A float, vector, rotation or pose that the program sets on each instance. Its fields are
 *  Flexor's own; all zero is no parameter. A constant is a parameter that is never set. */
typedef struct FlexorParameter {
    uint32_t graph;
    uint32_t index;
} FlexorParameter;

/** An empty graph for this skeleton. */
FlexorStatus flexor_graph_builder_new(const FlexorSkeleton *skeleton, FlexorGraphBuilder **builder);

/** Declares a number. Nodes hold one that serves as a weight to between 0 and 1. */
FlexorStatus flexor_graph_builder_float(FlexorGraphBuilder *builder, const char *name,
    float initial, FlexorParameter *parameter);

/** Declares a point or a direction. */
FlexorStatus flexor_graph_builder_vector(FlexorGraphBuilder *builder, const char *name,
    FlexorVec3 initial, FlexorParameter *parameter);

/** Declares a rotation. */
FlexorStatus flexor_graph_builder_rotation(FlexorGraphBuilder *builder, const char *name,
    FlexorQuat initial, FlexorParameter *parameter);

/** Declares a pose, which is at rest until it is set. */
FlexorStatus flexor_graph_builder_pose(FlexorGraphBuilder *builder, const char *name,
    FlexorParameter *parameter);

/** Finishes the graph, after which the builder can only be freed. Nodes that `output` does not
 *  depend on are never run. */
FlexorStatus flexor_graph_new(FlexorGraphBuilder *builder, FlexorNode output, FlexorGraph **graph);

/** The parameter that has this name. */
FlexorStatus flexor_graph_find_parameter(const FlexorGraph *graph, const char *name,
    FlexorParameter *parameter);

/** The node that has this name. */
FlexorStatus flexor_graph_find_node(const FlexorGraph *graph, const char *name, FlexorNode *node);

/* ==== Nodes. Each gives the same bits as the call that it wraps. */

/** How a clip's node gets its time: its own clock, plus an offset. To keep the time yourself, give
 *  a speed of 0 and set the offset. */
typedef struct FlexorPlayback {
    uint32_t size;
    /** It plays round and round. Otherwise it holds its last pose. */
    FlexorBool looping;
    /** A float: how fast the clock runs. With none it is 1. */
    FlexorParameter speed;
    /** A float: seconds to add to the clock. With none it is 0. */
    FlexorParameter offset;
} FlexorPlayback;
FlexorStatus flexor_playback_init(FlexorPlayback *value, size_t size);
FLEXOR_DEFAULTS(FlexorPlayback, flexor_playback_defaults, flexor_playback_init)

/** A FlexorGoal whose parts are parameters. Any but `position` may be left unset. */
typedef struct FlexorGoalInputs {
    uint32_t size;
    /** A vector. */
    FlexorParameter position;
    /** A float. */
    FlexorParameter weight;
    /** A rotation. */
    FlexorParameter rotation;
    /** A float. */
    FlexorParameter rotation_weight;
    /** A vector. */
    FlexorParameter pole;
    /** A float. */
    FlexorParameter pole_weight;
    /** A float. */
    FlexorParameter twist;
    /** A bone in whose space the position and rotation are, as for a hand on a gun that the other
     *  hand holds. The pole stays in model space. */
    FlexorBone relative_to;
} FlexorGoalInputs;
FlexorStatus flexor_goal_inputs_init(FlexorGoalInputs *value, size_t size);
FLEXOR_DEFAULTS(FlexorGoalInputs, flexor_goal_inputs_defaults, flexor_goal_inputs_init)

/** A FlexorFoldShape whose parts are float parameters. Any may be left unset. */
typedef struct FlexorFoldShapeInputs {
    uint32_t size;
    /** From -1 to 1. */
    FlexorParameter pitch;
    /** An angle. */
    FlexorParameter bow;
    /** An angle. */
    FlexorParameter twist;
} FlexorFoldShapeInputs;
FlexorStatus flexor_fold_shape_inputs_init(FlexorFoldShapeInputs *value, size_t size);
FLEXOR_DEFAULTS(FlexorFoldShapeInputs, flexor_fold_shape_inputs_defaults,
    flexor_fold_shape_inputs_init)

/** A FlexorGroundingFrame whose parts are parameters. Either may be left unset. */
typedef struct FlexorGroundingInputs {
    uint32_t size;
    /** A float. */
    FlexorParameter elevation;
    /** A float. */
    FlexorParameter weight;
} FlexorGroundingInputs;
FlexorStatus flexor_grounding_inputs_init(FlexorGroundingInputs *value, size_t size);
FLEXOR_DEFAULTS(FlexorGroundingInputs, flexor_grounding_inputs_defaults,
    flexor_grounding_inputs_init)

/** A FlexorSpringFrame whose parts are parameters. Any may be left unset. */
typedef struct FlexorSpringInputs {
    uint32_t size;
    /** A vector: where the character is in the world. */
    FlexorParameter position;
    /** A rotation: how it is turned there. */
    FlexorParameter rotation;
    /** A float: its scale there. */
    FlexorParameter scale;
    /** A vector: wind or any other force. */
    FlexorParameter force;
    /** A float: how much of the swing shows. The springs keep moving at 0. */
    FlexorParameter weight;
} FlexorSpringInputs;
FlexorStatus flexor_spring_inputs_init(FlexorSpringInputs *value, size_t size);
FLEXOR_DEFAULTS(FlexorSpringInputs, flexor_spring_inputs_defaults, flexor_spring_inputs_init)

/** Adds the rest pose. */
FlexorStatus flexor_graph_builder_rest(FlexorGraphBuilder *builder, const char *name,
    FlexorNode *node);

/** Adds the pose that a parameter holds. */
FlexorStatus flexor_graph_builder_input(FlexorGraphBuilder *builder, const char *name,
    FlexorParameter pose, FlexorNode *node);

/** Adds a clip, sampled over the rest pose. `playback` may be NULL. */
FlexorStatus flexor_graph_builder_clip(FlexorGraphBuilder *builder, const char *name,
    const FlexorClip *clip, const FlexorPlayback *playback, FlexorNode *node);

/** Adds flexor_pose_blend: `from` at weight 0, and `to` at 1. `mask` may be NULL. */
FlexorStatus flexor_graph_builder_blend(FlexorGraphBuilder *builder, const char *name,
    FlexorNode from, FlexorNode to, FlexorParameter weight, const FlexorMask *mask,
    FlexorNode *node);

/** Adds flexor_pose_subtract: how `pose` differs from `reference`. */
FlexorStatus flexor_graph_builder_subtract(FlexorGraphBuilder *builder, const char *name,
    FlexorNode pose, FlexorNode reference, FlexorNode *node);

/** Adds flexor_pose_add: `difference` on top of `base`. `mask` may be NULL. */
FlexorStatus flexor_graph_builder_add(FlexorGraphBuilder *builder, const char *name,
    FlexorNode base, FlexorNode difference, FlexorParameter weight, const FlexorMask *mask,
    FlexorNode *node);

/** Adds flexor_solver_solve on the input's pose. */
FlexorStatus flexor_graph_builder_solver(FlexorGraphBuilder *builder, const char *name,
    FlexorNode input, const FlexorSolver *solver, const FlexorGoalInputs *goal, FlexorNode *node);

/** Adds flexor_solver_solve_shaped on the input's pose. */
FlexorStatus flexor_graph_builder_solver_shaped(FlexorGraphBuilder *builder, const char *name,
    FlexorNode input, const FlexorSolver *solver, const FlexorGoalInputs *goal,
    const FlexorFoldShapeInputs *shape, FlexorNode *node);

/** Adds flexor_body_solve on the input's pose, with one goal for each effector. */
FlexorStatus flexor_graph_builder_body(FlexorGraphBuilder *builder, const char *name,
    FlexorNode input, const FlexorBody *body, const FlexorGoalInputs *goals, uint32_t count,
    FlexorNode *node);

/** Adds flexor_grounding_solve on the input's pose. `inputs` may be NULL. */
FlexorStatus flexor_graph_builder_grounding(FlexorGraphBuilder *builder, const char *name,
    FlexorNode input, const FlexorGrounding *grounding, const FlexorGroundingInputs *inputs,
    FlexorNode *node);

/** Adds flexor_turn_limit_apply on the input's pose. */
FlexorStatus flexor_graph_builder_turn_limit(FlexorGraphBuilder *builder, const char *name,
    FlexorNode input, const FlexorTurnLimit *limit, FlexorParameter weight, FlexorNode *node);

/** Adds flexor_springs_step and flexor_springs_apply on the input's pose. `inputs` may be NULL. */
FlexorStatus flexor_graph_builder_springs(FlexorGraphBuilder *builder, const char *name,
    FlexorNode input, const FlexorSprings *springs, const FlexorSpringInputs *inputs,
    FlexorNode *node);

/* ==== Graphs in motion */

/** One character's parameters and state in a graph. */
typedef struct FlexorInstance FlexorInstance;
FlexorStatus flexor_instance_free(FlexorInstance *handle);

/** The state for one character, with every parameter at its initial value. */
FlexorStatus flexor_instance_new(const FlexorGraph *graph, FlexorInstance **instance);

/** A copy that goes on to give the same bits, for rollback or replay. */
FlexorStatus flexor_instance_clone(const FlexorInstance *instance, FlexorInstance **clone);

/** Sets a number until it is set again. */
FlexorStatus flexor_instance_set_float(FlexorInstance *instance, FlexorParameter parameter,
    float value);

/** Sets a point or a direction. */
FlexorStatus flexor_instance_set_vector(FlexorInstance *instance, FlexorParameter parameter,
    FlexorVec3 value);

/** Sets a rotation. */
FlexorStatus flexor_instance_set_rotation(FlexorInstance *instance, FlexorParameter parameter,
    FlexorQuat value);

/** Copies a pose into a parameter. */
FlexorStatus flexor_instance_set_pose(FlexorInstance *instance, FlexorParameter parameter,
    const FlexorPose *pose);

/** A number's value. */
FlexorStatus flexor_instance_get_float(const FlexorInstance *instance, FlexorParameter parameter,
    float *value);

/** A vector's value. */
FlexorStatus flexor_instance_get_vector(const FlexorInstance *instance, FlexorParameter parameter,
    FlexorVec3 *value);

/** A rotation's value. */
FlexorStatus flexor_instance_get_rotation(const FlexorInstance *instance, FlexorParameter parameter,
    FlexorQuat *value);

/** Advances by `seconds`, and writes the new pose. If `query` is NULL, grounding nodes find no
 *  ground. A hit that is not finite counts as none: the update is made, and then fails. */
FlexorStatus flexor_instance_update(FlexorInstance *instance, float seconds,
    FlexorGroundQuery query, void *user, FlexorPose *pose);

/** What a solver's node did in the last update. If it could not use its goal or its pose, and so
 *  passed the pose on untouched, this fails as the solver's own call would have. */
FlexorStatus flexor_instance_outcome(const FlexorInstance *instance, FlexorNode node,
    FlexorOutcome *outcome);

/** For a body's node, each effector's miss in the last update. */
FlexorStatus flexor_instance_misses(const FlexorInstance *instance, FlexorNode node, float *misses,
    uint32_t capacity);

/** Copies a grounding node's state into one that was made for the same FlexorGrounding. */
FlexorStatus flexor_instance_grounding_state(const FlexorInstance *instance, FlexorNode node,
    FlexorGroundingState *state);

/** Forgets all smoothing and momentum, as after a teleport. Clips keep their times, and parameters
 *  their values. */
FlexorStatus flexor_instance_reset(FlexorInstance *instance);

/** Takes a clip's node to this time on its own clock. */
FlexorStatus flexor_instance_seek(FlexorInstance *instance, FlexorNode node, float seconds);

/* ==== Packs */

/** All that a game needs to animate one character: its skeleton, anatomy, skins, springs, ragdoll
 *  and packed clips. `flexor bake -o hero.flexor` writes one. It never changes. */
typedef struct FlexorPack FlexorPack;
FlexorStatus flexor_pack_free(FlexorPack *handle);

/** How many of each thing a pack has, and how its character stands. */
typedef struct FlexorPackInfo {
    uint32_t size;
    /** In its skeleton. */
    uint32_t bone_count;
    /** Each has its own joints and inverse binds. */
    uint32_t skin_count;
    /** The morph targets of all its meshes. */
    uint32_t morph_count;
    /** No two have the same name. */
    uint32_t clip_count;
    /** The rigid bodies of its ragdoll, or 0 if it has none. */
    uint32_t body_count;
    /** From its feet toward the sky, in model space. */
    FlexorVec3 up;
    /** The way that it faces. */
    FlexorVec3 forward;
    /** Its pelvis, or FLEXOR_NO_BONE. */
    FlexorBone hips;
    /** Its skull, or FLEXOR_NO_BONE. */
    FlexorBone head;
} FlexorPackInfo;
FlexorStatus flexor_pack_info_init(FlexorPackInfo *value, size_t size);
FLEXOR_DEFAULTS(FlexorPackInfo, flexor_pack_info_defaults, flexor_pack_info_init)

/** One clip of a pack. */
typedef struct FlexorPackClip {
    uint32_t size;
    /** How long it lasts. */
    float seconds;
    /** It lasts as long as the pack. */
    const char *name;
    /** Whether it ends as it starts. */
    FlexorBool looping;
    /** Its travel from start to end over its length, in model space. */
    FlexorVec3 velocity;
    /** How many times a foot is on the ground. */
    uint32_t contact_count;
    /** How many events it has. */
    uint32_t event_count;
} FlexorPackClip;
FlexorStatus flexor_pack_clip_init(FlexorPackClip *value, size_t size);
FLEXOR_DEFAULTS(FlexorPackClip, flexor_pack_clip_defaults, flexor_pack_clip_init)

/** One morph target of one mesh. The pack has its weight, and the program has its shape. */
typedef struct FlexorMorph {
    uint32_t size;
    /** The node that holds the mesh. */
    FlexorBone bone;
    /** It lasts as long as the pack. The morphs of several meshes may share one. */
    const char *name;
    /** Its index among that mesh's morph targets. */
    uint32_t target;
    /** Its weight at rest. */
    float weight;
} FlexorMorph;
FlexorStatus flexor_morph_init(FlexorMorph *value, size_t size);
FLEXOR_DEFAULTS(FlexorMorph, flexor_morph_defaults, flexor_morph_init)

/** A named instant of a clip, such as "footfall leg.L". */
typedef struct FlexorEvent {
    /** It lasts as long as the pack or the actor that gave it. */
    const char *name;
    /** Its time in its clip. */
    float seconds;
} FlexorEvent;

/** One stay of a foot on the ground, in seconds. */
typedef struct FlexorContact {
    /** The foot, or the last bone of a leg that has none. */
    FlexorBone foot;
    float start;
    /** It is past the clip's end if the stay crosses the seam of a loop. */
    float end;
} FlexorContact;

/** Loads a pack from the bytes of a ".flexor" file, which need no alignment and are not needed
 *  afterward. Any that are cut, damaged or of a newer version give FLEXOR_ERROR_FILE. */
FlexorStatus flexor_pack_new(const uint8_t *bytes, size_t size, FlexorPack **pack);

/** The same pack with one more event in a clip. The two share their clips' poses. */
FlexorStatus flexor_pack_new_with_event(const FlexorPack *pack, uint32_t clip, float seconds,
    const char *name, FlexorPack **changed);

/** Its counts, and how its character stands. */
FlexorStatus flexor_pack_info(const FlexorPack *pack, FlexorPackInfo *info);

/** The pack's skeleton. */
FlexorStatus flexor_skeleton_new_from_pack(const FlexorPack *pack, FlexorSkeleton **skeleton);

/** One of the pack's skins. */
FlexorStatus flexor_skin_new_from_pack(const FlexorPack *pack, uint32_t index, FlexorSkin **skin);

/** The pack's spring bones. FLEXOR_ERROR_NOT_FOUND says that it has none. */
FlexorStatus flexor_springs_new_from_pack(const FlexorPack *pack, FlexorSprings **springs);

/** The pack's ragdoll, whose shapes and joints the program makes in its own physics engine.
 *  FLEXOR_ERROR_NOT_FOUND says that it has none. */
FlexorStatus flexor_ragdoll_new_from_pack(const FlexorPack *pack, FlexorRagdoll **ragdoll);

/** One of the pack's morphs. */
FlexorStatus flexor_pack_morph(const FlexorPack *pack, uint32_t index, FlexorMorph *morph);

/** The index of the clip that has this name. */
FlexorStatus flexor_pack_find_clip(const FlexorPack *pack, const char *name, uint32_t *clip);

/** A clip's name, length and travel. */
FlexorStatus flexor_pack_clip(const FlexorPack *pack, uint32_t clip, FlexorPackClip *info);

/** Copies out a clip's ground contacts, in the order that the feet land. */
FlexorStatus flexor_pack_contacts(const FlexorPack *pack, uint32_t clip, FlexorContact *contacts,
    uint32_t capacity);

/** Copies out a clip's events, in order of time. */
FlexorStatus flexor_pack_events(const FlexorPack *pack, uint32_t clip, FlexorEvent *events,
    uint32_t capacity);

/** Blends the whole pose toward a clip's, which stays in place. A weight of 1 replaces it. A time
 *  outside the clip wraps round if that loops, and otherwise gives its first or last pose. */
FlexorStatus flexor_pack_sample(const FlexorPack *pack, uint32_t clip, float seconds, float weight,
    FlexorPose *pose);

/** A clip's root motion between two times, in the character's model space at the first. A loop's
 *  laps add up. */
FlexorStatus flexor_pack_travel(const FlexorPack *pack, uint32_t clip, float from, float to,
    FlexorTransform *travel);

/* ==== Actors */

/** One living character. It plays a pack's clips, keeps its feet on the ground, looks, reaches,
 *  falls and gets up. Points, speeds and rays are in the world. What it is told holds until it is
 *  told otherwise, and shows in the next update. */
typedef struct FlexorActor FlexorActor;
FlexorStatus flexor_actor_free(FlexorActor *handle);

/** Who moves an actor through the world. */
typedef int32_t FlexorMovement;
/** Each update adds the clips' root motion to its placement, and sets that on the ground. */
#define FLEXOR_MOVEMENT_ROOT_MOTION 0
/** The program does, as with a character controller. An update only reports the root motion. */
#define FLEXOR_MOVEMENT_PROGRAM 1

/** How an actor behaves. Times are in seconds, and 0 makes the change at once. */
typedef struct FlexorActorSettings {
    uint32_t size;
    /** The default is its own root motion. */
    FlexorMovement movement;
    /** The time in which gaits make nine tenths of a change of speed. The default is 0.4. */
    float speed_smoothing;
    /** The time in which the head turns to a target, or lets one go. The default is 0.4. */
    float look_fade;
    /** The time in which a hand takes hold or lets go. The default is 0.3. */
    float reach_fade;
    /** The time in which the feet leave the ground or take to it. The default is 0.15. */
    float feet_fade;
    /** The time in which a fallen body joins the clip that gets up. The default is 0.4. */
    float get_up_fade;
} FlexorActorSettings;
FlexorStatus flexor_actor_settings_init(FlexorActorSettings *value, size_t size);
FLEXOR_DEFAULTS(FlexorActorSettings, flexor_actor_settings_defaults, flexor_actor_settings_init)

/** Clips that play on top of an actor's own. */
typedef struct FlexorLayer {
    uint32_t size;
    /** Whether it moves only the spine and what that carries. Otherwise it moves every bone. */
    FlexorBool upper_body;
    /** With `additive`, the clip from whose first pose its clips are measured, or NULL for each
     *  one's own. */
    const char *reference;
    /** Whether it adds to the pose, as for a flinch. Otherwise it replaces it. */
    FlexorBool additive;
    /** How much of it shows. The default is 1. */
    float weight;
} FlexorLayer;
FlexorStatus flexor_layer_init(FlexorLayer *value, size_t size);
FLEXOR_DEFAULTS(FlexorLayer, flexor_layer_defaults, flexor_layer_init)

/** An actor at the world's origin, in the rest pose. It has feet, a look and hands if the pack's
 *  character has legs, a head and arms. `settings` may be NULL. */
FlexorStatus flexor_actor_new(const FlexorPack *pack, const FlexorActorSettings *settings,
    FlexorActor **actor);

/** Why it does without a part that its character has, such as an arm that cannot be solved: a line
 *  for each, or an empty string. It lasts as long as the actor. */
FlexorStatus flexor_actor_warnings(const FlexorActor *actor, const char **warnings);

/** Names a blend of clips by speed, such as an idle, a walk and a run, which then plays as one clip
 *  does. Their feet are kept in phase. */
FlexorStatus flexor_actor_add_gaits(FlexorActor *actor, const char *name, const char *const *clips,
    uint32_t count);

/** Adds a layer over the body and any earlier layers. `layer` and `mask` may be NULL. A mask takes
 *  the place of `upper_body`. */
FlexorStatus flexor_actor_add_layer(FlexorActor *actor, const char *name, const FlexorLayer *layer,
    const FlexorMask *mask);

/** Another character in the same state, which goes on to give the same bits. The two share their
 *  pack and solvers. Add gaits and layers first. */
FlexorStatus flexor_actor_clone(const FlexorActor *actor, FlexorActor **clone);

/** Gives an actor the state of a clone, as for a rollback. */
FlexorStatus flexor_actor_copy(FlexorActor *actor, const FlexorActor *from);

/* ==== Telling an actor what to do */

/** What a clip does at its end. */
typedef int32_t FlexorEnding;
/** It goes round if the pack says that it loops, and otherwise holds its last pose. */
#define FLEXOR_ENDING_USUAL 0
/** It goes round. */
#define FLEXOR_ENDING_LOOP 1
/** It holds its last pose. */
#define FLEXOR_ENDING_HOLD 2
/** It is a one-shot: it starts from its beginning, and fades back to what played before. */
#define FLEXOR_ENDING_RETURN 3

/** How to play a clip or gaits. */
typedef struct FlexorPlay {
    uint32_t size;
    /** How long the cross-fade takes. 0 is a cut, and the default is 0.2. */
    float fade;
    /** How fast its clock runs: negative for backward. The default is 1. */
    float rate;
    /** The default is what the pack says. */
    FlexorEnding ending;
    /** Whether it starts at `start`, even if it is playing already. */
    FlexorBool has_start;
    /** The time in the clip. */
    float start;
} FlexorPlay;
FlexorStatus flexor_play_init(FlexorPlay *value, size_t size);
FLEXOR_DEFAULTS(FlexorPlay, flexor_play_defaults, flexor_play_init)

/** The character's own left or right hand. */
typedef int32_t FlexorHand;
/** The left. */
#define FLEXOR_HAND_LEFT 0
/** The right. */
#define FLEXOR_HAND_RIGHT 1

/** What a hand takes hold of. A hand's grip is a frame in the hollow of its palm: Y runs through
 *  the fist and out on the thumb's side, as a sword's blade does, and Z along the fingers. */
typedef int32_t FlexorHold;
/** The palm goes on the point `grip.translation` of the world. */
#define FLEXOR_HOLD_POINT 0
/** The grip goes on the frame `grip` of the world, such as a lever's. */
#define FLEXOR_HOLD_FRAME 1
/** The fist closes on the handle that the other hand holds, `distance` along it. */
#define FLEXOR_HOLD_HANDLE 2
/** The grip goes on the frame `grip` of the other hand's grip, such as a rifle's fore-end. */
#define FLEXOR_HOLD_HELD_PROP 3

/** Where a hand is to be. */
typedef struct FlexorHandGoal {
    uint32_t size;
    /** The default is a point. */
    FlexorHold hold;
    /** Its scale is not used. */
    FlexorTransform grip;
    /** In world units. A sword's pommel is on the negative side. */
    float distance;
    /** How far the hand goes from where the animation has it. The default is 1. */
    float weight;
} FlexorHandGoal;
FlexorStatus flexor_hand_goal_init(FlexorHandGoal *value, size_t size);
FLEXOR_DEFAULTS(FlexorHandGoal, flexor_hand_goal_defaults, flexor_hand_goal_init)

/** Fades to a clip or to gaits, by name, from whatever shows now. Asking again for the same thing
 *  is safe on every frame, unless it is a one-shot. `layer` is NULL for the body, and `play` may be
 *  NULL. */
FlexorStatus flexor_actor_play(FlexorActor *actor, const char *layer, const char *name,
    const FlexorPlay *play);

/** Fades out all that a layer plays, or the body if `layer` is NULL, to show the pose beneath. */
FlexorStatus flexor_actor_stop(FlexorActor *actor, const char *layer, float fade);

/** How much of a layer shows, or of the body's clips if `layer` is NULL. At 0 nothing is
 *  sampled. */
FlexorStatus flexor_actor_set_weight(FlexorActor *actor, const char *layer, float weight);

/** The speed that gaits are to have, in world units a second. */
FlexorStatus flexor_actor_set_speed(FlexorActor *actor, float speed);

/** Gives it the pose that the program's own animation made. That shows wherever it plays no clip,
 *  and the feet, look, hands and springs are added to it. */
FlexorStatus flexor_actor_set_pose(FlexorActor *actor, const FlexorPose *pose);

/** Where its model's origin is in the world, as a continuation of its motion. The scale must be
 *  above 0 and even. */
FlexorStatus flexor_actor_set_placement(FlexorActor *actor, const FlexorTransform *placement);

/** Puts it somewhere new, with no swing of the hair or drag of the feet. That ends any fall. */
FlexorStatus flexor_actor_teleport(FlexorActor *actor, const FlexorTransform *placement);

/** Turns its placement to its own left. */
FlexorStatus flexor_actor_turn(FlexorActor *actor, float radians);

/** Whether it is on the ground, as it is at first. In a jump or a swim the feet keep to the
 *  animation, and no ray is cast. */
FlexorStatus flexor_actor_set_grounded(FlexorActor *actor, FlexorBool grounded);

/** Turns the head toward a point, as far as the neck allows. FLEXOR_ERROR_NOT_FOUND says that it
 *  has no head. */
FlexorStatus flexor_actor_look_at(FlexorActor *actor, FlexorVec3 target);

/** Gives the head back to the animation. */
FlexorStatus flexor_actor_stop_looking(FlexorActor *actor);

/** Puts a hand on a point or a prop. It eases there, and then follows with no lag.
 *  FLEXOR_ERROR_NOT_FOUND says that it has no such arm. */
FlexorStatus flexor_actor_reach(FlexorActor *actor, FlexorHand hand, const FlexorHandGoal *goal);

/** Gives a hand back to the animation. */
FlexorStatus flexor_actor_let_go(FlexorActor *actor, FlexorHand hand);

/** The wind on its springs, in the world. */
FlexorStatus flexor_actor_set_wind(FlexorActor *actor, FlexorVec3 force);

/* ==== An actor's frame, alone or in a crowd */

/** The working memory to update many clones of one actor together, as SIMD lanes. For several
 *  threads, give each its own crowd and its own part of the list. */
typedef struct FlexorCrowd FlexorCrowd;
FlexorStatus flexor_crowd_free(FlexorCrowd *handle);

/** Moves on in time, and makes the new pose. `query` casts rays in the world. It may be NULL, and
 *  where it finds nothing the feet stay as the animation has them. */
FlexorStatus flexor_actor_update(FlexorActor *actor, float seconds, FlexorGroundQuery query,
    void *user);

/** Goes limp, and copies out each body of the pack's ragdoll, in the world, with the velocity that
 *  the animation gave it. Start the physics engine from those. FLEXOR_ERROR_NOT_FOUND says that the
 *  pack has no ragdoll. */
FlexorStatus flexor_actor_fall(FlexorActor *actor, FlexorRigidState *bodies, uint32_t capacity);

/** Where the physics engine has a fallen actor's bodies. Give them before each update. */
FlexorStatus flexor_actor_set_bodies(FlexorActor *actor, const FlexorRigidState *bodies,
    uint32_t count);

/** Gets up by a clip from where it lies, and then goes back to what it was playing. Take the
 *  ragdoll out of the physics engine, and put any character controller at the new `placement`.
 *  That, `play` and `query` may be NULL. */
FlexorStatus flexor_actor_get_up(FlexorActor *actor, const char *clip, const FlexorPlay *play,
    FlexorGroundQuery query, void *user, FlexorTransform *placement);

/** A crowd for the clones of this actor. */
FlexorStatus flexor_crowd_new(const FlexorActor *actor, FlexorCrowd **crowd);

/** Does flexor_actor_update for each actor, with the same bits. A probe's `actor` is the index of
 *  the one that asks. The list may change from call to call, and any that are not clones of the
 *  crowd's own are updated one by one. If another thread takes one of them during the call, that
 *  gives FLEXOR_ERROR_BUSY with only some of them updated. */
FlexorStatus flexor_crowd_update(FlexorCrowd *crowd, FlexorActor *const *actors, uint32_t count,
    float seconds, FlexorGroundQuery query, void *user);

/* ==== Reading an actor */

/** What moves an actor's body. */
typedef int32_t FlexorControl;
/** Its clips, or the program's pose. */
#define FLEXOR_CONTROL_ANIMATED 0
/** The program's physics. */
#define FLEXOR_CONTROL_FALLEN 1
/** The clip that gets up. */
#define FLEXOR_CONTROL_GETTING_UP 2

/** An actor as of its last update. */
typedef struct FlexorActorInfo {
    uint32_t size;
    /** What moves its body. */
    FlexorControl control;
    /** The name of the body's one-shot, or else of its clip or gaits, or else NULL. It lasts as
     *  long as the actor. */
    const char *playing;
    /** Where its model's origin is in the world. Draw it there. */
    FlexorTransform placement;
    /** How far the clips moved it in the update, in its model space before that. */
    FlexorTransform root_motion;
    /** How many seconds into its clip it is. It is 0 for gaits. */
    float seconds;
    /** Whether the body has a one-shot that has yet to end. */
    FlexorBool has_one_shot;
    /** Whether it has fallen with its belly toward the sky, to choose the clip that gets up. */
    FlexorBool face_up;
    /** How many events the update passed. */
    uint32_t event_count;
} FlexorActorInfo;
FlexorStatus flexor_actor_info_init(FlexorActorInfo *value, size_t size);
FLEXOR_DEFAULTS(FlexorActorInfo, flexor_actor_info_defaults, flexor_actor_info_init)

/** Where it is, and what it is doing. */
FlexorStatus flexor_actor_info(const FlexorActor *actor, FlexorActorInfo *info);

/** One of the events that the last update passed: the body's, and then each layer's. */
FlexorStatus flexor_actor_event(const FlexorActor *actor, uint32_t index, FlexorEvent *event);

/** Copies out each bone's local transform. */
FlexorStatus flexor_actor_pose(const FlexorActor *actor, FlexorPose *pose);

/** Copies out each bone's matrix in model space. */
FlexorStatus flexor_actor_model_matrices(const FlexorActor *actor, FlexorMatrix *matrices,
    uint32_t capacity);

/** Copies out a matrix for each joint of one of the pack's skins, from the bind pose to model
 *  space, as a vertex shader takes them. */
FlexorStatus flexor_actor_skinning_matrices(const FlexorActor *actor, uint32_t skin,
    FlexorMatrix *matrices, uint32_t capacity);

/** Copies out the weight of each of the pack's morphs. */
FlexorStatus flexor_actor_morph_weights(const FlexorActor *actor, float *weights,
    uint32_t capacity);

/** A hand's grip in the world, where a held prop is drawn. `outcome` may be NULL. It gets what the
 *  arm reported of its goal. FLEXOR_ERROR_NOT_FOUND says that it has no such arm. */
FlexorStatus flexor_actor_grip(const FlexorActor *actor, FlexorHand hand, FlexorTransform *grip,
    FlexorOutcome *outcome);

/* ==== Documents. From here on, nothing is in a library built without the `documents` feature.
 * Calls that work on a whole shot use every core, on threads that end before they return. */

/** A character with its rig, its keys and the settings of its bake, in metres with Y up. Each
 *  change is one step to undo. Handles that it gives are copies, which outlive it. Strings and
 *  arrays that it gives last until it is next passed as non-const. */
typedef struct FlexorDocument FlexorDocument;
FlexorStatus flexor_document_free(FlexorDocument *handle);

/** The axis of a file that points up. */
typedef int32_t FlexorUpAxis;
/** What the file declares or suggests. */
#define FLEXOR_UP_AUTOMATIC 0
/** +X. */
#define FLEXOR_UP_X 1
/** +Y. */
#define FLEXOR_UP_Y 2
/** +Z. */
#define FLEXOR_UP_Z 3
/** -X. */
#define FLEXOR_UP_NEGATIVE_X 4
/** -Y. */
#define FLEXOR_UP_NEGATIVE_Y 5
/** -Z. */
#define FLEXOR_UP_NEGATIVE_Z 6

/** What the position channels of a BVH root mean. */
typedef int32_t FlexorRootPositions;
/** What the figure suggests. */
#define FLEXOR_ROOT_POSITIONS_AUTOMATIC 0
/** They are the root's position. */
#define FLEXOR_ROOT_POSITIONS_REPLACE 1
/** They are measured from its OFFSET. */
#define FLEXOR_ROOT_POSITIONS_ADD 2

/** How to read a file. */
typedef struct FlexorOpenOptions {
    uint32_t size;
    /** Metres for each unit of a BVH or FBX file, or 0 for what it declares or suggests. */
    float unit;
    /** For a BVH or FBX file. */
    FlexorUpAxis up;
    /** For a BVH file. */
    FlexorRootPositions root_positions;
    /** Allows buffers and images from outside the model's folder. Leave it off for a stranger's
     *  file, which could have any of the user's files copied into an export. */
    FlexorBool outside_files;
} FlexorOpenOptions;
FlexorStatus flexor_open_options_init(FlexorOpenOptions *value, size_t size);
FLEXOR_DEFAULTS(FlexorOpenOptions, flexor_open_options_defaults, flexor_open_options_init)

/** A document as a whole. */
typedef struct FlexorDocumentInfo {
    uint32_t size;
    /** How many clips the character has. */
    uint32_t clip_count;
    /** How many meshes. */
    uint32_t mesh_count;
    /** How many components its rig has. */
    uint32_t component_count;
    /** How many handles they have. */
    uint32_t handle_count;
    /** The rate that numbers the frames. */
    float fps;
    /** How long a bake lasts. */
    float seconds;
    /** The frame at which it ends. */
    uint32_t last_frame;
    /** Whether the shot loops. */
    FlexorBool looping;
    /** Whether there is a step to undo. */
    FlexorBool can_undo;
    /** Whether there is a step to redo. */
    FlexorBool can_redo;
    /** Whether it differs from what was opened or last saved. */
    FlexorBool is_dirty;
} FlexorDocumentInfo;
FlexorStatus flexor_document_info_init(FlexorDocumentInfo *value, size_t size);
FLEXOR_DEFAULTS(FlexorDocumentInfo, flexor_document_info_defaults, flexor_document_info_init)

/** Opens a glTF, VRM, FBX or BVH file, a saved shot, "demo:mannequin" or "demo:dog", and finds its
 *  rig. `options` may be NULL. */
FlexorStatus flexor_document_open(const char *path, const FlexorOpenOptions *options,
    FlexorDocument **document);

/** Its counts, its length and the state of its history. */
FlexorStatus flexor_document_info(const FlexorDocument *document, FlexorDocumentInfo *info);

/** What was amiss, though not enough to stop it, in the last call that succeeded in opening the
 *  document or took it as non-const. Each warning ends with a newline; none is an empty string. */
FlexorStatus flexor_document_warnings(const FlexorDocument *document, const char **text);

/** The character's skeleton, which has every node of the file. */
FlexorStatus flexor_document_skeleton(const FlexorDocument *document, FlexorSkeleton **skeleton);

/** One of the character's clips. */
FlexorStatus flexor_document_clip(const FlexorDocument *document, uint32_t index,
    FlexorClip **clip);

/** The index of the character's last clip that has exactly this name. */
FlexorStatus flexor_document_find_clip(const FlexorDocument *document, const char *name,
    uint32_t *index);

/** One of the character's meshes, and a skin to deform it. A rigid mesh gets a skin of one
 *  joint. */
FlexorStatus flexor_document_mesh(const FlexorDocument *document, uint32_t index, FlexorMesh **mesh,
    FlexorSkin **skin);

/** The character's spring bones. FLEXOR_ERROR_NOT_FOUND says that it has none. */
FlexorStatus flexor_document_springs(const FlexorDocument *document, FlexorSprings **springs);

/** The file's own ragdoll, or else one that is fitted to the rig and the skin. */
FlexorStatus flexor_document_ragdoll(const FlexorDocument *document, FlexorRagdoll **ragdoll);

/* ==== Rigs */

/** What a component of a rig is. */
typedef int32_t FlexorComponentKind;
/** One bone that moves freely. */
#define FLEXOR_COMPONENT_BONE 0
/** Two segments: an arm or a leg. */
#define FLEXOR_COMPONENT_LIMB 1
/** Three or more segments that fold together. */
#define FLEXOR_COMPONENT_FOLD 2
/** A spine, neck, tail or finger. */
#define FLEXOR_COMPONENT_CHAIN 3
/** A head that can look at a target. */
#define FLEXOR_COMPONENT_AIM 4

/** What a component is for, whatever it is called. A later library may give further values. */
typedef int32_t FlexorComponentRole;
/** Anything else, such as a tentacle, an ear or a prop. */
#define FLEXOR_ROLE_OTHER 0
/** What carries the whole character through the scene. */
#define FLEXOR_ROLE_ROOT 1
/** The pelvis. */
#define FLEXOR_ROLE_HIPS 2
/** The back, from the hips to the chest. */
#define FLEXOR_ROLE_SPINE 3
/** From the chest to the head. */
#define FLEXOR_ROLE_NECK 4
/** The skull. */
#define FLEXOR_ROLE_HEAD 5
/** A tail. */
#define FLEXOR_ROLE_TAIL 6
/** A limb that ends in a hand. */
#define FLEXOR_ROLE_ARM 7
/** A limb that the figure stands on, fore or hind. */
#define FLEXOR_ROLE_LEG 8
/** A wing. */
#define FLEXOR_ROLE_WING 9
/** A fin. */
#define FLEXOR_ROLE_FIN 10
/** The collarbone. */
#define FLEXOR_ROLE_CLAVICLE 11
/** A finger or a thumb. */
#define FLEXOR_ROLE_FINGER 12
/** The front of a foot. */
#define FLEXOR_ROLE_TOES 13

/** Which side of the body a component is on. */
typedef int32_t FlexorComponentSide;
/** The middle of the body. */
#define FLEXOR_SIDE_NONE 0
/** The character's own left. */
#define FLEXOR_SIDE_LEFT 1
/** The character's own right. */
#define FLEXOR_SIDE_RIGHT 2

/** Which of a quadruped's legs, or which of a hand's fingers, a component is. */
typedef int32_t FlexorComponentPlace;
/** None of these, as for a biped's leg. */
#define FLEXOR_PLACE_NONE 0
/** A foreleg, or its toes. */
#define FLEXOR_PLACE_FORE 1
/** A quadruped's hind leg. */
#define FLEXOR_PLACE_HIND 2
/** The thumb. */
#define FLEXOR_PLACE_THUMB 3
/** The finger next to the thumb. */
#define FLEXOR_PLACE_INDEX 4
/** The middle finger. */
#define FLEXOR_PLACE_MIDDLE 5
/** The ring finger. */
#define FLEXOR_PLACE_RING 6
/** The finger farthest from the thumb. */
#define FLEXOR_PLACE_LITTLE 7

/** A part of a rig that is keyed as one. Its bones are what a solver for that part takes. */
typedef struct FlexorComponent {
    uint32_t size;
    /** What it is. */
    FlexorComponentKind kind;
    /** Whether it is a leg. */
    FlexorBool has_foot;
    /** How many `bones` there are. */
    uint32_t bone_count;
    /** Such as "arm.L". */
    const char *name;
    /** Its joints, from the body outward. */
    const FlexorBone *bones;
    /** What it is for. */
    FlexorComponentRole role;
    /** Which side it is on. */
    FlexorComponentSide side;
    /** Which leg or finger it is. */
    FlexorComponentPlace place;
    /** Tells it from others of the same role, side and place, from front to back. It is 0 for the
     *  only or the main one. */
    uint32_t number;
} FlexorComponent;
FlexorStatus flexor_component_init(FlexorComponent *value, size_t size);
FLEXOR_DEFAULTS(FlexorComponent, flexor_component_defaults, flexor_component_init)

/** Something of a rig that an edit can drag, as it is at one frame. */
typedef struct FlexorRigHandle {
    uint32_t size;
    /** Where it is in the scene. */
    FlexorVec3 position;
    /** Its own frame, with X along the bone. */
    FlexorQuat rotation;
    /** Whether it can be moved. */
    FlexorBool moves;
    /** Whether it can be rotated. */
    FlexorBool rotates;
    /** Whether it can be scaled. */
    FlexorBool scales;
} FlexorRigHandle;
FlexorStatus flexor_rig_handle_init(FlexorRigHandle *value, size_t size);
FLEXOR_DEFAULTS(FlexorRigHandle, flexor_rig_handle_defaults, flexor_rig_handle_init)

/** Corrects the rig by the text of a rig file. Keys are kept where they still fit. `name` stands
 *  for the file in messages. */
FlexorStatus flexor_document_apply_rig_file(FlexorDocument *document, const char *name,
    const char *text);

/** One of the rig's components, from the root outward. */
FlexorStatus flexor_document_component(const FlexorDocument *document, uint32_t index,
    FlexorComponent *component);

/** The index of the component that has this name, such as "leg.L", in any letter case. */
FlexorStatus flexor_document_find_component(const FlexorDocument *document, const char *name,
    uint32_t *index);

/** What edits call one of the rig's handles, such as "arm.L.wrist". */
FlexorStatus flexor_document_handle_name(const FlexorDocument *document, uint32_t index,
    const char **name);

/** Where a handle is at a frame, which may have a fraction. "bone:NAME" is a handle too. */
FlexorStatus flexor_document_handle(const FlexorDocument *document, float frame, const char *name,
    FlexorRigHandle *handle);

/** The value at a frame of one of a component's channels, such as "path" or "goal.x". */
FlexorStatus flexor_document_channel(const FlexorDocument *document, float frame,
    const char *component, const char *channel, float *value);

/** Writes the pose at a frame, before any springs or ragdoll. Frames may have fractions, and be
 *  evaluated in any order and on any threads. */
FlexorStatus flexor_document_evaluate(const FlexorDocument *document, float frame,
    FlexorPose *pose);

/** Lays the channels of a frame over a pose that the program has made, in place of the base
 *  clip. */
FlexorStatus flexor_document_evaluate_over(const FlexorDocument *document, float frame,
    FlexorPose *pose);

/** How many settings the component "face" has: the character's VRM expressions, and then its morph
 *  targets. An edit on "face" with FLEXOR_OPERATION_SET keys one by name, from 0 to 1. */
FlexorStatus flexor_document_face_count(const FlexorDocument *document, uint32_t *count);

/** The name of one of the face's settings, and its value at a frame. */
FlexorStatus flexor_document_face_setting(const FlexorDocument *document, uint32_t index,
    float frame, const char **name, float *value);

/* ==== Edits */

/** What an edit does, and the fields that it reads. Edit scripts have the same operations. */
typedef int32_t FlexorOperation;
/** Keys the component, or the whole pose, as it stands. */
#define FLEXOR_OPERATION_KEY 0
/** Puts the handle at `vector`. */
#define FLEXOR_OPERATION_MOVE_TO 1
/** Moves the handle by `vector`. */
#define FLEXOR_OPERATION_MOVE_BY 2
/** Turns the handle to `rotation`. */
#define FLEXOR_OPERATION_ROTATE_TO 3
/** Turns the handle about the axis `vector`, by `value` degrees. */
#define FLEXOR_OPERATION_ROTATE_BY 4
/** Scales the handle by `vector`, in its own axes. */
#define FLEXOR_OPERATION_SCALE_BY 5
/** Gives the channel `name` the `value`. */
#define FLEXOR_OPERATION_SET 6
/** Makes the end follow `name`: "world", "parent", "hips" or "bone:NAME". */
#define FLEXOR_OPERATION_SPACE 7
/** Holds `pivot` still up to and including `other_frame`, on the bone `name` or, if that is NULL,
 *  in the scene. */
#define FLEXOR_OPERATION_PIN 8
/** Removes the pin that holds this frame. */
#define FLEXOR_OPERATION_UNPIN 9
/** Keys the base pose. */
#define FLEXOR_OPERATION_RESET 10
/** Removes the key at this frame. */
#define FLEXOR_OPERATION_DELETE_KEY 11
/** Moves the key at this frame to `other_frame`. */
#define FLEXOR_OPERATION_MOVE_KEY 12
/** Takes the channels of `other_frame`. */
#define FLEXOR_OPERATION_COPY_FROM 13
/** Makes the right side the mirror image of the left. */
#define FLEXOR_OPERATION_MIRROR_FROM_LEFT 14
/** Makes the left side the mirror image of the right. */
#define FLEXOR_OPERATION_MIRROR_FROM_RIGHT 15
/** Exchanges left and right. */
#define FLEXOR_OPERATION_FLIP 16

/** The timing of a key. */
typedef int32_t FlexorEase;
/** What the key has, or smooth for a new one. */
#define FLEXOR_EASE_UNCHANGED 0
/** Out of this key and into the next, exactly on the line or arc. */
#define FLEXOR_EASE_SMOOTH 1
/** Through this key without stopping. */
#define FLEXOR_EASE_SPLINE 2
/** At an even speed to the next key. */
#define FLEXOR_EASE_LINEAR 3
/** Held until the next key. */
#define FLEXOR_EASE_STEP 4

/** The part of a limb's end that a pin holds. */
typedef int32_t FlexorPivot;
/** Its position and its orientation. */
#define FLEXOR_PIVOT_END 0
/** The back of the sole. */
#define FLEXOR_PIVOT_HEEL 1
/** The ball of the foot. */
#define FLEXOR_PIVOT_BALL 2
/** The front of the sole. */
#define FLEXOR_PIVOT_TOE 3

/** One change to the keys. Positions and axes are in the scene. Angles are degrees, as they are in
 *  the channels. */
typedef struct FlexorEdit {
    uint32_t size;
    /** The frame that it starts from and keys. */
    uint32_t frame;
    /** The default is to key. */
    FlexorOperation operation;
    /** A position, an offset, an axis or a scale. */
    FlexorVec3 vector;
    /** An orientation. */
    FlexorQuat rotation;
    /** An angle, or a channel's value. */
    float value;
    /** The second frame of an operation that has two. */
    uint32_t other_frame;
    /** What a pin holds. */
    FlexorPivot pivot;
    /** Whether `fade` is given. Otherwise it is a tenth of a second, or none on a bone. */
    FlexorBool has_fade;
    /** Over how many frames a pin eases in and out. */
    uint32_t fade;
    /** The key's timing. */
    FlexorEase ease;
    /** The other side gets the mirrored edit too. */
    FlexorBool mirror;
    /** With a move: the whole body follows to reach, and planted feet stay put. */
    FlexorBool pull;
    /** A handle ("arm.L.wrist"), a component ("arm.L", "bone:Sword"), or "pose" for all. */
    const char *on;
    /** A channel, a space or a bone. */
    const char *name;
} FlexorEdit;
FlexorStatus flexor_edit_init(FlexorEdit *value, size_t size);
FLEXOR_DEFAULTS(FlexorEdit, flexor_edit_defaults, flexor_edit_init)

/** Applies edits in order: all of them, or none. A target that is out of reach is a warning. */
FlexorStatus flexor_document_apply(FlexorDocument *document, const FlexorEdit *edits,
    uint32_t count);

/** Applies the text of an edit script. `name` stands for the file in messages. */
FlexorStatus flexor_document_apply_script(FlexorDocument *document, const char *name,
    const char *text);

/** Takes back the last step. FLEXOR_ERROR_NOT_FOUND says that there is none. */
FlexorStatus flexor_document_undo(FlexorDocument *document);

/** Makes the last undone step again. FLEXOR_ERROR_NOT_FOUND says that there is none. */
FlexorStatus flexor_document_redo(FlexorDocument *document);

/** Sets the rate that numbers the frames. Keys and pins keep their times. */
FlexorStatus flexor_document_set_fps(FlexorDocument *document, float fps);

/** Sets whether the keys are read as a loop. It changes none of them. */
FlexorStatus flexor_document_set_looping(FlexorDocument *document, FlexorBool looping);

/** Puts the keys on a clip, played `repeat` times, each from where the last ended. The index is
 *  among the character's own clips, or those of the source that a clip was last fitted from. */
FlexorStatus flexor_document_set_base_clip(FlexorDocument *document, uint32_t index,
    uint32_t repeat);

/** Puts the keys on the rest pose, and forgets any source of fitted clips. */
FlexorStatus flexor_document_clear_base_clip(FlexorDocument *document);

/** Puts the keys on a clip of another document's character, fitted to this one. */
FlexorStatus flexor_document_fit_clip(FlexorDocument *document, const FlexorDocument *source,
    uint32_t index);

/** Pins each foot while it is on the ground. The warnings say what was done. */
FlexorStatus flexor_document_lock_feet(FlexorDocument *document);

/** Counts the faults of the rig and the shot, such as pops and sliding feet. The warnings list
 *  them. */
FlexorStatus flexor_document_check(FlexorDocument *document, uint32_t *fault_count);

/* ==== Baking and saving */

/** How a shot becomes a clip. A saved shot holds these too. */
typedef struct FlexorBakeSettings {
    uint32_t size;
    /** How densely to sample, or 0 for the rate that numbers the frames. It never retimes. */
    float fps;
    /** Whether `seconds` is given. Otherwise it runs to the last key or the base clip's end. */
    FlexorBool has_seconds;
    /** The clip's length. */
    float seconds;
    /** Whether the character's spring bones are simulated into the clip. */
    FlexorBool springs;
    /** A force on them, in the scene. */
    FlexorVec3 wind;
    /** Whether the body is handed to physics. */
    FlexorBool ragdoll;
    /** The time at which it is. */
    float ragdoll_from;
    /** Whether an export gets the ragdoll as OMI physics, if the file has none of its own. */
    FlexorBool write_ragdoll;
    /** The clip's name. It replaces a namesake, but NULL or "flexor" takes a number. */
    const char *name;
    /** Whether keys are dropped. Otherwise there is one on every frame. */
    FlexorBool has_reduce;
    /** The millimetres by which a joint, or a point 10 cm from one, may then stray. */
    float reduce;
} FlexorBakeSettings;
FlexorStatus flexor_bake_settings_init(FlexorBakeSettings *value, size_t size);
FLEXOR_DEFAULTS(FlexorBakeSettings, flexor_bake_settings_defaults, flexor_bake_settings_init)

/** Replaces all the settings of the bake. */
FlexorStatus flexor_document_set_bake_settings(FlexorDocument *document,
    const FlexorBakeSettings *settings);

/** Evaluates every frame into a clip. */
FlexorStatus flexor_document_bake(FlexorDocument *document, FlexorClip **clip);

/** Bakes, and writes the character with that clip as its last, in the format that the path ends in:
 *  ".gltf", ".fbx", ".bvh", ".vrma", ".flexor", or else GLB. The document's warnings name what the
 *  format cannot hold. If it fails, an existing file is left as it was. */
FlexorStatus flexor_document_export(FlexorDocument *document, const char *path);

/** Bakes, and gives the pack that an export to a ".flexor" file would write. The document's
 *  warnings name what it cannot hold. */
FlexorStatus flexor_document_pack(FlexorDocument *document, FlexorPack **pack);

/** Writes the shot, which opens again to the same rig, keys and bake. It names the character's
 *  file, and does not copy it. */
FlexorStatus flexor_document_save(FlexorDocument *document, const char *path);

#undef FLEXOR_DEFAULTS

#ifdef __cplusplus
}
#endif

#endif
