//! Rules 3 and 4: hinges keep their sides, and no joint jumps.

use flexor::{Bone, ModelPose, Vec3};
use flexor_rig::{Component, Kind, Mix, Posed, Rig, Shot};

use super::LAST_FRAME;
use super::figures::limbs;
use super::poses::{leaders, limb_length};

/// A jump is a step of over this share of the longest limb, in one frame...
const JUMP: f32 = 0.08;
/// ...that is this many times the steps on both sides of it, and the clip's own.
const SUDDEN: f32 = 3.5;
/// A joint has a side once it is this many degrees from straight and from shut.
const CLEAR_DEGREES: f32 = 15.0;

/// A shot's bones on every frame.
pub(super) struct Motion<'a> {
    shot: &'a Shot,
    frames: Vec<ModelPose>,
}

impl<'a> Motion<'a> {
    pub(super) fn of(shot: &'a Shot) -> Self {
        let frames: Vec<f32> = (0..=LAST_FRAME).map(|frame| frame as f32).collect();
        let model = |pose| ModelPose::new(shot.rig().skeleton(), pose);
        Self { shot, frames: shot.poses(&frames).iter().map(model).collect() }
    }

    /// `base` is the same shot with no keys.
    pub(super) fn breach(&self, base: &Motion<'_>) -> Option<String> {
        self.jump(base).or_else(|| self.wrong_side(base))
    }

    /// How far a bone goes from a frame to the next.
    fn step(&self, bone: Bone, frame: usize) -> f32 {
        self.frames[frame].position(bone).distance(self.frames[frame + 1].position(bone))
    }

    /// Whether any joint of a clip moves much faster in this frame than in one beside it.
    fn lurches(&self, frame: usize) -> bool {
        let rig = self.shot.rig();
        rig.components().iter().flat_map(Component::bones).any(|&bone| {
            let beside = self.step(bone, frame - 1).min(self.step(bone, frame + 1));
            self.step(bone, frame) > (JUMP * limb_length(rig)).max(2.0 * beside)
        })
    }

    fn jump(&self, base: &Motion<'_>) -> Option<String> {
        let rig = self.shot.rig();
        let length = limb_length(rig);
        for &bone in rig.components().iter().flat_map(Component::bones) {
            for frame in 1..self.frames.len() - 2 {
                let step = self.step(bone, frame) / length;
                if step <= JUMP {
                    continue;
                }
                let around = self.step(bone, frame - 1).max(self.step(bone, frame + 1)) / length;
                let is_gradual = step <= SUDDEN * around.max(base.step(bone, frame) / length);
                if !is_gradual
                    && !base.lurches(frame)
                    && !is_geometric(self.shot, bone, frame as f32)
                {
                    let name = rig.skeleton().name(bone);
                    return Some(format!(
                        "rule 4: {name} jumps {step} after frame {frame}, amid {around}"
                    ));
                }
            }
        }
        None
    }

    fn wrong_side(&self, base: &Motion<'_>) -> Option<String> {
        let shot = self.shot;
        shot.base()?;
        for limb in limbs(shot.rig()) {
            for (index, hinge) in hinges(shot.rig(), limb).iter().enumerate() {
                let bend = |frame: usize| hinge.bend(&self.frames[frame]);
                let is_wrong = |&frame: &usize| {
                    bend(frame) < hinge.bend(&base.frames[frame]).min(0.0) - CLEAR_DEGREES
                };
                let Some(frame) = (0..self.frames.len()).find(is_wrong) else { continue };
                // A key that is backward or sideways lets the joint be. So does a layer that was
                // when it was keyed.
                let is_posed_so = |frame: u32| {
                    let value = |name: &str| {
                        let channel = format!("fk.hinge{}.{name}", index + 1);
                        shot.channels(frame as f32).get(limb.name(), &channel).unwrap()
                    };
                    let is_past_limit = (5.0..180.0).contains(&value("slack"));
                    bend(frame as usize) < -CLEAR_DEGREES / 3.0
                        || (value("forward") != 0.0 && value("forward") < 0.5)
                        || (limb.mix() == Mix::IkOnFk && is_past_limit)
                };
                if !shot.key_marks(limb.name()).iter().any(|key| is_posed_so(key.frame)) {
                    let name = limb.name();
                    return Some(format!("rule 3: {name} bends {} at frame {frame}", bend(frame)));
                }
            }
        }
        None
    }
}

/// Whether a bone's step comes from a limb or a chain that passes one of the places where geometry
/// itself is sudden. `docs/what-an-edit-changes.md` lists them.
fn is_geometric(shot: &Shot, bone: Bone, frame: f32) -> bool {
    let rig = shot.rig();
    let instant = |step: u32| shot.evaluate(frame + step as f32 / 32.0);
    let instants: Vec<Posed> = (0..=32).map(instant).collect();
    let beside = [frame - 0.5, frame + 1.5].map(|frame| shot.evaluate(frame));
    let position = |posed: &Posed| posed.model().position(bone);
    let steps = instants.windows(2).map(|pair| position(&pair[0]).distance(position(&pair[1])));
    // At full reach a bend goes as the square root of the end's distance, which is steep but unbroken.
    let is_unbroken = steps.clone().fold(0.0, f32::max) < 0.5 * steps.sum::<f32>();

    let is_sudden_place = |component: &Component, posed: &Posed| {
        let place = |handle: &flexor_rig::Handle| posed.handle(handle.path()).unwrap().position;
        let mut points: Vec<Vec3> = component.handles().iter().map(place).collect();
        let pole = if component.kind() == Kind::Chain { None } else { points.pop() };
        let length: f32 = points.windows(2).map(|pair| pair[0].distance(pair[1])).sum();
        let line = points[points.len() - 1] - points[0];
        let pole_holds = component.mix() != Mix::Synced
            || shot.channels(frame + 0.5).get(component.name(), "pole_hold") > Some(0.0);
        let is_pole_on_line = pole.is_some_and(|pole| {
            pole_holds && (pole - points[0]).normalize().cross(line.normalize()).length() < 0.25
        });
        let is_two_bone_chain = pole.is_none() && points.len() == 3;
        let hold = shot.channels(frame + 0.5).hold(component.name());
        let rides_a_bone = hold.is_some_and(|hold| hold.to.is_some() && hold.weight == 1.0);
        ((line.length() > 0.995 * length
            || rides_a_bone
            || is_straight_under_fk(shot, component, frame))
            && is_unbroken)
            || line.length() < 0.3 * length
            || is_pole_on_line
            || swings_round_under_ik(shot, component, frame)
            || (is_two_bone_chain && (hold.is_some() || rests_straight(rig, component)))
    };
    let owns = |one: &&Component| one.bones().contains(&bone);
    let leaders = leaders(shot, rig.components().iter().find(owns).unwrap(), frame + 0.5);
    let mut jointed = leaders.into_iter().filter(|leader| leader.handles().len() > 2);
    jointed.any(|component| {
        instants.iter().chain(&beside).any(|posed| is_sudden_place(component, posed))
    })
}

/// Whether an `fk-on-ik` limb's solve reaches its full length in this frame, which FK then hides.
fn is_straight_under_fk(shot: &Shot, limb: &Component, frame: f32) -> bool {
    let is_straight = |frame: f32| {
        let mut channels = shot.channels(frame);
        for channel in limb.channels().iter().filter(|one| one.name().contains(".rotate.")) {
            channels.set(limb.name(), channel.name(), 0.0).unwrap();
        }
        let mut unkeyed = Shot::new(shot.rig().clone());
        unkeyed.set_base(shot.base().cloned());
        let posed = channels.evaluate(&unkeyed.pose(frame)).unwrap();
        hinges(shot.rig(), limb).iter().all(|hinge| hinge.bend(posed.model()).abs() < 5.0)
    };
    limb.mix() == Mix::FkOnIk && [frame, frame + 1.0].into_iter().any(is_straight)
}

/// Whether an `ik-on-fk` limb is on its way to or from a key whose hinge is on the other side.
fn swings_round_under_ik(shot: &Shot, limb: &Component, frame: f32) -> bool {
    let forward = shot.channels(frame + 0.5).get(limb.name(), "fk.hinge1.forward");
    limb.mix() == Mix::IkOnFk && forward.is_some_and(|forward| forward != 0.0 && forward < 0.5)
}

fn rests_straight(rig: &Rig, chain: &Component) -> bool {
    let rest = Shot::new(rig.clone()).evaluate(0.0);
    let [top, middle, tip] =
        [0, 1, 2].map(|at| rest.handle(chain.handles()[at].path()).unwrap().position);
    (middle - top).angle_between(tip - middle).to_degrees() < 5.0
}

/// A knee, an elbow or a hock.
pub(super) struct Hinge {
    /// The joints above it, at it and below it.
    bones: [Bone; 3],
    /// In the axes of the bone above.
    axis: Vec3,
}

pub(super) fn hinges(rig: &Rig, limb: &Component) -> Vec<Hinge> {
    let anatomy = rig.anatomy().limb(limb.part()).unwrap();
    let rest = ModelPose::rest(rig.skeleton());
    let hinge = |(bones, joint): (&[Bone], &flexor::anatomy::JointAnatomy)| Hinge {
        bones: [bones[0], bones[1], bones[2]],
        axis: rest.rotation(bones[0]).inverse() * joint.hinge.unwrap(),
    };
    limb.bones().windows(3).zip(&anatomy.joints[1..]).map(hinge).collect()
}

impl Hinge {
    /// Its axis times its angle in degrees, in the axes of the bone above.
    pub(super) fn bend_vector(&self, model: &ModelPose) -> Vec3 {
        let [top, middle, end] = self.bones.map(|bone| model.position(bone));
        let axis = (middle - top).cross(end - middle).normalize_or_zero();
        let degrees = (middle - top).angle_between(end - middle).to_degrees();
        model.rotation(self.bones[0]).inverse() * axis * degrees
    }

    /// Degrees about its own axis, or below zero against it. A joint that is shut counts as forward.
    pub(super) fn bend(&self, model: &ModelPose) -> f32 {
        let bend = self.bend_vector(model);
        if bend.length() > 180.0 - CLEAR_DEGREES { bend.length() } else { bend.dot(self.axis) }
    }
}
