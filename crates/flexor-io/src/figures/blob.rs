use flexor::glam::Mat3;
use flexor::{Bone, Vec3};

/// A cone with rounded ends, which may be flattened: what the figures are modelled from.
#[derive(Clone, Copy, Debug)]
pub(super) struct Blob {
    pub ends: [Vec3; 2],
    pub radii: [f32; 2],
    /// The bones that carry it.
    pub bones: [Bone; 2],
    /// The second bone's share of the weight, at each end.
    pub shares: [f32; 2],
    /// It goes on from the blob before it, and the two are not melted, which would leave a bulge.
    pub continues: bool,
    /// Takes offsets in the scene to a space in which the blob is round.
    pub to_round: Mat3,
}

impl Blob {
    pub(super) fn cone(bone: Bone, from: (Vec3, f32), to: (Vec3, f32)) -> Self {
        Self {
            ends: [from.0, to.0],
            radii: [from.1, to.1],
            bones: [bone; 2],
            shares: [0.0, 1.0],
            continues: false,
            to_round: Mat3::IDENTITY,
        }
    }

    pub(super) fn ball(bone: Bone, centre: Vec3, radius: f32) -> Self {
        Self::cone(bone, (centre, radius), (centre, radius))
    }

    /// A smooth tube through spheres, each carried by a bone. It follows a Catmull-Rom spline.
    pub(super) fn tube(rings: &[(Bone, Vec3, f32)]) -> Vec<Self> {
        const PIECES: usize = 4;
        let known = |at: usize| rings[at].1.extend(rings[at].2);
        let mut blobs = Vec::new();
        for at in 0..rings.len() - 1 {
            let (from, to) = (known(at), known(at + 1));
            let leaving = if at > 0 { (to - known(at - 1)) / 2.0 } else { to - from };
            let arriving =
                if at + 2 < rings.len() { (known(at + 2) - from) / 2.0 } else { to - from };
            let sphere = |t: f32| {
                let bow = (leaving * (1.0 - t) - arriving * t) * (t * (1.0 - t));
                let sphere = from.lerp(to, t * t * (3.0 - 2.0 * t)) + bow;
                (sphere.truncate(), sphere.w)
            };
            for piece in 0..PIECES {
                let shares = [piece, piece + 1].map(|end| end as f32 / PIECES as f32);
                let cone = Self::cone(rings[at].0, sphere(shares[0]), sphere(shares[1]));
                blobs.push(Self {
                    shares,
                    continues: !blobs.is_empty(),
                    ..cone.ending_on(rings[at + 1].0)
                });
            }
        }
        blobs
    }

    /// Scales its thickness along a unit axis. Its ends stay where they are.
    pub(super) fn scaled(self, axis: Vec3, factor: f32) -> Self {
        let along = Mat3::from_cols(axis * axis.x, axis * axis.y, axis * axis.z);
        Self { to_round: self.to_round * (Mat3::IDENTITY + along * (factor.recip() - 1.0)), ..self }
    }

    /// Gives its far end to another bone.
    pub(super) fn ending_on(self, bone: Bone) -> Self {
        Self { bones: [self.bones[0], bone], ..self }
    }

    /// Roughly how far a point is outside it, and where the point lies along it, from 0 to 1.
    #[inline]
    pub(super) fn measure(&self, point: Vec3) -> (f32, f32) {
        let offset = self.to_round * (point - self.ends[0]);
        let axis = self.to_round * (self.ends[1] - self.ends[0]);
        let length = axis.length().max(1e-6);
        let along = offset.dot(axis) / length;
        let across = (offset.length_squared() - along * along).max(0.0).sqrt();
        // The nearest of the cone's spheres lies off the foot of the perpendicular, by its slope.
        let slope = ((self.radii[1] - self.radii[0]) / length).clamp(-0.99, 0.99);
        let nearest = along + across * slope / (1.0 - slope * slope).sqrt();
        let fraction = (nearest / length).clamp(0.0, 1.0);
        let radius = self.radii[0] + (self.radii[1] - self.radii[0]) * fraction;
        ((offset - axis * fraction).length() - radius, fraction)
    }

    /// The corners of a box that holds every point within `margin` of it.
    pub(super) fn bounds(&self, margin: f32) -> (Vec3, Vec3) {
        let rows = self.to_round.inverse().transpose();
        let extent = Vec3::new(rows.x_axis.length(), rows.y_axis.length(), rows.z_axis.length());
        let [first, second] = self.radii.map(|radius| extent * (radius + margin));
        let [from, to] = self.ends;
        ((from - first).min(to - second), (from + first).max(to + second))
    }
}

/// Each blob together with those that continue it.
pub(super) fn runs(blobs: &[Blob]) -> impl Iterator<Item = &[Blob]> {
    blobs.chunk_by(|_, next| next.continues)
}
