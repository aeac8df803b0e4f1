//! A person and a dog, and a shot to pose them in. The harness builds each in several variants that
//! must all pose alike.

use flexor::{Bone, Clip, Curve, Interpolation, Quat, Skeleton, Track, Vec3};
use flexor_rig::{
    Character, ComponentDescription, Ease, Edit, Kind, Mix, Operation, Rig, RigDescription, Shot,
    Space, Warning,
};

use crate::harness::{Random, Variant, figure, variants};

/// The sides that a name stands for: both if it has `{}`, and else just one.
fn sides_of(name: &str) -> &'static [&'static str] {
    if name.contains("{}") { &["L", "R"] } else { &["L"] }
}

/// Each row is a bone's name, its parent's name and its position in the scene. `{}` in a name stands
/// for each side, and the right side's X is negated.
pub(crate) fn skeleton(rows: &[(&str, &str, [f32; 3])]) -> Skeleton {
    let mut names = Vec::new();
    let mut parents = Vec::new();
    let mut positions = Vec::new();
    for &(name, parent, [x, y, z]) in rows {
        for &side in sides_of(name) {
            let parent = parent.replace("{}", side);
            parents.push(names.iter().position(|earlier| *earlier == parent));
            names.push(name.replace("{}", side));
            positions.push([if side == "L" { x } else { -x }, y, z]);
        }
    }
    let row = |bone: usize| (names[bone].as_str(), parents[bone], positions[bone]);
    figure(&(0..names.len()).map(row).collect::<Vec<_>>())
}

/// A figure in the plain space: Y up, facing +Z.
pub(crate) struct Plan {
    pub(crate) skeleton: Skeleton,
    pub(crate) description: RigDescription,
}

impl Plan {
    pub(crate) fn new(skeleton: Skeleton) -> Self {
        Self { skeleton, description: RigDescription::default() }
    }

    /// Describes a component, or with `{}` in its name a pair. `more` is given each, and its side.
    pub(crate) fn add(
        &mut self,
        name: &str,
        kind: Kind,
        bones: &[&str],
        more: impl Fn(&mut ComponentDescription, &str),
    ) {
        for side in sides_of(name) {
            let mut component =
                ComponentDescription::new(kind, bones.iter().map(|bone| bone.replace("{}", side)));
            more(&mut component, side);
            self.description.components.insert(name.replace("{}", side), component);
        }
    }

    pub(crate) fn with_mix(mut self, mix: Mix) -> Self {
        let limbs = self
            .description
            .components
            .values_mut()
            .filter(|one| matches!(one.kind, Some(Kind::Limb | Kind::Fold)));
        limbs.for_each(|limb| limb.mix = Some(mix));
        self
    }

    /// The figure just as it is written here.
    pub(crate) fn plain(&self) -> Puppet {
        self.every_way().swap_remove(0)
    }

    /// The figure in each of the harness's variants, the plain one first.
    pub(crate) fn every_way(&self) -> Vec<Puppet> {
        let puppet = |variant: Variant| {
            let mut description = self.description.clone();
            description.forward = Some(variant.direction(Vec3::Z).into());
            description.up = Some(variant.direction(Vec3::Y).into());
            for component in description.components.values_mut() {
                for point in [&mut component.tip, &mut component.heel, &mut component.toe]
                    .into_iter()
                    .flatten()
                {
                    *point = variant.point(*point).into();
                }
                component.bends_toward =
                    component.bends_toward.map(|toward| variant.direction(toward).into());
            }
            let rig = Rig::new(&Character::new(variant.skeleton.clone()), &description).unwrap();
            Puppet { shot: Shot::new(rig), variant }
        };
        variants(&self.skeleton).into_iter().map(puppet).collect()
    }

    /// Runs `pose` on the figure built in every way. Its joints must agree at `frames`.
    pub(crate) fn seven_ways(&self, frames: &[f32], pose: impl Fn(&mut Puppet)) {
        let mut expected = None;
        for mut puppet in self.every_way() {
            eprintln!("as {}", puppet.variant.name);
            pose(&mut puppet);
            let joints: Vec<Vec3> = frames.iter().flat_map(|&frame| puppet.joints(frame)).collect();
            assert_same(&joints, expected.get_or_insert_with(|| joints.clone()), 2e-4);
        }
    }
}

/// Arms are straight, 0.3 and 0.3. Legs are 0.5 and 0.5, with the knee forward.
pub(crate) fn person() -> Plan {
    person_with_knee([0.1, 0.6, 0.3])
}

pub(crate) fn person_with_knee(knee: [f32; 3]) -> Plan {
    let mut plan = Plan::new(skeleton(&[
        ("Root", "", [0.0; 3]),
        ("Hips", "Root", [0.0, 1.05, 0.0]),
        ("Spine", "Hips", [0.0, 1.15, 0.01]),
        ("Waist", "Spine", [0.0, 1.3, 0.03]),
        ("Chest", "Waist", [0.0, 1.45, 0.02]),
        ("Neck", "Chest", [0.0, 1.6, 0.0]),
        ("Head", "Neck", [0.0, 1.7, 0.0]),
        ("Nose", "Head", [0.0, 1.7, 0.1]),
        ("Clavicle.{}", "Chest", [0.05, 1.5, 0.0]),
        ("UpperArm.{}", "Clavicle.{}", [0.2, 1.5, 0.0]),
        ("Forearm.{}", "UpperArm.{}", [0.5, 1.5, 0.0]),
        ("ForearmTwist.{}", "Forearm.{}", [0.65, 1.5, 0.0]),
        ("Hand.{}", "Forearm.{}", [0.8, 1.5, 0.0]),
        ("Thumb.{}", "Hand.{}", [0.85, 1.5, 0.05]),
        ("Index1.{}", "Hand.{}", [0.9, 1.5, 0.0]),
        ("Index2.{}", "Index1.{}", [0.94, 1.5, 0.0]),
        ("Index3.{}", "Index2.{}", [0.97, 1.5, 0.0]),
        ("Thigh.{}", "Hips", [0.1, 1.0, 0.0]),
        ("Shin.{}", "Thigh.{}", knee),
        ("ShinTwist.{}", "Shin.{}", [0.05 + knee[0] / 2.0, 0.1 + knee[1] / 2.0, knee[2] / 2.0]),
        ("Foot.{}", "Shin.{}", [0.1, 0.2, 0.0]),
        ("Toes.{}", "Foot.{}", [0.1, 0.0, 0.15]),
        ("ToeTip.{}", "Toes.{}", [0.1, 0.0, 0.25]),
        ("Sword", "Root", [0.5, 1.1, 0.3]),
        ("SwordTip", "Sword", [0.5, 1.1, 1.0]),
    ]));
    let x = |side: &str, x: f32| if side == "L" { x } else { -x };
    plan.add("root", Kind::Bone, &["Root"], |_, _| {});
    plan.add("hips", Kind::Bone, &["Hips"], |_, _| {});
    plan.add("spine", Kind::Chain, &["Spine", "Waist", "Chest"], |spine, _| {
        spine.tip = Some([0.0, 1.6, 0.0])
    });
    plan.add("neck", Kind::Chain, &["Neck"], |neck, _| neck.tip = Some([0.0, 1.7, 0.0]));
    plan.add("head", Kind::Aim, &["Head"], |_, _| {});
    plan.add("clavicle.{}", Kind::Bone, &["Clavicle.{}"], |_, _| {});
    plan.add("toes.{}", Kind::Bone, &["Toes.{}"], |_, _| {});
    plan.add("index.{}", Kind::Chain, &["Index1.{}", "Index2.{}", "Index3.{}"], |finger, side| {
        finger.tip = Some([x(side, 1.0), 1.5, 0.0]);
        finger.bends_toward = Some([0.0, -1.0, 0.0]);
    });
    plan.add("arm.{}", Kind::Limb, &["UpperArm.{}", "Forearm.{}", "Hand.{}"], |arm, side| {
        arm.twist_bones = Some(vec![format!("ForearmTwist.{side}")]);
    });
    plan.add("leg.{}", Kind::Limb, &["Thigh.{}", "Shin.{}", "Foot.{}"], |leg, side| {
        leg.twist_bones = Some(vec![format!("ShinTwist.{side}")]);
        leg.ball = Some(format!("Toes.{side}"));
        leg.heel = Some([x(side, 0.1), 0.0, -0.05]);
        leg.toe = Some([x(side, 0.1), 0.0, 0.25]);
    });
    plan
}

/// Hind legs are 0.4, 0.4 and 0.3, bent by these degrees at knee and hock.
pub(crate) fn dog_bent(knee: f32, hock: f32) -> Plan {
    let down = |degrees: f32, length: f32| {
        Quat::from_rotation_x(degrees.to_radians()) * Vec3::NEG_Y * length
    };
    let hip = Vec3::new(0.15, 1.0, -0.5);
    let stifle = hip + down(-20.0, 0.4);
    let heel = stifle + down(knee - 20.0, 0.4);
    let paw = heel + down(knee - hock - 20.0, 0.3);
    let mut plan = Plan::new(skeleton(&[
        ("Root", "", [0.0; 3]),
        ("Hips", "Root", [0.0, 1.05, -0.5]),
        ("Spine", "Hips", [0.0, 1.1, -0.2]),
        ("Chest", "Spine", [0.0, 1.1, 0.2]),
        ("Thigh.{}", "Hips", hip.into()),
        ("Shin.{}", "Thigh.{}", stifle.into()),
        ("Hock.{}", "Shin.{}", heel.into()),
        ("Paw.{}", "Hock.{}", paw.into()),
        ("Claw.{}", "Paw.{}", (paw + Vec3::Z * 0.1).into()),
        ("Blade.{}", "Chest", [0.12, 1.1, 0.4]),
        ("UpperArm.{}", "Blade.{}", [0.15, 0.85, 0.5]),
        ("Forearm.{}", "UpperArm.{}", [0.15, 0.6, 0.3]),
        ("Pastern.{}", "Forearm.{}", [0.16, 0.25, 0.4]),
        ("ForePaw.{}", "Pastern.{}", [0.15, 0.05, 0.45]),
    ]));
    plan.add("root", Kind::Bone, &["Root"], |_, _| {});
    plan.add("hips", Kind::Bone, &["Hips"], |_, _| {});
    plan.add("spine", Kind::Chain, &["Spine", "Chest"], |spine, _| {
        spine.tip = Some([0.0, 1.1, 0.5])
    });
    let sole = |leg: &mut ComponentDescription, side: &str, paw: Vec3| {
        let paw = paw * Vec3::new(if side == "L" { 1.0 } else { -1.0 }, 1.0, 1.0) - Vec3::Y * 0.03;
        leg.heel = Some((paw - Vec3::Z * 0.03).into());
        leg.toe = Some((paw + Vec3::Z * 0.1).into());
    };
    plan.add("hind.{}", Kind::Fold, &["Thigh.{}", "Shin.{}", "Hock.{}", "Paw.{}"], |leg, side| {
        sole(leg, side, paw)
    });
    plan.add(
        "fore.{}",
        Kind::Fold,
        &["UpperArm.{}", "Forearm.{}", "Pastern.{}", "ForePaw.{}"],
        |leg, side| {
            sole(leg, side, Vec3::new(0.15, 0.05, 0.45));
            leg.blade = Some(format!("Blade.{side}"));
        },
    );
    plan
}

pub(crate) fn dog() -> Plan {
    dog_bent(60.0, 60.0)
}

/// A shot that is edited and measured in the plain figure's space.
pub(crate) struct Puppet {
    pub(crate) variant: Variant,
    pub(crate) shot: Shot,
}

impl Puppet {
    /// An edit whose points and directions are given in the plain figure's space.
    pub(crate) fn edit(&self, frame: u32, on: &str, operation: Operation) -> Edit {
        let variant = &self.variant;
        let operation = match operation {
            Operation::MoveTo(to) => Operation::MoveTo(variant.point(to)),
            Operation::MoveBy(by) => Operation::MoveBy(variant.direction(by) * variant.length(1.0)),
            Operation::RotateBy { axis, degrees, .. } => {
                Operation::rotate_by(variant.direction(axis), degrees)
            }
            other => other,
        };
        Edit::new(frame, on, operation)
    }

    #[track_caller]
    pub(crate) fn apply(&mut self, frame: u32, on: &str, operation: Operation) -> Vec<Warning> {
        self.shot.apply(&self.edit(frame, on, operation)).unwrap()
    }

    /// The edit must be done in full.
    #[track_caller]
    pub(crate) fn exactly(&mut self, frame: u32, on: &str, operation: Operation) {
        assert_eq!(self.apply(frame, on, operation), []);
    }

    #[track_caller]
    pub(crate) fn move_to(&mut self, frame: u32, on: &str, to: impl Into<Vec3>) {
        self.exactly(frame, on, Operation::MoveTo(to.into()));
    }

    #[track_caller]
    pub(crate) fn move_by(&mut self, frame: u32, on: &str, by: impl Into<Vec3>) {
        self.exactly(frame, on, Operation::MoveBy(by.into()));
    }

    #[track_caller]
    pub(crate) fn turn(&mut self, frame: u32, on: &str, axis: impl Into<Vec3>, degrees: f32) {
        self.exactly(frame, on, Operation::rotate_by(axis, degrees));
    }

    #[track_caller]
    pub(crate) fn set(&mut self, frame: u32, on: &str, name: &str, value: f32) {
        self.exactly(frame, on, Operation::set(name, value));
    }

    #[track_caller]
    pub(crate) fn key(&mut self, frame: u32, on: &str, ease: Ease) {
        self.shot.apply(&Edit::new(frame, on, Operation::Key).with_ease(ease)).unwrap();
    }

    #[track_caller]
    pub(crate) fn space(&mut self, frame: u32, on: &str, space: &str) {
        self.exactly(frame, on, Operation::Space(space.parse::<Space>().unwrap()));
    }

    pub(crate) fn bone(&self, name: &str) -> Bone {
        self.variant.skeleton.find(name).unwrap()
    }

    /// Every bone's position.
    pub(crate) fn joints(&self, frame: f32) -> Vec<Vec3> {
        self.variant.positions(&self.shot.pose(frame))
    }

    /// One bone's position.
    pub(crate) fn at(&self, frame: f32, bone: &str) -> Vec3 {
        self.joints(frame)[self.bone(bone).index()]
    }

    /// A bone's rotation from its rest pose.
    pub(crate) fn turn_of(&self, frame: f32, bone: &str) -> Quat {
        self.variant.turn_from_rest(&self.shot.pose(frame), self.bone(bone))
    }

    /// A handle's position.
    pub(crate) fn handle(&self, frame: f32, name: &str) -> Vec3 {
        let from_origin = self.shot.evaluate(frame).handle(name).unwrap().position
            - self.variant.point(Vec3::ZERO);
        Vec3::from_array(Vec3::AXES.map(|axis| from_origin.dot(self.variant.direction(axis))))
            / self.variant.length(1.0)
    }

    /// Degrees between the segments that meet at the second of three bones.
    pub(crate) fn bend(&self, frame: f32, bones: [&str; 3]) -> f32 {
        let [one, two, three] = bones.map(|bone| self.at(frame, bone));
        (two - one).cross(three - two).length().atan2((two - one).dot(three - two)).to_degrees()
    }

    /// Plays a second of seeded motion on every bone, well off their hinges, at 30 frames a second.
    pub(crate) fn play_noise(&mut self, seed: u64) -> Clip {
        let mut random = Random::new(seed);
        let skeleton = &self.variant.skeleton;
        let track = |bone: Bone| {
            let rest = skeleton.rest()[bone.index()].rotation;
            let turns = (0..4).map(|_| rest * random.rotation(0.5)).collect();
            let mut track = Track::new(bone);
            track.rotation =
                Some(Curve::new(Interpolation::Linear, [0.0, 0.3, 0.7, 1.0], turns).unwrap());
            track
        };
        let clip = Clip::new("noise", skeleton.bones().map(track).collect());
        self.shot.set_base(Some(clip.clone()));
        clip
    }
}

#[track_caller]
pub(crate) fn assert_same(found: &[Vec3], expected: &[Vec3], tolerance: f32) {
    assert_eq!(found.len(), expected.len());
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        let off = found.distance(*expected);
        assert!(off <= tolerance, "joint {index} is at {found}, {off} from {expected}");
    }
}

#[track_caller]
pub(crate) fn assert_close(found: f32, expected: f32, tolerance: f32) {
    assert!((found - expected).abs() <= tolerance, "{found} is not {expected}");
}

pub(crate) fn degrees_between(one: Quat, other: Quat) -> f32 {
    let change = one.inverse() * other;
    2.0 * change.xyz().length().atan2(change.w.abs()).to_degrees()
}

/// The farthest that any joint goes in one of `steps` even steps.
pub(crate) fn largest_step(puppet: &Puppet, from: f32, to: f32, steps: usize) -> f32 {
    let poses: Vec<_> = (0..=steps)
        .map(|step| puppet.joints(from + (to - from) * step as f32 / steps as f32))
        .collect();
    poses
        .windows(2)
        .flat_map(|pair| pair[0].iter().zip(&pair[1]).map(|(one, other)| one.distance(*other)))
        .fold(0.0, f32::max)
}

pub(crate) fn smoothstep(t: f32) -> f32 {
    t * t * (3.0 - 2.0 * t)
}
