//! One clip as BVH.
//!
//! BVH has no rest rotations and no scale. So each joint is given the scene's axes at rest, and is
//! written by how far it has turned from there. Readers disagree on whether position channels add to
//! a joint's offset or replace it. They agree where the offset is zero, so a joint has one or the other.

use std::fmt::Write;

use flexor::glam::{DQuat, DVec3};
use flexor::{Bone, Clip, Skeleton};
use flexor_character::Character;

use super::converted::{Converted, naming};
use super::euler::{self, Order};
use super::instants::{self, Instant};
use super::names::Names;
use crate::ImportSettings;
use crate::error::{Error, Result};
use crate::precise::{ScenePose, extent, pose_at};

/// The channels `Zrotation Xrotation Yrotation`, of which the last is applied first.
const ORDER: Order = [1, 0, 2];
/// A joint whose offset changes by less than this part of the figure's size gets no position channels.
const STILL: f64 = 5e-6;
/// A bone whose size changes by more than this part of itself is named in a warning.
const SCALED: f64 = 1e-3;
/// Deeper joints are indented no further, so that the text grows evenly with the skeleton.
const MOST_TABS: usize = 32;

/// `skeleton` is the character's in the rest pose that is written. `capture` is how it was read if it
/// came from BVH, and then it keeps that file's unit, up axis and zero pose.
pub(crate) fn write(
    character: &Character,
    skeleton: &Skeleton,
    clip: &Clip,
    capture: Option<&ImportSettings>,
) -> Result<Converted> {
    let frames = instants::frames(clip, skeleton.bone_count())?;
    let mut layout = Layout::new(character, skeleton, clip, capture)?;
    let scaled = layout.measure_offsets(clip, &frames);
    let mut names =
        Names::new(|c| !(c.is_whitespace() || c.is_control() || "{}\u{feff}".contains(c)));
    let mut text = layout.hierarchy(&mut names);
    let frame_time = (1.0 / instants::frame_rate(clip)) as f32;
    let _ = writeln!(text, "MOTION\nFrames: {}\nFrame Time: {frame_time}", frames.len());
    layout.motion(clip, &frames, &mut text);

    let renamed = "a BVH name is one word and differs from all others, so these are changed:";
    let warnings = [
        naming(renamed, &names.changed),
        naming("BVH has no scale: joints keep their places, but the clip also resizes", scaled),
        naming("BVH moves only joints, and leaves out the curves", clip.named_curves().keys()),
    ];
    Ok(Converted { bytes: text.into_bytes(), warnings: warnings.into_iter().flatten().collect() })
}

/// A joint or an end site. Each is followed by all that is below it.
struct Joint {
    /// `None` for a root that is added, since BVH has only one.
    bone: Option<Bone>,
    parent: Option<usize>,
    /// Undoes the bone's rotation in the zero pose.
    from_zero_pose: DQuat,
    /// From its parent on the first frame, in the file's unit.
    offset: DVec3,
    /// Whether its offset changes.
    slides: bool,
    is_end_site: bool,
}

struct Layout<'a> {
    skeleton: &'a Skeleton,
    joints: Vec<Joint>,
    rest: ScenePose,
    /// From the scene's axes to the file's.
    to_file: DQuat,
    /// The file's unit, in metres.
    unit: f64,
    /// The figure's size, in that unit.
    size: f64,
    /// A capture has its own already.
    adds_end_sites: bool,
}

impl<'a> Layout<'a> {
    fn new(
        character: &Character,
        skeleton: &'a Skeleton,
        clip: &Clip,
        capture: Option<&ImportSettings>,
    ) -> Result<Self> {
        let rest = ScenePose::new(skeleton, skeleton.rest());
        let up = capture.and_then(|import| import.up);
        let to_file =
            up.map_or(DQuat::IDENTITY, |up| up.to_y_up().as_dquat().normalize().inverse());
        let unit = capture.and_then(|import| import.unit).unwrap_or(1.0);
        let is_kept = kept_bones(character, skeleton, clip);
        let kept_parent = |bone: Bone| skeleton.parent(bone).filter(|above| is_kept[above.index()]);
        let kept = || skeleton.order().iter().copied().filter(|bone| is_kept[bone.index()]);
        let roots = kept().filter(|&bone| kept_parent(bone).is_none()).count();
        if roots == 0 {
            return Err(Error::invalid("the character has no node to write"));
        }

        let plain = |bone, parent| Joint {
            bone,
            parent,
            from_zero_pose: DQuat::IDENTITY,
            offset: DVec3::ZERO,
            slides: parent.is_none(),
            is_end_site: false,
        };
        let mut joints = Vec::from_iter((roots > 1).then(|| plain(None, None)));
        let added_root = (roots > 1).then_some(0);
        let mut joint_of = vec![None; skeleton.bone_count()];
        for bone in kept() {
            let parent = kept_parent(bone).and_then(|above| joint_of[above.index()]);
            let mut joint = plain(Some(bone), parent.or(added_root));
            if capture.is_some() {
                joint.is_end_site = was_end_site(skeleton, bone);
            } else {
                joint.from_zero_pose = rest.rotation(bone).inverse();
            }
            joint_of[bone.index()] = Some(joints.len());
            joints.push(joint);
        }
        let size = extent(kept().map(|bone| rest.position(bone))) / unit;
        Ok(Self { skeleton, joints, rest, to_file, unit, size, adds_end_sites: capture.is_none() })
    }

    /// Each joint's offset and rotation in its parent.
    fn locals(&self, scene: &ScenePose) -> Vec<(DVec3, DQuat)> {
        let in_file = |joint: &Joint| match joint.bone {
            Some(bone) => (
                self.to_file * scene.position(bone) / self.unit,
                self.to_file * scene.rotation(bone) * joint.from_zero_pose,
            ),
            None => (DVec3::ZERO, DQuat::IDENTITY),
        };
        let placed: Vec<_> = self.joints.iter().map(in_file).collect();
        let in_parent = |(joint, &(position, rotation)): (&Joint, &(DVec3, DQuat))| {
            let Some((origin, axes)) = joint.parent.map(|parent| placed[parent]) else {
                return (position, rotation);
            };
            (axes.inverse() * (position - origin), axes.inverse() * rotation)
        };
        self.joints.iter().zip(&placed).map(in_parent).collect()
    }

    fn scene_at(&self, clip: &Clip, frame: &Instant) -> ScenePose {
        ScenePose::new(self.skeleton, &pose_at(self.skeleton, clip, frame.sampled_at))
    }

    /// Finds each joint's offset, and whether it stays. Returns the names of the bones that change size.
    fn measure_offsets(&mut self, clip: &Clip, frames: &[Instant]) -> Vec<&'a str> {
        let mut is_scaled = vec![false; self.joints.len()];
        for (index, frame) in frames.iter().enumerate() {
            let scene = self.scene_at(clip, frame);
            let locals = self.locals(&scene);
            for (number, (joint, (offset, _))) in self.joints.iter_mut().zip(locals).enumerate() {
                if index == 0 {
                    joint.offset = offset;
                }
                joint.slides |= offset.distance(joint.offset) > STILL * self.size;
                joint.is_end_site &= !joint.slides;
                if let Some(bone) = joint.bone {
                    let [now, at_rest] = [&scene, &self.rest].map(|pose| axis_lengths(pose, bone));
                    is_scaled[number] |= (now - at_rest).abs().cmpgt(at_rest * SCALED).any();
                }
            }
        }
        let scaled = self.joints.iter().zip(is_scaled).filter(|(_, is_scaled)| *is_scaled);
        scaled.filter_map(|(joint, _)| Some(self.skeleton.name(joint.bone?))).collect()
    }

    /// How many decimals a length needs, to be good to a ten-millionth of the figure's size.
    fn decimals(&self) -> usize {
        (7.0 - self.size.log10()).clamp(4.0, 12.0) as usize
    }

    fn hierarchy(&self, names: &mut Names) -> String {
        let mut text = "HIERARCHY\n".to_owned();
        let tabs = |depth: usize| "\t".repeat(depth.min(MOST_TABS));
        let numbers = |offset: DVec3| {
            let mut text = String::new();
            offset.to_array().into_iter().for_each(|part| push(&mut text, part, self.decimals()));
            text.trim_end().to_owned()
        };
        let end_site = |depth: usize, offset: DVec3| {
            let (tabs, offset) = (tabs(depth), numbers(offset));
            format!("{tabs}End Site\n{tabs}{{\n{tabs}\tOFFSET {offset}\n{tabs}}}\n")
        };
        let mut open: Vec<usize> = Vec::new();
        for (index, joint) in self.joints.iter().enumerate() {
            let next_parent = self.joints.get(index + 1).and_then(|next| next.parent);
            if joint.is_end_site {
                text += &end_site(open.len(), joint.offset);
            } else {
                let name = match joint.bone {
                    Some(bone) => {
                        names.give(self.skeleton.given_name(bone), &format!("node{}", bone.index()))
                    }
                    None => names.give("", "BvhRoot"),
                };
                let word = if joint.parent.is_none() { "ROOT" } else { "JOINT" };
                let (offset, channels) = match joint.slides {
                    true => (numbers(DVec3::ZERO), "6 Xposition Yposition Zposition"),
                    false => (numbers(joint.offset), "3"),
                };
                let tabs = tabs(open.len());
                let _ = writeln!(text, "{tabs}{word} {name}\n{tabs}{{\n{tabs}\tOFFSET {offset}");
                let _ = writeln!(text, "{tabs}\tCHANNELS {channels} Zrotation Xrotation Yrotation");
                open.push(index);
                if next_parent != Some(index) && self.adds_end_sites {
                    // Nothing says where the last bone ends, so it runs on a little.
                    let way = joint.offset.try_normalize().unwrap_or(DVec3::Y);
                    let length = (0.5 * joint.offset.length()).min(0.1 * self.size);
                    text += &end_site(open.len(), way * length);
                }
            }
            while open.pop_if(|last| Some(*last) != next_parent).is_some() {
                let _ = writeln!(text, "{}}}", tabs(open.len()));
            }
        }
        text
    }

    fn motion(&self, clip: &Clip, frames: &[Instant], text: &mut String) {
        let decimals = self.decimals();
        let mut angles = vec![DVec3::ZERO; self.joints.len()];
        for frame in frames {
            let locals = self.locals(&self.scene_at(clip, frame));
            for ((joint, (offset, rotation)), last) in
                self.joints.iter().zip(locals).zip(&mut angles)
            {
                if joint.is_end_site {
                    continue;
                }
                if joint.slides {
                    offset.to_array().into_iter().for_each(|part| push(text, part, decimals));
                }
                *last = euler::degrees_near(rotation, ORDER, *last);
                [last.z, last.x, last.y].into_iter().for_each(|degrees| push(text, degrees, 5));
            }
            text.pop();
            text.push('\n');
        }
    }
}

fn axis_lengths(pose: &ScenePose, bone: Bone) -> DVec3 {
    let axes = pose.matrices[bone.index()].matrix3;
    DVec3::new(axes.x_axis.length(), axes.y_axis.length(), axes.z_axis.length())
}

/// Adds a number with no zeros at its end, and a space.
fn push(text: &mut String, number: f64, decimals: usize) {
    let scale = 10_f64.powi(decimals as i32);
    // Adding zero takes the sign off a negative one.
    let _ = write!(text, "{} ", (number * scale).round() / scale + 0.0);
}

/// Whether the BVH reader made this bone of an `End Site`.
fn was_end_site(skeleton: &Skeleton, bone: Bone) -> bool {
    skeleton.parent(bone).is_some_and(|parent| {
        skeleton.children(bone).is_empty()
            && skeleton.given_name(bone).strip_suffix("_end") == Some(skeleton.given_name(parent))
    })
}

/// For each node, whether it is written: the skins' joints, what else the clip moves, and all between
/// them. With no skin, meshes hang on the bones and every node counts. What is above them all is left out.
fn kept_bones(character: &Character, skeleton: &Skeleton, clip: &Clip) -> Vec<bool> {
    let count = skeleton.bone_count();
    let mut is_joint = vec![character.skins.is_empty(); count];
    for joint in character.skins.iter().flat_map(|skin| skin.joints()) {
        is_joint[joint.index()] = true;
    }
    let mut is_wanted = is_joint.clone();
    let mut has_mesh = vec![false; count];
    character.meshes.iter().for_each(|mesh| has_mesh[mesh.bone.index()] = true);
    let mut is_skinned = vec![false; count];
    let skinned = character.meshes.iter().filter(|mesh| mesh.skin.is_some());
    skinned.for_each(|mesh| is_skinned[mesh.bone.index()] = true);
    for bone in clip.tracks().iter().map(|track| track.bone.index()).filter(|&bone| bone < count) {
        is_wanted[bone] |= !is_skinned[bone];
    }
    // Bare nodes below a joint mark the ends of bones, and places to hold things.
    let mut is_in_body = is_joint.clone();
    for &bone in skeleton.order() {
        let is_below = skeleton.parent(bone).is_some_and(|parent| is_in_body[parent.index()]);
        is_in_body[bone.index()] |= is_below;
        is_wanted[bone.index()] |= is_below && !has_mesh[bone.index()];
    }
    let mut branches = vec![0_usize; count];
    for &bone in skeleton.order().iter().rev() {
        is_wanted[bone.index()] |= branches[bone.index()] > 0;
        if let Some(parent) = skeleton.parent(bone).filter(|_| is_wanted[bone.index()]) {
            branches[parent.index()] += 1;
        }
    }
    for &bone in skeleton.order() {
        let is_top = skeleton.parent(bone).is_none_or(|parent| !is_wanted[parent.index()]);
        if is_top && !is_joint[bone.index()] && branches[bone.index()] == 1 {
            is_wanted[bone.index()] = false;
        }
    }
    is_wanted
}
