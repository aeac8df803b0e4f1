//! Rotations as four signed 16-bit numbers, which glTF allows in an animation.

use flexor::Quat;

const FULL_SCALE: f32 = 32_767.0;

fn to_shorts(rotation: Quat) -> [i16; 4] {
    rotation.to_array().map(|part| (part * FULL_SCALE).round() as i16)
}

fn from_shorts(shorts: [i16; 4]) -> Quat {
    Quat::from_array(shorts.map(f32::from)).normalize()
}

/// A rotation near to this one that 16 bits hold.
pub(crate) fn rounded(rotation: Quat) -> Quat {
    // Bringing it back to unit length can move a number to the next step, so it is done until it settles.
    (0..3).fold(rotation, |rotation, _| from_shorts(to_shorts(rotation)))
}

/// The numbers that hold this rotation, if any do.
pub(crate) fn exactly(rotation: Quat) -> Option<[i16; 4]> {
    Some(to_shorts(rotation))
        .filter(|&shorts| from_shorts(shorts).abs_diff_eq(rotation, 4.0 * f32::EPSILON))
}
