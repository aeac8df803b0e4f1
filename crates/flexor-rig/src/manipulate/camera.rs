//! A view of the scene: from points to pixels and back, and the moves that a pointer makes with it.
//!
//! Camera space has X to the right, Y up and Z toward the viewer. Pixels have Y down.

use flexor::glam::{Mat3, Mat4, Vec2, Vec4, Vec4Swizzles};
use flexor::{Quat, Vec3};

/// Nothing nearer the eye than this share of [`Camera::distance`] is seen in perspective.
const NEAR_SHARE: f32 = 1e-3;
/// The distance given to a host's camera, as a multiple of the depth of the host's near plane. It
/// puts our own near plane in front of the host's, so that we cut away nothing that the host shows.
const HOST_DISTANCE_IN_NEAR_PLANES: f32 = 100.0;
const ORBIT_DEGREES_PER_PIXEL: f32 = 0.4;

/// How a [`Camera`] flattens the scene.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Projection {
    /// Far things are smaller.
    #[default]
    Perspective,
    /// Everything is as large as perspective shows it at the target, even behind the eye.
    Orthographic,
}

/// A line of sight, in the scene.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    /// The eye, or the pixel's place beside it in an orthographic view.
    pub origin: Vec3,
    /// A unit vector, away from the viewer.
    pub direction: Vec3,
}

impl Ray {
    /// The point this far along.
    pub fn at(&self, distance: f32) -> Vec3 {
        self.origin + self.direction * distance
    }
}

/// A view of the scene. Pixels count from the viewport's top left corner, with Y down.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Camera {
    /// The point in the middle of the view, about which it orbits.
    pub target: Vec3,
    /// From the camera's axes (X right, Y up, Z toward the viewer) to the scene's.
    pub rotation: Quat,
    /// From the eye to the target.
    pub distance: f32,
    /// From the top of the view to its bottom, in degrees.
    pub field_of_view: f32,
    /// Perspective or orthographic.
    pub projection: Projection,
    /// The view's width and height, in pixels.
    pub viewport: Vec2,
    /// From the middle of the viewport to the pixel at which the target appears.
    pub shift: Vec2,
    /// The scene direction that orbiting keeps upright.
    pub up: Vec3,
}

impl Default for Camera {
    fn default() -> Self {
        Self {
            target: Vec3::ZERO,
            rotation: Quat::IDENTITY,
            distance: 4.0,
            field_of_view: 30.0,
            projection: Projection::Perspective,
            viewport: Vec2::new(800.0, 600.0),
            shift: Vec2::ZERO,
            up: Vec3::Y,
        }
    }
}

impl Camera {
    /// A host's perspective camera, which looks along its own -Z at something `distance` away.
    pub fn perspective(
        eye: Vec3,
        rotation: Quat,
        distance: f32,
        field_of_view: f32,
        viewport: Vec2,
    ) -> Self {
        let target = eye - rotation * Vec3::Z * distance;
        Self { target, rotation, distance, field_of_view, viewport, ..Self::default() }
    }

    /// A host's orthographic camera, which shows `height` scene units from top to bottom.
    pub fn orthographic(target: Vec3, rotation: Quat, height: f32, viewport: Vec2) -> Self {
        let camera = Self { target, rotation, viewport, ..Self::default() };
        let distance = height / (2.0 * camera.slope());
        Self { distance, projection: Projection::Orthographic, ..camera }
    }

    /// A host's camera, from the matrices that it draws with. `view` goes from the scene to a camera
    /// that looks along its own -Z, and may scale evenly. `projection` is perspective or orthographic,
    /// on or off centre, with any range of depth. Pixels are taken to be square.
    ///
    /// There is none if a number is not finite, or the view mirrors, shears or scales unevenly.
    pub fn from_matrices(view: Mat4, projection: Mat4, viewport: Vec2) -> Option<Self> {
        let (scale, rotation, eye) = view.inverse().to_scale_rotation_translation();
        let rotation = rotation.normalize();
        // The length in the scene of one unit of the host's camera space.
        let unit = scale.y;
        let leftover = Mat3::from_mat4(view) * Mat3::from_quat(rotation) * unit;
        let zoom = projection.y_axis.y;
        let is_usable = leftover.abs_diff_eq(Mat3::IDENTITY, 1e-3)
            && projection.is_finite()
            && zoom > 0.0
            && viewport.cmpgt(Vec2::ZERO).all();
        if !is_usable {
            return None;
        }

        // In clip space, w = w_per_depth * depth + w_constant. Perspective has the first term, and
        // an orthographic projection only the second.
        let w_per_depth = -projection.z_axis.w;
        let w_constant = projection.w_axis.w;
        let camera;
        // Where the camera's axis crosses the viewport, from -1 to 1 with Y up.
        let lens_center;
        if w_per_depth > 0.0 {
            // Within a factor of two of the near plane, for each of the usual ranges of depth.
            let near = projection.w_axis.z.abs() / (2.0 * w_per_depth);
            let distance = if near > 0.0 { near * HOST_DISTANCE_IN_NEAR_PLANES } else { 1.0 };
            let field_of_view = 2.0 * (w_per_depth / zoom).atan().to_degrees();
            camera = Self::perspective(eye, rotation, unit * distance, field_of_view, viewport);
            lens_center = -projection.z_axis.xy() / w_per_depth;
        } else if w_per_depth == 0.0 && w_constant > 0.0 {
            camera = Self::orthographic(eye, rotation, 2.0 * unit * w_constant / zoom, viewport);
            lens_center = projection.w_axis.xy() / w_constant;
        } else {
            return None;
        }
        let shift = lens_center * viewport * Vec2::new(0.5, -0.5);
        let is_finite = camera.eye().is_finite() && shift.is_finite();
        is_finite.then_some(Self { shift, up: rotation * Vec3::Y, ..camera })
    }

    /// Sets [`target`](field@Self::target).
    #[must_use]
    pub fn with_target(self, target: Vec3) -> Self {
        Self { target, ..self }
    }

    /// Sets [`rotation`](field@Self::rotation).
    #[must_use]
    pub fn with_rotation(self, rotation: Quat) -> Self {
        Self { rotation, ..self }
    }

    /// Sets [`distance`](field@Self::distance).
    #[must_use]
    pub fn with_distance(self, distance: f32) -> Self {
        Self { distance, ..self }
    }

    /// Sets [`field_of_view`](field@Self::field_of_view).
    #[must_use]
    pub fn with_field_of_view(self, field_of_view: f32) -> Self {
        Self { field_of_view, ..self }
    }

    /// Sets [`projection`](field@Self::projection).
    #[must_use]
    pub fn with_projection(self, projection: Projection) -> Self {
        Self { projection, ..self }
    }

    /// Sets [`viewport`](field@Self::viewport).
    #[must_use]
    pub fn with_viewport(self, viewport: Vec2) -> Self {
        Self { viewport, ..self }
    }

    /// Sets [`shift`](field@Self::shift).
    #[must_use]
    pub fn with_shift(self, shift: Vec2) -> Self {
        Self { shift, ..self }
    }

    /// Sets [`up`](field@Self::up).
    #[must_use]
    pub fn with_up(self, up: Vec3) -> Self {
        Self { up, ..self }
    }

    /// Where the viewer is.
    pub fn eye(&self) -> Vec3 {
        self.target - self.forward() * self.distance
    }

    /// The way the camera looks.
    pub fn forward(&self) -> Vec3 {
        self.rotation * Vec3::NEG_Z
    }

    /// How far ahead of the eye a point is, along [`forward`](Self::forward).
    pub fn depth(&self, point: Vec3) -> f32 {
        self.distance + (point - self.target).dot(self.forward())
    }

    /// The direction in which a point is seen.
    pub fn sight(&self, point: Vec3) -> Vec3 {
        match self.projection {
            Projection::Perspective => (point - self.eye()).normalize_or(self.forward()),
            Projection::Orthographic => self.forward(),
        }
    }

    /// The scene length that one pixel covers at a point.
    pub fn pixel_size(&self, point: Vec3) -> f32 {
        2.0 * self.slope() * self.scaling_depth(point) / self.viewport.y.max(1.0)
    }

    /// The pixel at which a point appears, unless it is behind the eye or not finite.
    pub fn project(&self, point: Vec3) -> Option<Vec2> {
        let from_target = self.rotation.inverse() * (point - self.target);
        let offset = Vec2::new(from_target.x, -from_target.y) / self.pixel_size(point);
        let pixel = self.target_pixel() + offset;
        (self.is_ahead(point) && pixel.is_finite()).then_some(pixel)
    }

    /// The line of sight through a pixel.
    pub fn ray(&self, pixel: Vec2) -> Ray {
        let aside = self.in_view_plane(pixel - self.target_pixel(), self.target);
        match self.projection {
            Projection::Perspective => {
                let direction = self.forward() * self.distance + aside;
                Ray { origin: self.eye(), direction: direction.normalize_or(self.forward()) }
            }
            Projection::Orthographic => {
                Ray { origin: self.eye() + aside, direction: self.forward() }
            }
        }
    }

    /// The pixel of a pointer that a host gives as a ray.
    pub fn pixel_of(&self, ray: Ray) -> Option<Vec2> {
        self.project(ray.at(self.distance))
    }

    /// Internal: it may change in any release.
    ///
    /// The move in the view plane that shifts the point `at` by these pixels.
    #[doc(hidden)]
    pub fn in_view_plane(&self, pixels: Vec2, at: Vec3) -> Vec3 {
        self.rotation * Vec3::new(pixels.x, -pixels.y, 0.0) * self.pixel_size(at)
    }

    /// From the scene to clip space, with depth from 0 to 1, for things within `reach` of the target.
    pub fn view_projection(&self, reach: f32) -> Mat4 {
        let view = Mat4::from_rotation_translation(self.rotation, self.eye()).inverse();
        let zoom = self.slopes().recip();
        let far = self.distance + reach;
        let lens = match self.projection {
            Projection::Perspective => {
                let near = (self.distance - reach).max(self.distance * 10.0 * NEAR_SHARE);
                let depth_scale = far / (near - far);
                Mat4::from_cols(
                    Vec4::X * zoom.x,
                    Vec4::Y * zoom.y,
                    Vec4::new(0.0, 0.0, depth_scale, -1.0),
                    Vec4::new(0.0, 0.0, depth_scale * near, 0.0),
                )
            }
            Projection::Orthographic => {
                let zoom = zoom / self.distance;
                let near = self.distance - reach;
                let depth_scale = -0.5 / reach;
                Mat4::from_cols(
                    Vec4::X * zoom.x,
                    Vec4::Y * zoom.y,
                    Vec4::Z * depth_scale,
                    Vec4::new(0.0, 0.0, depth_scale * near, 1.0),
                )
            }
        };
        let shift = Vec2::new(2.0, -2.0) * self.shift / self.viewport.max(Vec2::ONE);
        Mat4::from_translation(shift.extend(0.0)) * lens * view
    }

    /// Looks at the target from this direction, upright.
    pub fn look_from(&mut self, direction: Vec3) {
        let back = direction.normalize_or(-self.forward());
        let old_right = (self.rotation * Vec3::X).reject_from_normalized(back);
        let right = self.up.cross(back).try_normalize().or(old_right.try_normalize());
        let right = right.unwrap_or(back.any_orthonormal_vector());
        self.rotation = Quat::from_mat3(&Mat3::from_cols(right, back.cross(right), back));
    }

    /// Turns about the target as a pointer moves by these pixels, stopping at the poles.
    pub fn orbit(&mut self, pixels: Vec2) {
        if !pixels.is_finite() {
            return;
        }
        let up = self.up.normalize_or(Vec3::Y);
        let angles = pixels * ORBIT_DEGREES_PER_PIXEL.to_radians();
        let elevation = (-self.forward().dot(up)).atan2((self.rotation * Vec3::Y).dot(up));
        let highest = std::f32::consts::FRAC_PI_2;
        let new_elevation = (elevation + angles.y).clamp(-highest, highest);
        let tilt = Quat::from_rotation_x(elevation - new_elevation);
        self.rotation = (Quat::from_axis_angle(up, -angles.x) * self.rotation * tilt).normalize();
    }

    /// Slides sideways, so that what is at the target follows a pointer moved by these pixels.
    pub fn pan(&mut self, pixels: Vec2) {
        if pixels.is_finite() {
            self.target -= self.in_view_plane(pixels, self.target);
        }
    }

    /// Makes what is at the target this many times larger.
    pub fn zoom(&mut self, factor: f32) {
        if factor.is_finite() && factor > 0.0 {
            // Any nearer, and f32 could not tell the eye from the target.
            let least = (self.target.length() * 1e-4).max(1e-6);
            self.distance = (self.distance / factor).max(least).min(1e9);
        }
    }

    /// Moves, without turning, until the points just fit. `margin` is the share of the view left
    /// clear on each side. A single point is only centred.
    pub fn frame(&mut self, points: impl IntoIterator<Item = Vec3>, margin: f32) {
        let slopes = self.slopes() * (1.0 - 2.0 * margin).max(0.05);
        // Each side of the view is a plane, which leans outward in perspective. Sliding a point
        // along such a plane to z = 0 shows how far in the plane can be pushed before it touches.
        let lean = if self.projection == Projection::Perspective { slopes } else { Vec2::ZERO };
        let mut low = Vec3::INFINITY;
        let mut high = Vec3::NEG_INFINITY;
        for point in points.into_iter().filter(|point| point.is_finite()) {
            let in_camera_axes = self.rotation.inverse() * point;
            let widening = (lean * in_camera_axes.z).extend(0.0);
            low = low.min(in_camera_axes - widening);
            high = high.max(in_camera_axes + widening);
        }
        if !low.is_finite() {
            return;
        }
        let middle = (low + high) / 2.0;
        let needed = ((high - low).truncate() / (2.0 * slopes)).max_element();
        let distance = match self.projection {
            // The eye also stays clear of the nearest point.
            Projection::Perspective => needed.max(high.z + 0.1 * (high.z - low.z)) - middle.z,
            Projection::Orthographic => needed,
        };
        self.target = self.rotation * middle;
        if distance > 1e-5 * middle.length() {
            self.distance = distance;
        }
    }

    /// The pixel at which the target appears.
    pub(super) fn target_pixel(&self) -> Vec2 {
        self.viewport / 2.0 + self.shift
    }

    /// Whether a point is beyond the near plane. An orthographic view has none.
    pub(super) fn is_ahead(&self, point: Vec3) -> bool {
        self.projection == Projection::Orthographic || self.depth(point) >= self.near()
    }

    /// The depth of the nearest thing seen in perspective.
    pub(super) fn near(&self) -> f32 {
        self.distance * NEAR_SHARE
    }

    /// The depth by which sizes are divided at a point.
    pub(super) fn scaling_depth(&self, point: Vec3) -> f32 {
        match self.projection {
            Projection::Perspective => self.depth(point).max(self.near()),
            Projection::Orthographic => self.distance,
        }
    }

    /// Half the view's height, for each unit of depth.
    fn slope(&self) -> f32 {
        (self.field_of_view.clamp(0.01, 179.0).to_radians() / 2.0).tan()
    }

    /// Half the view's width and height, for each unit of depth.
    fn slopes(&self) -> Vec2 {
        Vec2::new(self.viewport.x.max(1.0) / self.viewport.y.max(1.0), 1.0) * self.slope()
    }
}
