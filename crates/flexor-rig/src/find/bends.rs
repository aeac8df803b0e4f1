//! Which way a limb bends in a character's own clips.

use flexor::anatomy::{CLEARLY_BENT_DEGREES, rest_hinges, usual_bend};
use flexor::{Bone, ModelPose, Vec3};

use super::found_body::{FoundBody, FoundLimb};
use crate::Character;

/// Each clip is looked at on this many frames.
const SAMPLES: usize = 16;
/// The most clips that are looked at.
const CLIPS: usize = 8;
/// Clips overrule a limb's role if it bends the other way on this share of the frames where it bends...
const OVERRULING_SHARE: f32 = 0.9;
/// ...and there are this many such frames.
const OVERRULING_FRAMES: usize = 8;
/// A bend is the other way if its cosine with the usual one is below this.
const OTHER_WAY: f32 = -0.7;

/// The first clips of a character, each as a few poses.
pub(super) struct ClipPoses(Vec<ModelPose>);

/// How a two-bone limb is bent in one pose.
struct LimbBend {
    /// The way that its end has left the line of its upper bone, in that bone's own space.
    aside: Vec3,
    degrees: f32,
}

impl ClipPoses {
    pub(super) fn new(character: &Character) -> Self {
        let mut poses = Vec::new();
        for clip in character.clips.iter().take(CLIPS) {
            let mut pose = character.skeleton.rest_pose();
            for sample in 0..SAMPLES {
                clip.sample(clip.seconds() * sample as f32 / SAMPLES as f32, &mut pose);
                poses.push(ModelPose::new(&character.skeleton, &pose));
            }
        }
        Self(poses)
    }

    fn bends(&self, joints: [Bone; 3]) -> impl Iterator<Item = LimbBend> {
        self.0.iter().map(move |model| {
            let [upper, middle, end] = joints.map(|bone| model.position(bone));
            let aside =
                model[joints[0]].matrix3.inverse() * (end - middle).reject_from(middle - upper);
            LimbBend { aside, degrees: (middle - upper).angle_between(end - middle).to_degrees() }
        })
    }

    /// The way that a two-bone limb bends over the first clip, in its upper bone's space.
    pub(super) fn mean_bend(&self, limb: &FoundLimb) -> Option<Vec3> {
        Some(self.bends(*limb.joints.as_array()?).take(SAMPLES).map(|bend| bend.aside).sum())
    }

    /// The same over all the clips, if they nearly always bend it against the way that its role says.
    pub(super) fn contrary_bend(
        &self,
        limb: &FoundLimb,
        body: &FoundBody,
        rest: &ModelPose,
    ) -> Option<Vec3> {
        let joints: [Bone; 3] = *limb.joints.as_array()?;
        let [upper, middle, end] = joints.map(|bone| rest.position(bone).as_dvec3());
        let expected =
            usual_bend(limb.part(), middle - upper, body.up.as_dvec3(), body.forward.as_dvec3());
        let hinge = rest_hinges(&[middle - upper, end - middle], expected)[0];
        let usual = rest[joints[0]].matrix3.inverse() * hinge.axis.cross(middle - upper).as_vec3();

        let is_clear = |bend: &LimbBend| f64::from(bend.degrees) > CLEARLY_BENT_DEGREES;
        let clear: Vec<Vec3> =
            self.bends(joints).filter(is_clear).map(|bend| bend.aside.normalize()).collect();
        let contrary = clear.iter().filter(|aside| aside.dot(usual.normalize()) < OTHER_WAY);
        let count = contrary.clone().count();
        (count >= OVERRULING_FRAMES && count as f32 >= OVERRULING_SHARE * clear.len() as f32)
            .then(|| contrary.sum())
    }
}
