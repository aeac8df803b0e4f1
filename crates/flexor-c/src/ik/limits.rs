use std::f32::consts::PI;

use flexor::ik::{self, BoundLimits};
use flexor::{PoseRead, PoseWrite};

use crate::boundary::{Array, Bone, Bool, Name, New, OutArray, Read, Result, Vec3, Write, nonzero};
use crate::pose::Pose;
use crate::skeleton::Skeleton;

enumeration! {
    /// How a bone's direction may change.
    enum Swing as "SWING" {
        /// In any way.
        FREE = 0,
        /// Within a cone.
        CONE = 1,
        /// About one axis.
        HINGE = 2,
    }
}

growable! {
    /// How far one bone may turn from its rest pose. Directions are in model space at rest, so they
    /// do not depend on the bone's own axes. A range spans at most a whole turn.
    struct Limits as "limits" {
        /// The bone.
        bone: Bone = Bone::NONE,
        /// The default is free.
        swing: Swing = Swing::FREE,
        /// The cone's half angle, from 0 to pi (the default).
        cone_angle: f32 = PI,
        /// Which way the cone points. If it is zero, it points along the resting bone.
        cone_center: Vec3 = Vec3::ZERO,
        /// The hinge's axis, about which angles are right-handed.
        hinge_axis: Vec3 = Vec3::ZERO,
        /// The hinge's least angle.
        hinge_min: f32 = 0.0,
        /// Its greatest.
        hinge_max: f32 = 0.0,
        /// Whether the next two apply. Otherwise a hinge cannot twist, and any other bone is free
        /// to.
        has_twist_range: Bool = Bool::FALSE,
        /// The least turn about the bone's own length.
        twist_min: f32 = 0.0,
        /// The greatest.
        twist_max: f32 = 0.0,
        /// Which way the bone points. If it is zero, it points at the next bone.
        bone_direction: Vec3 = Vec3::ZERO,
    }
}

impl Limits {
    pub(crate) fn describing(bone: flexor::Bone, limits: &ik::Limits) -> Self {
        let [hinge_min, hinge_max] = limits.hinge_range().unwrap_or_default();
        let [twist_min, twist_max] = limits.twist_range().unwrap_or_default();
        Self {
            bone: bone.into(),
            swing: match (limits.hinge_axis(), limits.cone_angle()) {
                (Some(_), _) => Swing::HINGE,
                (None, Some(_)) => Swing::CONE,
                (None, None) => Swing::FREE,
            },
            cone_angle: limits.cone_angle().unwrap_or(PI),
            cone_center: limits.cone_center().unwrap_or_default(),
            hinge_axis: limits.hinge_axis().unwrap_or_default(),
            hinge_min,
            hinge_max,
            has_twist_range: limits.twist_range().is_some().into(),
            twist_min,
            twist_max,
            bone_direction: limits.bone_direction().unwrap_or_default(),
            ..Self::default()
        }
    }

    fn converted(&self) -> ik::Limits {
        let mut limits = match (self.swing, nonzero(self.cone_center)) {
            (Swing::FREE, _) => ik::Limits::FREE,
            (Swing::CONE, None) => ik::Limits::cone(self.cone_angle),
            (Swing::CONE, Some(center)) => {
                ik::Limits::cone(self.cone_angle).with_cone_center(center)
            }
            _ => ik::Limits::hinge(self.hinge_axis, self.hinge_min, self.hinge_max),
        };
        if self.has_twist_range.get() {
            limits = limits.with_twist(self.twist_min, self.twist_max);
        }
        nonzero(self.bone_direction).map_or(limits, |along| limits.with_bone_direction(along))
    }

    /// Reads an array in which no bone comes twice.
    pub(crate) fn list(
        skeleton: &Skeleton,
        array: Array<Self>,
        count: u32,
        name: Name<'_>,
    ) -> Result<Vec<(flexor::Bone, ik::Limits)>> {
        let mut seen = vec![false; skeleton.bone_count()];
        array.convert(name, count, |limits, name| {
            let bone = skeleton.bone(limits.bone, &format_args!("{name}.bone"))?;
            if std::mem::replace(&mut seen[bone.index()], true) {
                refuse!(Invalid, "{name} limits bone `{}` a second time", skeleton.name(bone));
            }
            Ok((bone, limits.converted()))
        })
    }
}

handle! {
    /// Limits that are fitted to their bones, to test or clamp a pose. It never changes.
    constant struct Limiter as "limiter" {
        skeleton: Skeleton,
        bones: Vec<(flexor::Bone, BoundLimits)>,
    }
}

export!(
    /// Fits limits to their bones.
    fn flexor_limiter_new(
        skeleton: &Skeleton,
        limits: Array<Limits>,
        count: u32,
        limiter: New<Limiter>,
    ) -> Result {
        let mut bones = Vec::new();
        for (bone, limits) in Limits::list(skeleton, limits, count, &"limits")? {
            bones.push((bone, limits.bind(skeleton, bone)?));
        }
        limiter.set(Limiter { skeleton: skeleton.clone(), bones })
    }

    /// Brings each bone within its limits.
    fn flexor_limiter_clamp(limiter: &Limiter, pose: Write<Pose>) -> Result {
        pose.whole(&limiter.skeleton, "pose")?;
        for (bone, limits) in &limiter.bones {
            let allowed = limits.clamp(pose.local(*bone).rotation);
            pose.set_rotation(*bone, allowed);
        }
        Ok(())
    }

    /// For each of the limits in turn, the angle by which the pose is beyond them.
    fn flexor_limiter_excess(
        limiter: &Limiter,
        pose: Read<Pose>,
        angles: OutArray<f32>,
        capacity: u32,
    ) -> Result {
        let pose = pose.whole(&limiter.skeleton, "pose")?;
        let bones = limiter.bones.iter();
        angles.fill(capacity, bones.map(|(bone, limits)| limits.excess(pose.local(*bone).rotation)))
    }
);
