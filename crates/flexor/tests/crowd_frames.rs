//! Long runs of mixed calls on one batch. A batch skips the translations and scales that no character
//! has changed, and that must never show.

use flexor::crowd::{Batch, Crowd};
use flexor::ik::{Goal, TwoBone};
use flexor::{
    Bone, BoneMask, Clip, Curve, InstructionSet, Interpolation, ModelPose, Pose, PoseRead,
    PoseWrite, Quat, Skeleton, Track, Transform, Vec3,
};

use crate::figures::*;
use crate::harness::*;

/// The last place in a batch is left for a neighbour.
const WATCHED: usize = Batch::CAPACITY - 1;

struct Stage {
    /// The third set of poses has the same bones with another rest pose.
    skeletons: [Skeleton; 3],
    clip: Clip,
    mask: BoneMask,
    leg: TwoBone,
}

impl Stage {
    fn new() -> Self {
        // Mirrored rigs have negative zeros, which arithmetic tends to lose.
        let mut rest = biped().rest().to_vec();
        rest[1].translation.z = -0.0;
        rest[5].scale = Vec3::splat(1.25);
        let skeleton = biped().with_rest(&rest).unwrap();
        let taller = rest.iter().map(|local| Transform::at(local.translation * 1.1));
        let taller = skeleton.with_rest(&taller.collect::<Vec<_>>()).unwrap();

        let mut random = Random::new(3);
        let track = |bone: Bone| {
            let mut track = Track::new(bone);
            let at = rest[bone.index()];
            let curve =
                |keys: [Vec3; 2]| Curve::new(Interpolation::Linear, vec![0.0, 1.0], keys.into());
            let shifts = [[0.0, 0.0], [0.0, 0.0], [0.1, 0.1], [0.0, 0.2]][bone.index() % 4];
            track.translation = curve(shifts.map(|by| at.translation * (1.0 + by))).ok();
            track.scale = curve([at.scale * if bone.index() == 4 { 1.1 } else { 1.0 }; 2]).ok();
            let turns = vec![random.rotation(0.5), random.rotation(0.5)];
            track.rotation = Curve::new(Interpolation::Linear, vec![0.0, 1.0], turns).ok();
            track
        };
        Self {
            clip: Clip::new("", skeleton.bones().take(9).map(track).collect()),
            mask: BoneMask::none(&skeleton).with_subtree(Bone::new(1), 0.7).unwrap(),
            leg: biped_leg(&skeleton, 1).with_stretch(0.5).unwrap(),
            skeletons: [skeleton.clone(), skeleton, taller],
        }
    }

    fn together(&self, call: &Call, [batch, from, to]: [&mut Batch; 3]) {
        let weights = call.weights.into_iter();
        match call.kind {
            0..3 => batch.rest(),
            3 => batch.copy_poses(from),
            4 => batch.blend(to, weights),
            5 | 6 => batch.set_to_blend(from, to, weights),
            7 => batch.blend_masked(to, weights, &self.mask),
            8 => batch.sample(weights.map(|time| (&self.clip, time))),
            9 => batch.blend_clips(weights.map(|weight| (&self.clip, 0.3, weight))),
            10 => drop(self.leg.solve_batch(batch, weights.map(reach))),
            14 => batch.add_layer_masked(to, weights.map(|weight| weight * 0.01), &self.mask),
            _ => call.write(&mut batch.pose_mut(call.place).unwrap()),
        }
    }

    fn alone(&self, call: &Call, place: usize, pose: &mut Pose, [from, to]: [&Pose; 2]) {
        let weight = call.weights[place];
        match call.kind {
            0..3 => *pose = self.skeletons[call.sets[0]].rest_pose(),
            3 => pose.copy_pose(from),
            4 => flexor::blend(pose, to, weight),
            5 | 6 => {
                pose.copy_pose(from);
                flexor::blend(pose, to, weight);
            }
            7 => flexor::blend_masked(pose, to, weight, &self.mask),
            8 => self.clip.sample(weight, pose),
            9 => {
                let mut sampled = self.skeletons[call.sets[0]].rest_pose();
                self.clip.sample(0.3, &mut sampled);
                flexor::blend(pose, &sampled, weight);
            }
            10 => drop(self.leg.solve(pose, reach(weight))),
            14 => flexor::add_layer_masked(pose, to, weight * 0.01, &self.mask),
            _ if place == call.place => call.write(pose),
            _ => {}
        }
    }
}

/// The further ones stretch the leg.
fn reach(share: f32) -> Goal {
    Goal::at(Vec3::new(0.1, 0.5 - 0.8 * share, 0.1))
}

struct Call {
    kind: usize,
    /// Which set of poses changes, and the two that it reads.
    sets: [usize; 3],
    weights: [f32; Batch::CAPACITY],
    place: usize,
    bone: Bone,
}

impl Call {
    fn any(random: &mut Random) -> Self {
        let mut below = |count: usize| (random.between(0.0, count as f32) as usize).min(count - 1);
        let sets = [[0, 1, 1], [1, 0, 0], [0, 1, 2], [1, 2, 0], [2, 0, 1]][below(5)];
        let kind = below(15);
        let place = below(WATCHED);
        let bone = Bone::new(below(9));
        let beyond = [0.0, 0.3][below(2)];
        let weights = std::array::from_fn(|_| random.between(0.01 - beyond, 0.99 + beyond));
        Self { kind, sets, weights, place, bone }
    }

    fn write(&self, pose: &mut impl PoseWrite) {
        let mut local = pose.local(self.bone);
        match self.kind {
            11 => local.translation.y += 0.05,
            12 => local.scale *= 1.01,
            _ => local.rotation *= Quat::from_rotation_x(0.2),
        }
        pose.set_local(self.bone, local);
    }
}

/// Each watched character's pose and model matrices.
fn watched(batch: &Batch) -> Vec<(Pose, ModelPose)> {
    let mut models = vec![ModelPose::rest(batch.skeleton()); WATCHED];
    batch.update_models(&mut models);
    (0..WATCHED).map(|place| batch.pose(place).unwrap().to_pose()).zip(models).collect()
}

fn matrix_bits(model: &ModelPose) -> Vec<u32> {
    model.matrices().iter().flat_map(|matrix| matrix.to_cols_array()).map(f32::to_bits).collect()
}

#[test]
fn any_order_of_calls_agrees_with_one_character_whatever_a_neighbour_moves() {
    let stage = Stage::new();
    for set in InstructionSet::available() {
        let batch_of = |skeleton| {
            Crowd::new(skeleton, Batch::CAPACITY).with_instruction_set(set).batches()[0].clone()
        };
        let mut quiet = stage.skeletons.each_ref().map(batch_of);
        let mut disturbed = quiet.clone();
        let mut random = Random::new(8);
        for step in 0..1500 {
            let call = Call::any(&mut random);
            let before = call.sets.map(|set| watched(&quiet[set]));
            for batch in &mut disturbed {
                let mut neighbour = batch.pose_mut(WATCHED).unwrap();
                neighbour
                    .copy_pose(&vec![Transform::at([0.1, 0.2, 0.3]); neighbour.bone_count()][..]);
            }
            let [found, beside] = [&mut quiet, &mut disturbed].map(|batches| {
                let [mut from, mut to] = [1, 2].map(|read| batches[call.sets[read]].clone());
                stage.together(&call, [&mut batches[call.sets[0]], &mut from, &mut to]);
                watched(&batches[call.sets[0]])
            });
            for (place, ((pose, model), beside)) in found.iter().zip(&beside).enumerate() {
                let what = format!("call {step} of kind {}, place {place}, {set}", call.kind);
                assert!(bits(pose) == bits(&beside.0), "{what}");
                assert!(matrix_bits(model) == matrix_bits(&beside.1), "{what}");

                let mut expected = before[0][place].0.clone();
                let skeleton = &stage.skeletons[0];
                stage.alone(&call, place, &mut expected, [1, 2].map(|read| &before[read][place].0));
                let mut wanted = ModelPose::rest(skeleton);
                wanted.update(skeleton, &expected);
                for (found, wanted) in model.matrices().iter().zip(wanted.matrices()) {
                    assert!(found.abs_diff_eq(*wanted, 1e-5), "{what}: {found} is not {wanted}");
                }
            }
        }
    }
}

#[test]
fn a_huge_bone_blends_alike_whatever_a_neighbour_moves() {
    let huge = Transform::at([3e38, 0.0, 0.0]).with_scale([1e38, 1.0, 1.0]);
    let skeleton = Skeleton::new(&[None], &[huge]).unwrap();
    let bone = Bone::new(0);
    for neighbour in [huge, Transform::IDENTITY] {
        let mut crowd = Crowd::new(&skeleton, 2);
        let mut other = Crowd::new(&skeleton, 2);
        crowd.pose_mut(1).unwrap().set_local(bone, neighbour);
        other.pose_mut(0).unwrap().set_rotation(bone, Quat::from_rotation_x(1.0));
        crowd.batches_mut()[0].blend(&other.batches()[0], [0.5]);
        let halfway = crowd.pose(0).unwrap().local(bone).rotation;
        assert!(halfway.abs_diff_eq(Quat::from_rotation_x(0.5), 1e-6), "{halfway}");
    }
}
