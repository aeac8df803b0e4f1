//! The ranges of a person's joints, fitted to a rest pose.

use glam::Vec3;

use super::Limits;
use crate::anatomy::{CLEARLY_BENT_DEGREES, Role, limit_axis};
use crate::{Bone, Error, ModelPose, Skeleton};

/// The range of a ball joint, in degrees: a cone, and a twist either way.
#[derive(Clone, Copy)]
struct BallRange {
    cone: f32,
    twist: f32,
}

const WHOLE_SPINE: BallRange = BallRange { cone: 75.0, twist: 50.0 };
const WHOLE_NECK: BallRange = BallRange { cone: 70.0, twist: 80.0 };
const CLAVICLE: BallRange = BallRange { cone: 25.0, twist: 10.0 };
const SHOULDER: BallRange = BallRange { cone: 110.0, twist: 90.0 };
const WRIST: BallRange = BallRange { cone: 75.0, twist: 90.0 };
const HIP: BallRange = BallRange { cone: 80.0, twist: 50.0 };
const ANKLE: BallRange = BallRange { cone: 50.0, twist: 35.0 };

/// How far a knee or an elbow bends from straight, in degrees.
const MAX_BEND: f32 = 150.0;

/// How many radians inside its cone a resting bone stays, when the cone is pointed elsewhere.
const CONE_MARGIN: f32 = 0.1;

/// Ready-made [`Limits`] for a person, fitted to the rest pose, be it a T, an A or a crouch.
///
/// Knees and elbows are hinges that stop at straight. The rest pose is always allowed.
///
/// ```
/// use flexor::ik::{Body, HumanoidLimits};
/// use flexor::{Bone, Skeleton, Transform, Vec3};
///
/// let offsets = [[0.0, 1.0, 0.0], [0.1, 0.0, 0.0], [0.0, -0.45, 0.0], [0.0, -0.45, 0.0]];
/// let skeleton = Skeleton::new(&[None, Some(0), Some(1), Some(2)], &offsets.map(Transform::at))?;
/// let [hips, hip, knee, ankle] = [0, 1, 2, 3].map(Bone::new);
/// let limits = HumanoidLimits::new(&skeleton, Vec3::Z, Vec3::Y).leg([hip, knee, ankle]).build()?;
/// let body = Body::builder(&skeleton, hips).effector(ankle).all_limits(limits).build()?;
/// # Ok::<(), flexor::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct HumanoidLimits {
    skeleton: Skeleton,
    forward: Vec3,
    up: Vec3,
    backward_bend: f32,
    parts: Vec<(Role, Vec<Bone>)>,
    hinges: Vec<(Bone, Vec3)>,
}

impl HumanoidLimits {
    /// Starts with no parts. `forward` and `up` are the resting figure's, in model space.
    pub fn new(skeleton: &Skeleton, forward: impl Into<Vec3>, up: impl Into<Vec3>) -> Self {
        Self {
            skeleton: skeleton.clone(),
            forward: forward.into(),
            up: up.into(),
            backward_bend: 0.0,
            parts: Vec::new(),
            hinges: Vec::new(),
        }
    }

    /// Adds an arm of either side: shoulder, elbow and wrist. The wrist takes the forearm's twist.
    pub fn arm(self, bones: [Bone; 3]) -> Self {
        self.add_part(Role::Arm, &bones)
    }

    /// Adds a leg of either side: hip, knee and ankle.
    pub fn leg(self, bones: [Bone; 3]) -> Self {
        self.add_part(Role::Leg, &bones)
    }

    /// Adds a collarbone.
    pub fn clavicle(self, bone: Bone) -> Self {
        self.add_part(Role::Clavicle, &[bone])
    }

    /// Adds the bones above the hips, up to the chest. They share the back's range evenly.
    pub fn spine(self, bones: &[Bone]) -> Self {
        self.add_part(Role::Spine, bones)
    }

    /// Adds the neck's bones and then the head. They share its range evenly.
    pub fn neck(self, bones: &[Bone]) -> Self {
        self.add_part(Role::Neck, bones)
    }

    /// Lets knees and elbows bend backward by this many radians, up to π.
    pub fn backward_bend(self, angle: f32) -> Self {
        Self { backward_bend: angle, ..self }
    }

    /// Says which way a knee or an elbow bends, where that is not a person's way: about this axis in
    /// model space, as [`JointAnatomy::hinge`](crate::anatomy::JointAnatomy::hinge) gives it.
    pub fn with_hinge(mut self, bone: Bone, axis: impl Into<Vec3>) -> Self {
        self.hinges.push((bone, axis.into()));
        self
    }

    /// The limits of every bone that was added.
    ///
    /// # Errors
    /// A bone is out of range, a part is not a chain, a limb has a bone of no length, the backward
    /// bend is out of range, or forward and up are not two different directions.
    pub fn build(&self) -> Result<Vec<(Bone, Limits)>, Error> {
        let invalid = |what: &str, problem| Error::Invalid { what: what.to_owned(), problem };
        if !(0.0..=std::f32::consts::PI).contains(&self.backward_bend) {
            let problem = format!("is {}, but must be from 0 to π radians", self.backward_bend);
            return Err(invalid("the backward bend", problem));
        }
        let up = self.up.normalize_or_zero();
        let Some(left) = up.cross(self.forward).try_normalize() else {
            let problem = format!("are {} and {}, not two directions", self.forward, self.up);
            return Err(invalid("forward and up", problem));
        };
        let person = RestingPerson {
            skeleton: &self.skeleton,
            rest: ModelPose::rest(&self.skeleton),
            forward: left.cross(up),
            up,
            left,
            backward_bend: self.backward_bend,
            hinges: &self.hinges,
        };
        let mut all = Vec::new();
        for (role, bones) in &self.parts {
            self.skeleton.check_chain(bones, &format!("a bone of the {}", role.name()))?;
            all.extend(bones.iter().copied().zip(person.limits(*role, bones)?));
        }
        Ok(all)
    }

    fn add_part(mut self, role: Role, bones: &[Bone]) -> Self {
        self.parts.push((role, bones.to_vec()));
        self
    }
}

/// The rest pose that limits are fitted to. Its directions are perpendicular unit vectors in model
/// space.
struct RestingPerson<'a> {
    skeleton: &'a Skeleton,
    rest: ModelPose,
    forward: Vec3,
    up: Vec3,
    left: Vec3,
    backward_bend: f32,
    hinges: &'a [(Bone, Vec3)],
}

impl RestingPerson<'_> {
    /// The limits of each of a part's bones.
    fn limits(&self, role: Role, bones: &[Bone]) -> Result<Vec<Limits>, Error> {
        Ok(match role {
            Role::Spine => WHOLE_SPINE.shared_by(bones.len(), self.up),
            Role::Neck => WHOLE_NECK.shared_by(bones.len(), self.up),
            Role::Clavicle => vec![CLAVICLE.about(self.outward(bones[0]))],
            Role::Arm => self.arm(bones)?.into(),
            Role::Leg => self.leg(bones)?.into(),
            _ => Vec::new(),
        })
    }

    fn arm(&self, bones: &[Bone]) -> Result<[Limits; 3], Error> {
        let [upper, lower] = self.segment_directions(bones)?;
        let center = self.outward(bones[0]) + 0.6 * self.forward - 0.1 * self.up;
        // The forearm bends forward; that of an arm held out in front bends up.
        let is_held_out = upper.dot(self.forward).abs() >= 0.95;
        let usual_axis = upper.cross(if is_held_out { self.up } else { self.forward });
        let elbow = self.hinge(bones[1], upper, lower, usual_axis);
        Ok([SHOULDER.pointed_toward(center, upper), elbow, WRIST.about(lower)])
    }

    fn leg(&self, bones: &[Bone]) -> Result<[Limits; 3], Error> {
        let [upper, lower] = self.segment_directions(bones)?;
        let center = 0.25 * self.outward(bones[0]) + self.forward - self.up;
        // A knee's axis runs from side to side, unless the thigh itself does.
        let across = self.left.reject_from_normalized(upper);
        let usual_axis = if across.length() > 0.3 { across } else { self.forward.cross(upper) };
        let knee = self.hinge(bones[1], upper, lower, usual_axis);
        Ok([HIP.pointed_toward(center, upper), knee, ANKLE.about(lower)])
    }

    /// The unit directions of a limb's two segments.
    fn segment_directions(&self, bones: &[Bone]) -> Result<[Vec3; 2], Error> {
        let direction = |index: usize| {
            let along = self.rest.position(bones[index + 1]) - self.rest.position(bones[index]);
            along
                .try_normalize()
                .ok_or_else(|| self.skeleton.invalid(bones[index], "length", "is 0"))
        };
        Ok([direction(0)?, direction(1)?])
    }

    /// Left or right: the side of the trunk that a bone's limb is on.
    fn outward(&self, bone: Bone) -> Vec3 {
        let skeleton = self.skeleton;
        // The trunk starts where more hangs from a bone than one limb and its twist bones.
        let limb = skeleton.subtree(bone);
        let is_trunk = |&above: &Bone| skeleton.subtree(above).len() > 2 * limb.len();
        let root = skeleton.ancestors(bone).last().unwrap_or(bone);
        let trunk = self.rest.position(skeleton.ancestors(bone).find(is_trunk).unwrap_or(root));

        // A bone that starts near the middle, as a clavicle may, goes by the rest of its limb.
        let leftward = |&bone: &Bone| (self.rest.position(bone) - trunk).dot(self.left);
        let is_clear = leftward(&bone).abs() > 0.2 * self.rest.position(bone).distance(trunk);
        let side = if is_clear { leftward(&bone) } else { limb.iter().map(leftward).sum() };
        self.left * side.signum()
    }

    /// A hinge from straight to fully bent. A limb that rests clearly bent gives its own axis, and
    /// any other takes `usual_axis`. A hinge that was given overrules both.
    fn hinge(&self, bone: Bone, upper: Vec3, lower: Vec3, usual_axis: Vec3) -> Limits {
        let mut axis = usual_axis.normalize();
        let normal = upper.cross(lower);
        if normal.length() > (CLEARLY_BENT_DEGREES as f32).to_radians().sin() {
            // A person's joint that rests bent backward is overextended, and still bends the usual
            // way.
            let is_backward = normal.normalize().dot(axis) < -0.7;
            axis = if is_backward { -normal.normalize() } else { normal.normalize() };
        }
        let given = self.hinges.iter().rfind(|(hinged, _)| *hinged == bone);
        let axis = limit_axis(axis, given.and_then(|(_, axis)| axis.try_normalize()));
        let rest_bend = axis.dot(normal).atan2(upper.dot(lower));
        let min = -rest_bend - self.backward_bend;
        let max = MAX_BEND.to_radians() - rest_bend;
        Limits::hinge(axis, min.min(0.0), max.max(0.0))
    }
}

impl BallRange {
    /// The limits of a bone that points along `direction`.
    fn about(self, direction: Vec3) -> Limits {
        let twist = self.twist.to_radians();
        Limits::cone(self.cone.to_radians())
            .with_twist(-twist, twist)
            .with_bone_direction(direction)
    }

    /// The limits of each of `count` bones that share the range evenly.
    fn shared_by(self, count: usize, direction: Vec3) -> Vec<Limits> {
        let share = Self { cone: self.cone / count as f32, twist: self.twist / count as f32 };
        vec![share.about(direction); count]
    }

    /// The limits of a bone that points along `direction`, with the cone pointed at `center`, or as
    /// near to it as keeps the resting bone well inside.
    fn pointed_toward(self, center: Vec3, direction: Vec3) -> Limits {
        let max_angle = self.cone.to_radians() - CONE_MARGIN;
        self.about(direction)
            .with_cone_center(direction.rotate_towards(center.normalize(), max_angle))
    }
}
