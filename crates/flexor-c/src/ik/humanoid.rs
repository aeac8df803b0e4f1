use flexor::ik::HumanoidLimits;

use super::limits::Limits;
use crate::boundary::{Array, Bone, OutArray, Result, Vec3};
use crate::skeleton::Skeleton;

enumeration! {
    /// A part of a person, of either side.
    enum BodyPart as "BODY_PART" {
        /// Three bones: shoulder, elbow and wrist.
        ARM = 0,
        /// Three bones: hip, knee and ankle.
        LEG = 1,
        /// One bone.
        CLAVICLE = 2,
        /// The bones above the hips, up to the chest.
        SPINE = 3,
        /// The neck's bones, then the head.
        NECK = 4,
    }
}

growable! {
    /// The bones of one part of a person.
    struct HumanoidPart as "humanoid_part" {
        /// The default is an arm.
        part: BodyPart = BodyPart::ARM,
        /// How many bones it has.
        bone_count: u32 = 0,
        /// From the body outward.
        bones: Array<Bone> = Array::NONE,
    }
}

growable! {
    /// How a person stands at rest.
    struct HumanoidSettings as "humanoid_settings" {
        /// The way that the figure faces, in model space. The default is +Z.
        forward: Vec3 = Vec3::Z,
        /// The default is +Y.
        up: Vec3 = Vec3::Y,
        /// How far knees and elbows may bend backward.
        backward_bend: f32 = 0.0,
    }
}

export!(
    /// Writes a person's limits, fitted to the rest pose: one for each bone of each part, in order.
    /// `settings` may be NULL.
    fn flexor_humanoid_limits(
        skeleton: &Skeleton,
        parts: Array<HumanoidPart>,
        count: u32,
        settings: Option<HumanoidSettings>,
        limits: OutArray<Limits>,
        capacity: u32,
    ) -> Result {
        let HumanoidSettings { forward, up, backward_bend, .. } = settings.unwrap_or_default();
        let parts = parts.convert(&"parts", count, |given, name| {
            let name = format_args!("{name}.bones");
            Ok((given.part, skeleton.bone_list(given.bones, given.bone_count, &name)?))
        })?;
        let mut person = HumanoidLimits::new(skeleton, forward, up).backward_bend(backward_bend);
        for (index, (part, bones)) in parts.iter().enumerate() {
            person = match (*part, &bones[..]) {
                (BodyPart::ARM, &[top, middle, end]) => person.arm([top, middle, end]),
                (BodyPart::LEG, &[top, middle, end]) => person.leg([top, middle, end]),
                (BodyPart::CLAVICLE, &[bone]) => person.clavicle(bone),
                (BodyPart::SPINE, [_, ..]) => person.spine(bones),
                (BodyPart::NECK, [_, ..]) => person.neck(bones),
                _ => refuse!(Mismatch, "parts[{index}] cannot have {} bones", bones.len()),
            };
        }
        let built = person.build()?;
        let described: Vec<_> =
            built.iter().map(|(bone, it)| Limits::describing(*bone, it)).collect();
        limits.report(capacity, &described)
    }
);
