//! Dropping the keys of one bone.

use std::sync::Arc;

use flexor::glam::{DAffine3, DMat3, DQuat, DVec3};
use flexor::{Curve, Interpolation, Keyable, Quat, Track, Transform, Vec3};

use super::plan::BonePlan;
use super::spans::kept_keys;
use crate::precise::{matrix_of, rotation_of};
use crate::short_rotation;

/// Points this many metres from each joint are kept in place too, which holds the skin and a bone's twist.
const REACH: f64 = 0.1;
/// A curve that keeps more than this part of its keys is smaller with them all, since it can then share
/// its times with other curves.
const WORTH_OWN_TIMES: f64 = 0.66;

/// A bone in the scene, as the clip has it and as the reduced clip does.
#[derive(Clone, Copy, Default)]
pub(super) struct Placed {
    exact: DAffine3,
    reduced: DAffine3,
}

/// The most that a joint, and a point within reach of one, may be displaced, in metres.
#[derive(Clone, Copy)]
struct Allowed {
    joint: f64,
    point: f64,
}

type Property<T> = fn(&mut Transform) -> &mut T;

/// One bone, with an item in each list for each time.
pub(super) struct BoneReducer<'a> {
    times: &'a Arc<[f32]>,
    parent: &'a [Placed],
    /// Where the clip has it, and the inverse of its axes there.
    exact: Vec<(DAffine3, DMat3)>,
    /// As its curves are so far.
    locals: Vec<Transform>,
    /// The joints of its group, from its own. There are equally many for each time.
    points: Vec<Vec3>,
}

impl<'a> BoneReducer<'a> {
    pub(super) fn new(
        times: &'a Arc<[f32]>,
        parent: &'a [Placed],
        track: Option<&Track>,
        rest: Transform,
    ) -> Self {
        fn at<T: Keyable>(curve: Option<&Curve<T>>, rest: T, time: f32) -> T {
            curve.map_or(rest, |curve| curve.sample(time))
        }
        let local = |&time: &f32| Transform {
            translation: at(
                track.and_then(|track| track.translation.as_ref()),
                rest.translation,
                time,
            ),
            rotation: at(track.and_then(|track| track.rotation.as_ref()), rest.rotation, time),
            scale: at(track.and_then(|track| track.scale.as_ref()), rest.scale, time),
        };
        let locals: Vec<Transform> = times.iter().map(local).collect();
        let exact =
            parent.iter().zip(&locals).map(|(parent, local)| parent.exact * matrix_of(local));
        let exact = exact.map(|exact| (exact, exact.matrix3.inverse())).collect();
        Self { times, parent, exact, locals, points: Vec::new() }
    }

    pub(super) fn reduce(
        &mut self,
        track: &mut Track,
        points: Vec<Vec3>,
        plan: BonePlan,
        distance: f64,
    ) {
        self.points = points;
        if let Some(curve) = track.rotation.as_mut().filter(|_| plan.corrects) {
            self.correct(curve);
        }
        let times = 0..self.times.len();
        let used = times.flat_map(|index| self.displacements(index, &self.locals[index]).0);
        let used = used.map(DVec3::length_squared).fold(0.0, f64::max);
        // Errors add as a random walk does, so it is the square of the distance that is dealt out. Scale
        // and translation come first, and leave some of the bone's share to its rotation.
        let allowed = |part: f64| Allowed {
            joint: (used + part * plan.share * (distance * distance - used)).sqrt(),
            point: distance,
        };
        if let Some(curve) = &mut track.scale {
            self.drop_keys(curve, |local| &mut local.scale, allowed(0.1));
        }
        if let Some(curve) = &mut track.translation {
            let part = if track.rotation.is_some() { 0.5 } else { 1.0 };
            self.drop_keys(curve, |local| &mut local.translation, allowed(part));
        }
        if let Some(curve) = &mut track.rotation {
            self.round(curve, allowed(1.0));
            self.drop_keys(curve, |local| &mut local.rotation, allowed(1.0));
        }
    }

    pub(super) fn into_placed(self) -> Vec<Placed> {
        let placed = |index: usize| Placed {
            exact: self.exact[index].0,
            reduced: self.parent[index].reduced * matrix_of(&self.locals[index]),
        };
        (0..self.times.len()).map(placed).collect()
    }

    /// Gives the bone, at every time, the rotation in the scene that the clip gives it.
    fn correct(&mut self, curve: &mut Curve<Quat>) {
        let corrected = |(parent, local): (&Placed, &Transform)| {
            let undone =
                DQuat::from_mat3(&(parent.reduced.matrix3.inverse() * parent.exact.matrix3));
            (undone * rotation_of(local)).normalize().as_quat()
        };
        let values = self.parent.iter().zip(&self.locals).map(corrected).collect();
        if let Ok(corrected) = Curve::new(Interpolation::Linear, self.times.clone(), values) {
            self.replace(curve, corrected, |local| &mut local.rotation);
        }
    }

    /// Rounds the rotations to 16 bits, if that is allowed.
    fn round(&mut self, curve: &mut Curve<Quat>, allowed: Allowed) {
        let values = curve.values().iter().copied().map(short_rotation::rounded).collect();
        let rounded = Curve::new(curve.interpolation(), curve.times(), values).ok();
        let is_allowed = |rounded: &Curve<Quat>| {
            curve.interpolation() != Interpolation::Cubic
                && self.allows(rounded, [f32::MIN, f32::MAX], |local| &mut local.rotation, allowed)
        };
        if let Some(rounded) = rounded.filter(is_allowed) {
            self.replace(curve, rounded, |local| &mut local.rotation);
        }
    }

    fn drop_keys<T: Keyable + PartialEq>(
        &mut self,
        curve: &mut Curve<T>,
        property: Property<T>,
        allowed: Allowed,
    ) {
        let (times, values) = (curve.times(), curve.values());
        if curve.interpolation() == Interpolation::Cubic {
            return;
        }
        let with_keys = |keys: &[usize]| {
            let kept_times: Vec<f32> = keys.iter().map(|&key| times[key]).collect();
            Curve::new(
                curve.interpolation(),
                kept_times,
                keys.iter().map(|&key| values[key]).collect(),
            )
        };
        let allows = |keys: &[usize], span: [f32; 2]| {
            with_keys(keys).is_ok_and(|candidate| self.allows(&candidate, span, property, allowed))
        };
        let kept = match allows(&[0], [f32::MIN, f32::MAX]) {
            true => vec![0],
            false => {
                kept_keys(times.len(), |from, to| allows(&[from, to], [times[from], times[to]]))
            }
        };
        let shares_times =
            *times == **self.times && kept.len() as f64 > WORTH_OWN_TIMES * times.len() as f64;
        if let Some(reduced) = with_keys(&kept).ok().filter(|_| !shares_times) {
            self.replace(curve, reduced, property);
        }
    }

    fn replace<T: Keyable>(&mut self, curve: &mut Curve<T>, new: Curve<T>, property: Property<T>) {
        for (local, &time) in self.locals.iter_mut().zip(self.times.iter()) {
            *property(local) = new.sample(time);
        }
        *curve = new;
    }

    /// Whether the bone may follow `candidate` at the times between `from` and `to`.
    fn allows<T: Keyable + PartialEq>(
        &self,
        candidate: &Curve<T>,
        [from, to]: [f32; 2],
        property: Property<T>,
        allowed: Allowed,
    ) -> bool {
        let first = self.times.partition_point(|&time| time <= from);
        (first..self.times.len()).take_while(|&index| self.times[index] < to).all(|index| {
            let mut local = self.locals[index];
            let value = candidate.sample(self.times[index]);
            std::mem::replace(property(&mut local), value) == value
                || self.is_within(index, &local, allowed)
        })
    }

    /// How far each joint of the group is displaced, if the bone has this transform at the time of this
    /// index. With that comes the matrix that gives how much more a point near to a joint is.
    fn displacements(
        &self,
        index: usize,
        local: &Transform,
    ) -> (impl Iterator<Item = DVec3> + use<'_>, DMat3) {
        let (exact, inverse) = self.exact[index];
        let reduced = self.parent[index].reduced * matrix_of(local);
        let shift = reduced.translation - exact.translation;
        let change = reduced.matrix3 * inverse - DMat3::IDENTITY;
        let count = self.points.len() / self.times.len();
        let offsets = self.points[index * count..][..count].iter();
        (offsets.map(move |offset| shift + change * offset.as_dvec3()), change)
    }

    fn is_within(&self, index: usize, local: &Transform, allowed: Allowed) -> bool {
        let (mut displacements, change) = self.displacements(index, local);
        // The change is a small rotation, which moves points only across its axis, and a stretch.
        let [skew, symmetric] = [change - change.transpose(), change + change.transpose()];
        let rotation = 0.5 * DVec3::new(skew.y_axis.z, skew.z_axis.x, skew.x_axis.y);
        let axis = rotation.normalize_or_zero();
        let stretch =
            0.5 * symmetric.to_cols_array().iter().map(|part| part * part).sum::<f64>().sqrt();
        displacements.all(|displaced| {
            let along = displaced.dot(axis);
            let across = (displaced - axis * along).length() + REACH * rotation.length();
            displaced.length() <= allowed.joint
                && along.hypot(across) + REACH * stretch <= allowed.point
        })
    }
}
