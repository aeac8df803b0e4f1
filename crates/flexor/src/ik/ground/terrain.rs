//! Casting the program's rays, to find the ground under a point or under a whole foot.
//!
//! A *slope* is the level part of the ground's normal, scaled so that the normal's upward part is
//! one. It points downhill, and its length is the tangent of the ground's angle. Slopes can be
//! averaged and scaled, which unit normals cannot.

use glam::Vec3;

use super::leg::LegPose;
use super::sole::Footprint;
use super::{GroundingSettings, Hit, Probe};
use crate::wide::{Lane, V3};

/// A hit may be past either end of its ray by this fraction of the ray, for rounding.
const PAST_RAY: f32 = 1e-5;
/// A foot within this fraction of its leg's length of every hip stands where the body does.
const UNDER_BODY: f32 = 0.35;

/// A plane of the ground. Heights are above the animation's floor.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Ground {
    /// The height is that under this point.
    pub(super) at: Vec3,
    pub(super) height: f32,
    pub(super) slope: Vec3,
}

impl Ground {
    pub(super) fn height_under(&self, point: Vec3) -> f32 {
        self.height + self.slope.dot(self.at - point)
    }

    /// How far `other` is above this plane, leaving out what the slope of either explains. It is 0
    /// along a ramp, and over a crest or a dip.
    pub(super) fn step_to(&self, other: &Self) -> f32 {
        let there = other.height - self.height_under(other.at);
        let here = other.height_under(self.at) - self.height;
        there.min(here).max(0.0) + there.max(here).min(0.0)
    }
}

/// What is under a whole foot.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Footing {
    /// The highest plane, given at the ankle.
    pub(super) ground: Ground,
    /// The height of the highest hit.
    pub(super) top: f32,
    /// Level, and from the foot's higher corners toward its lower ones. It is 0 if all are alike.
    pub(super) downhill: Vec3,
}

/// The ground round one leg, on one frame.
pub(super) struct Terrain<'a> {
    pub(super) rays: Rays<'a>,
    pub(super) query: &'a mut dyn FnMut(Probe) -> Option<Hit>,
    /// The height of the lowest hit that was above the start of its ray, if any was.
    pub(super) too_high: Option<f32>,
}

/// Where one leg's rays start and end.
#[derive(Clone, Copy)]
pub(super) struct Rays<'a> {
    pub(super) settings: &'a GroundingSettings,
    pub(super) legs: &'a [LegPose],
    pub(super) leg: usize,
    /// The tangent of `max_tilt`.
    pub(super) steepest: f32,
}

impl<'a> Rays<'a> {
    pub(super) fn new(settings: &'a GroundingSettings, legs: &'a [LegPose], leg: usize) -> Self {
        let (sin, cos) = Lane::sin_cos(settings.max_tilt);
        Self { settings, legs, leg, steepest: sin / cos }
    }

    /// The ray through `point`. It reaches a step above and below the floor, and as much further as
    /// the steepest slope rises from the body to there. If the foot `stood` at some height on the
    /// last frame, it goes no more than a step past that, and so passes under a table.
    pub(super) fn probe(&self, point: Vec3, is_toe: bool, stood: Option<f32>) -> Probe {
        let up = self.settings.up;
        let leg = &self.legs[self.leg];
        let step = self.settings.max_step * leg.length;
        let to_hip =
            |other: &LegPose| (other.hip - point).reject_from_normalized(up).length_squared();
        let from_body = self.legs.iter().map(to_hip).fold(0.0, f32::max).sqrt();
        let on_slope = self.steepest * (from_body - UNDER_BODY * leg.length).max(0.0);
        let above = step + stood.map_or(on_slope, |stood| stood.max(0.0).min(on_slope));
        let below = step + stood.map_or(on_slope, |stood| (-stood).max(0.0).min(on_slope));

        let toes_before = self.legs[..self.leg].iter().filter(|leg| leg.toe.is_some()).count();
        let has_own_index = is_toe && leg.toe.is_some();
        Probe {
            index: if has_own_index { self.legs.len() + toes_before } else { self.leg },
            origin: point + up * (above - self.settings.height_of(point)),
            direction: -up,
            length: above + below,
        }
    }
}

impl Terrain<'_> {
    /// The ground under `point`, if any is in reach. The arguments are those of [`Rays::probe`].
    pub(super) fn under(
        &mut self,
        point: Vec3,
        is_toe: bool,
        stood: Option<f32>,
    ) -> Option<Ground> {
        let settings = self.rays.settings;
        let probe = self.rays.probe(point, is_toe, stood);
        let hit =
            (self.query)(probe).filter(|hit| hit.normal.is_finite() && hit.point.is_finite())?;
        let slope = slope_of(hit.normal.normalize_or(settings.up), settings.up, self.rays.steepest);
        let height = settings.height_of(hit.point) + slope.dot(hit.point - point);

        let along_ray = settings.height_of(probe.origin) - height;
        let slack = PAST_RAY * probe.length;
        if along_ray < -slack {
            self.too_high = Some(self.too_high.map_or(height, |other| other.min(height)));
        }
        let is_in_reach = (-slack..=probe.length + slack).contains(&along_ray);
        is_in_reach.then_some(Ground { at: point, height, slope })
    }

    /// What a foot would stand on with its ankle over `ankle`.
    pub(super) fn under_foot(
        &mut self,
        ankle: Vec3,
        footprint: Footprint,
        stood: Option<f32>,
    ) -> Option<Footing> {
        let has_size = footprint.to_front != Vec3::ZERO;
        let mut grounds = [None; 5];
        grounds[4] = self.under(ankle + footprint.middle, false, stood);
        for (index, corner) in footprint.corners().into_iter().enumerate().filter(|_| has_size) {
            grounds[index] = self.under(ankle + corner, index >= 2, stood);
        }
        let grounds = grounds.iter().flatten();

        let top = grounds.clone().map(|ground| ground.height).reduce(f32::max)?;
        let by_height = |a: &&Ground, b: &&Ground| {
            a.height_under(ankle + footprint.middle)
                .total_cmp(&b.height_under(ankle + footprint.middle))
        };
        let highest = grounds.clone().max_by(by_height)?;
        // A small steep face, such as a stair's rounded edge, does not go on under the whole foot.
        let overshoot = (highest.height_under(ankle + footprint.middle) - top).max(0.0);
        let height = highest.height_under(ankle) - overshoot;
        let downhill =
            grounds.map(|ground| (ground.at - ankle - footprint.middle) * (top - ground.height));
        Some(Footing {
            ground: Ground { at: ankle, height, slope: highest.slope },
            top,
            downhill: downhill.sum::<Vec3>().normalize_or_zero(),
        })
    }
}

/// The slope of ground with this unit normal, no longer than `steepest`.
fn slope_of(normal: Vec3, up: Vec3, steepest: f32) -> Vec3 {
    // A face that was hit from behind is the same plane.
    let upward = normal.dot(up);
    let normal = if upward < 0.0 { -normal } else { normal };
    let level = V3::from(normal).reject(up.into());
    let tangent = level.length() / upward.abs().at_least(1e-9);
    (level.normalize() * tangent.min(steepest)).into()
}
