//! Runs one test on the same figure built in many ways, and checks that the results agree.
//!
//! The ways are: other bone axes, other sizes, a mirrored parent, upside down and far away, helper
//! bones between the joints, negated quaternions, and the result fed back in. Every bone of the
//! figure keeps its index and name; bones that a variant adds come after them.
#![allow(dead_code, reason = "not every test uses all of it")]
#![allow(clippy::unwrap_used, reason = "a fixture that cannot be built should fail the test")]

use std::f32::consts::{FRAC_PI_2, PI};

use flexor::{Affine3A, Bone, ModelPose, Pose, Quat, Skeleton, Transform, Vec3};

/// A skeleton from each bone's name, parent and model-space position. No bone is rotated.
pub(crate) fn figure(bones: &[(&str, Option<usize>, [f32; 3])]) -> Skeleton {
    let at = |index: usize| Vec3::from(bones[index].2);
    let offset = |index: usize| at(index) - bones[index].1.map_or(Vec3::ZERO, at);
    let rest: Vec<_> = (0..bones.len()).map(|index| Transform::at(offset(index))).collect();
    let (names, parents): (Vec<_>, Vec<_>) = bones.iter().map(|bone| (bone.0, bone.1)).unzip();
    Skeleton::named(&parents, &rest, &names).unwrap()
}

/// Bones that each hang from the one before, through these model-space positions.
pub(crate) fn chain(points: &[[f32; 3]]) -> Skeleton {
    let link = |(index, point): (usize, &[f32; 3])| ("", index.checked_sub(1), *point);
    figure(&points.iter().enumerate().map(link).collect::<Vec<_>>())
}

/// Two bones of 0.5, with the knee toward +Z.
pub(crate) fn leg() -> Skeleton {
    figure(&[
        ("hip", None, [0.0, 1.0, 0.0]),
        ("knee", Some(0), [0.0, 0.6, 0.3]),
        ("ankle", Some(1), [0.0, 0.2, 0.0]),
    ])
}

/// [`leg`], hanging straight down.
pub(crate) fn straight_leg() -> Skeleton {
    figure(&[
        ("hip", None, [0.0, 1.0, 0.0]),
        ("knee", Some(0), [0.0, 0.5, 0.0]),
        ("ankle", Some(1), [0.0, 0.0, 0.0]),
    ])
}

/// Seeded numbers, the same on every machine.
pub(crate) struct Random(u64);

impl Random {
    pub(crate) fn new(seed: u64) -> Self {
        Self(seed.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15))
    }

    pub(crate) fn between(&mut self, low: f32, high: f32) -> f32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        low + (high - low) * (self.0 >> 40) as f32 / (1 << 24) as f32
    }

    pub(crate) fn direction(&mut self) -> Vec3 {
        let height = self.between(-1.0, 1.0);
        let (sin, cos) = self.between(-PI, PI).sin_cos();
        let radius = (1.0 - height * height).sqrt();
        Vec3::new(radius * cos, height, radius * sin)
    }

    /// A turn about any axis, by up to `angle` radians.
    pub(crate) fn rotation(&mut self, angle: f32) -> Quat {
        Quat::from_axis_angle(self.direction(), self.between(0.0, angle))
    }
}

/// One way to build a figure. Its methods carry values from the plain figure's space into its own.
pub(crate) struct Variant {
    pub(crate) name: String,
    pub(crate) skeleton: Skeleton,
    own_bones: usize,
    way: Way,
}

#[derive(Clone)]
struct Way {
    /// A change of axes for each bone, repeated if there are too few.
    axes: Vec<Quat>,
    /// Multiplies every translation.
    size: f32,
    /// A new bone above the roots. If it mirrors, the locals undo that, so no joint moves.
    parent: Option<Transform>,
    helpers: bool,
    negated: bool,
}

impl Variant {
    pub(crate) fn point(&self, point: impl Into<Vec3>) -> Vec3 {
        self.placement().transform_point3(point.into())
    }

    /// A direction or an axis of rotation. Its length is kept.
    pub(crate) fn direction(&self, direction: impl Into<Vec3>) -> Vec3 {
        self.parent().rotation * direction.into()
    }

    pub(crate) fn length(&self, length: f32) -> f32 {
        length * self.way.size * self.parent().scale.y
    }

    /// A model-space turn.
    pub(crate) fn turn(&self, turn: Quat) -> Quat {
        self.parent().rotation * turn * self.parent().rotation.inverse()
    }

    /// The model rotation that `bone` has when it is given `turn` from rest.
    pub(crate) fn rotation(&self, bone: Bone, turn: Quat) -> Quat {
        self.turn(turn) * Transform::from_matrix(ModelPose::rest(&self.skeleton)[bone]).rotation
    }

    /// Where the figure's own bones are, back in the plain figure's space.
    pub(crate) fn positions(&self, pose: &Pose) -> Vec<Vec3> {
        let model = ModelPose::new(&self.skeleton, pose);
        let back = self.placement().inverse();
        let position = |index| back.transform_point3(model.position(Bone::new(index)));
        (0..self.own_bones).map(position).collect()
    }

    /// How far `bone` has turned from rest, back in the plain figure's space.
    pub(crate) fn turn_from_rest(&self, pose: &Pose, bone: Bone) -> Quat {
        let now = ModelPose::new(&self.skeleton, pose)[bone];
        let turn = Transform::from_matrix(now * ModelPose::rest(&self.skeleton)[bone].inverse());
        self.parent().rotation.inverse() * turn.rotation * self.parent().rotation
    }

    fn parent(&self) -> Transform {
        self.way.parent.unwrap_or_default()
    }

    fn placement(&self) -> Affine3A {
        self.parent().with_scale(Vec3::splat(self.length(1.0))).to_matrix()
    }

    fn new(name: impl Into<String>, plain: &Skeleton, way: Way) -> Self {
        let axes = |bone: Bone| way.axes[bone.index() % way.axes.len()];
        let mirrored = way.parent.is_some_and(|parent| parent.scale.x < 0.0);
        let mut parents: Vec<_> = plain.bones().map(|b| plain.parent(b).map(Bone::index)).collect();
        let mut names: Vec<_> = plain.bones().map(|b| plain.given_name(b).to_owned()).collect();
        let mut rest = plain.rest().to_vec();
        for (bone, local) in plain.bones().zip(&mut rest) {
            let above = plain.parent(bone).map_or(Quat::IDENTITY, axes).inverse();
            local.translation = above * local.translation * way.size;
            local.rotation = above * local.rotation * axes(bone);
            if mirrored {
                let Transform { translation, rotation, .. } = local;
                translation.x = -translation.x;
                *rotation = Quat::from_xyzw(rotation.x, -rotation.y, -rotation.z, rotation.w);
            }
        }
        let mut random = Random::new(5);
        for index in 0..plain.bone_count() {
            if way.helpers && parents[index].is_some() {
                let half = rest[index].translation / 2.0;
                let turn = random.rotation(PI);
                rest[index].translation = turn.inverse() * half;
                rest[index].rotation = turn.inverse() * rest[index].rotation;
                let above = parents[index].replace(rest.len());
                parents.push(above);
                rest.push(Transform::at(half).with_rotation(turn));
                names.push(format!("helper {index}"));
            }
        }
        if let Some(parent) = way.parent {
            parents.iter_mut().for_each(|above| *above = above.or(Some(rest.len())));
            parents.push(None);
            rest.push(parent);
            names.push("stage".to_owned());
        }
        if way.negated {
            rest.iter_mut().for_each(|local| local.rotation = -local.rotation);
        }
        let skeleton = Skeleton::named(&parents, &rest, &names).unwrap();
        Self { name: name.into(), skeleton, own_bones: plain.bone_count(), way }
    }
}

/// The figure in every way, the plain one first. Its bones' own scales must be uniform.
pub(crate) fn variants(plain: &Skeleton) -> Vec<Variant> {
    let same =
        Way { axes: vec![Quat::IDENTITY], size: 1.0, parent: None, helpers: false, negated: false };
    let under = |parent: Transform| Way { parent: Some(parent), ..same.clone() };
    let scaled = |scale: [f32; 3]| under(Transform::IDENTITY.with_scale(scale));
    let mut ways = vec![("plain".to_owned(), same.clone())];
    let faces = (0..4).map(|turns| Quat::from_rotation_y(turns as f32 * FRAC_PI_2));
    let faces = faces.chain([FRAC_PI_2, -FRAC_PI_2].map(Quat::from_rotation_z));
    for (face, toward) in faces.enumerate() {
        for roll in 0..4 {
            let axes = vec![toward * Quat::from_rotation_x(roll as f32 * FRAC_PI_2)];
            ways.push((format!("axes {face}.{roll}"), Way { axes, ..same.clone() }));
        }
    }
    for seed in 0..3 {
        let mut random = Random::new(seed);
        let axes = plain.bones().map(|_| random.rotation(PI)).collect();
        ways.push((format!("random axes {seed}"), Way { axes, ..same.clone() }));
    }
    for size in [0.01, 100.0] {
        ways.push((format!("size {size}"), Way { size, ..same.clone() }));
        ways.push((format!("parent scaled by {size}"), scaled([size; 3])));
    }
    let others = [
        ("mirrored parent", scaled([-1.0, 1.0, 1.0])),
        ("upside down", under(Transform::IDENTITY.with_rotation(Quat::from_rotation_z(PI)))),
        (
            "far away",
            under(Transform::at([60.0, -25.0, 40.0]).with_rotation(Random::new(9).rotation(PI))),
        ),
        ("helper bones", Way { helpers: true, ..same.clone() }),
        ("negated quaternions", Way { negated: true, ..same.clone() }),
    ];
    ways.extend(others.map(|(name, way)| (name.to_owned(), way)));
    ways.into_iter().map(|(name, way)| Variant::new(name, plain, way)).collect()
}

/// Runs `solve` from rest on every variant, and returns the plain figure's joint positions.
///
/// Every variant's joints must lie within `tolerance` of those. Where `solve` returns true, for a
/// goal reached at full weight, it runs again on its own result and must change no bit.
pub(crate) fn seven_ways(
    plain: &Skeleton,
    tolerance: f32,
    mut solve: impl FnMut(&Variant, &mut Pose) -> bool,
) -> Vec<Vec3> {
    let mut expected = None;
    for variant in variants(plain) {
        let name = &variant.name;
        let mut pose = variant.skeleton.rest_pose();
        let reached = solve(&variant, &mut pose);
        let sound = |local: &Transform| local.is_finite() && local.rotation.is_normalized();
        assert!(pose.iter().all(sound), "{name}: a broken transform in {pose:?}");
        let positions = variant.positions(&pose);
        let expected = expected.get_or_insert_with(|| positions.clone());
        for (index, (found, wanted)) in positions.iter().zip(expected).enumerate() {
            let off = found.distance(*wanted);
            assert!(off <= tolerance, "{name}: bone {index} is at {found}, {off} from {wanted}");
        }
        if reached {
            let before = bits(&pose);
            solve(&variant, &mut pose);
            assert!(bits(&pose) == before, "{name}: solving a reached pose changed it");
        }
    }
    expected.unwrap()
}

/// A pose's exact contents, in which 0 and -0 differ.
pub(crate) fn bits(pose: &[Transform]) -> Vec<u32> {
    let floats = |local: &Transform| {
        let moved = local.translation.to_array().into_iter();
        moved.chain(local.rotation.to_array()).chain(local.scale.to_array())
    };
    pose.iter().flat_map(floats).map(f32::to_bits).collect()
}

#[track_caller]
pub(crate) fn assert_near(found: Vec3, expected: impl Into<Vec3>, tolerance: f32) {
    let expected = expected.into();
    let off = found.distance(expected);
    assert!(off <= tolerance, "{found} is {off} from {expected}");
}
