//! Rules 1, 2 and 6: which poses an edit leaves alone, and that it does what it says.

use flexor::{Bone, Vec3};
use flexor_rig::{Component, Edit, Mix, Operation, PinMark, Rig, Shot, Space, Warning};

use super::LAST_FRAME;
use super::edits::FRAME_STEP;
use super::figures::{limbs, positions};

/// A joint has moved if it has gone this share of the longest limb. At full reach, one rounding error
/// of a foot moves its knee by about half of that.
const MOVED: f32 = 1e-3;
/// The same for a joint that a search places.
const SEARCHED: f32 = 0.02;

pub(super) fn limb_length(rig: &Rig) -> f32 {
    limbs(rig).map(Component::size).fold(0.0, f32::max)
}

fn joints(shot: &Shot, frame: f32) -> Vec<Vec3> {
    positions(shot.rig(), &shot.pose(frame))
}

/// Says which of `bones` is not in the same place in both poses, if any is.
fn moved(rig: &Rig, old: &[Vec3], new: &[Vec3], bones: &[Bone]) -> Option<String> {
    let length = limb_length(rig);
    bones.iter().find_map(|&bone| {
        let share = old[bone.index()].distance(new[bone.index()]) / length;
        (share.is_nan() || share > MOVED)
            .then(|| format!("{} moved {share}", rig.skeleton().name(bone)))
    })
}

fn moved_at(old: &Shot, new: &Shot, frame: f32) -> Option<String> {
    // A layered limb's goal comes from a search when it is pinned, or when its reach is changed. That
    // is exact only for its end.
    let [old_channels, new_channels] = [old, new].map(|shot| shot.channels(frame));
    let is_searched = |limb: &Component| {
        let name = limb.name();
        (limb.mix() == Mix::FkOnIk && old_channels.hold(name).is_some())
            || (limb.mix() != Mix::Synced
                && old_channels.get(name, "stretch") != new_channels.get(name, "stretch"))
    };
    let [before, after] = [old, new].map(|shot| joints(shot, frame));
    let length = limb_length(old.rig());
    let mut bones: Vec<Bone> = old.rig().skeleton().bones().collect();
    for limb in limbs(old.rig()).filter(|limb| is_searched(limb)) {
        let end = limb.bones()[limb.bones().len() - 1];
        bones.retain(|&bone| {
            let skeleton = old.rig().skeleton();
            let is_inner = limb.bones().contains(&bone) || skeleton.is_below(bone, limb.bones()[0]);
            let is_inner = is_inner && bone != end && !skeleton.is_below(bone, end);
            !is_inner || before[bone.index()].distance(after[bone.index()]) > SEARCHED * length
        });
    }
    moved(old.rig(), &before, &after, &bones)
}

/// One edit, with the shot on either side of it.
pub(super) struct Step<'a> {
    pub(super) before: &'a Shot,
    pub(super) after: &'a Shot,
    pub(super) edit: &'a Edit,
    pub(super) warnings: &'a [Warning],
}

impl Step<'_> {
    pub(super) fn breach(&self) -> Option<String> {
        let mut frames = (0..=LAST_FRAME).step_by(FRAME_STEP as usize);
        let other_frames = frames.find_map(|frame| self.other_frame_moves(frame));
        other_frames.or_else(|| self.keying_moves()).or_else(|| self.falls_short_in_silence())
    }

    fn edited(&self) -> Option<&Component> {
        let is_edited = |one: &&Component| {
            one.name() == self.edit.on || one.handles().iter().any(|own| own.path() == self.edit.on)
        };
        self.before.rig().components().iter().find(is_edited)
    }

    fn other_frame_moves(&self, frame: u32) -> Option<String> {
        if frame == self.edit.frame || self.edit.operation == Operation::MoveKey(frame) {
            return None;
        }
        let rig = self.before.rig();
        let keyed: Vec<&Component> =
            rig.components().iter().filter(|one| is_keyed(self.before, one, frame)).collect();
        if keyed.is_empty() {
            return None;
        }
        let [old, new] = [self.before, self.after].map(|shot| joints(shot, frame as f32));
        keyed.into_iter().find_map(|component| {
            let breach = moved(rig, &old, &new, component.bones())?;
            let leaders = leaders(self.before, component, frame as f32);
            let is_held = |leader: &&Component| {
                let is_never_keyed = self.after.key_marks(leader.name()).is_empty()
                    && self.before.key_marks(leader.name()).is_empty();
                is_never_keyed || is_keyed(self.before, leader, frame)
            };
            // A pull keys the body for the limb that is dragged, so that limb's own key is enough.
            let is_pulled = self.edit.pull
                && !self.edit.on.ends_with("pole")
                && self.edited().is_some_and(|one| std::ptr::eq(one, component));
            let is_promised = (is_pulled || leaders.iter().all(is_held))
                && !leaders.iter().any(|leader| self.pins(leader, frame));
            is_promised.then(|| format!("rule 1: at frame {frame}, {breach}"))
        })
    }

    /// Whether the edit places a pin that holds `frame`: it is on its first frame, or moves an end.
    fn pins(&self, component: &Component, frame: u32) -> bool {
        let is_placed = |pin: &PinMark| {
            let ends = [*pin.frames.start(), *pin.frames.end()];
            ends[0] == self.edit.frame
                || ends.map(Operation::MoveKey).contains(&self.edit.operation)
        };
        let pins = self.after.pin_marks(component.name());
        pins.iter().any(|pin| pin.frames.contains(&frame) && is_placed(pin))
    }

    fn keying_moves(&self) -> Option<String> {
        let frame = self.edit.frame as f32;
        let keeps_pose = match &self.edit.operation {
            Operation::Key | Operation::Space(_) => true,
            // With `stretch`, a limb may get to a pin that was out of its reach.
            Operation::Set(changes)
                if changes.contains_key("stretch")
                    && self.before.channels(frame).hold(&self.edit.on).is_some() =>
            {
                false
            }
            Operation::Set(changes) => changes
                .keys()
                .all(|name| ["path", "pole_hold", "softness", "stretch"].contains(&&**name)),
            _ => false,
        };
        let breach = keeps_pose.then(|| moved_at(self.before, self.after, frame))?;
        breach.map(|breach| format!("rule 2: {breach}")).or_else(|| self.switch_stays())
    }

    fn switch_stays(&self) -> Option<String> {
        let Operation::Space(new_space) = &self.edit.operation else { return None };
        let Edit { frame, on, .. } = self.edit;
        let space = self.before.channels(*frame as f32).space(on).filter(|old| old != new_space)?;
        let back = Edit::new(*frame, on, Operation::Space(space)).with_ease(self.edit.ease);
        // A switch also makes a key, which stays.
        let path = self.before.channels(*frame as f32).get(on, "path");
        let key = path.map_or(Operation::Key, |path| Operation::set("path", path));
        let mut keyed = self.before.clone();
        keyed.apply(&Edit::new(*frame, on, key).with_ease(self.edit.ease)).ok()?;
        let mut undone = self.after.clone();
        undone.apply(&back).ok()?;
        let breach = (0..=LAST_FRAME).step_by(3).find_map(|frame| {
            let [old, new] = [&keyed, &undone].map(|shot| joints(shot, frame as f32));
            moved(keyed.rig(), &old, &new, self.edited()?.bones())
                .map(|breach| format!("{frame}, {breach}"))
        });
        breach.map(|breach| format!("rule 2: after switching back, at frame {breach}"))
    }

    fn falls_short_in_silence(&self) -> Option<String> {
        let Edit { frame, on, operation, .. } = self.edit;
        let is_said = |warning: &Warning| warning.on == *on && warning.frame == *frame;
        let target = match *operation {
            Operation::MoveTo(target) => target,
            Operation::MoveBy(shift) => {
                self.before.evaluate(*frame as f32).handle(on)?.position + shift
            }
            _ => return None,
        };
        let reached = self.after.evaluate(*frame as f32).handle(on)?.position;
        let miss = reached.distance(target) / limb_length(self.before.rig());
        (miss > MOVED && !self.warnings.iter().any(is_said))
            .then(|| format!("rule 6: missed by {miss}"))
    }
}

fn is_keyed(shot: &Shot, component: &Component, frame: u32) -> bool {
    shot.key_marks(component.name()).iter().any(|key| key.frame == frame && key.fk && key.ik)
}

/// A component, and all that it hangs from, follows or is pinned to at a frame.
pub(super) fn leaders<'a>(
    shot: &'a Shot,
    component: &'a Component,
    frame: f32,
) -> Vec<&'a Component> {
    let rig = shot.rig();
    let skeleton = rig.skeleton();
    let parents = rig.anatomy().parents(skeleton);
    let upward = |bone: Bone| std::iter::successors(Some(bone), |bone| parents[bone.index()]);
    let instants = [frame - 0.01, frame].map(|frame| shot.channels(frame));
    let mut leaders = vec![component];
    let mut next = 0;
    while let Some(&follower) = leaders.get(next) {
        next += 1;
        let mut bones = vec![follower.bones()[0]];
        for channels in &instants {
            bones.extend(channels.hold(follower.name()).and_then(|hold| hold.to));
            bones.extend(match channels.space(follower.name()) {
                Some(Space::Bone(name)) => skeleton.find(&name),
                Some(Space::Hips) => rig.hips().map(|hips| hips.bones()[0]),
                _ => None,
            });
        }
        for leader in rig.components() {
            let carries =
                |&own: &Bone| bones.iter().any(|&bone| upward(bone).any(|above| above == own));
            if leader.bones().iter().any(carries)
                && !leaders.iter().any(|one| std::ptr::eq(*one, leader))
            {
                leaders.push(leader);
            }
        }
    }
    leaders
}

/// Rule 2 for the frame rate and for Loop.
pub(super) fn switch_breach(shot: &Shot) -> Option<String> {
    let mut switched = shot.clone();
    for fps in [24.0, 7.0, 119.88, 30.0] {
        switched.set_fps(fps).unwrap();
        let bones: Vec<Bone> = shot.rig().skeleton().bones().collect();
        for frame in (0..LAST_FRAME).step_by(5).map(|frame| frame as f32 + 0.5) {
            let new = joints(&switched, frame * fps / 30.0);
            if let Some(breach) = moved(shot.rig(), &joints(shot, frame), &new, &bones) {
                return Some(format!("rule 2: at {fps} fps, frame {frame}: {breach}"));
            }
        }
    }
    if switched.set_looping(true).is_ok() && switched.keys() != shot.keys() {
        return Some("rule 2: a change of rate and back, or a loop, rewrote keys".to_owned());
    }
    switched.set_looping(false).unwrap();
    let differs = |frame: &u32| switched.pose(*frame as f32) != shot.pose(*frame as f32);
    (0..=LAST_FRAME).find(differs).map(|frame| format!("rule 2: a loop changed frame {frame}"))
}
