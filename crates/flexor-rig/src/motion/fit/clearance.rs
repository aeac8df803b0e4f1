//! Keeping the body out of the floor when it is bulkier than the source's, or has longer parts.
//!
//! A part that can get clear by itself does so, and the whole body is raised only while it is off its
//! feet. Every correction is smoothed over time. Poses are the target's puppet's.

use std::collections::BTreeSet;

use flexor::anatomy::Role;
use flexor::{Bone, Pose};

use super::cycle::Smoothing;
use super::pairing::Pairing;
use super::posture::{Posture, PostureGauge, trunk_bones};
use super::puppet::{Puppet, PuppetLimb};
use super::tail;
use super::yielding::YieldingPart;
use crate::Component;
use crate::motion::sole::{last_bone, rest_scene};
use crate::scene::ScenePose;

/// A part may touch the floor by this many leg lengths, so that a sole that lies on it lifts nothing.
const TOUCH: f64 = 0.01;
/// A chain is long if it is this many leg lengths.
const LONG_CHAIN: f64 = 0.5;
/// A hand is raised by at most this share of its arm's length.
const MAX_HAND_LIFT: f64 = 0.7;
/// The most radians that a neck, a wrist, and a tail or a wing are turned.
const MAX_NECK_TURN: f64 = 1.0;
const MAX_WRIST_TURN: f64 = 1.2;
const MAX_TAIL_TURN: f64 = 2.2;
/// The same for a lying person's neck and waist.
const MAX_PILLOW_TURNS: [f64; 2] = [0.45, 0.5];

pub(super) fn keep_above_floor(
    pairing: &Pairing<'_>,
    poses: &mut [Pose],
    postures: &[Posture],
    smoothing: &Smoothing<'_>,
    keeps_contacts: bool,
) {
    let puppet = pairing.puppet;
    let touch = TOUCH * pairing.target.leg_length();
    let floors = postures.iter().map(|posture| posture.floor - touch).collect();
    let mut clearance = Clearance { pairing, poses, postures, floors, smoothing };
    let roots_of = |role: Role| -> Vec<Bone> {
        let hips = puppet.body.hips;
        let roots = puppet.rig.components_of(role).map(|part| part.bones()[0]);
        roots.filter(|&root| root != hips && !puppet.skeleton.is_below(hips, root)).collect()
    };
    let [necks, arms, wings, tails] = [Role::Neck, Role::Arm, Role::Wing, Role::Tail].map(roots_of);
    let necks = if necks.is_empty() { roots_of(Role::Head) } else { necks };
    let loose = [wings.clone(), long_loose_chains(pairing)].concat();
    // Only in a clip that goes to the ground do loose chains, and what the hands hold, have to make
    // way. Wings also do while the figure stands or walks.
    let goes_to_ground = postures.iter().any(|posture| posture.grounded >= 1.0);

    if !pairing.target.is_upright {
        clearance.swing_clear(&necks, MAX_NECK_TURN);
    } else if keeps_contacts {
        clearance.raise_body(&[&arms[..], &loose, &tails, &necks].concat());
        clearance.prop_up_head(&necks, &roots_of(Role::Spine));
    }
    clearance.raise_body(&[&arms[..], &loose, &tails].concat());
    for arm in puppet.limbs.iter().filter(|limb| limb.part.role == Role::Arm) {
        clearance.raise_hand(arm, &own_bones(pairing, arm));
        if goes_to_ground {
            clearance.swing_clear(&[arm.end()], MAX_WRIST_TURN);
            clearance.raise_hand(arm, puppet.skeleton.subtree(arm.last_segment()));
        }
    }
    clearance.raise_body(&[&loose[..], &tails].concat());
    tail::raise_above(pairing, clearance.poses);
    clearance.swing_clear(&tails, MAX_TAIL_TURN);
    if goes_to_ground {
        clearance.swing_clear(&loose, MAX_TAIL_TURN);
    } else if pairing.source.footing.as_ref().is_some_and(|footing| footing.stands) {
        clearance.swing_clear(&wings, MAX_TAIL_TURN);
    }
}

/// For a copy of the source's skeleton that has another body: raises it until its trunk and head are clear.
/// These poses are the characters' own, and `scale` is the target's size over the source's.
pub(super) fn keep_copy_above_floor(
    pairing: &Pairing<'_>,
    scale: f64,
    source_poses: &[Pose],
    poses: &mut [Pose],
    fps: f32,
) {
    let Pairing { source, target, puppet, up, .. } = *pairing;
    let standing = pairing.source_height(source.puppet.hip_center(&mut rest_scene(&source.rig)));
    let gauge = PostureGauge::new(pairing, scale, standing);
    let surface = target.surface.with_bone_axes(&target.rig);
    let trunk = trunk_bones(target);
    let skeleton = target.rig.skeleton();
    let needed = |(source_pose, pose): (&Pose, &Pose)| {
        let posture =
            gauge.measure(&mut ScenePose::new(source.rig.skeleton(), source_pose.clone()));
        let lowest = surface.lowest(&mut ScenePose::new(skeleton, pose.clone()), &trunk);
        posture.grounded * (posture.floor - TOUCH * target.leg_length() - lowest).max(0.0)
    };
    let needed: Vec<f64> = source_poses.iter().zip(&*poses).map(needed).collect();
    let lifts = Smoothing::new(&source.leg_motion(fps), None).envelope(&needed);

    let body: BTreeSet<Bone> = puppet.body_bones().collect();
    let is_top = |bone: &Bone| skeleton.ancestors(*bone).all(|above| !body.contains(&above));
    let tops: Vec<Bone> = body.iter().copied().filter(is_top).collect();
    for (stored, lift) in poses.iter_mut().zip(lifts).filter(|(_, lift)| *lift > 0.0) {
        let mut pose = ScenePose::new(skeleton, stored.clone());
        for &top in &tops {
            let placed = pose.get(top);
            pose.place(top, placed.position() + up * lift, placed.rotation, 0.0);
        }
        *stored = pose.into_pose();
    }
}

/// The first bone of each long chain that is no known part and carries none, such as a braid, a cape or
/// a tail that was not recognised. The body does not rest on it.
fn long_loose_chains(pairing: &Pairing<'_>) -> Vec<Bone> {
    let Puppet { rig, skeleton, body, .. } = pairing.puppet;
    let mut carries_part = vec![false; skeleton.bone_count()];
    for part in rig.components().iter().filter(|part| part.role() != Role::Other) {
        for bone in skeleton.ancestors(last_bone(part)) {
            carries_part[bone.index()] = true;
        }
    }
    let is_long = |chain: &&Component| {
        chain.bones().len() > 1
            && f64::from(chain.size()) > LONG_CHAIN * pairing.target.leg_length()
    };
    let roots = rig.components_of(Role::Other).filter(is_long).map(|chain| chain.bones()[0]);
    roots.filter(|&root| !carries_part[root.index()] && skeleton.is_below(root, body.top)).collect()
}

/// An arm's last segment, its hand and its fingers, without anything that it holds.
fn own_bones(pairing: &Pairing<'_>, arm: &PuppetLimb) -> Vec<Bone> {
    let fingers = pairing.puppet.rig.anatomy().chains_of(Role::Finger);
    let fingers = fingers.filter(|finger| finger.limb == Some(arm.part));
    fingers.flat_map(|finger| finger.bones.clone()).chain([arm.last_segment(), arm.end()]).collect()
}

struct Clearance<'a> {
    pairing: &'a Pairing<'a>,
    poses: &'a mut [Pose],
    postures: &'a [Posture],
    /// By frame, the height that no skin is to go under.
    floors: Vec<f64>,
    smoothing: &'a Smoothing<'a>,
}

impl Clearance<'_> {
    fn swing_clear(&mut self, roots: &[Bone], max_radians: f64) {
        for &root in roots {
            let part = YieldingPart { root, tested: root, max_radians };
            part.swing_clear(self.pairing, self.poses, &self.floors, self.smoothing);
        }
    }

    /// A person who lies down on a large head bends at the neck and then at the waist, as on a pillow. The
    /// hips and legs can then stay on the floor.
    fn prop_up_head(&mut self, necks: &[Bone], spines: &[Bone]) {
        let Some(head) = self.pairing.puppet.rig.anatomy().head else { return };
        let length = self.pairing.target.leg_length();
        let while_lying =
            |(floor, posture): (&f64, &Posture)| floor - (1.0 - posture.lying) * length;
        let floors: Vec<f64> = self.floors.iter().zip(self.postures).map(while_lying).collect();
        for (roots, max_radians) in [necks, spines].into_iter().zip(MAX_PILLOW_TURNS) {
            for &root in roots
                .iter()
                .filter(|&&root| self.pairing.puppet.skeleton.subtree(root).contains(&head))
            {
                let part = YieldingPart { root, tested: head, max_radians };
                part.swing_clear(self.pairing, self.poses, &floors, self.smoothing);
            }
        }
    }

    /// How far the skin on these bones is under the floor on a frame. It is negative if it is above.
    fn depth(&self, frame: usize, bones: &[Bone]) -> f64 {
        let mut pose = self.pairing.puppet.in_scene(self.poses[frame].clone());
        self.floors[frame] - self.pairing.target_surface.lowest(&mut pose, bones)
    }

    /// Smooths the lift that each frame needs, and applies it where it is not 0.
    fn lift(&mut self, needed: &[f64], apply: impl Fn(&mut ScenePose, f64)) {
        for (stored, lift) in self.poses.iter_mut().zip(self.smoothing.envelope(needed)) {
            if lift > 0.0 {
                let mut pose = self.pairing.puppet.in_scene(stored.clone());
                apply(&mut pose, lift);
                *stored = pose.into_pose();
            }
        }
    }

    /// Until all is clear but these bones and what they carry.
    fn raise_body(&mut self, left_out: &[Bone]) {
        let Pairing { puppet, up, .. } = *self.pairing;
        let mut is_left_out = vec![false; puppet.skeleton.bone_count()];
        for bone in left_out.iter().flat_map(|&root| puppet.skeleton.subtree(root)) {
            is_left_out[bone.index()] = true;
        }
        let bones: Vec<Bone> =
            puppet.body_bones().filter(|bone| !is_left_out[bone.index()]).collect();
        let needed = |(frame, posture): (usize, &Posture)| {
            if posture.grounded > 0.0 { posture.grounded * self.depth(frame, &bones) } else { 0.0 }
        };
        let needed: Vec<f64> = self.postures.iter().enumerate().map(needed).collect();
        self.lift(&needed, |pose, lift| puppet.move_body(pose, up * lift));
    }

    /// Until these bones are clear.
    fn raise_hand(&mut self, arm: &PuppetLimb, bones: &[Bone]) {
        let up = self.pairing.up;
        let needed = |frame| self.depth(frame, bones).min(MAX_HAND_LIFT * arm.length());
        let needed: Vec<f64> = (0..self.poses.len()).map(needed).collect();
        self.lift(&needed, |pose, lift| {
            let hand = pose.get(arm.end()).position();
            arm.reach(pose, hand + up * lift);
        });
    }
}
