//! VRM's human bones on any biped, and the rotations that take it from standing to VRM's T-pose.
//!
//! In that pose the legs are straight, the arms are level with their palms down, and the thumbs point
//! half forward. The trunk, the head, the collarbones and the feet are as the figure stands.

use std::collections::BTreeMap;

use flexor::anatomy::{Anatomy, BodyPart, LimbAnatomy, Place, Role, Side};
use flexor::glam::{DMat3, DQuat, DVec3};
use flexor::{Bone, Pose, Skeleton};

use super::humanoid::{FINGERS, Humanoid, Placement, finger_joints};
use crate::error::{Error, ErrorKind, Result};
use crate::precise::ScenePose;

/// Hips that stand within 15 degrees of the way that the anatomy faces are taken to face that way.
const SAME_FACING_COSINE: f64 = 0.966;

/// A body, and a pose in which it stands square on its floor with its feet flat.
#[derive(Clone, Debug)]
pub struct StandingBody {
    /// What it is made of.
    pub anatomy: Anatomy,
    /// A transform for each of its skeleton's bones.
    pub pose: Pose,
}

pub(crate) fn humanoid(skeleton: &Skeleton, body: &StandingBody) -> Result<Humanoid> {
    let anatomy = &body.anatomy;
    let leg_on = |side| anatomy.limbs_of(Role::Leg).find(|leg| leg.part.side == Some(side));
    let count = anatomy.limbs_of(Role::Leg).count();
    let (Some(hips), Some(left), Some(right), 2) =
        (anatomy.hips, leg_on(Side::Left), leg_on(Side::Right), count)
    else {
        let has = if anatomy.hips.is_some() { format!("{count} legs") } else { "no hips".into() };
        let cause = format!(
            "a VRM animation is for a body with hips, a left leg and a right leg, and this one has {has}"
        );
        return Err(Error::new(ErrorKind::Unsupported, cause));
    };

    let standing = ScenePose::new(skeleton, &body.pose);
    let up = anatomy.up.as_dvec3();
    let across = standing.position(left.joints[0].bone) - standing.position(right.joints[0].bone);
    let usual = anatomy.left().as_dvec3();
    let across = across.reject_from(up).try_normalize();
    let leftward = across.filter(|across| across.dot(usual) < SAME_FACING_COSINE).unwrap_or(usual);
    let mut figure = Figure {
        anatomy,
        rest: ScenePose::new(skeleton, skeleton.rest()),
        standing,
        up,
        forward: leftward.cross(up),
        placements: BTreeMap::new(),
    };
    let chest = figure.trunk(hips);
    let mut floor = f64::MAX;
    for (name, side, outward) in [("left", Side::Left, leftward), ("right", Side::Right, -leftward)]
    {
        floor = floor.min(figure.leg(name, if side == Side::Left { left } else { right }));
        figure.arm(name, side, outward, chest);
    }

    let facing = DQuat::from_mat3(&DMat3::from_cols(leftward, up, figure.forward).transpose());
    let mut humanoid =
        Humanoid::new(&figure.placements, &figure.standing, facing.normalize(), floor);
    // Straight legs are longer, and the feet are to stay on the floor.
    let ankle_height = figure.placements["leftFoot"].position.dot(up) - floor;
    let leg = ["leftUpperLeg", "leftLowerLeg", "leftFoot"];
    let leg = humanoid.bones.iter().filter(|human| leg.contains(&human.name.as_str()));
    humanoid.bones[0].offset.y = ankle_height - leg.map(|human| human.offset.y).sum::<f64>();
    Ok(humanoid)
}

struct Figure<'a> {
    anatomy: &'a Anatomy,
    rest: ScenePose,
    standing: ScenePose,
    up: DVec3,
    forward: DVec3,
    placements: BTreeMap<String, Placement>,
}

impl Figure<'_> {
    fn own(&self, bone: Bone) -> Placement {
        let position = self.standing.position(bone);
        Placement { bone, is_own: true, position, to_t_pose: DQuat::IDENTITY }
    }

    fn place(&mut self, name: impl Into<String>, placement: Placement, to_t_pose: DQuat) {
        self.placements.insert(name.into(), Placement { to_t_pose, ..placement });
    }

    /// Places a bone that is in the T-pose as it stands.
    fn keep(&mut self, name: impl Into<String>, bone: Bone) {
        self.place(name, self.own(bone), DQuat::IDENTITY);
    }

    fn bones_of(&self, part: BodyPart) -> Vec<Bone> {
        self.anatomy.chain(part).map(|chain| chain.bones.clone()).unwrap_or_default()
    }

    /// How a bone has turned, from the rest pose to standing.
    fn turn_of(&self, bone: Bone) -> DQuat {
        self.standing.rotation(bone) * self.rest.rotation(bone).inverse()
    }

    /// Where a point of the rest pose is when the figure stands, if it goes with `bone`.
    fn carried(&self, bone: Bone, point: flexor::Vec3) -> DVec3 {
        let offset = point.as_dvec3() - self.rest.position(bone);
        self.standing.position(bone) + self.turn_of(bone) * offset
    }

    /// Places the hips, the spine, the neck and the head. Returns the top of the back.
    fn trunk(&mut self, hips: Bone) -> Placement {
        self.keep("hips", hips);
        // Many avatars have no `upperChest`, and some players then drop its rotation, which would turn the
        // arms and the head. So the top of any back is the chest.
        let mut chosen = self.bones_of(BodyPart::new(Role::Spine));
        if chosen.len() > 2 {
            chosen.drain(1..chosen.len() - 1);
        }
        for (name, &bone) in ["spine", "chest"].into_iter().zip(&chosen) {
            self.keep(name, bone);
        }
        let top = self.own(chosen.last().copied().unwrap_or(hips));
        let neck = self.bones_of(BodyPart::new(Role::Neck));
        if let Some(&bone) = neck.first() {
            self.keep("neck", bone);
        }
        let hips = self.own(hips);
        let height = (hips.position.dot(self.up) - f64::from(self.anatomy.floor)).abs();
        let head = self.anatomy.head.map(|head| self.own(head)).unwrap_or_else(|| {
            let below = neck.last().map_or(top, |&bone| self.own(bone));
            added(below, below.position + self.up * 0.3 * height)
        });
        self.place("head", head, DQuat::IDENTITY);
        if chosen.is_empty() {
            self.place(
                "spine",
                added(hips, hips.position.lerp(head.position, 0.2)),
                DQuat::IDENTITY,
            );
        }
        top
    }

    /// Places a limb's first two segments along `along`, so that its hinge lies along `hinge`. Returns
    /// the joint that follows them, which goes with the second.
    fn straighten(
        &mut self,
        limb: &LimbAnatomy,
        names: [String; 2],
        along: DVec3,
        hinge: DVec3,
    ) -> Placement {
        let first = self.own(limb.joints[0].bone);
        let last = self.own(limb.joints[limb.joints.len() - 1].bone);
        let end = limb.end_bone.map(|bone| self.own(bone));
        let end = end.unwrap_or(added(last, self.carried(last.bone, limb.end)));
        let joint = |index: usize| limb.joints.get(index).map(|joint| self.own(joint.bone));
        let middle = joint(1).unwrap_or(added(first, first.position.midpoint(end.position)));
        let end = joint(2).unwrap_or(end);

        let own_hinge = limb.joints.get(1).and_then(|joint| joint.hinge);
        let own_hinge = own_hinge.map(|axis| self.turn_of(first.bone) * axis.as_dvec3());
        let mut upper = swung(DQuat::IDENTITY, middle.position - first.position, along);
        if let Some(own_hinge) = own_hinge {
            upper = twisted(upper, own_hinge, hinge, along);
        }
        let lower = swung(upper, end.position - middle.position, along);
        let [upper_name, lower_name] = names;
        self.place(upper_name, first, upper);
        self.place(lower_name, middle, lower);
        Placement { to_t_pose: lower, ..end }
    }

    /// Returns the height of the floor under it.
    fn leg(&mut self, side: &str, leg: &LimbAnatomy) -> f64 {
        let names = ["UpperLeg", "LowerLeg"].map(|name| format!("{side}{name}"));
        let foot = self.straighten(leg, names, -self.up, self.up.cross(self.forward));
        let to_t_pose = if foot.is_own { DQuat::IDENTITY } else { foot.to_t_pose };
        self.place(format!("{side}Foot"), foot, to_t_pose);
        let toes = self.bones_of(BodyPart::new(Role::Toes).with_side(leg.part.side));
        let ball = leg.sole.as_ref().and_then(|sole| sole.ball_bone);
        if let Some(bone) = leg.bones().nth(3).or(toes.first().copied()).or(ball) {
            self.keep(format!("{side}Toes"), bone);
        }
        let last = leg.bones().last().unwrap_or(foot.bone);
        let sole = leg.sole.as_ref().map_or([leg.end; 3], |sole| [sole.heel, sole.ball, sole.toe]);
        sole.map(|point| self.carried(last, point).dot(self.up))
            .into_iter()
            .fold(f64::MAX, f64::min)
    }

    fn arm(&mut self, name: &str, side: Side, outward: DVec3, chest: Placement) {
        let names = ["UpperArm", "LowerArm", "Hand"].map(|bone| format!("{name}{bone}"));
        let limb = |role| self.anatomy.limb(BodyPart::new(role).with_side(side));
        let Some(arm) = limb(Role::Arm).or(limb(Role::Wing)) else {
            // With no arm to follow, an avatar's is to hang at its side.
            let length =
                0.5 * self.placements["hips"].position.distance(self.placements["head"].position);
            let shoulder = chest.position + outward * 0.5 * length;
            for (index, name) in names.into_iter().enumerate() {
                let joint = added(chest, shoulder - self.up * length * index as f64);
                self.place(name, joint, DQuat::from_rotation_arc(-self.up, outward));
            }
            return;
        };
        let clavicle = self.bones_of(BodyPart::new(Role::Clavicle).with_side(side));
        if let Some(&bone) = clavicle.first() {
            self.keep(format!("{name}Shoulder"), bone);
        }
        let [upper, lower, hand_name] = names;
        let mut hand = self.straighten(arm, [upper, lower], outward, outward.cross(self.forward));
        if let Some(bone) = arm.end_bone {
            hand = Placement { to_t_pose: hand.to_t_pose, ..self.own(bone) };
        }
        let to_t_pose = self.fingers(name, side, hand, outward);
        self.place(hand_name, hand, to_t_pose);
    }

    /// Places the fingers, and returns the rotation that lays the hand flat.
    fn fingers(&mut self, name: &str, side: Side, hand: Placement, outward: DVec3) -> DQuat {
        let fingers = Place::FINGERS.map(|place| {
            self.anatomy.chain(BodyPart::new(Role::Finger).with_side(side).with_place(place))
        });
        // A fourth bone is in the palm, and VRM has none for it.
        let joints = |bones: &'_ [Bone]| bones[bones.len().saturating_sub(3)..].to_vec();
        let knuckle = |bones: &[Bone]| Some(self.standing.position(*joints(bones).first()?));
        let knuckles: Vec<DVec3> =
            fingers[1..].iter().flatten().filter_map(|finger| knuckle(&finger.bones)).collect();
        let mut flat = hand.to_t_pose;
        if let (Some(&first), Some(&last)) = (knuckles.first(), knuckles.last()) {
            flat = swung(flat, first.midpoint(last) - hand.position, outward);
            flat = twisted(flat, first - last, self.forward, outward);
        }
        for (finger, chain) in FINGERS.into_iter().zip(fingers) {
            let Some(chain) = chain else { continue };
            let along =
                if finger == "Thumb" { (outward + self.forward).normalize() } else { outward };
            let bones = joints(&chain.bones);
            let mut to_t_pose = flat;
            for (index, (joint, &bone)) in finger_joints(finger).iter().zip(&bones).enumerate() {
                let next = bones.get(index + 1).map(|&next| self.standing.position(next));
                if let Some(next) = next.or(chain.tip.map(|tip| self.carried(bone, tip))) {
                    to_t_pose = swung(to_t_pose, next - self.standing.position(bone), along);
                }
                self.place(format!("{name}{finger}{joint}"), self.own(bone), to_t_pose);
            }
        }
        flat
    }
}

/// A human bone that the figure lacks, which goes with another.
fn added(carrier: Placement, position: DVec3) -> Placement {
    Placement { is_own: false, position, ..carrier }
}

/// `rotation`, and then the least swing by which it takes `from` along the unit vector `to`.
fn swung(rotation: DQuat, from: DVec3, to: DVec3) -> DQuat {
    let from = (rotation * from).try_normalize();
    from.map_or(rotation, |from| DQuat::from_rotation_arc(from, to) * rotation)
}

/// `rotation`, and then the twist about the unit `axis` by which it takes `from` toward `to`.
fn twisted(rotation: DQuat, from: DVec3, to: DVec3, axis: DVec3) -> DQuat {
    let Some(from) = (rotation * from).reject_from(axis).try_normalize() else { return rotation };
    DQuat::from_axis_angle(axis, from.cross(to).dot(axis).atan2(from.dot(to))) * rotation
}
