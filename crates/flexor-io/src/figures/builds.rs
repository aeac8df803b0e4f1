//! The mannequin in other proportions, to try a clip on.

use flexor::glam::Mat3A;
use flexor::{Affine3A, Bone, Error, ModelPose, Skin, Vec3};
use flexor_character::Character;

/// Proportions that differ much from the mannequin's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Build {
    /// A great belly, and thick legs.
    Stout,
    /// A huge head, and short limbs.
    Toddler,
    /// Long, thin limbs on a narrow trunk.
    Lanky,
    /// A broad chest, great arms and hands, and short legs.
    Brute,
}

/// Factors on the mannequin's sizes.
struct Proportions {
    /// Width, height and depth.
    pelvis: [f32; 3],
    belly: [f32; 3],
    chest: [f32; 3],
    /// Length and thickness.
    arm: [f32; 2],
    leg: [f32; 2],
    head: f32,
    hand: f32,
    foot: f32,
}

impl Build {
    fn proportions(self) -> Proportions {
        match self {
            Self::Stout => Proportions {
                pelvis: [1.95, 1.0, 2.3],
                belly: [2.7, 1.0, 3.3],
                chest: [1.35, 1.0, 1.7],
                arm: [1.05, 1.45],
                leg: [0.75, 1.7],
                head: 1.15,
                hand: 1.2,
                foot: 1.2,
            },
            Self::Toddler => Proportions {
                pelvis: [0.85, 0.6, 1.0],
                belly: [1.0, 0.6, 1.25],
                chest: [0.75, 0.6, 0.9],
                arm: [0.62, 0.95],
                leg: [0.42, 0.95],
                head: 2.0,
                hand: 0.8,
                foot: 0.8,
            },
            Self::Lanky => Proportions {
                pelvis: [0.75, 1.0, 0.75],
                belly: [0.65, 1.15, 0.7],
                chest: [0.75, 1.1, 0.7],
                arm: [1.45, 0.65],
                leg: [1.4, 0.62],
                head: 0.95,
                hand: 1.15,
                foot: 1.1,
            },
            Self::Brute => Proportions {
                pelvis: [1.15, 1.0, 1.2],
                belly: [1.5, 1.1, 1.5],
                chest: [2.1, 1.3, 1.9],
                arm: [1.35, 2.1],
                leg: [0.68, 1.35],
                head: 0.95,
                hand: 1.9,
                foot: 1.25,
            },
        }
    }
}

impl Proportions {
    /// How one of the mannequin's bones stretches all that it carries, in the scene's axes. `None` is as its parent does.
    fn stretch(&self, body: &Character, bone: Bone) -> Option<Mat3A> {
        let along_bone = |[length, thickness]: [f32; 2]| {
            let axis = body.skeleton.rest()[body.skeleton.children(bone)[0].index()]
                .translation
                .normalize();
            let lengthwise = Mat3A::from_cols(
                (axis * axis.x).into(),
                (axis * axis.y).into(),
                (axis * axis.z).into(),
            );
            Mat3A::IDENTITY * thickness + lengthwise * (length - thickness)
        };
        let by_axis = |factors: [f32; 3]| Mat3A::from_diagonal(factors.into());
        Some(match body.skeleton.name(bone).split('.').next()? {
            "Hips" => by_axis(self.pelvis),
            "Spine" => by_axis(self.belly),
            "Spine1" => by_axis(self.belly) * 0.4 + by_axis(self.chest) * 0.6,
            "Chest" => by_axis(self.chest),
            "Neck" => by_axis([self.arm[1].max(1.0), self.chest[1], self.arm[1].max(1.0)]),
            "Head" => by_axis([self.head; 3]),
            "UpperArm" | "Forearm" => along_bone(self.arm),
            "Hand" => by_axis([self.hand; 3]),
            "Thigh" | "Shin" => along_bone(self.leg),
            "Foot" => by_axis([self.foot; 3]),
            _ => return None,
        })
    }
}

/// The [`mannequin`](super::mannequin) with another build. It has the same bones, and no springs.
#[expect(clippy::expect_used, reason = "tests make every build")]
pub fn mannequin_of(build: Build) -> Character {
    reshaped(super::mannequin(), &build.proportions()).expect("a built-in figure is well formed")
}

fn reshaped(mut body: Character, proportions: &Proportions) -> Result<Character, Error> {
    let mut stretches = vec![Mat3A::IDENTITY; body.skeleton.bone_count()];
    let mut pose = body.skeleton.rest_pose();
    for &bone in body.skeleton.order() {
        let above =
            body.skeleton.parent(bone).map_or(Mat3A::IDENTITY, |parent| stretches[parent.index()]);
        pose[bone].translation = above * pose[bone].translation;
        stretches[bone.index()] = proportions.stretch(&body, bone).unwrap_or(above);
    }
    let joints = body.skins[0].joints().to_vec();
    let mut model = ModelPose::new(&body.skeleton, &pose);
    let reshaping = |(bone, inverse_bind): (&Bone, &Affine3A)| {
        model[*bone] * Affine3A::from_mat3(stretches[bone.index()].into()) * *inverse_bind
    };
    let matrices: Vec<Affine3A> =
        joints.iter().zip(body.skins[0].inverse_binds()).map(reshaping).collect();

    let mut lowest = f32::INFINITY;
    for mesh in &mut body.meshes {
        let weighted = mesh.influences.iter().flat_map(|influences| influences.vertices());
        for ((position, normal), (joints, weights)) in
            mesh.positions.iter_mut().zip(&mut mesh.normals).zip(weighted)
        {
            let pulls = || {
                joints
                    .iter()
                    .zip(weights)
                    .map(|(&joint, &weight)| (matrices[usize::from(joint)], weight))
            };
            *position =
                pulls().map(|(matrix, weight)| matrix.transform_point3(*position) * weight).sum();
            let stretch: Mat3A = pulls().map(|(matrix, weight)| matrix.matrix3 * weight).sum();
            *normal = (stretch.inverse().transpose() * *normal).normalize();
            lowest = lowest.min(position.y);
        }
    }

    // Back onto the floor.
    body.meshes
        .iter_mut()
        .flat_map(|mesh| &mut mesh.positions)
        .for_each(|position| position.y -= lowest);
    for &top in body.skeleton.children(joints[0]) {
        pose[top].translation -= Vec3::Y * lowest;
    }
    body.skeleton = body.skeleton.with_rest(&pose)?;
    model.update(&body.skeleton, &pose);
    let inverse_binds = joints.iter().map(|&bone| model[bone].inverse()).collect();
    body.skins[0] = Skin::new(&body.skeleton, joints, inverse_binds)?;
    body.springs = Default::default();
    Ok(body)
}
