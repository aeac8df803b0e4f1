use flexor::{ik, ragdoll};

use super::shape::Shape;
use crate::boundary::{Array, Bone, Bool, Name, Quat, Result, Vec3};
use crate::ik::limits::Limits;
use crate::skeleton::{Skeleton, item};

enumeration! {
    /// What moves a rigid body.
    enum Motion as "MOTION" {
        /// Physics.
        DYNAMIC = 0,
        /// The pose, always.
        KINEMATIC = 1,
        /// Nothing.
        STATIC = 2,
    }
}

growable! {
    /// A rigid body that moves a bone, and with it the bones below that have no body.
    struct RigidBody as "rigid_body" {
        /// The bone.
        bone: Bone = Bone::NONE,
        /// The default is dynamic.
        motion: Motion = Motion::DYNAMIC,
        /// In kilograms. The default is 1.
        mass: f32 = 1.0,
        /// The coefficient of friction. The default is 0.6.
        friction: f32 = 0.6,
        /// How much it bounces.
        restitution: f32 = 0.0,
        /// Multiplies gravity. The default is 1.
        gravity_factor: f32 = 1.0,
        /// Whether the next is given. Otherwise it comes from the shapes.
        has_center_of_mass: Bool = Bool::FALSE,
        /// The centre of mass.
        center_of_mass: Vec3 = Vec3::ZERO,
        /// Whether the next two are given. Otherwise they come from the shapes.
        has_inertia: Bool = Bool::FALSE,
        /// The principal moments.
        inertia: Vec3 = Vec3::ZERO,
        /// Their axes.
        inertia_axes: Quat = Quat::IDENTITY,
        /// How many `ignored` there are.
        ignored_count: u32 = 0,
        /// How many `followers` there are.
        follower_count: u32 = 0,
        /// The bones of other bodies that it passes through.
        ignored: Array<Bone> = Array::NONE,
        /// Bones that hang elsewhere but go with it, such as a foot left on the root by an IK rig.
        followers: Array<Bone> = Array::NONE,
    }
}

enumeration! {
    /// What turns a joint toward a pose in a powered ragdoll.
    enum Drive as "DRIVE" {
        /// Nothing.
        NONE = 0,
        /// A damped spring that gives a torque.
        TORQUE = 1,
        /// One that gives an angular acceleration, whatever the bodies weigh.
        ACCELERATION = 2,
    }
}

growable! {
    /// Holds one rigid body to another at a point.
    struct RagdollJoint as "ragdoll_joint" {
        /// The index of the body that holds.
        parent: u32 = 0,
        /// The index of the body that hangs.
        child: u32 = 0,
        /// Whether `pivot` is given. Otherwise the point is the child's bone.
        has_pivot: Bool = Bool::FALSE,
        /// The point.
        pivot: Vec3 = Vec3::ZERO,
        /// Whether the two bodies hit each other.
        collides: Bool = Bool::FALSE,
        /// The default is none.
        drive: Drive = Drive::NONE,
        /// The drive's, for each radian from the target.
        stiffness: f32 = 0.0,
        /// The drive's, for each radian a second.
        damping: f32 = 0.0,
        /// The most that the drive can exert. The default, FLT_MAX, is no bound.
        max_torque: f32 = f32::MAX,
    }
}

enumeration! {
    /// How a character stands, which says where its belly is.
    enum Posture as "POSTURE" {
        /// On two legs.
        UPRIGHT = 0,
        /// On four.
        ALL_FOURS = 1,
    }
}

growable! {
    /// Describes a ragdoll. All its points and directions are in model space at rest.
    struct RagdollDescription as "ragdoll_description" {
        /// The way the character faces. The default is +Z.
        forward: Vec3 = Vec3::Z,
        /// The default is +Y.
        up: Vec3 = Vec3::Y,
        /// The default is upright.
        posture: Posture = Posture::UPRIGHT,
        /// How many `bodies` there are.
        body_count: u32 = 0,
        /// How many `shapes` there are.
        shape_count: u32 = 0,
        /// How many `joints` there are.
        joint_count: u32 = 0,
        /// How many `limits` there are.
        limit_count: u32 = 0,
        /// At most one for each bone.
        bodies: Array<RigidBody> = Array::NONE,
        /// Any number for each body.
        shapes: Array<Shape> = Array::NONE,
        /// At most one for each child.
        joints: Array<RagdollJoint> = Array::NONE,
        /// Each limits the joint that its bone's body hangs by. Those of other bones have no
        /// effect.
        limits: Array<Limits> = Array::NONE,
    }
}

impl RigidBody {
    fn build(&self, skeleton: &Skeleton, name: Name<'_>) -> Result<ragdoll::RagdollBody> {
        let bone = skeleton.bone(self.bone, &format_args!("{name}.bone"))?;
        let mut body = ragdoll::RagdollBody::new(bone, self.mass).with_motion(match self.motion {
            Motion::DYNAMIC => ragdoll::Motion::Dynamic,
            Motion::KINEMATIC => ragdoll::Motion::Kinematic,
            _ => ragdoll::Motion::Static,
        });
        body.friction = self.friction;
        body.restitution = self.restitution;
        body.gravity_factor = self.gravity_factor;
        body.center_of_mass = self.has_center_of_mass.then_some(self.center_of_mass);
        body.inertia = self
            .has_inertia
            .then_some(ragdoll::Inertia::new(self.inertia, self.inertia_axes.unit()));
        body.ignored = skeleton.bone_list(
            self.ignored,
            self.ignored_count,
            &format_args!("{name}.ignored"),
        )?;
        body.followers = skeleton.bone_list(
            self.followers,
            self.follower_count,
            &format_args!("{name}.followers"),
        )?;
        Ok(body)
    }

    /// The lists are the body's own, as C reads them.
    pub(super) fn describing(
        body: &ragdoll::RagdollBody,
        [ignored, followers]: &[Vec<Bone>; 2],
    ) -> Self {
        let (inertia, axes) = body.inertia.map(|it| (it.moments, it.axes)).unwrap_or_default();
        Self {
            bone: body.bone.into(),
            motion: match body.motion {
                ragdoll::Motion::Dynamic => Motion::DYNAMIC,
                ragdoll::Motion::Kinematic => Motion::KINEMATIC,
                _ => Motion::STATIC,
            },
            mass: body.mass,
            friction: body.friction,
            restitution: body.restitution,
            gravity_factor: body.gravity_factor,
            has_center_of_mass: body.center_of_mass.is_some().into(),
            center_of_mass: body.center_of_mass.unwrap_or_default(),
            has_inertia: body.inertia.is_some().into(),
            inertia,
            inertia_axes: axes.into(),
            ignored_count: ignored.len() as u32,
            follower_count: followers.len() as u32,
            ignored: Array::lend(ignored),
            followers: Array::lend(followers),
            ..Self::default()
        }
    }
}

impl RagdollJoint {
    fn build(
        &self,
        bodies: &[ragdoll::RagdollBody],
        name: Name<'_>,
    ) -> Result<ragdoll::RagdollJoint> {
        let parent = item(bodies, self.parent, &format_args!("{name}.parent"))?.bone;
        let child = item(bodies, self.child, &format_args!("{name}.child"))?.bone;
        let mut drive = ragdoll::Drive::new(self.stiffness, self.damping);
        drive.max_torque = (self.max_torque < f32::MAX).then_some(self.max_torque);
        if self.drive == Drive::ACCELERATION {
            drive.mode = ragdoll::DriveMode::Acceleration;
        }
        let mut joint = ragdoll::RagdollJoint::new(parent, child, ik::Limits::FREE);
        joint.pivot = self.has_pivot.then_some(self.pivot);
        joint.collides = self.collides.get();
        joint.drive = (self.drive != Drive::NONE).then_some(drive);
        Ok(joint)
    }

    pub(super) fn describing(joint: &ragdoll::RagdollJoint, [parent, child]: [usize; 2]) -> Self {
        let drive = joint.drive.unwrap_or(ragdoll::Drive::new(0.0, 0.0));
        Self {
            parent: parent as u32,
            child: child as u32,
            has_pivot: joint.pivot.is_some().into(),
            pivot: joint.pivot.unwrap_or_default(),
            collides: joint.collides.into(),
            drive: match joint.drive.map(|drive| drive.mode) {
                None => Drive::NONE,
                Some(ragdoll::DriveMode::Acceleration) => Drive::ACCELERATION,
                Some(_) => Drive::TORQUE,
            },
            stiffness: drive.stiffness,
            damping: drive.damping,
            max_torque: drive.max_torque.unwrap_or(f32::MAX),
            ..Self::default()
        }
    }
}

impl RagdollDescription {
    pub(super) fn build(&self, skeleton: &Skeleton) -> Result<ragdoll::RagdollDescription> {
        let mut built = ragdoll::RagdollDescription::default();
        built.forward = self.forward;
        built.up = self.up;
        if self.posture == Posture::ALL_FOURS {
            built.posture = ragdoll::Posture::AllFours;
        }
        built.bodies =
            self.bodies.convert(&"description.bodies", self.body_count, |body, name| {
                body.build(skeleton, name)
            })?;
        self.shapes.convert(&"description.shapes", self.shape_count, |shape, name| {
            item(&built.bodies, shape.body, &format_args!("{name}.body"))?;
            built.bodies[shape.body as usize].shapes.push(shape.build(name)?);
            Ok(())
        })?;
        built.joints =
            self.joints.convert(&"description.joints", self.joint_count, |joint, name| {
                joint.build(&built.bodies, name)
            })?;
        let limits = Limits::list(skeleton, self.limits, self.limit_count, &"description.limits")?;
        for joint in &mut built.joints {
            let own = limits.iter().find(|(bone, _)| *bone == joint.child);
            joint.limits = own.map_or(ik::Limits::FREE, |(_, limits)| *limits);
        }
        Ok(built)
    }
}
