//! How each kind of component moves its bones, as measured on the rest pose.

use flexor::Bone;
use flexor::anatomy::{Place, Role, usual_bend};
use flexor::glam::{DQuat, DVec3};

use super::entry::ComponentEntry;
use super::figure::{RestFigure, SAME_PLACE};
use super::foot::{Foot, FootHints};
use super::limb::RigLimb;
use super::tip::{chain_tip, limb_tip};
use crate::rotation::frame_along;
use crate::{Character, Kind, RigError};

// Sizes of single-bone components, as fractions of the figure's.
const ROOT_SIZE: f64 = 0.3;
const HIPS_SIZE: f64 = 0.15;
const AIM_SIZE: f64 = 0.1;
const SMALLEST_BONE_SIZE: f64 = 0.05;
const LARGEST_BONE_SIZE: f64 = 0.25;

/// How far a head turns to either side, unless the description says.
const NECK_RANGE_DEGREES: f32 = 90.0;

/// What a component does with its channels.
#[derive(Clone, Debug)]
pub(crate) enum Mechanism {
    /// Carries its bones about a fixed place in the scene, so that it rotates a clip's travel too.
    Root { pivot: DVec3, frame: DQuat },
    /// Moves, rotates and scales one bone.
    Bone(SingleBone),
    /// Rotates one bone, which can look at a target. Its gaze is the frame's Y.
    Aim(SingleBone, Option<Neck>),
    /// A limb, a folding leg or a chain.
    Limb(Box<RigLimb>),
}

/// The bone of a one-bone component.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SingleBone {
    pub(crate) bone: Bone,
    /// The handle's axes in the bone's own: the bone's rotation times this is the handle's.
    pub(crate) frame: DQuat,
}

/// What limits a head's turn.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Neck {
    /// The head's frame at rest, in its parent's axes.
    pub(crate) centre: DQuat,
    /// How far it turns to either side.
    pub(crate) degrees: f64,
}

impl Neck {
    /// `None` if the head may turn right round.
    fn new(entry: &ComponentEntry<'_>, head: SingleBone) -> Result<Option<Self>, RigError> {
        let degrees = entry.fields.range.unwrap_or(NECK_RANGE_DEGREES);
        if !(0.0..=180.0).contains(&degrees) {
            return Err(entry.error("range", format!("is {degrees}, but runs from 0 to 180")));
        }
        let figure = entry.figure;
        let parent = figure.skeleton.parent(head.bone);
        let parent = parent.map_or(DQuat::IDENTITY, |parent| figure.rest(parent).rotation);
        let centre = parent.inverse() * figure.rest(head.bone).rotation * head.frame;
        Ok((degrees < 180.0).then_some(Self { centre, degrees: degrees.into() }))
    }
}

/// A mechanism, and its component's size in scene units.
pub(super) struct SizedMechanism {
    pub(super) mechanism: Mechanism,
    pub(super) size: f64,
}

/// What a component needs to know of the rest of the body.
#[derive(Clone, Copy)]
pub(super) struct BodyLandmarks {
    pub(super) hips: Option<Bone>,
    /// A point on the plane between left and right.
    pub(super) centre: DVec3,
}

impl SizedMechanism {
    pub(super) fn new(
        entry: &ComponentEntry<'_>,
        character: &Character,
        landmarks: BodyLandmarks,
    ) -> Result<Self, RigError> {
        let figure = entry.figure;
        let bone = entry.first_bone();
        let upright = || SingleBone::along(figure, bone, figure.up());
        let sized = |mechanism, fraction: f64| Self { mechanism, size: fraction * figure.size };
        Ok(match entry.kind {
            Kind::Bone if entry.is_root() => sized(root(entry, landmarks.hips)?, ROOT_SIZE),
            Kind::Bone if Some(bone) == landmarks.hips => {
                sized(Mechanism::Bone(upright()), HIPS_SIZE)
            }
            Kind::Bone => {
                let is_toes =
                    entry.part.role == Role::Toes && entry.part.place != Some(Place::Fore);
                Self::free_bone(figure, bone, is_toes.then(|| figure.forward()))
            }
            Kind::Aim => sized(Mechanism::Aim(upright(), Neck::new(entry, upright())?), AIM_SIZE),
            Kind::Chain => chain(entry)?,
            Kind::Limb | Kind::Fold => limb(entry, character, landmarks)?,
        })
    }

    /// One bone that moves freely. Its X is `along`, or else points to the child with most bones.
    pub(super) fn free_bone(figure: &RestFigure, bone: Bone, along: Option<DVec3>) -> Self {
        let skeleton = &figure.skeleton;
        let to_child = |child: &Bone| figure.position(*child) - figure.position(bone);
        let is_apart = |child: &&Bone| to_child(child).length() > SAME_PLACE * figure.size;
        let children = skeleton.children(bone).iter().filter(is_apart);
        let to_biggest =
            children.rev().max_by_key(|child| skeleton.subtree(**child).len()).map(to_child);
        let length = to_biggest.map_or(0.0, DVec3::length);
        let size = length.clamp(SMALLEST_BONE_SIZE * figure.size, LARGEST_BONE_SIZE * figure.size);
        let single = match along.or(to_biggest) {
            Some(along) => SingleBone::along(figure, bone, along),
            // A prop was modelled along its own axes, and only those scale it without shear.
            None if figure.holds_mesh[bone.index()] => SingleBone { bone, frame: DQuat::IDENTITY },
            None => SingleBone::along(figure, bone, figure.up()),
        };
        Self { mechanism: Mechanism::Bone(single), size }
    }
}

impl SingleBone {
    fn along(figure: &RestFigure, bone: Bone, along: DVec3) -> Self {
        Self { bone, frame: figure.rest(bone).rotation.inverse() * facing_frame(figure, along) }
    }
}

/// Axes in the scene whose X is `along`, and whose Y faces forward; or up, if X is forward itself.
fn facing_frame(figure: &RestFigure, along: DVec3) -> DQuat {
    let points_ahead = along.normalize().dot(figure.forward()).abs() > 0.8;
    frame_along(along, along.cross(if points_ahead { figure.up() } else { figure.forward() }))
}

/// The root pivots on its first bone, or on the floor under the hips if it carries them directly.
fn root(entry: &ComponentEntry<'_>, hips: Option<Bone>) -> Result<Mechanism, RigError> {
    let figure = entry.figure;
    let mut listed_by: Vec<Option<Bone>> = vec![None; figure.skeleton.bone_count()];
    for &top in &entry.bones {
        for &bone in figure.skeleton.subtree(top) {
            if let Some(other) = listed_by[bone.index()].replace(top) {
                let [lower, upper] = if bone == top { [top, other] } else { [other, top] };
                return Err(entry.error_between("bones", lower, "is already carried by", upper));
            }
        }
    }
    let mut pivot = figure.position(entry.first_bone());
    if let Some(hips) = hips.filter(|hips| entry.bones.contains(hips)) {
        let height = |&bone: &Bone| figure.position(bone).dot(figure.up());
        let lowest = figure.skeleton.subtree(hips).iter().map(height).fold(f64::INFINITY, f64::min);
        // Joints stop short of the soles, so a figure near height 0 is taken to stand on it.
        let floor = if lowest.abs() < 0.1 * figure.size { 0.0 } else { lowest };
        pivot = figure.position(hips).reject_from_normalized(figure.up()) + figure.up() * floor;
    }
    Ok(Mechanism::Root { pivot, frame: facing_frame(figure, figure.up()) })
}

fn chain(entry: &ComponentEntry<'_>) -> Result<SizedMechanism, RigError> {
    let tip = chain_tip(entry)?;
    let segments = entry.figure.segments_through(&entry.bones, Some(tip));
    let size = segments.into_iter().map(DVec3::length).sum();
    let chain = RigLimb::chain(entry.figure, &entry.bones, tip, entry.bends_toward()?);
    Ok(SizedMechanism { mechanism: Mechanism::Limb(Box::new(chain)), size })
}

fn limb(
    entry: &ComponentEntry<'_>,
    character: &Character,
    landmarks: BodyLandmarks,
) -> Result<SizedMechanism, RigError> {
    let figure = entry.figure;
    let tip = limb_tip(entry, character)?;
    let segments = figure.segments_through(&entry.bones, tip);
    let length: f64 = segments.iter().map(|segment| segment.length()).sum();
    if let Some(index) = segments.iter().position(|one| one.length() <= SAME_PLACE * length) {
        let bone = entry.quoted(entry.bones[index]);
        return Err(match entry.bones.get(index + 1).map(|&next| entry.quoted(next)) {
            Some(next) => entry.error("bones", format!("{bone} and {next} are in the same place")),
            None => entry.error("tip", format!("is in the same place as {bone}")),
        });
    }

    let followers = followers(entry)?;
    let usual = || usual_bend(entry.part, segments[0], figure.up(), figure.forward());
    let expected_bend = entry.bends_toward()?.unwrap_or_else(usual);
    let mut limb = RigLimb::jointed(figure, &entry.bones, tip, followers, expected_bend);
    limb.mix = entry.fields.mix.unwrap_or_default();
    for bone in entry.find_bones("twist_bones", entry.fields.twist_bones.as_ref())? {
        if !limb.add_twist_bone(figure, bone) {
            let problem = format!("{} hangs from none of the limb's segments", entry.quoted(bone));
            return Err(entry.error("twist_bones", problem));
        }
    }
    limb.blade = blade(entry)?;

    let leftward = (figure.position(entry.first_bone()) - landmarks.centre).dot(figure.left());
    let outward = figure.left() * leftward.signum();
    // A rotation about the line to the end takes the second joint toward minus its hinge.
    limb.outward = -(limb.rest_frame(figure, 0) * DVec3::Z).dot(outward).signum() as f32;

    let role = entry.part.role;
    let stands = role == Role::Leg || (role == Role::Other && entry.kind == Kind::Fold);
    if stands && let Some(tip) = tip {
        limb.foot = Some(Foot::point(tip));
    } else if stands {
        let corner = |at: usize| entry.finite_point("sole", entry.fields.sole.map(|sole| sole[at]));
        let hints = FootHints {
            ankle_bone: entry.last_bone(),
            followers: &limb.followers,
            ankle_frame: limb.rest_frame(figure, limb.segment_count()),
            ball_bone: ball(entry, &limb.followers)?,
            heel: entry.finite_point("heel", entry.fields.heel)?,
            toe: entry.finite_point("toe", entry.fields.toe)?,
            corners: corner(0)?.zip(corner(1)?).map(Into::into),
            outward,
            leg_length: length,
        };
        limb.foot = Some(Foot::new(figure, character, &hints));
    }
    Ok(SizedMechanism { mechanism: Mechanism::Limb(Box::new(limb)), size: length })
}

/// Whether the bone is neither in the limb's branch of the skeleton nor above a joint.
fn is_outside_limb(entry: &ComponentEntry<'_>, bone: Bone) -> bool {
    let skeleton = &entry.figure.skeleton;
    let first = entry.first_bone();
    let holds = |&joint: &Bone| joint == bone || skeleton.is_below(joint, bone);
    !skeleton.is_below(bone, first) && !entry.bones.iter().any(holds)
}

fn followers(entry: &ComponentEntry<'_>) -> Result<Vec<Bone>, RigError> {
    let followers = entry.find_bones("followers", entry.fields.followers.as_ref())?;
    if let Some(&inside) = followers.iter().find(|&&bone| !is_outside_limb(entry, bone)) {
        let problem = format!("{} is part of the limb, or above it", entry.quoted(inside));
        return Err(entry.error("followers", problem));
    }
    Ok(followers)
}

fn blade(entry: &ComponentEntry<'_>) -> Result<Option<Bone>, RigError> {
    let first = entry.first_bone();
    match entry.find_optional_bone("blade", entry.fields.blade.as_ref())? {
        Some(blade) if !entry.figure.skeleton.is_below(first, blade) => {
            Err(entry.error_between("blade", blade, "is not above", first))
        }
        blade => Ok(blade),
    }
}

fn ball(entry: &ComponentEntry<'_>, followers: &[Bone]) -> Result<Option<Bone>, RigError> {
    let end = entry.last_bone();
    let is_in_foot =
        |ball| followers.iter().chain([&end]).any(|&top| entry.figure.skeleton.is_below(ball, top));
    match entry.find_optional_bone("ball", entry.fields.ball.as_ref())? {
        Some(ball) if !is_in_foot(ball) => {
            Err(entry.error_between("ball", ball, "is not below", end))
        }
        ball => Ok(ball),
    }
}
