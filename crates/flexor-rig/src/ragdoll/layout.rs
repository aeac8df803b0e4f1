//! Which bones get a rigid body, and what each body hangs from.
//!
//! A ragdoll has fewer bodies than its rig has joints, since a solver holds small bodies badly. A bone
//! with no body moves with the one above it.

use std::ops::Range;

use flexor::anatomy::{BodyPart, LimbAnatomy, Place, Rider, Role};
use flexor::ragdoll::Posture;
use flexor::sort::CompactSort;
use flexor::{Bone, Error, ModelPose, Skeleton, Vec3};

use crate::{Component, Rig};

// The shortest that a body may be, as a share of the whole spine, neck, tail or limb.
const MIN_SPINE_SHARE: f32 = 0.22;
const MIN_NECK_SHARE: f32 = 0.35;
const MIN_TAIL_SHARE: f32 = 0.28;
const MIN_LIMB_SHARE: f32 = 0.08;
/// The same for the tail of a snake or a fish, which is most of its body.
const MIN_BODY_TAIL_SHARE: f32 = 0.08;
/// The last body of a chain may be this much shorter still.
const LAST_BODY_ALLOWANCE: f32 = 0.7;

/// A figure with no limbs but fins is sized as if it had one of this share of its own length.
const LIMBLESS_SIZE: f32 = 0.3;

// These are shares of the longest limb.
/// A shorter neck would be a tiny body between two heavy ones, and is left as part of the chest.
const MIN_NECK_LENGTH: f32 = 0.25;
/// A shorter tail is left as part of the hips.
const MIN_TAIL_LENGTH: f32 = 0.2;
const MIN_TAIL_BODY_LENGTH: f32 = 0.15;

/// One rigid body, before it has a shape.
#[derive(Clone, Debug)]
pub(super) struct PlannedBody {
    pub(super) bone: Bone,
    /// The role of the part that it is in.
    pub(super) role: Role,
    pub(super) is_hand_or_foot: bool,
    /// An index into [`RagdollLayout::bodies`].
    pub(super) parent: Option<usize>,
    pub(super) start: Vec3,
    /// Where the next one starts, or else the furthest joint below it, or else `start`.
    pub(super) end: Vec3,
    /// Bones that hang elsewhere but move with it.
    pub(super) followers: Vec<Bone>,
}

impl PlannedBody {
    pub(super) fn is_trunk(&self) -> bool {
        matches!(self.role, Role::Hips | Role::Spine)
    }
}

/// The bodies of one limb.
pub(super) struct LimbBodies<'a> {
    pub(super) component: &'a Component,
    anatomy: &'a LimbAnatomy,
    /// Indices into [`RagdollLayout::bodies`], from the trunk outward.
    pub(super) bodies: Range<usize>,
}

impl LimbBodies<'_> {
    /// Whether its last body is a hand or a foot.
    pub(super) fn has_end_bone(&self) -> bool {
        self.anatomy.end_bone.is_some()
    }

    /// The axis that the joint at a bone bends about, in model space.
    pub(super) fn hinge_of(&self, bone: Bone) -> Option<Vec3> {
        self.anatomy.joints.iter().find(|joint| joint.bone == bone)?.hinge
    }
}

/// All the bodies of a ragdoll.
pub(super) struct RagdollLayout<'a> {
    pub(super) skeleton: &'a Skeleton,
    pub(super) rest: ModelPose,
    pub(super) forward: Vec3,
    pub(super) up: Vec3,
    pub(super) posture: Posture,
    /// The hips, spine, neck, head and tail, then the limbs.
    pub(super) bodies: Vec<PlannedBody>,
    pub(super) limbs: Vec<LimbBodies<'a>>,
    /// The length of the longest limb, which stands for the size of the figure.
    pub(super) size: f32,
    /// The skeleton's bones, each hung from the one that it goes with in the body.
    hierarchy: Skeleton,
    /// Whether it has no limbs but fins.
    is_limbless: bool,
}

/// Bones in a row, some of which are to get bodies.
struct BoneRun<'a> {
    role: Role,
    bones: &'a [Bone],
    /// Where the last one ends.
    end: Vec3,
    min_body_length: f32,
}

pub(super) fn refusal(problem: String) -> Error {
    Error::invalid("no ragdoll can be made: the rig", problem)
}

impl<'a> RagdollLayout<'a> {
    pub(super) fn new(skeleton: &'a Skeleton, rig: &'a Rig) -> Result<Self, Error> {
        // Straight from the description, since the rig's axes have been rounded through `f64`.
        let description = rig.description();
        let up = description.up.map_or(Vec3::Y, Vec3::from).normalize_or(Vec3::Y);
        let forward = description.forward.map_or(Vec3::Z, Vec3::from).reject_from_normalized(up);

        // The order of the bodies changes a fall's rounding, so renaming a limb must not change it.
        let mut limbs: Vec<&LimbAnatomy> = rig.anatomy().limbs.iter().collect();
        limbs.order_by_key(|limb| {
            let name = rig.component_for(limb.part)?.name();
            Some(description.components.get(name)?.sort_name(name, limb.part))
        });
        let has_forelegs = limbs.iter().any(|limb| limb.part.place == Some(Place::Fore));
        let is_limbless = limbs.iter().all(|limb| limb.part.role == Role::Fin);
        let is_level = has_forelegs || is_limbless || rig.anatomy().limbs_of(Role::Leg).count() > 2;
        let parents = rig.anatomy().parents(skeleton).into_iter().map(|one| one.map(Bone::index));
        let mut layout = Self {
            hierarchy: Skeleton::new(&parents.collect::<Vec<_>>(), skeleton.rest())?,
            is_limbless,
            skeleton,
            rest: ModelPose::rest(skeleton),
            forward: forward.normalize_or(up.any_orthonormal_vector()),
            up,
            posture: if is_level { Posture::AllFours } else { Posture::Upright },
            bodies: Vec::new(),
            limbs: Vec::new(),
            size: 0.0,
        };
        layout.size = limbs.iter().map(|limb| layout.length_of(limb)).fold(0.0, f32::max);
        if is_limbless {
            layout.size = layout.size.max(LIMBLESS_SIZE * layout.length_of_body(rig));
        }
        if !layout.size.is_normal() {
            return Err(refusal("has no arms or legs, and no spine or tail".to_owned()));
        }

        layout.add_trunk_head_and_tail(rig)?;
        for limb in limbs {
            let bodies = layout.add_limb(limb);
            let component = rig.component_for(limb.part);
            layout.limbs.extend(component.map(|component| LimbBodies {
                component,
                anatomy: limb,
                bodies,
            }));
        }
        layout.follow_hierarchy();
        layout.add_riders(rig);
        Ok(layout)
    }

    pub(super) fn left(&self) -> Vec3 {
        self.up.cross(self.forward)
    }

    fn body_of(&self, bone: Bone) -> Option<usize> {
        self.bodies.iter().position(|body| body.bone == bone)
    }

    fn last_body(&self) -> Option<usize> {
        self.bodies.len().checked_sub(1)
    }

    fn length_of(&self, limb: &LimbAnatomy) -> f32 {
        let tip = limb.end_bone.is_none().then_some(limb.end);
        self.length_through(limb.bones(), tip)
    }

    /// The spine, the neck and the tail, end to end.
    fn length_of_body(&self, rig: &Rig) -> f32 {
        let chains = rig.anatomy().chains.iter();
        let along =
            chains.filter(|one| matches!(one.part.role, Role::Spine | Role::Neck | Role::Tail));
        along.map(|chain| self.length_through(chain.bones.iter().copied(), chain.tip)).sum()
    }

    fn length_through(&self, bones: impl Iterator<Item = Bone>, tip: Option<Vec3>) -> f32 {
        let joints: Vec<Vec3> = bones.map(|bone| self.rest.position(bone)).chain(tip).collect();
        joints.windows(2).map(|ends| ends[0].distance(ends[1])).sum()
    }

    /// The furthest joint at or below a bone.
    fn extremity(&self, bone: Bone) -> Vec3 {
        let start = self.rest.position(bone);
        let below = self.hierarchy.subtree(bone).iter().map(|&below| self.rest.position(below));
        below.max_by(|a, b| a.distance(start).total_cmp(&b.distance(start))).unwrap_or(start)
    }

    fn add_trunk_head_and_tail(&mut self, rig: &Rig) -> Result<(), Error> {
        let bones_of =
            |role| rig.component_for(BodyPart::new(role)).map_or(&[][..], Component::bones);
        let spine = bones_of(Role::Spine);
        let neck = bones_of(Role::Neck);
        let head = bones_of(Role::Head);
        let tail = bones_of(Role::Tail);
        let hips = rig.anatomy().hips.or([spine, neck, head, tail].concat().first().copied());
        let hips = hips.ok_or_else(|| refusal("has no hips, spine, head or tail".to_owned()))?;

        let position = |bone: Option<&Bone>| bone.map(|&bone| self.rest.position(bone));
        let tip_of = |bones: &[Bone]| bones.last().map(|&last| self.extremity(last));
        let neck_base = position(neck.first());
        let skull_base = position(head.first()).or(tip_of(neck));
        let crown = tip_of(head);
        let tail_tip = tip_of(tail);
        let trunk_top =
            neck_base.or(skull_base).or(position(spine.last())).unwrap_or(self.extremity(hips));

        // Some rigs hang the legs from the first bone of the spine, which is then part of the hips.
        let carries_a_leg = |bone: Bone| {
            let mut legs = rig.anatomy().limbs.iter().filter(|limb| limb.part.is_leg_on_hips());
            legs.any(|leg| self.hierarchy.is_below(leg.joints[0].bone, bone))
        };
        let mut trunk = vec![hips];
        trunk.extend(spine.iter().copied().filter(|&bone| !carries_a_leg(bone)));
        let min_body_length = MIN_SPINE_SHARE * self.rest.position(hips).distance(trunk_top);
        let run = BoneRun { role: Role::Spine, bones: &trunk, end: trunk_top, min_body_length };
        self.add_run(&run, None);
        self.bodies[0].role = Role::Hips;

        if let Some((start, end)) = neck_base.zip(skull_base) {
            let length = start.distance(end);
            if length > MIN_NECK_LENGTH * self.size || head.is_empty() {
                let min_body_length = MIN_NECK_SHARE * length;
                let run = BoneRun { role: Role::Neck, bones: neck, end, min_body_length };
                self.add_run(&run, self.last_body());
            }
        }
        if let Some(end) = crown {
            let run = BoneRun { role: Role::Head, bones: &head[..1], end, min_body_length: 0.0 };
            self.add_run(&run, self.last_body());
        }
        if let Some(end) = tail_tip {
            let length = self.rest.position(tail[0]).distance(end);
            if length > MIN_TAIL_LENGTH * self.size {
                let share = if self.is_limbless { MIN_BODY_TAIL_SHARE } else { MIN_TAIL_SHARE };
                let min_body_length = (share * length).max(MIN_TAIL_BODY_LENGTH * self.size);
                let run = BoneRun { role: Role::Tail, bones: tail, end, min_body_length };
                self.add_run(&run, Some(0));
            }
        }
        Ok(())
    }

    /// Hangs a limb from the nearest body of the trunk, and gives the indices of its bodies.
    fn add_limb(&mut self, limb: &LimbAnatomy) -> Range<usize> {
        let first = self.bodies.len();
        let role = limb.part.role;
        let segments: Vec<Bone> = limb.joints.iter().map(|joint| joint.bone).collect();
        let top = self.rest.position(segments[0]);
        let distance = |index: &usize| self.bodies[*index].start.distance(top);
        let trunk = (0..first).filter(|&index| self.bodies[index].is_trunk());
        let nearest = trunk.min_by(|a, b| distance(a).total_cmp(&distance(b)));

        let end = limb.end_bone.map_or(limb.end, |bone| self.rest.position(bone));
        let min_body_length = MIN_LIMB_SHARE * self.length_of(limb);
        self.add_run(&BoneRun { role, bones: &segments, end, min_body_length }, nearest);
        if let Some(bone) = limb.end_bone.filter(|&bone| self.body_of(bone).is_none()) {
            self.bodies.push(PlannedBody {
                bone,
                role,
                is_hand_or_foot: true,
                parent: self.last_body(),
                start: end,
                end: self.extremity(bone),
                followers: Vec::new(),
            });
        }
        if let Some(last) = self.bodies[first..].last_mut() {
            last.followers.clone_from(&limb.followers);
        }
        first..self.bodies.len()
    }

    /// Gives a body to the first bone, and to each after it that leaves no body too short.
    fn add_run(&mut self, run: &BoneRun<'_>, mut parent: Option<usize>) {
        let first = self.bodies.len();
        for &bone in run.bones {
            if self.body_of(bone).is_some() {
                continue;
            }
            let start = self.rest.position(bone);
            if let Some(previous) = self.bodies[first..].last_mut() {
                if start.distance(previous.start) < run.min_body_length
                    || start.distance(run.end) < LAST_BODY_ALLOWANCE * run.min_body_length
                {
                    continue;
                }
                previous.end = start;
            }
            self.bodies.push(PlannedBody {
                bone,
                role: run.role,
                is_hand_or_foot: false,
                parent,
                start,
                end: run.end,
                followers: Vec::new(),
            });
            parent = self.last_body();
        }
    }

    /// Hangs each body from the one above it in the body, where there is one. Hands and feet stay
    /// on their limbs, and whatever is above the hips hangs from nothing.
    fn follow_hierarchy(&mut self) {
        let hips = self.bodies[0].bone;
        for index in 0..self.bodies.len() {
            let PlannedBody { bone, is_hand_or_foot, parent, .. } = self.bodies[index];
            if is_hand_or_foot {
                continue;
            }
            let above = self.hierarchy.ancestors(bone).find_map(|above| self.body_of(above));
            let is_above_hips = self.hierarchy.is_below(hips, bone);
            self.bodies[index].parent = if is_above_hips { above } else { above.or(parent) };
        }
    }

    /// Makes each rider that has no body a follower of the body that it goes with.
    fn add_riders(&mut self, rig: &Rig) {
        for &Rider { bone, .. } in &rig.anatomy().riders {
            let is_moved = |body: &PlannedBody| body.bone == bone || body.followers.contains(&bone);
            let carrier = self.hierarchy.ancestors(bone).find_map(|above| self.body_of(above));
            if let Some(carrier) = carrier.filter(|_| !self.bodies.iter().any(is_moved)) {
                self.bodies[carrier].followers.push(bone);
            }
        }
    }
}
