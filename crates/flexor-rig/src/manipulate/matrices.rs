//! A camera from the matrices that a host draws with.

use flexor::Vec3;
use flexor::glam::{Mat3, Mat4, Vec2, Vec4Swizzles};

use super::Camera;

/// A camera's distance, in depths of the host's near plane. That puts our own near plane inside it.
const NEAR_PLANES: f32 = 100.0;

impl Camera {
    /// A host's camera. `view` goes from the scene to a camera that looks along its own -Z, and may
    /// scale evenly. `projection` is perspective or orthographic, on or off centre, with any range of
    /// depth. Pixels are taken to be square.
    ///
    /// There is none if a number is not finite, or the view mirrors, shears or scales unevenly.
    pub fn from_matrices(view: Mat4, projection: Mat4, viewport: Vec2) -> Option<Self> {
        let (scale, rotation, eye) = view.inverse().to_scale_rotation_translation();
        let (rotation, unit) = (rotation.normalize(), scale.y);
        let rigid = Mat3::from_mat4(view) * Mat3::from_quat(rotation) * unit;
        let zoom = projection.y_axis.y;
        let is_usable = rigid.abs_diff_eq(Mat3::IDENTITY, 1e-3)
            && projection.is_finite()
            && zoom > 0.0
            && viewport.cmpgt(Vec2::ZERO).all();
        if !is_usable {
            return None;
        }
        let (forward_w, own_w) = (-projection.z_axis.w, projection.w_axis.w);
        let (camera, centre) = if forward_w > 0.0 {
            let near = Some(projection.w_axis.z.abs() / (2.0 * forward_w));
            let distance = unit * near.filter(|near| *near > 0.0).map_or(1.0, |z| z * NEAR_PLANES);
            let field_of_view = 2.0 * (forward_w / zoom).atan().to_degrees();
            let camera = Self::perspective(eye, rotation, distance, field_of_view, viewport);
            (camera, -projection.z_axis.xy() / forward_w)
        } else if forward_w == 0.0 && own_w > 0.0 {
            let camera = Self::orthographic(eye, rotation, 2.0 * unit * own_w / zoom, viewport);
            (camera, projection.w_axis.xy() / own_w)
        } else {
            return None;
        };
        let shift = centre * viewport * Vec2::new(0.5, -0.5);
        let is_finite = camera.eye().is_finite() && shift.is_finite();
        is_finite.then_some(Self { shift, up: rotation * Vec3::Y, ..camera })
    }
}
