//! What happens near and past full reach: softness, and stretch. Every argument but `stretch` is a
//! length.

use crate::wide::Lane;

/// How far from its first joint a soft limb puts its end, for a goal at `distance`.
///
/// With length L and softness s, `d' = d - (d - (L - s))² / 4s` for d in [L - s, L + s]. That is
/// the parabola which leaves `d' = d` at slope 1 and meets `d' = L` at slope 0, so the joint's
/// speed never jumps. Beyond L + s it gives `d - s`, which is past L, so the limb stays straight.
#[inline(always)]
pub fn soften<L: Lane>(distance: L, length: L, softness: L) -> L {
    let into_zone = (distance - (length - softness)).at_least(0.0).min(softness * 2.0);
    distance - into_zone * into_zone / (softness * 4.0).at_least(f32::MIN_POSITIVE)
}

/// The inverse of [`soften`]: the goal's distance that puts a soft limb's end at `distance`.
///
/// Within the soft zone `d = L + s - 2 sqrt(s (L - d'))`. It is computed as
/// `d' + (sqrt(s) - sqrt(L - d'))²`, which is exactly `d'` short of the zone.
#[inline(always)]
pub fn unsoften<L: Lane>(distance: L, length: L, softness: L) -> L {
    let short_by = (length - distance).at_least(0.0).min(softness);
    let gap = softness.sqrt() - short_by.sqrt();
    distance + gap * gap
}

/// The factor by which every segment grows, to make up the fraction `stretch` (0 to 1) of the way
/// from `length` out to `distance`. It is never below 1.
#[inline(always)]
pub fn stretch_factor<L: Lane>(distance: L, length: L, stretch: L) -> L {
    (distance / length.at_least(f32::MIN_POSITIVE) - 1.0).at_least(0.0) * stretch + 1.0
}
