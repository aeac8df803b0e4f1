//! What a character's own clips show: which way each limb bends, and which way the figure walks.

use flexor::anatomy::{CLEARLY_BENT_DEGREES, rest_hinges, usual_bend};
use flexor::sort::CompactSort;
use flexor::{Bone, Clip, ModelPose, Vec3};

use super::choose::mean;
use super::found_body::{FoundBody, FoundLimb};
use super::tree::BoneTree;
use crate::Character;

/// Each clip is looked at on this many frames.
const SAMPLES: usize = 16;
/// The most clips that are looked at.
const CLIPS: usize = 8;
/// The most clips that are looked at as walks.
const WALKS: usize = 3;
/// A weaker correlation than this, of a foot's height with its velocity, is no gait: in a clip that
/// is named as one, and in any other.
const NAMED_GAIT: f32 = 0.25;
const UNNAMED_GAIT: f32 = 0.5;
/// Clips overrule a limb's role if it bends the other way on this share of the frames where it bends...
const OVERRULING_SHARE: f32 = 0.9;
/// ...and there are this many such frames.
const OVERRULING_FRAMES: usize = 8;
/// A bend is the other way if its cosine with the usual one is below this.
const OTHER_WAY: f32 = -0.7;

/// A foot's velocity is measured over this many seconds, or over one sample if that is less.
const MOMENT: f32 = 0.04;
/// A leg steps if its foot goes to and fro by this share of its length, as a standard deviation.
const STRIDE: f32 = 0.04;

/// A few of a character's clips, each as a few poses.
pub(super) struct ClipPoses {
    /// Those of the first clips, one clip after another.
    poses: Vec<ModelPose>,
    /// The clips that are likeliest to be walks.
    walks: Vec<Walk>,
}

struct Walk {
    /// Each is a pose, and the pose a moment later.
    steps: Vec<[ModelPose; 2]>,
    /// Its name says that it is a walk or a run.
    is_named: bool,
}

/// How a two-bone limb is bent in one pose.
struct LimbBend {
    /// The way that its end has left the line of its upper bone, in that bone's own space.
    aside: Vec3,
    degrees: f32,
}

impl LimbBend {
    fn is_clear(&self) -> bool {
        f64::from(self.degrees) > CLEARLY_BENT_DEGREES
    }
}

impl ClipPoses {
    pub(super) fn new(character: &Character) -> Self {
        let skeleton = &character.skeleton;
        let pose_of = |clip: &Clip, sample: usize, later: f32| {
            let step = clip.seconds() / SAMPLES as f32;
            let mut pose = skeleton.rest_pose();
            clip.sample(step * sample as f32 + later.min(step), &mut pose);
            ModelPose::new(skeleton, &pose)
        };
        let first_clips = character.clips.iter().take(CLIPS);
        let poses = first_clips.flat_map(|clip| (0..SAMPLES).map(|at| pose_of(clip, at, 0.0)));

        let says = |clip: &Clip, words: &[&str]| {
            let name = clip.name().to_lowercase();
            words.iter().any(|word| name.contains(word))
        };
        let mut walks: Vec<&Clip> = character.clips.iter().collect();
        walks.retain(|clip| {
            !says(clip, &["back", "reverse", "strafe"]) || character.clips.len() == 1
        });
        let is_named = |clip: &Clip| says(clip, &["walk", "run", "trot", "gallop"]);
        walks.order_by_key(|clip| !is_named(clip));
        let walk = |clip: &&Clip| {
            let steps = (0..SAMPLES).map(|at| [0.0, MOMENT].map(|later| pose_of(clip, at, later)));
            Walk { steps: steps.collect(), is_named: is_named(clip) }
        };
        Self { poses: poses.collect(), walks: walks.iter().take(WALKS).map(walk).collect() }
    }

    /// Three poses from each of the two clips that are likeliest to be walks.
    pub(super) fn likely_stances(&self) -> impl Iterator<Item = &ModelPose> {
        let walks = self.walks.iter().take(2);
        walks.flat_map(|walk| walk.steps.iter().step_by(SAMPLES / 3).take(3).map(|[pose, _]| pose))
    }

    /// The way that a figure on these legs walks, in the tree's pose. Each leg is its first node and
    /// its last. The length, up to 1, says how clearly the clips show it.
    ///
    /// A foot goes forward while it is high and back while it is low. So this is the correlation of
    /// its height with its velocity, both as seen from the bone that the leg hangs from.
    pub(super) fn heading(&self, tree: &BoneTree, legs: &[[Bone; 2]], up: Vec3) -> Vec3 {
        let in_walk = |walk: &[[ModelPose; 2]]| {
            let of_leg = |&[top, foot]: &[Bone; 2]| {
                let body = tree.parent(top).unwrap_or(top);
                let place = |pose: &ModelPose| {
                    let turn_back = tree.pose[body].matrix3 * pose[body].matrix3.inverse();
                    turn_back * (tree.position_in(pose, foot) - tree.position_in(pose, top))
                };
                let places: Vec<Vec3> = walk.iter().map(|[now, _]| place(now)).collect();
                let steps =
                    walk.iter().map(|[now, later]| (place(later) - place(now)).reject_from(up));
                // A leg swings about its hip, so the foot's height is best seen in the scene.
                let heights: Vec<f32> =
                    walk.iter().map(|[now, _]| tree.position_in(now, foot).dot(up)).collect();
                let middle = places.iter().sum::<Vec3>() / SAMPLES as f32;
                let stride = places.iter().map(|place| place.distance_squared(middle)).sum::<f32>();
                let is_step = (stride / SAMPLES as f32).sqrt() > STRIDE * tree.distance(top, foot);
                if is_step { correlation(&heights, &steps.collect::<Vec<_>>()) } else { Vec3::ZERO }
            };
            legs.iter().map(of_leg).sum::<Vec3>() / legs.len() as f32
        };
        let headings = self.walks.iter().filter_map(|walk| {
            let least = if walk.is_named { NAMED_GAIT } else { UNNAMED_GAIT };
            let heading = Some(in_walk(&walk.steps)).filter(|heading| heading.length() > least)?;
            Some(heading * if walk.is_named { 1.0 } else { 0.4 })
        });
        headings.sum::<Vec3>().clamp_length_max(1.0)
    }

    fn bends(&self, tree: &BoneTree, joints: [Bone; 3]) -> impl Iterator<Item = LimbBend> {
        self.poses.iter().map(move |model| {
            let [upper, middle, end] = joints.map(|node| tree.position_in(model, node));
            let aside =
                model[joints[0]].matrix3.inverse() * (end - middle).reject_from(middle - upper);
            LimbBend { aside, degrees: (middle - upper).angle_between(end - middle).to_degrees() }
        })
    }

    /// The mean of the unit directions in which a two-bone limb's end moves where the clips clearly
    /// bend it, in the tree's pose.
    pub(super) fn usual_bend(&self, tree: &BoneTree, limb: &FoundLimb) -> Option<Vec3> {
        let bends = self.bends(tree, *limb.joints.as_array()?).filter(LimbBend::is_clear);
        mean(
            bends.filter_map(|bend| (tree.pose[limb.upper()].matrix3 * bend.aside).try_normalize()),
        )
    }

    /// The way that a two-bone limb bends over the first clip, in its upper bone's space.
    pub(super) fn mean_bend(&self, tree: &BoneTree, limb: &FoundLimb) -> Option<Vec3> {
        Some(self.bends(tree, *limb.joints.as_array()?).take(SAMPLES).map(|bend| bend.aside).sum())
    }

    /// The same over all the clips, if they nearly always bend it against the way that its role says.
    /// The tree is in the rest pose.
    pub(super) fn contrary_bend(
        &self,
        tree: &BoneTree,
        limb: &FoundLimb,
        body: &FoundBody,
    ) -> Option<Vec3> {
        let rest = &tree.pose;
        let joints: [Bone; 3] = *limb.joints.as_array()?;
        let [upper, middle, end] = joints.map(|node| tree[node].position.as_dvec3());
        let expected =
            usual_bend(limb.part(), middle - upper, body.up.as_dvec3(), body.forward.as_dvec3());
        let hinge = rest_hinges(&[middle - upper, end - middle], expected)[0];
        let usual = rest[joints[0]].matrix3.inverse() * hinge.axis.cross(middle - upper).as_vec3();

        let clear: Vec<Vec3> = self
            .bends(tree, joints)
            .filter(LimbBend::is_clear)
            .map(|bend| bend.aside.normalize())
            .collect();
        let contrary = clear.iter().filter(|aside| aside.dot(usual.normalize()) < OTHER_WAY);
        let count = contrary.clone().count();
        (count >= OVERRULING_FRAMES && count as f32 >= OVERRULING_SHARE * clear.len() as f32)
            .then(|| contrary.sum())
    }
}

/// Pearson's correlation of the heights with the vectors along each axis, all scaled alike.
fn correlation(heights: &[f32], vectors: &[Vec3]) -> Vec3 {
    let mean_height = heights.iter().sum::<f32>() / heights.len() as f32;
    let rises = || heights.iter().map(|height| height - mean_height);
    let together: Vec3 = rises().zip(vectors).map(|(rise, vector)| rise * *vector).sum();
    let spread = rises().map(|rise| rise * rise).sum::<f32>()
        * vectors.iter().map(|vector| vector.length_squared()).sum::<f32>();
    Some(together / spread.sqrt()).filter(|result| result.is_finite()).unwrap_or(Vec3::ZERO)
}
