//! Keeping contacts: hands touch what they touch in the source, and limbs stay out of the body.
//!
//! This corrects the poses of a plain fit, first the legs and then the arms. `touches` finds what the
//! source's hands touch, and `aims` where that is on the target. A limb's `chain` is corrected by a few
//! angles, which follow one `spline` through each of the clip's `takes`, and round the seam of a loop. So a
//! correction cannot jitter. The `search` finds the spline whose `costs` are least: those of what is wrong
//! at each `instant`, of what is changed, and of haste. Last, `steady` takes any tremor out of the wrists.

mod aims;
mod chain;
mod costs;
mod instant;
mod search;
mod spline;
mod steady;
mod takes;
mod touches;

use flexor::anatomy::{BodyPart, Role};
use flexor::glam::Vec3A;
use flexor::{ModelPose, Pose, Quat};

use self::aims::{Reacher, share_each_hand};
use self::chain::{Chain, Placed};
use self::costs::Judge;
use self::instant::{Instant, Limb, PlainLimb};
use self::spline::Spline;
use self::steady::steady_wrist;
use self::takes::Take;
use self::touches::{Touch, touches};
use super::neutral::NeutralPose;
use crate::Rig;
use crate::body_shape::{BodyShape, Section};
use crate::motion::contacts::GroundContacts;
use crate::scene::ScenePose;

/// How many times a second the body is looked at.
const LOOKS_PER_SECOND: f32 = 30.0;
/// A clip is a loop if its limbs end within this many body heights of where they start, or within
/// `LOOP_STEPS` times as far as they move in a frame.
const LOOP_TOLERANCE: f32 = 0.015;
const LOOP_STEPS: f32 = 1.5;
/// Angles of fewer radians than this are left out.
const NEGLIGIBLE: f32 = 1e-4;

/// One of the two figures.
#[derive(Clone, Copy)]
pub(super) struct Figure<'a> {
    pub(super) neutral: &'a NeutralPose<'a>,
    pub(super) shape: &'a BodyShape,
}

impl Figure<'_> {
    fn model(&self, pose: &Pose) -> ModelPose {
        ModelPose::new(self.neutral.rig.skeleton(), pose)
    }

    fn up(&self) -> Vec3A {
        self.neutral.rig.up().into()
    }

    fn floor(&self) -> Option<f32> {
        (!self.neutral.legs.is_empty()).then(|| self.neutral.floor() as f32)
    }
}

/// Whether it has arms, or stands on two legs.
pub(super) fn has_limbs_to_correct(rig: &Rig) -> bool {
    let count = |role| rig.anatomy().limbs_of(role).count();
    count(Role::Arm) > 0 || count(Role::Leg) == 2
}

/// Corrects the target's `poses`, which are by frame as the source's are. `to_target` is the rotation from
/// the source's scene to the target's.
pub(super) fn keep_contacts(
    source: Figure<'_>,
    source_poses: &[Pose],
    target: Figure<'_>,
    poses: &mut [Pose],
    to_target: Quat,
    fps: f32,
) {
    let mut motion = source.neutral.leg_motion(fps);
    for pose in source_poses {
        motion.add_frame(&source.neutral.rig, pose.clone());
    }
    let rest = ModelPose::rest(target.neutral.rig.skeleton());
    let limbs_of = |role: Role| -> Vec<Limb<'_>> {
        let skins = target.shape.limbs.iter().filter(|skin| skin.limb.part.role == role);
        skins
            .map(|skin| Limb { skin, chain: Chain::new(&target.neutral.rig, &skin.limb, &rest) })
            .collect()
    };
    let [legs, arms] = [Role::Leg, Role::Arm].map(limbs_of);
    let ground = GroundContacts::find(&motion);
    let mut planted: Vec<Vec<BodyPart>> = vec![Vec::new(); poses.len()];
    for (leg, contacts) in motion.legs.iter().zip(&ground.of_leg) {
        for frame in contacts.iter().flat_map(|contact| contact.first..=contact.last()) {
            planted[frame].push(leg.component.part());
        }
    }

    let stride = ((fps / LOOKS_PER_SECOND).round() as usize).max(1);
    for take in Take::all(source_poses, &motion) {
        let pass = |limbs| Pass { target, take: &take, limbs, stride, fps, to_target };
        if legs.len() == 2 && target.shape.has_skin {
            pass(&legs).correct(poses, Vec::new(), &planted);
        }
        if !arms.is_empty() {
            let models = take.sampled(stride).map(|(_, frame)| source.model(&source_poses[frame]));
            let touches =
                touches(source.shape, models, stride as f32 / fps, source.up(), source.floor());
            pass(&arms).correct(poses, touches, &planted);
        }
    }
}

/// The correction of the arms, or of the legs, through one take.
struct Pass<'a> {
    target: Figure<'a>,
    take: &'a Take,
    limbs: &'a [Limb<'a>],
    /// The frames from one look to the next.
    stride: usize,
    fps: f32,
    to_target: Quat,
}

impl<'a> Pass<'a> {
    /// `touches` are by look, and the legs that are `planted` are by frame.
    fn correct(&self, poses: &mut [Pose], touches: Vec<Vec<Touch>>, planted: &[Vec<BodyPart>]) {
        let touches = touches.into_iter().chain(std::iter::repeat(Vec::new()));
        let looks = self.take.sampled(self.stride).zip(touches);
        let instants: Vec<Instant<'_>> = looks
            .map(|((time, frame), touches)| {
                self.instant(time, &poses[frame], &touches, &planted[frame])
            })
            .collect();
        let seconds = self.take.steps() as f32 / self.fps;
        let is_loop = self.is_loop(poses);

        // Arms that never meet are solved apart, which is quicker, and leaves one that is right as it is.
        let all: Vec<usize> = (0..self.limbs.len()).collect();
        let meet = self.limbs[0].part().role == Role::Leg
            || instants
                .iter()
                .flat_map(|instant| &instant.aims)
                .any(|aim| aim.other_arm().is_some());
        for solved in all.chunks(if meet { all.len() } else { 1 }) {
            let mut judge =
                Judge::new(self.limbs, solved, self.target.up(), self.target.shape.has_skin);
            let Some(spline) = search::solve(&mut judge, &instants, seconds, is_loop) else {
                continue;
            };
            self.apply(&spline, &mut judge, solved, poses);
        }
    }

    fn apply(&self, spline: &Spline, judge: &mut Judge<'_>, solved: &[usize], poses: &mut [Pose]) {
        // By solved limb, then by pose.
        let mut plain: Vec<Vec<Placed>> = solved.iter().map(|_| Vec::new()).collect();
        let mut angles: Vec<Vec<Vec<f32>>> = vec![Vec::new(); solved.len()];
        for (time, frames) in self.take.poses() {
            spline.values(&spline.blend(time), &mut judge.angles);
            let model = self.target.model(&poses[frames.start]);
            for (at, &limb) in solved.iter().enumerate() {
                plain[at].push(self.limbs[limb].chain.placed(&model, |point| point));
                angles[at].push(judge.angles_of(limb).to_vec());
            }
        }
        let limbs = solved.iter().map(|&limb| &self.limbs[limb]);
        for ((limb, plain), angles) in limbs.clone().zip(&plain).zip(&mut angles) {
            if limb.part().role == Role::Arm {
                steady_wrist(&limb.chain, plain, angles, self.fps);
            }
            plain.iter().zip(angles).for_each(|(plain, angles)| limb.chain.clamp(plain, angles));
        }
        for (step, (_, frames)) in self.take.poses().enumerate() {
            for pose in &mut poses[frames] {
                let mut scene = ScenePose::new(self.target.neutral.rig.skeleton(), pose.clone());
                for ((limb, plain), angles) in limbs.clone().zip(&plain).zip(&angles) {
                    if angles[step].iter().any(|angle| angle.abs() > NEGLIGIBLE) {
                        limb.chain.apply(&plain[step], &angles[step], &mut scene);
                    }
                }
                *pose = scene.into_pose();
            }
        }
    }

    fn instant(
        &self,
        time: f64,
        pose: &Pose,
        touches: &[Touch],
        planted: &[BodyPart],
    ) -> Instant<'a> {
        let model = self.target.model(pose);
        let body = self.target.shape.posed(&model);
        let plain = |limb: &Limb<'_>| PlainLimb {
            placed: limb.chain.placed(&model, |point| body.point(point)),
            probes: body.probes(limb.skin, 0..limb.skin.probes.len(), &model),
            held: limb.skin.held(&model).map(|point| body.point(point)).collect(),
            is_planted: planted.contains(&limb.part()),
        };
        let floor = self.target.floor().map(|floor| body.floor(floor, self.target.up()));
        let limbs: Vec<PlainLimb> = self.limbs.iter().map(plain).collect();
        let ends = limbs
            .iter()
            .map(|limb| body.in_scene(limb.placed.end) / self.target.shape.height)
            .collect();
        let aim = |touch: &Touch| {
            let (arm, PlainLimb { placed, probes, .. }) =
                self.limbs.iter().zip(&limbs).find(|(arm, _)| arm.part() == touch.arm)?;
            let hand = arm
                .skin
                .section(Section::End)
                .map(|probe| (probe, probes[probe].distance(placed.end)))
                .collect();
            let shoulder = placed.pivots[0];
            let over_floor = floor.map(|floor| shoulder.dot(self.target.up()) - floor);
            Reacher {
                body: &body,
                model: &model,
                shoulder,
                length: placed.length(),
                hand,
                over_floor,
            }
            .aim(touch, self.to_target)
        };
        let mut aims: Vec<_> = touches.iter().filter_map(aim).collect();
        share_each_hand(&mut aims);
        Instant { time, body, floor, limbs, aims, ends }
    }

    /// Whether the limbs end as they start, as seen from the hips.
    fn is_loop(&self, poses: &[Pose]) -> bool {
        let frames: Vec<usize> = self.take.poses().map(|(_, frames)| frames.start).collect();
        let [first, second, .., last] = frames[..] else { return false };
        let hips = self.target.neutral.puppet.body.hips;
        let [first, second, last] =
            [first, second, last].map(|frame| self.target.model(&poses[frame]));
        let distance = |other: &ModelPose| {
            let carried = first[hips] * other[hips].inverse();
            let bones = self.limbs.iter().flat_map(|limb| limb.skin.limb.bones());
            bones
                .map(|bone| {
                    carried.transform_point3(other.position(bone)).distance(first.position(bone))
                })
                .fold(0.0, f32::max)
        };
        distance(&last)
            < (LOOP_TOLERANCE * self.target.shape.height).max(LOOP_STEPS * distance(&second))
    }
}
