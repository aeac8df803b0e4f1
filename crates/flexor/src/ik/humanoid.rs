use glam::Vec3;

use super::Limits;
use crate::{Bone, Error, ModelPose, Skeleton};

/// How far a knee or an elbow folds from straight, in degrees.
const FULL_FOLD: f32 = 150.0;

/// A limb that rests bent by more degrees than this shows its own hinge.
const CLEAR_BEND: f32 = 15.0;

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
    parts: Vec<(Part, Vec<Bone>)>,
}

#[derive(Clone, Copy, Debug)]
enum Part {
    Arm,
    Leg,
    Clavicle,
    Spine,
    Neck,
}

impl HumanoidLimits {
    /// Starts with no parts. `forward` and `up` are the resting figure's, in model space.
    pub fn new(skeleton: &Skeleton, forward: impl Into<Vec3>, up: impl Into<Vec3>) -> Self {
        let (forward, up) = (forward.into(), up.into());
        Self { skeleton: skeleton.clone(), forward, up, backward_bend: 0.0, parts: Vec::new() }
    }

    /// Adds an arm of either side: shoulder, elbow and wrist. The wrist takes the forearm's twist.
    pub fn arm(self, bones: [Bone; 3]) -> Self {
        self.with_part(Part::Arm, &bones)
    }

    /// Adds a leg of either side: hip, knee and ankle.
    pub fn leg(self, bones: [Bone; 3]) -> Self {
        self.with_part(Part::Leg, &bones)
    }

    /// Adds a collarbone.
    pub fn clavicle(self, bone: Bone) -> Self {
        self.with_part(Part::Clavicle, &[bone])
    }

    /// Adds the bones above the hips, up to the chest. They share the back's range evenly.
    pub fn spine(self, bones: &[Bone]) -> Self {
        self.with_part(Part::Spine, bones)
    }

    /// Adds the neck's bones and then the head. They share its range evenly.
    pub fn neck(self, bones: &[Bone]) -> Self {
        self.with_part(Part::Neck, bones)
    }

    /// Lets knees and elbows bend backward by this many radians, up to π.
    pub fn backward_bend(self, angle: f32) -> Self {
        Self { backward_bend: angle, ..self }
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
        let left = up.cross(self.forward).try_normalize().ok_or_else(|| {
            invalid(
                "forward and up",
                format!("are {} and {}, not two directions", self.forward, self.up),
            )
        })?;
        let rest = ModelPose::rest(&self.skeleton);
        let anatomy = Anatomy { of: self, rest, forward: left.cross(up), up, left };
        let mut all = Vec::new();
        for (part, bones) in &self.parts {
            let what = format!("a bone of the {part:?}").to_lowercase();
            self.skeleton.check_chain(bones, &what)?;
            all.extend(bones.iter().copied().zip(anatomy.limits(*part, bones)?));
        }
        Ok(all)
    }

    fn with_part(mut self, part: Part, bones: &[Bone]) -> Self {
        self.parts.push((part, bones.to_vec()));
        self
    }
}

struct Anatomy<'a> {
    of: &'a HumanoidLimits,
    rest: ModelPose,
    forward: Vec3,
    up: Vec3,
    left: Vec3,
}

impl Anatomy<'_> {
    fn limits(&self, part: Part, bones: &[Bone]) -> Result<Vec<Limits>, Error> {
        let Self { forward, up, .. } = *self;
        let shared = |cone: f32, twist: f32| {
            let count = bones.len() as f32;
            vec![ball(up, cone / count, twist / count); bones.len()]
        };
        Ok(match part {
            Part::Spine => shared(75.0, 50.0),
            Part::Neck => shared(70.0, 80.0),
            Part::Clavicle => vec![ball(self.outward(bones[0]), 25.0, 10.0)],
            Part::Arm => {
                let [upper, lower] = self.segments(bones)?;
                let centre = self.outward(bones[0]) + 0.6 * forward - 0.1 * up;
                // The forearm folds forward; that of an arm held out in front folds up.
                let hinge = upper.cross(if upper.dot(forward).abs() < 0.95 { forward } else { up });
                let shoulder = leaning(ball(upper, 110.0, 90.0), upper, centre);
                vec![shoulder, self.hinge(upper, lower, hinge), ball(lower, 75.0, 90.0)]
            }
            Part::Leg => {
                let [upper, lower] = self.segments(bones)?;
                let centre = 0.25 * self.outward(bones[0]) + forward - up;
                let hinge = self.left.reject_from_normalized(upper);
                let hinge = if hinge.length() > 0.3 { hinge } else { forward.cross(upper) };
                let hip = leaning(ball(upper, 80.0, 50.0), upper, centre);
                vec![hip, self.hinge(upper, lower, hinge), ball(lower, 50.0, 35.0)]
            }
        })
    }

    /// The directions of a limb's two bones.
    fn segments(&self, bones: &[Bone]) -> Result<[Vec3; 2], Error> {
        let segment = |index: usize| {
            let along = self.rest.position(bones[index + 1]) - self.rest.position(bones[index]);
            along
                .try_normalize()
                .ok_or_else(|| self.of.skeleton.invalid(bones[index], "length", "is 0"))
        };
        Ok([segment(0)?, segment(1)?])
    }

    /// Left or right: the side of the trunk that a bone's limb is on.
    fn outward(&self, bone: Bone) -> Vec3 {
        let skeleton = &self.of.skeleton;
        // The trunk starts where more hangs from a bone than one limb and its twist bones.
        let size = skeleton.subtree(bone).len();
        let trunk =
            skeleton.ancestors(bone).find(|&above| skeleton.subtree(above).len() > 2 * size);
        let trunk = trunk.or(skeleton.ancestors(bone).last()).unwrap_or(bone);
        let aside =
            |&below: &Bone| (self.rest.position(below) - self.rest.position(trunk)).dot(self.left);
        let own = aside(&bone);
        let scale = self.rest.position(bone).distance(self.rest.position(trunk));
        let side = if own.abs() > 0.2 * scale {
            own
        } else {
            skeleton.subtree(bone).iter().map(aside).sum()
        };
        self.left * side.signum()
    }

    /// A hinge from straight to fully folded. `usual` is its axis in a limb that rests nearly straight.
    fn hinge(&self, upper: Vec3, lower: Vec3, usual: Vec3) -> Limits {
        let (usual, resting) = (usual.normalize(), upper.cross(lower));
        let axis = match resting.length() > CLEAR_BEND.to_radians().sin() {
            true if resting.normalize().dot(usual) < -0.7 => -resting.normalize(),
            true => resting.normalize(),
            false => usual,
        };
        let bend = axis.dot(resting).atan2(upper.dot(lower));
        let (min, max) = (-bend - self.of.backward_bend, FULL_FOLD.to_radians() - bend);
        Limits::hinge(axis, min.min(0.0), max.max(0.0))
    }
}

/// A cone about the bone's direction and a twist either way, in degrees.
fn ball(direction: Vec3, cone: f32, twist: f32) -> Limits {
    let twist = twist.to_radians();
    Limits::cone(cone.to_radians()).with_twist(-twist, twist).with_bone_direction(direction)
}

/// Points a cone at `centre`, or as near to it as keeps the resting `direction` well inside.
fn leaning(limits: Limits, direction: Vec3, centre: Vec3) -> Limits {
    let furthest = limits.cone_angle().unwrap_or(0.0) - 0.1;
    limits.with_cone_center(direction.rotate_towards(centre.normalize(), furthest))
}
