//! Changes to a character that must not change its rig.

use flexor::{Affine3A, Bone, ModelPose, Quat, Skeleton, Transform, Vec3};
use flexor_rig::Character;

use super::Expectation;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Names {
    Kept,
    Stripped,
    /// Each bone has another bone's name.
    Shuffled,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Change {
    None,
    BoneAxes,
    Hundredth,
    ZUp,
    FacingBack,
    FacingRight,
    Tumbled,
    Mirrored,
    MidStride,
}

impl Change {
    pub(crate) const ALL: [Self; 9] = [
        Self::None,
        Self::BoneAxes,
        Self::Hundredth,
        Self::ZUp,
        Self::FacingBack,
        Self::FacingRight,
        Self::Tumbled,
        Self::Mirrored,
        Self::MidStride,
    ];

    /// The transform of a new parent, above everything.
    pub(crate) fn parent(self) -> Transform {
        let turned = |axis: Vec3, degrees: f32| {
            Transform::IDENTITY
                .with_rotation(Quat::from_axis_angle(axis.normalize(), degrees.to_radians()))
        };
        match self {
            Self::Hundredth => Transform::at([0.3, 0.0, -0.2]).with_scale([0.01; 3]),
            Self::ZUp => turned(Vec3::X, 90.0),
            Self::FacingBack => turned(Vec3::Y, 180.0),
            Self::FacingRight => turned(Vec3::Y, 90.0),
            Self::Tumbled => turned(Vec3::new(1.0, 0.3, 0.9), 130.0),
            Self::Mirrored => Transform::IDENTITY.with_scale([-1.0, 1.0, 1.0]),
            Self::None | Self::BoneAxes | Self::MidStride => Transform::IDENTITY,
        }
    }
}

/// Bones keep their indices. `left` is the original's left, about which limbs swing in a stride.
pub(crate) fn disguised(
    original: &Character,
    (names, change): (Names, Change),
    expectations: &[Expectation],
    left: Vec3,
) -> Character {
    let mut character = match change {
        Change::BoneAxes => with_other_axes(original),
        Change::MidStride => mid_stride(original, expectations, left),
        _ => original.clone(),
    };
    let skeleton = &character.skeleton;
    let count = skeleton.bone_count();
    let mut parents: Vec<_> = skeleton
        .bones()
        .map(|bone| Some(skeleton.parent(bone).map_or(count, Bone::index)))
        .collect();
    let mut given: Vec<_> = skeleton.bones().map(|bone| skeleton.given_name(bone)).collect();
    match names {
        Names::Kept => {}
        Names::Stripped => given.fill(""),
        Names::Shuffled => {
            (1..count).for_each(|at| given.swap(at, (at * at * 7919 + 13) % 104_729 % at))
        }
    }
    parents.push(None);
    given.push("");
    let rest = [skeleton.rest(), &[change.parent()]].concat();
    character.skeleton = Skeleton::named(&parents, &rest, &given).unwrap();
    if names != Names::Kept {
        character.humanoid.clear();
    }
    character
}

fn with_other_axes(character: &Character) -> Character {
    let skeleton = &character.skeleton;
    let turn = |bone: Bone| {
        let seed = bone.index() as f32;
        Quat::from_axis_angle(
            Vec3::new(seed.sin(), (2.0 * seed).cos(), 0.4).normalize(),
            1.7 * seed,
        )
    };
    let local = |bone: Bone| {
        let undo = skeleton.parent(bone).map_or(Quat::IDENTITY, |parent| turn(parent).inverse());
        let rest = skeleton.rest()[bone.index()];
        Transform {
            translation: undo * rest.translation,
            rotation: undo * rest.rotation * turn(bone),
            ..rest
        }
    };
    character.with_rest_pose(&skeleton.bones().map(local).collect::<Vec<_>>()).unwrap()
}

/// Swings opposite limbs opposite ways, and bends them. A loose foot goes with its shin.
fn mid_stride(character: &Character, expectations: &[Expectation], left: Vec3) -> Character {
    let mut character = character.clone();
    let swings = [
        ("leg.L", [-28.0, 15.0]),
        ("leg.R", [16.0, 35.0]),
        ("arm.L", [25.0, -20.0]),
        ("arm.R", [-25.0, -40.0]),
        ("hind.L", [-14.0, 8.0]),
        ("hind.R", [12.0, 0.0]),
        ("fore.L", [12.0, 0.0]),
        ("fore.R", [-14.0, -8.0]),
    ];
    for (name, degrees) in swings {
        let Some(limb) = expectations.iter().find(|limb| limb.what == name) else { continue };
        for (&joint, degrees) in limb.bones.iter().zip::<[f32; 2]>(degrees) {
            let skeleton = &character.skeleton;
            let model = ModelPose::rest(skeleton);
            let mut rotation = Quat::from_axis_angle(left, degrees.to_radians());
            if name.starts_with("arm") && joint == limb.bones[0] {
                let upper = (model.position(limb.bones[1]) - model.position(joint)).normalize();
                let hanging = Vec3::NEG_Y.lerp(upper, 0.2).normalize();
                rotation *= Quat::from_rotation_arc(upper, hanging);
            }
            let pivot = Affine3A::from_translation(model.position(joint));
            let swing = pivot * Affine3A::from_quat(rotation) * pivot.inverse();
            let followers =
                expectations.iter().filter(|other| other.what == format!("{name}:followers"));
            let ends =
                limb.bones.last().into_iter().chain(followers.flat_map(|other| &other.bones));
            let loose = ends.filter(|&&end| end != joint && !skeleton.is_below(end, joint));
            let mut rest = skeleton.rest().to_vec();
            for &bone in std::iter::once(&joint).chain(loose) {
                let parent =
                    skeleton.parent(bone).map_or(Affine3A::IDENTITY, |parent| model[parent]);
                rest[bone.index()] = Transform::from_matrix(parent.inverse() * swing * model[bone]);
            }
            character.skeleton = skeleton.with_rest(&rest).unwrap();
        }
    }
    character
}
