/* Flexor @VERSION@ for C99 and C++. Licensed under MIT or Apache-2.0, at your option.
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
#define FLEXOR_VERSION "@VERSION@"
#define FLEXOR_VERSION_MAJOR @MAJOR@
#define FLEXOR_VERSION_MINOR @MINOR@
#define FLEXOR_VERSION_PATCH @PATCH@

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

