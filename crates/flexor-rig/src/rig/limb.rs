use flexor::anatomy::{CLEARLY_BENT_DEGREES, RestHinge, rest_hinges};
use flexor::glam::{DQuat, DVec3};
use flexor::ik::kernel::{Folding, HINGE_ZONE};
use flexor::{Bone, Vec3};

use super::{Foot, RestFigure};
use crate::Mix;
use crate::rotation::frame_along;

/// Segments that can be turned and whose end can be dragged: an arm, a leg or a chain.
#[derive(Clone, Debug)]
pub(crate) struct RigLimb {
    pub(crate) shape: LimbSolver,
    pub(crate) mix: Mix,
    /// The end included, except in a chain, which ends at its `tip`.
    pub(crate) joints: Vec<LimbJoint>,
    /// Where a chain ends, in its last bone's space.
    pub(crate) tip: Option<DVec3>,
    pub(crate) hinge_zone: f32,
    /// Bones between the joints and twist bones, parents first.
    pub(crate) riders: Vec<InBetweenBone>,
    /// Bones that hang elsewhere and go with the end. The first gives the end its orientation.
    pub(crate) followers: Vec<Bone>,
    /// Those of them that share twist, as the description lists them.
    pub(super) twist_bones: Vec<Bone>,
    pub(crate) blade: Option<Bone>,
    pub(crate) foot: Option<Foot>,
    /// 1 or -1: makes `bow` and `twist` turn the second joint outward on both sides.
    pub(crate) outward: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LimbSolver {
    TwoBone,
    Fold,
    Chain(Folding),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct LimbJoint {
    pub(crate) bone: Bone,
    /// Its own frame (X along the bone, Z the hinge), from the bone's rotation. A limb's end has the
    /// frame that the last segment has at rest, so that its X is what twist bones turn about.
    pub(crate) frame: DQuat,
    /// False for an end that hangs elsewhere.
    pub(crate) attached: bool,
    /// The next joint's hinge, in this joint's own frame.
    pub(crate) next_hinge: Vec3,
    /// The next joint's `tan(bend / 2)` about that hinge, at rest.
    pub(crate) next_bend: f32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct InBetweenBone {
    pub(crate) bone: Bone,
    pub(crate) segment: usize,
    /// How much it takes of the twist of the joint at the segment's far end.
    pub(crate) far_twist: f64,
    /// How much it gives back of the segment's own twist, so that the shoulder does not pinch.
    pub(crate) own_twist: f64,
}

impl RigLimb {
    /// An arm or a leg through these joints, none of them in the same place as the next.
    pub(super) fn jointed(
        figure: &RestFigure,
        bones: &[Bone],
        followers: Vec<Bone>,
        toward: DVec3,
    ) -> Self {
        let segments = figure.segments_through(bones, None);
        let hinges = rest_hinges(&segments, toward);
        let hinge_zone = hinge_zone(hinges[0]);
        let hinges: Vec<DVec3> = hinges.iter().map(|hinge| hinge.axis).collect();
        let last = segments.len() - 1;
        let frames: Vec<DQuat> = (0..bones.len())
            .map(|index| frame_along(segments[index.min(last)], hinges[index.clamp(1, last) - 1]))
            .collect();
        let mut limb = Self::new(figure, bones, &segments, &frames, &hinges);
        if let Some(&foot) = followers.first() {
            limb.joints[last + 1].frame = figure.rest(foot).rotation.inverse() * frames[last + 1];
        }
        let shape = if last == 1 { LimbSolver::TwoBone } else { LimbSolver::Fold };
        Self { shape, hinge_zone, followers, ..limb }
    }

    /// A chain through these joints to `tip`. With `toward`, its joints are hinges, as in a finger.
    pub(super) fn chain(
        figure: &RestFigure,
        bones: &[Bone],
        tip: DVec3,
        toward: Option<DVec3>,
    ) -> Self {
        let mut segments = figure.segments_through(bones, Some(tip));
        // A segment of no length points the way of the next that has some.
        let mut ahead = segments.iter().sum::<DVec3>().normalize_or(figure.up());
        for segment in segments.iter_mut().rev() {
            if segment.length() <= 1e-6 * figure.size {
                *segment = ahead;
            }
            ahead = *segment;
        }
        let hinges = chain_hinges(figure, &segments, toward);
        let frames: Vec<DQuat> = segments
            .iter()
            .zip(&hinges)
            .map(|(along, hinge)| frame_along(*along, *hinge))
            .collect();
        let folding = if toward.is_some() { Folding::Hinged } else { Folding::Curved };
        let tip = figure.rest(bones[bones.len() - 1]).matrix.inverse().transform_point3(tip);
        let limb = Self::new(figure, bones, &segments, &frames, &hinges);
        Self { shape: LimbSolver::Chain(folding), tip: Some(tip), ..limb }
    }

    fn new(
        figure: &RestFigure,
        bones: &[Bone],
        segments: &[DVec3],
        frames: &[DQuat],
        hinges: &[DVec3],
    ) -> Self {
        let skeleton = &figure.skeleton;
        let joint = |(index, (&bone, frame)): (usize, (&Bone, &DQuat))| {
            let hinge = hinges.get(index).map_or(DVec3::Z, |hinge| frame.inverse() * *hinge);
            let next =
                segments.get(index + 1).map_or(DVec3::X, |next| frame.inverse() * next.normalize());
            LimbJoint {
                bone,
                frame: figure.rest(bone).rotation.inverse() * *frame,
                attached: index == 0 || skeleton.is_below(bone, bones[index - 1]),
                next_hinge: hinge.with_x(0.0).normalize_or(DVec3::Z).as_vec3(),
                next_bend: (DVec3::X.cross(next).dot(hinge) / (1.0 + next.x).max(1e-3)) as f32,
            }
        };
        let joints: Vec<LimbJoint> = bones.iter().zip(frames).enumerate().map(joint).collect();
        let mut riders = Vec::new();
        for (segment, pair) in joints.windows(2).enumerate().filter(|(_, pair)| pair[1].attached) {
            let between = skeleton.ancestors(pair[1].bone).take_while(|&bone| bone != pair[0].bone);
            riders.extend(between.map(|bone| InBetweenBone {
                bone,
                segment,
                far_twist: 0.0,
                own_twist: 0.0,
            }));
        }
        let mut limb = Self {
            shape: LimbSolver::TwoBone,
            mix: Mix::Synced,
            joints,
            tip: None,
            hinge_zone: HINGE_ZONE,
            riders,
            followers: Vec::new(),
            twist_bones: Vec::new(),
            blade: None,
            foot: None,
            outward: 1.0,
        };
        limb.sort_riders(figure);
        limb
    }

    /// Makes a bone share the twist of the segment that it hangs from, by how far along it lies.
    /// Returns false if it hangs from none.
    pub(super) fn add_twist_bone(&mut self, figure: &RestFigure, bone: Bone) -> bool {
        let hangs_from = |joint: &LimbJoint| figure.skeleton.is_below(bone, joint.bone);
        let is_joint = self.joints.iter().any(|joint| joint.bone == bone);
        let segment = self.joints.iter().rposition(hangs_from);
        let Some(segment) = segment.filter(|segment| *segment < self.segment_count() && !is_joint)
        else {
            return false;
        };
        let Some(next) = self.joints.get(segment + 1) else { return false };
        let start = figure.position(self.joints[segment].bone);
        let vector = figure.position(next.bone) - start;
        let along = (figure.position(bone) - start).dot(vector) / vector.length_squared();
        let along = along.clamp(0.0, 1.0);
        // A twist bone inside the chain carries the far half of the segment, which must keep its twist.
        let gives_back = segment == 0 && !figure.skeleton.is_below(next.bone, bone);
        let own_twist = if gives_back { 1.0 - along } else { 0.0 };
        // Some rigs stack the forearm's twist bone on the elbow; it stands for the middle.
        let far_twist = if segment > 0 && along < 0.05 { 0.5 } else { along };
        self.twist_bones.push(bone);
        self.riders.retain(|rider| rider.bone != bone);
        self.riders.push(InBetweenBone { bone, segment, far_twist, own_twist });
        self.sort_riders(figure);
        true
    }

    fn sort_riders(&mut self, figure: &RestFigure) {
        let depth = |bone| figure.skeleton.ancestors(bone).count();
        self.riders.sort_by_cached_key(|rider| (rider.segment, depth(rider.bone), rider.bone));
    }

    pub(crate) fn segment_count(&self) -> usize {
        self.joints.len() - usize::from(self.tip.is_none())
    }

    pub(crate) fn is_chain(&self) -> bool {
        self.tip.is_some()
    }

    /// The bone whose rotation a joint's frame is measured from.
    pub(crate) fn oriented_by(&self, joint: usize) -> Bone {
        let follower = self.followers.first().filter(|_| joint == self.segment_count());
        follower.copied().unwrap_or(self.joints[joint].bone)
    }

    /// A joint's own frame in the scene, at rest.
    pub(crate) fn rest_frame(&self, figure: &RestFigure, joint: usize) -> DQuat {
        figure.rest(self.oriented_by(joint)).rotation * self.joints[joint].frame
    }
}

/// Widens the usual zone to take in a slight rest bend that the first hinge does not follow.
fn hinge_zone(first: RestHinge) -> f32 {
    if first.follows_rest || first.rest_degrees > CLEARLY_BENT_DEGREES {
        return HINGE_ZONE;
    }
    HINGE_ZONE.max(1.1 * (first.rest_degrees / 2.0).to_radians().sin() as f32)
}

/// The axis that each segment of a chain curls about.
fn chain_hinges(figure: &RestFigure, segments: &[DVec3], toward: Option<DVec3>) -> Vec<DVec3> {
    let along = segments.iter().sum::<DVec3>().normalize_or(figure.up());
    let lies_level = along.dot(figure.forward()).abs() > along.dot(figure.up()).abs()
        || along.dot(figure.left()).abs() > 0.7;
    let toward = toward.unwrap_or(if lies_level { -figure.up() } else { figure.forward() });
    vec![along.cross(toward).normalize_or(figure.left()); segments.len()]
}
