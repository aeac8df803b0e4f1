use flexor::glam::{Vec2, Vec3Swizzles};
use flexor::{Quat, Vec3};

/// A floor with a grid, lit in a pool that fades into the backdrop.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ground {
    /// The middle of the pool, on the floor.
    pub center: Vec3,
    /// From the floor's axes (Y up) to the scene's.
    pub rotation: Quat,
    /// Where the pool has faded to nothing.
    pub radius: f32,
    /// Between grid lines, which pass through the scene's origin: 1, 2 or 5 times a power of ten.
    pub spacing: f32,
    /// The size of the figure on it, which sets how soft shadows are.
    pub figure_size: f32,
}

impl Ground {
    /// A point's place along the floor's X and Z, and its height above the floor.
    pub fn locate(&self, point: Vec3) -> (Vec2, f32) {
        let to_floor = self.rotation.inverse();
        ((to_floor * point).xz(), (to_floor * (point - self.center)).y)
    }

    /// The round grid spacing for a figure of this size.
    pub(super) fn spacing_for(figure_size: f32) -> f32 {
        let wanted = figure_size / 3.0;
        let decade = 10f32.powf(wanted.log10().floor());
        let steps = [5.0, 2.0].map(|step| step * decade);
        steps.into_iter().find(|&step| step <= wanted).unwrap_or(decade)
    }
}

/// The colours of the surroundings, in sRGB from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Theme {
    /// Everything beyond the floor.
    pub backdrop: Vec3,
    /// The middle of the pool.
    pub floor: Vec3,
    /// The grid's lines.
    pub grid: Vec3,
    /// The floor in full shadow.
    pub shadow: Vec3,
    /// Frame numbers.
    pub text: Vec3,
}

impl Theme {
    /// Slate grey, the default.
    pub const DARK: Self = Self {
        backdrop: Vec3::new(0.137, 0.153, 0.188),
        floor: Vec3::new(0.28, 0.305, 0.36),
        grid: Vec3::new(0.39, 0.42, 0.48),
        shadow: Vec3::new(0.07, 0.08, 0.11),
        text: Vec3::new(0.72, 0.75, 0.8),
    };
    /// Near white, for print.
    pub const LIGHT: Self = Self {
        backdrop: Vec3::new(0.955, 0.96, 0.97),
        floor: Vec3::new(0.885, 0.895, 0.915),
        grid: Vec3::new(0.75, 0.77, 0.81),
        shadow: Vec3::new(0.4, 0.43, 0.5),
        text: Vec3::new(0.3, 0.33, 0.39),
    };
}
