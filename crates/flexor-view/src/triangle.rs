//! Which cells of a grid a triangle covers.

use flexor::Vec3;
use flexor::glam::Vec2;

/// Visits each cell of a grid whose middle a triangle covers, with the cell's index in rows and the
/// weights of the three corners there.
pub(crate) fn cover(
    corners: [Vec2; 3],
    [width, height]: [usize; 2],
    mut visit: impl FnMut(usize, Vec3),
) {
    let [a, b, c] = corners;
    let low = a.min(b).min(c) + 0.5;
    let high = a.max(b).max(c) + 0.5;
    for y in low.y as usize..height.min(high.y as usize) {
        let mut entered = false;
        for x in low.x as usize..width.min(high.x as usize) {
            let areas = areas(corners, Vec2::new(x as f32 + 0.5, y as f32 + 0.5));
            let total = areas.element_sum();
            if total.is_normal() && (areas.min_element() >= 0.0 || areas.max_element() <= 0.0) {
                entered = true;
                visit(y * width + x, areas / total);
            } else if entered {
                break;
            }
        }
    }
}

/// Twice the signed area between a point and the side opposite each corner. Two triangles get
/// exactly opposite values for the side that they share, so no point falls between them.
#[inline]
pub(crate) fn areas(corners: [Vec2; 3], point: Vec2) -> Vec3 {
    let (a, b, c) = (corners[0] - point, corners[1] - point, corners[2] - point);
    Vec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b))
}
