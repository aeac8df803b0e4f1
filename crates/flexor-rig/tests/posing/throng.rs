//! Seeded characters for one rig, posed both as a crowd and one at a time.

use flexor::crowd::Crowd;
use flexor::{InstructionSet, ModelPose, Pose, PoseWrite, Vec3};
use flexor_rig::{Channels, Component, Hold, Kind, Pivot, Rig, Role, Scratch, Space, Unit};

use crate::harness::Random;

/// Each character is a base pose and channels.
pub(crate) struct Throng {
    pub(crate) rig: Rig,
    pub(crate) characters: Vec<(Pose, Channels)>,
}

fn chance(random: &mut Random, share: f32) -> bool {
    random.between(0.0, 1.0) < share
}

fn pick<T: Clone>(random: &mut Random, items: &[T]) -> T {
    items[(random.between(0.0, items.len() as f32) as usize).min(items.len() - 1)].clone()
}

/// Sets a component's channels to any values that keep every scale even.
fn randomize(channels: &mut Channels, component: &Component, random: &mut Random) {
    let scale = if chance(random, 0.2) { random.between(0.8, 1.25) } else { 1.0 };
    let end = format!("{}.length", component.end_handle().name());
    // A limb with no hand or foot can lengthen its last segment only by scaling it.
    let last_joint = component.handles().get(component.bones().len() - 1);
    let is_limb = matches!(component.kind(), Kind::Limb | Kind::Fold);
    let to_tip =
        last_joint.filter(|joint| is_limb && joint.path() != component.end_handle().path());
    let scales_tip = |name: &str| {
        to_tip.is_some_and(|joint| name == "stretch" || name == format!("{}.length", joint.name()))
    };
    for channel in component.channels().iter().filter(|channel| !scales_tip(channel.name())) {
        let value = match (channel.name(), channel.unit()) {
            (name, _) if name.starts_with("scale.") => scale,
            (name, _) if name.contains("thickness") || name == end || chance(random, 0.3) => {
                continue;
            }
            (name, _) if name.ends_with(".length") => random.between(0.9, 1.2),
            ("softness" | "fk.overreach", _) => random.between(0.0, 0.15),
            (name, _) if name.ends_with(".slack") => pick(random, &[0.0, 10.0, 180.0]),
            ("pitch", _) => random.between(-0.5, 0.5),
            ("roll", _) => random.between(-30.0, 70.0),
            ("curl", _) => random.between(-10.0, 20.0),
            (_, Unit::Degrees) => random.between(-30.0, 30.0),
            (_, Unit::Length) => random.between(-0.15, 0.15) * component.size(),
            _ => pick(random, &[0.0, 1.0, 0.4]),
        };
        channels.set(component.name(), channel.name(), value).unwrap();
    }
}

/// Perhaps another space, and perhaps a pin near where the end is, unless they would make a cycle.
fn add_space_and_pin(
    rig: &Rig,
    base: &Pose,
    channels: &mut Channels,
    component: &Component,
    random: &mut Random,
) {
    let name = component.name();
    let mut changed = channels.clone();
    let bones: Vec<_> = rig.components().iter().flat_map(Component::bones).copied().collect();
    let is_root = component.role() == Role::Root;
    let bone = pick(random, &bones);
    if chance(random, 0.4) && !is_root {
        let on_bone = Space::Bone(rig.skeleton().name(bone).to_owned());
        let hips = if rig.hips().is_some() { Space::Hips } else { Space::World };
        changed
            .set_space(name, &pick(random, &[Space::World, Space::Parent, hips, on_bone]))
            .unwrap();
    }
    if chance(random, 0.25) {
        let posed = channels.evaluate(base).unwrap();
        let end = posed.handle(component.end_handle().path()).unwrap();
        let position = end.position + random.direction() * 0.1 * component.size();
        let mut hold = Hold::new(position, random.rotation(0.4) * end.rotation);
        if chance(random, 0.5) && !is_root {
            let position = posed.model()[bone].inverse().transform_point3(position);
            let rotation = posed.model().rotation(bone).inverse() * hold.rotation;
            hold = Hold::new(position, rotation).with_to(bone);
        }
        let hold = hold
            .with_pivot(pick(
                random,
                &[Pivot::End, Pivot::End, Pivot::Heel, Pivot::Ball, Pivot::Toe],
            ))
            .with_turns(chance(random, 0.2))
            .with_weight(pick(random, &[1.0, 0.6]));
        changed.set_hold(name, Some(hold)).unwrap();
    }
    if changed.evaluate(base).is_ok() {
        *channels = changed;
    }
}

impl Throng {
    /// Each stands as `base` says with every bone turned a little, and has some components' channels set at random.
    pub(crate) fn new(rig: &Rig, count: usize, seed: u64, base: impl Fn(usize) -> Pose) -> Self {
        let mut random = Random::new(seed);
        let character = |index: usize| {
            let random = &mut random;
            let mut base = base(index);
            let mut channels = Channels::new(rig);
            for bone in rig.components().iter().flat_map(Component::bones) {
                base[*bone].rotation *= random.rotation(0.3);
            }
            let owner = pick(random, &rig.components()[1..]);
            let bone = pick(random, owner.bones());
            let as_bone = rig.component(&format!("bone:{}", rig.skeleton().name(bone)));
            let busy = pick(random, &[0.15, 0.5, 1.0]);
            for component in rig.components().iter().chain(as_bone) {
                if chance(random, busy) {
                    randomize(&mut channels, component, random);
                    add_space_and_pin(rig, &base, &mut channels, component, random);
                }
            }
            (base, channels)
        };
        Self { rig: rig.clone(), characters: (0..count).map(character).collect() }
    }

    pub(crate) fn at_rest(rig: &Rig, count: usize, seed: u64) -> Self {
        Self::new(rig, count, seed, |_| rig.skeleton().rest_pose())
    }

    pub(crate) fn crowd(&self) -> Crowd {
        let mut crowd = Crowd::new(self.rig.skeleton(), self.characters.len());
        for (index, (base, _)) in self.characters.iter().enumerate() {
            crowd.pose_mut(index).unwrap().copy_pose(base);
        }
        crowd
    }

    pub(crate) fn evaluate(&self, crowd: &mut Crowd, scratch: &mut Scratch) {
        for batch in crowd.batches_mut() {
            let channels = self.characters[batch.characters()].iter().map(|(_, channels)| channels);
            self.rig.evaluate_batch(batch, channels, scratch).unwrap();
        }
    }

    /// Every pose, and how many were evaluated alone.
    pub(crate) fn poses(&self, instructions: InstructionSet) -> (Vec<Pose>, u64) {
        let mut crowd = self.crowd().with_instruction_set(instructions);
        let mut scratch = Scratch::new();
        self.evaluate(&mut crowd, &mut scratch);
        let poses = (0..crowd.len()).map(|index| crowd.pose(index).unwrap().to_pose());
        (poses.collect(), scratch.evaluated_alone())
    }

    /// For each character, how far the crowd's worst bone is from that of [`Channels::evaluate`]: in
    /// sizes of the largest component, or in radians. They are sorted.
    pub(crate) fn errors(&self, poses: &[Pose]) -> Vec<f32> {
        let size = self.rig.components().iter().map(Component::size).fold(0.0, f32::max);
        let error = |(pose, (base, channels)): (&Pose, &(Pose, Channels))| {
            let found = ModelPose::new(self.rig.skeleton(), pose);
            let expected = channels.evaluate(base).unwrap();
            let bones = found.matrices().iter().zip(expected.model().matrices());
            let errors = bones.flat_map(|(found, expected)| {
                let axes = Vec3::AXES.map(|axis| {
                    let expected = expected.transform_vector3(axis);
                    found.transform_vector3(axis).distance(expected) / expected.length().max(1e-9)
                });
                axes.into_iter().chain([found.translation.distance(expected.translation) / size])
            });
            errors.map(f32::abs).max_by(f32::total_cmp).unwrap()
        };
        let mut errors: Vec<f32> = poses.iter().zip(&self.characters).map(error).collect();
        errors.sort_by(f32::total_cmp);
        errors
    }
}
