//! A whole body as plain data: how it stands, its limbs and its chains.

use glam::{DVec3, Vec3};

use super::bending::{rest_hinges, usual_bend};
use super::part::{BodyPart, Role};
use crate::{Bone, Error, ModelPose, Skeleton};

/// What a body is made of. Points and directions are in model space, with the skeleton at rest.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Anatomy {
    /// The unit direction from the feet toward the sky.
    pub up: Vec3,
    /// The unit direction that the figure faces, square to `up`.
    pub forward: Vec3,
    /// The height along `up` of the floor that it stands on.
    pub floor: f32,
    /// The top bones, which between them carry the whole character.
    pub root: Vec<Bone>,
    /// The pelvis.
    pub hips: Option<Bone>,
    /// The skull.
    pub head: Option<Bone>,
    /// Arms, legs, wings, fins and other jointed limbs.
    pub limbs: Vec<LimbAnatomy>,
    /// The spine, neck, tail, fingers and every other part. Some, such as a clavicle, are one bone.
    pub chains: Vec<ChainAnatomy>,
    /// Each bone that goes with another in place of its parent: a joint that does not hang from the
    /// one before it, a limb's follower, or the top of a part that hangs elsewhere. No bone is listed
    /// twice. [`parents`](Self::parents) gives the hierarchy that results.
    pub riders: Vec<Rider>,
}

impl Anatomy {
    /// A figure with no parts yet, which stands on a floor at height 0.
    ///
    /// # Errors
    /// `up` is not a direction, or `forward` is not one across it.
    pub fn new(up: impl Into<Vec3>, forward: impl Into<Vec3>) -> Result<Self, Error> {
        let up = up.into().try_normalize();
        let up = up.ok_or_else(|| Error::invalid("up", "is not a direction"))?;
        let level = forward.into().normalize_or_zero().reject_from_normalized(up);
        if level.length() < 0.1 {
            return Err(Error::invalid("forward", "is not a direction across `up`"));
        }
        Ok(Self {
            up,
            forward: level.normalize(),
            floor: 0.0,
            root: Vec::new(),
            hips: None,
            head: None,
            limbs: Vec::new(),
            chains: Vec::new(),
            riders: Vec::new(),
        })
    }

    /// Sets [`floor`](Self::floor).
    #[must_use]
    pub fn with_floor(self, floor: f32) -> Self {
        Self { floor, ..self }
    }

    /// Sets [`root`](Self::root).
    #[must_use]
    pub fn with_root(self, bones: &[Bone]) -> Self {
        Self { root: bones.to_vec(), ..self }
    }

    /// Sets [`hips`](Self::hips).
    #[must_use]
    pub fn with_hips(self, hips: Bone) -> Self {
        Self { hips: Some(hips), ..self }
    }

    /// Sets [`head`](Self::head).
    #[must_use]
    pub fn with_head(self, head: Bone) -> Self {
        Self { head: Some(head), ..self }
    }

    /// Adds a limb, in place of any that is the same part.
    #[must_use]
    pub fn with_limb(mut self, limb: LimbAnatomy) -> Self {
        self.limbs.retain(|other| other.part != limb.part);
        self.limbs.push(limb);
        self
    }

    /// Adds a chain, in place of any that is the same part.
    #[must_use]
    pub fn with_chain(mut self, chain: ChainAnatomy) -> Self {
        self.chains.retain(|other| other.part != chain.part);
        self.chains.push(chain);
        self
    }

    /// Adds a rider, in place of any on the same bone.
    #[must_use]
    pub fn with_rider(mut self, rider: Rider) -> Self {
        self.riders.retain(|other| other.bone != rider.bone);
        self.riders.push(rider);
        self
    }

    /// The body's own hierarchy, by bone index: a [rider's](Self::riders) carrier, and any other
    /// bone's parent in the skeleton. That of a rig's anatomy has no cycle.
    pub fn parents(&self, skeleton: &Skeleton) -> Vec<Option<Bone>> {
        let mut parents: Vec<_> = skeleton.bones().map(|bone| skeleton.parent(bone)).collect();
        for rider in
            self.riders.iter().filter(|rider| rider.carrier.index() < skeleton.bone_count())
        {
            if let Some(parent) = parents.get_mut(rider.bone.index()) {
                *parent = Some(rider.carrier);
            }
        }
        parents
    }

    /// A limb of this figure through `bones`, from the body outward, of which the last is its end.
    /// Its hinges come from the rest pose where that is clearly bent, and otherwise from its role.
    ///
    /// # Errors
    /// There are fewer than two bones, one is out of range, or two rest at the same place.
    pub fn measure_limb(
        &self,
        skeleton: &Skeleton,
        part: BodyPart,
        bones: &[Bone],
    ) -> Result<LimbAnatomy, Error> {
        let Some((&end_bone, joints)) = bones.split_last().filter(|_| bones.len() >= 2) else {
            return Err(Error::invalid("a limb", "needs at least two bones"));
        };
        for &bone in bones {
            skeleton.check(bone, "a joint of the limb")?;
        }
        let rest = ModelPose::rest(skeleton);
        let mut segments: Vec<DVec3> = Vec::new();
        for pair in bones.windows(2) {
            let segment = rest.position(pair[1]) - rest.position(pair[0]);
            if segment.try_normalize().is_none() {
                let problem = "is that of the joint above it, so the segment has no length";
                return Err(skeleton.invalid(pair[1], "rest position", problem));
            }
            segments.push(segment.as_dvec3());
        }
        let expected = usual_bend(part, segments[0], self.up.as_dvec3(), self.forward.as_dvec3());
        let mut limb = LimbAnatomy::new(part, joints, rest.position(end_bone));
        for (joint, hinge) in limb.joints[1..].iter_mut().zip(rest_hinges(&segments, expected)) {
            joint.hinge = Some(hinge.axis.as_vec3());
        }
        Ok(limb.with_end_bone(end_bone))
    }

    /// The unit direction to the figure's own left.
    pub fn left(&self) -> Vec3 {
        self.up.cross(self.forward)
    }

    /// The hips, then the bones of the spine.
    pub fn trunk(&self) -> impl Iterator<Item = Bone> {
        let spine = self.chains_of(Role::Spine).flat_map(|spine| spine.bones.iter().copied());
        self.hips.into_iter().chain(spine.filter(|&bone| Some(bone) != self.hips))
    }

    /// The limb that is this part.
    pub fn limb(&self, part: BodyPart) -> Option<&LimbAnatomy> {
        self.limbs.iter().find(|limb| limb.part == part)
    }

    /// The chain that is this part.
    pub fn chain(&self, part: BodyPart) -> Option<&ChainAnatomy> {
        self.chains.iter().find(|chain| chain.part == part)
    }

    /// The limbs that have this role.
    pub fn limbs_of(&self, role: Role) -> impl Iterator<Item = &LimbAnatomy> {
        self.limbs.iter().filter(move |limb| limb.part.role == role)
    }

    /// The chains that have this role.
    pub fn chains_of(&self, role: Role) -> impl Iterator<Item = &ChainAnatomy> {
        self.chains.iter().filter(move |chain| chain.part.role == role)
    }
}

/// A bone that goes with another than its parent, as an exported control rig's bones often do. All
/// that hangs from it goes too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rider {
    /// The bone that hangs elsewhere.
    pub bone: Bone,
    /// The bone that it goes with.
    pub carrier: Bone,
}

impl Rider {
    /// `bone` goes with `carrier`.
    pub fn new(bone: Bone, carrier: Bone) -> Self {
        Self { bone, carrier }
    }
}

/// An arm, a leg, a wing or a fin: one or more rigid segments, end to end.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LimbAnatomy {
    /// Which limb it is.
    pub part: BodyPart,
    /// The joint at the start of each segment, from the body outward.
    pub joints: Vec<JointAnatomy>,
    /// Where the last segment ends.
    pub end: Vec3,
    /// The hand or foot that starts there, if there is one.
    pub end_bone: Option<Bone>,
    /// A foreleg's shoulder blade, above its first joint.
    pub blade: Option<Bone>,
    /// Bones that share the twist of the segment that they lie along.
    pub twist_bones: Vec<Bone>,
    /// Bones that hang elsewhere in the skeleton but go with the end.
    pub followers: Vec<Bone>,
    /// What it stands on, if it is a leg. With no end bone, that is one point: its `end`.
    pub sole: Option<SoleAnatomy>,
}

impl LimbAnatomy {
    /// A limb with a segment from each of `joints`, the last of which reaches `end`. Its joints have
    /// no hinges yet: give them by [`with_hinge`](Self::with_hinge), or use [`Anatomy::measure_limb`].
    pub fn new(part: BodyPart, joints: &[Bone], end: impl Into<Vec3>) -> Self {
        let joint = |(index, &bone): (usize, &Bone)| JointAnatomy {
            bone,
            kind: JointKind::of(part, index, joints.len()),
            hinge: None,
        };
        Self {
            part,
            joints: joints.iter().enumerate().map(joint).collect(),
            end: end.into(),
            end_bone: None,
            blade: None,
            twist_bones: Vec::new(),
            followers: Vec::new(),
            sole: None,
        }
    }

    /// Sets the [`hinge`](JointAnatomy::hinge) of the joint that rotates `bone`: a unit axis in model
    /// space. A bone that is not one of its joints is ignored.
    #[must_use]
    pub fn with_hinge(mut self, bone: Bone, axis: impl Into<Vec3>) -> Self {
        if let Some(joint) = self.joints.iter_mut().find(|joint| joint.bone == bone) {
            joint.hinge = Some(axis.into());
        }
        self
    }

    /// Sets [`end_bone`](Self::end_bone).
    #[must_use]
    pub fn with_end_bone(self, bone: Bone) -> Self {
        Self { end_bone: Some(bone), ..self }
    }

    /// Sets [`blade`](Self::blade).
    #[must_use]
    pub fn with_blade(self, bone: Bone) -> Self {
        Self { blade: Some(bone), ..self }
    }

    /// Sets [`twist_bones`](Self::twist_bones).
    #[must_use]
    pub fn with_twist_bones(self, bones: &[Bone]) -> Self {
        Self { twist_bones: bones.to_vec(), ..self }
    }

    /// Sets [`followers`](Self::followers).
    #[must_use]
    pub fn with_followers(self, bones: &[Bone]) -> Self {
        Self { followers: bones.to_vec(), ..self }
    }

    /// Sets [`sole`](Self::sole).
    #[must_use]
    pub fn with_sole(self, sole: SoleAnatomy) -> Self {
        Self { sole: Some(sole), ..self }
    }

    /// The bones of its joints, then its end bone.
    pub fn bones(&self) -> impl Iterator<Item = Bone> {
        self.joints.iter().map(|joint| joint.bone).chain(self.end_bone)
    }
}

/// The joint at the start of one segment of a limb.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct JointAnatomy {
    /// The bone that it rotates.
    pub bone: Bone,
    /// What it is.
    pub kind: JointKind,
    /// The unit axis about which a right-handed rotation bends it. A hip or a shoulder has none.
    pub hinge: Option<Vec3>,
}

/// What a joint of a limb is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum JointKind {
    /// The ball joint at the top of a biped's leg or of a hind leg.
    Hip,
    /// The hinge below a hip. It points forward as it bends.
    Knee,
    /// The hinge below a knee, in a leg that stands on its toes. It points back.
    Hock,
    /// The ball joint at the top of an arm, a foreleg, a wing or a fin.
    Shoulder,
    /// The hinge below a shoulder. It points back as it bends.
    Elbow,
    /// The hinge below an elbow, such as a horse's front "knee". It points forward.
    Carpus,
    /// Any hinge below a hock or a carpus.
    Other,
}

impl JointKind {
    /// What the joint at `index` usually is, in this part when it has `segment_count` segments. A
    /// limb of no known role is built like an arm if it has two, and like a hind leg if it has more.
    pub fn of(part: BodyPart, index: usize, segment_count: usize) -> Self {
        let has_hip = part.is_leg_on_hips() || (part.role == Role::Other && segment_count > 2);
        let kinds = if has_hip {
            [Self::Hip, Self::Knee, Self::Hock]
        } else {
            [Self::Shoulder, Self::Elbow, Self::Carpus]
        };
        kinds.get(index).copied().unwrap_or(Self::Other)
    }
}

/// The underside of a foot.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SoleAnatomy {
    /// The back, on which the foot rocks as it lands.
    pub heel: Vec3,
    /// The point about which the heel lifts.
    pub ball: Vec3,
    /// The front, on which the foot pushes off.
    pub toe: Vec3,
    /// Two opposite corners, which give its width.
    pub corners: [Vec3; 2],
    /// The bone at the ball, which stays flat as the heel lifts.
    pub ball_bone: Option<Bone>,
}

impl SoleAnatomy {
    /// A sole of no width, with its ball three quarters of the way from `heel` to `toe`.
    pub fn new(heel: impl Into<Vec3>, toe: impl Into<Vec3>) -> Self {
        let heel = heel.into();
        let toe = toe.into();
        Self { heel, ball: heel.lerp(toe, 0.75), toe, corners: [heel, toe], ball_bone: None }
    }

    /// Sets [`ball`](Self::ball).
    #[must_use]
    pub fn with_ball(self, ball: impl Into<Vec3>) -> Self {
        Self { ball: ball.into(), ..self }
    }

    /// Sets [`corners`](Self::corners).
    #[must_use]
    pub fn with_corners(self, corners: [Vec3; 2]) -> Self {
        Self { corners, ..self }
    }

    /// Sets [`ball_bone`](Self::ball_bone).
    #[must_use]
    pub fn with_ball_bone(self, bone: impl Into<Option<Bone>>) -> Self {
        Self { ball_bone: bone.into(), ..self }
    }
}

/// A run of bones that is not a limb: a spine, a neck, a tail, a finger, or a single bone.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ChainAnatomy {
    /// Which part it is.
    pub part: BodyPart,
    /// From the body outward.
    pub bones: Vec<Bone>,
    /// Where the last bone ends, if that is known.
    pub tip: Option<Vec3>,
    /// The limb that a finger, a clavicle or toes belong to.
    pub limb: Option<BodyPart>,
}

impl ChainAnatomy {
    /// This part, on these bones.
    pub fn new(part: BodyPart, bones: &[Bone]) -> Self {
        Self { part, bones: bones.to_vec(), tip: None, limb: None }
    }

    /// Sets [`tip`](Self::tip).
    #[must_use]
    pub fn with_tip(self, tip: impl Into<Vec3>) -> Self {
        Self { tip: Some(tip.into()), ..self }
    }

    /// Sets [`limb`](Self::limb).
    #[must_use]
    pub fn with_limb(self, limb: BodyPart) -> Self {
        Self { limb: Some(limb), ..self }
    }
}
