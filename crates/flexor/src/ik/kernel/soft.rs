use crate::wide::Lane;

/// Where a soft limb puts its end for a goal at `distance`. `softness` is a length.
///
/// With length L and softness s, `d' = d - (d - (L - s))² / 4s` for d in [L - s, L + s]. The limb is
/// straight from L + s on, and there this gives `d - s`: out of reach by as much as the goal is.
#[inline(always)]
pub fn soften<L: Lane>(distance: L, length: L, softness: L) -> L {
    let into_zone = (distance - (length - softness)).at_least(0.0).min(softness * 2.0);
    distance - into_zone * into_zone / (softness * 4.0).at_least(f32::MIN_POSITIVE)
}

/// The inverse of [`soften`]: `d = L + s - 2 sqrt(s (L - d'))` within the soft zone.
#[inline(always)]
pub fn unsoften<L: Lane>(distance: L, length: L, softness: L) -> L {
    let short_by = (length - distance).at_least(0.0).min(softness);
    let gap = softness.sqrt() - short_by.sqrt();
    distance + gap * gap
}

/// By how much every segment grows, when `stretch` (0 to 1) of the way past reach is made up.
#[inline(always)]
pub fn stretch_factor<L: Lane>(distance: L, length: L, stretch: L) -> L {
    (distance / length.at_least(f32::MIN_POSITIVE) - 1.0).at_least(0.0) * stretch + 1.0
}
