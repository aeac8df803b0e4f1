//! Gathers poses into curves, starting each when its property first leaves rest.

use std::sync::Arc;

use flexor::{Bone, Clip, Curve, Interpolation, Keyable, Quat, Track, Transform, Vec3};

use super::Shot;

/// A run of frames.
pub(super) struct Recorder<'a> {
    rest: &'a [Transform],
    bones: Vec<Properties>,
    recorded: usize,
}

#[derive(Clone, Default)]
struct Properties {
    translation: Property<Vec3>,
    rotation: Property<Quat>,
    scale: Property<Vec3>,
}

/// `None` while it has been at rest on every frame.
#[derive(Clone, Default)]
struct Property<T>(Option<Vec<T>>);

impl<'a> Recorder<'a> {
    pub(super) fn new(shot: &'a Shot) -> Self {
        let rest = shot.rig.skeleton().rest();
        let mut bones = vec![Properties::default(); rest.len()];
        for track in shot.base().map_or(&[][..], Clip::tracks) {
            if let Some(bone) = bones.get_mut(track.bone.index()) {
                bone.translation.0 = track.translation.as_ref().map(|_| Vec::new());
                bone.rotation.0 = track.rotation.as_ref().map(|_| Vec::new());
                bone.scale.0 = track.scale.as_ref().map(|_| Vec::new());
            }
        }
        // A clip with no curves has no length, and is not valid glTF.
        let carrier = shot
            .rig
            .hips()
            .or(shot.rig.components().first())
            .map_or(0, |component| component.bones()[0].index());
        if let Some(bone) = bones.get_mut(carrier) {
            bone.rotation.0.get_or_insert_default();
        }
        Self { rest, bones, recorded: 0 }
    }

    pub(super) fn record(&mut self, poses: &[&[Transform]]) {
        for (index, (bone, rest)) in self.bones.iter_mut().zip(self.rest).enumerate() {
            let locals = || poses.iter().map(|pose| &pose[index]);
            let mut moved = [false; 3];
            for local in locals() {
                moved[0] |= differ(local.translation, rest.translation);
                moved[1] |= local.rotation != rest.rotation;
                moved[2] |= differ(local.scale, rest.scale);
            }
            if let Some(keys) = bone.translation.keys(moved[0], rest.translation, self.recorded) {
                keys.extend(locals().map(|local| local.translation));
            }
            if let Some(keys) = bone.rotation.keys(moved[1], rest.rotation, self.recorded) {
                keys.extend(locals().map(|local| local.rotation));
            }
            if let Some(keys) = bone.scale.keys(moved[2], rest.scale, self.recorded) {
                keys.extend(locals().map(|local| local.scale));
            }
        }
        self.recorded += poses.len();
    }

    /// Adds the run that follows this one.
    pub(super) fn append(&mut self, next: Self) {
        let counts = [self.recorded, next.recorded];
        for ((bone, more), rest) in self.bones.iter_mut().zip(next.bones).zip(self.rest) {
            bone.translation.append(more.translation, rest.translation, counts);
            bone.rotation.append(more.rotation, rest.rotation, counts);
            bone.scale.append(more.scale, rest.scale, counts);
        }
        self.recorded += next.recorded;
    }

    pub(super) fn into_tracks(self, times: &Arc<[f32]>) -> Result<Vec<Track>, flexor::Error> {
        let mut tracks = Vec::new();
        for (index, mut bone) in self.bones.into_iter().enumerate() {
            if let Some(rotations) = &mut bone.rotation.0 {
                for key in 1..rotations.len() {
                    if rotations[key].dot(rotations[key - 1]) < 0.0 {
                        rotations[key] = -rotations[key];
                    }
                }
            }
            let mut track = Track::new(Bone::new(index));
            track.translation = bone.translation.into_curve(times)?;
            track.rotation = bone.rotation.into_curve(times)?;
            track.scale = bone.scale.into_curve(times)?;
            if track.key_times().next().is_some() {
                tracks.push(track);
            }
        }
        Ok(tracks)
    }
}

/// As `!=`, but with no branch.
#[inline]
fn differ(one: Vec3, other: Vec3) -> bool {
    one.to_vec3a().cmpne(other.to_vec3a()).any()
}

impl<T: Keyable> Property<T> {
    /// The keys so far, if it has any or now `moves` and so needs them.
    fn keys(&mut self, moves: bool, rest: T, recorded: usize) -> Option<&mut Vec<T>> {
        if moves && self.0.is_none() {
            self.0 = Some(vec![rest; recorded]);
        }
        self.0.as_mut()
    }

    fn append(&mut self, next: Self, rest: T, [recorded, added]: [usize; 2]) {
        if let Some(keys) = self.keys(next.0.is_some(), rest, recorded) {
            keys.extend(next.0.unwrap_or_default());
            keys.resize(recorded + added, rest);
        }
    }

    fn into_curve(self, times: &Arc<[f32]>) -> Result<Option<Curve<T>>, flexor::Error> {
        let curve = |mut keys: Vec<T>| {
            keys.shrink_to_fit();
            Curve::new(Interpolation::Linear, times.clone(), keys)
        };
        self.0.map(curve).transpose()
    }
}
