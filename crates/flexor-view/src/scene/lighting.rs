use flexor::Vec3;

/// Studio lights that move with the camera, so that a figure reads from every side.
///
/// A surface shows `color * diffuse + sheen`, in linear light. Both depend only on the normal in the
/// camera's axes, so a GPU can look them up in a table made by [`Lighting::on`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lighting {
    /// The light that the surface colours.
    pub diffuse: Vec3,
    /// The light that it reflects unchanged.
    pub sheen: Vec3,
}

impl Lighting {
    /// The light on a unit normal: X right, Y up, Z toward the viewer.
    pub fn on(normal: Vec3) -> Self {
        const KEY: Vec3 = Vec3::new(-0.48, 0.64, 0.6);
        const KEY_HALFWAY: Vec3 = Vec3::new(-0.268, 0.358, 0.894);
        const FILL: Vec3 = Vec3::new(0.8, -0.1, 0.59);
        const RIM: Vec3 = Vec3::new(0.78, 0.42, -0.46);
        let facing = |light: Vec3| normal.dot(light).max(0.0);
        // The key wraps a little past its edge, as a broad lamp does.
        let key = ((normal.dot(KEY) + 0.15) / 1.15).max(0.0);
        let sky =
            Vec3::new(0.08, 0.075, 0.075).lerp(Vec3::new(0.2, 0.22, 0.26), normal.y / 2.0 + 0.5);
        let diffuse = sky
            + Vec3::new(0.84, 0.79, 0.71) * key * key.sqrt()
            + Vec3::new(0.1, 0.12, 0.16) * facing(FILL)
            + Vec3::new(0.4, 0.46, 0.56) * facing(RIM);
        let grazing = (1.0 - normal.z.abs()).powi(2);
        let sheen = Vec3::splat(0.05) * facing(KEY_HALFWAY).powi(32)
            + Vec3::new(0.14, 0.17, 0.22) * grazing * (facing(RIM) + 0.08);
        Self { diffuse, sheen }
    }
}
