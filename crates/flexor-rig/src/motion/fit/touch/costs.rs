//! What is wrong with some limbs at one instant, as a cost on their angles.
//!
//! Lengths are in the target's heights. A weight multiplies the square of a length or of an angle. Moving
//! a free hand has a weight of 1.

use std::ops::Range;

use flexor::Affine3A;
use flexor::anatomy::{BodyPart, Role};
use flexor::glam::Vec3A;

use super::aims::{Aim, AimedAt};
use super::chain::Turned;
use super::instant::{Instant, Limb, PlainLimb};
use super::spline::Cost;
use super::touches::{PROBE_GAP, lowest, nearest_pair};
use crate::body_shape::{Ball, Nearest, PosedSolid, Section, Zone};

/// How much a cost counts.
#[derive(Clone, Copy)]
struct Strength {
    weight: f32,
    /// Beyond this error it pulls no harder, so that what cannot be had does not wreck the pose.
    yields_at: f32,
}

/// For each probe that is inside the body.
const BURIED: Strength = Strength { weight: 80.0, yields_at: 0.02 };
/// The share of that which is given up while the arm's hand rests on the body, as a sleeve gives way.
const GIVE: f32 = 0.55;
/// For the one point that is lowest under the floor, which must outweigh many that are buried.
const UNDER_FLOOR: Strength = Strength { weight: 4000.0, yields_at: 0.05 };
/// For a gap that should be closed.
const GAP: Strength = Strength { weight: 300.0, yields_at: 0.012 };
/// For a hand that is off its place on the body, and for one that lies otherwise on the other hand.
const PLACE: Strength = Strength { weight: 600.0, yields_at: 0.006 };
const CLASP: Strength = Strength { weight: 8.0, yields_at: 0.02 };
/// The weight of each radian by which a joint is taken beyond its limit.
const BEYOND_LIMIT: f32 = 500.0;

/// By section, how far a probe is to be from the body. An upper arm or a thigh may press into it.
const ARM_CLEARANCES: [f32; 3] = [-0.02, 0.002, 0.001];
const LEG_CLEARANCES: [f32; 3] = [-0.02, -0.005, -0.003];
/// A stout one may go in by this share of its own radius.
const PRESSED: f32 = 1.0;
/// How far along the skin a hand may be from its place.
const SLIDE: f32 = 0.02;
/// A hand aims this far into the skin, which makes up for the solid's error. [`BURIED`] holds it back.
const FIRM: f32 = 0.009;
/// A cost that is met by less than this still resists a step, or the next step would undo the last.
const HOLDING: f32 = 0.005;
/// The same for a joint's limit, in radians.
const LIMIT_HOLDING: f32 = 0.03;

/// The weights of moving an elbow or a knee, and of any angle.
const MIDDLE_JOINT: f32 = 0.25;
const ANGLE: f32 = 0.002;
/// The weights of bending a wrist, and of rotating a hand in the scene: while it is free, and while it holds another.
const WRIST: f32 = 0.006;
const FREE_HAND: f32 = 0.004;
const CLASPED_HAND: f32 = 0.03;
/// The weights of moving a planted foot, of raising or lowering any foot, and of rotating it.
const PLANTED: f32 = 3000.0;
const FOOT_HEIGHT: f32 = 30.0;
const FOOT: f32 = 1.0;

const SECTIONS: [Section; 3] = [Section::Upper, Section::Lower, Section::End];

/// One limb as its angles have it.
#[derive(Default)]
struct MovedLimb {
    /// Its share of all the angles.
    angles: Range<usize>,
    turned: Turned,
    probes: Vec<Vec3A>,
}

/// A point that goes with a joint of a limb, or that stays where it is.
#[derive(Clone, Copy)]
struct Point {
    position: Vec3A,
    /// The index of a limb, and of a joint of it.
    carrier: Option<(usize, usize)>,
}

/// Works out costs. It holds only room to work in.
pub(super) struct Judge<'a> {
    pub(super) limbs: &'a [Limb<'a>],
    /// The indices of those that are being solved.
    pub(super) solved: &'a [usize],
    up: Vec3A,
    has_skin: bool,
    /// By limb.
    moved: Vec<MovedLimb>,
    pub(super) angles: Vec<f32>,
    row: Vec<f32>,
    pub(super) cost: Cost,
    /// Whether any cost has been found that was not met.
    pub(super) has_found_fault: bool,
}

impl<'a> Judge<'a> {
    pub(super) fn new(
        limbs: &'a [Limb<'a>],
        solved: &'a [usize],
        up: Vec3A,
        has_skin: bool,
    ) -> Self {
        let mut moved: Vec<MovedLimb> = limbs.iter().map(|_| MovedLimb::default()).collect();
        let mut count = 0;
        for &limb in solved {
            moved[limb].angles = count..count + limbs[limb].chain.angle_count();
            count = moved[limb].angles.end;
        }
        Self {
            limbs,
            solved,
            up,
            has_skin,
            moved,
            angles: vec![0.0; count],
            row: vec![0.0; count],
            cost: Cost::new(count),
            has_found_fault: false,
        }
    }

    /// A limb's share of [`angles`](Self::angles).
    pub(super) fn angles_of(&self, limb: usize) -> &[f32] {
        &self.angles[self.moved[limb].angles.clone()]
    }

    /// How far the angles that were last priced move a limb's end.
    pub(super) fn shift_of(&self, instant: &Instant<'_>, limb: usize) -> Vec3A {
        let plain = &instant.limbs[limb].placed;
        self.limbs[limb].chain.end(plain, &self.moved[limb].turned) - plain.end
    }

    fn move_limbs(&mut self, instant: &Instant<'_>) {
        self.cost.clear();
        for &index in self.solved {
            let Limb { skin, chain } = &self.limbs[index];
            let MovedLimb { angles, turned, probes } = &mut self.moved[index];
            chain.turn(&instant.limbs[index].placed, &self.angles[angles.clone()], turned);
            let plain = skin.probes.iter().zip(&instant.limbs[index].probes);
            probes.clear();
            probes.extend(
                plain.map(|(probe, &point)| turned.motions[probe.joint].transform_point3a(point)),
            );
        }
    }

    /// Sets [`cost`](Self::cost) to that of leaving the plain pose. The angles must be zero.
    pub(super) fn price_changes(&mut self, instant: &Instant<'_>) {
        self.move_limbs(instant);
        for &index in self.solved {
            let limb = &self.limbs[index];
            let PlainLimb { placed, is_planted, .. } = &instant.limbs[index];
            let segments = limb.skin.limb.joints.len();
            let on_joint = |position, joint| Point { position, carrier: Some((index, joint)) };
            let end = on_joint(placed.end, segments - 1);
            for axis in Vec3A::AXES {
                for joint in 1..segments {
                    self.add_motion(
                        on_joint(placed.pivots[joint], joint),
                        None,
                        axis,
                        0.0,
                        MIDDLE_JOINT,
                    );
                }
                self.add_motion(end, None, axis, 0.0, if *is_planted { PLANTED } else { 1.0 });
            }
            if limb.is_leg() {
                self.add_motion(end, None, self.up, 0.0, FOOT_HEIGHT);
            }

            let angles = self.moved[index].angles.clone();
            let wrist =
                limb.chain.joints.get(segments).map_or(usize::MAX, |joint| joint.angles.start);
            for (own, angle) in angles.clone().enumerate() {
                self.add_angle(angle, 0.0, if own < wrist { ANGLE } else { WRIST });
            }
            let clasped =
                instant.most(|aim| aim.other_arm().is_some() && aim.involves(limb.part()));
            let weight = if limb.is_leg() { FOOT } else { FREE_HAND + CLASPED_HAND * clasped };
            // The sum of a limb's rotations is that of its hand or foot.
            for axis in Vec3A::AXES.into_iter().filter(|_| wrist < usize::MAX) {
                self.row.fill(0.0);
                angles
                    .clone()
                    .zip(&placed.axes)
                    .for_each(|(angle, own)| self.row[angle] = own.dot(axis));
                self.cost.add(
                    &self.row,
                    0.0,
                    weight * if *is_planted { PLANTED * 0.01 } else { 1.0 },
                );
            }
        }
    }

    /// Sets [`cost`](Self::cost) to that of what is wrong, near the present angles.
    pub(super) fn price_faults(&mut self, instant: &Instant<'_>) {
        self.move_limbs(instant);
        for &index in self.solved {
            self.limit_joints(instant, index);
            self.keep_above_floor(instant, index);
            if self.has_skin {
                SECTIONS.into_iter().for_each(|section| self.keep_outside(instant, index, section));
            }
        }
        for aim in &instant.aims {
            self.keep_touching(instant, aim);
        }
    }

    fn limit_joints(&mut self, instant: &Instant<'_>, index: usize) {
        let own = self.moved[index].angles.clone();
        let chain = &self.limbs[index].chain;
        for (at, joint) in chain.joints.iter().enumerate() {
            let angles = own.start + joint.angles.start..own.start + joint.angles.end;
            let (outward, excess) =
                chain.beyond_limit(&instant.limbs[index].placed, at, &self.angles[own.clone()]);
            if excess > -LIMIT_HOLDING {
                self.row.fill(0.0);
                angles.clone().zip(outward).for_each(|(angle, rate)| self.row[angle] = rate);
                let present: f32 =
                    angles.zip(outward).map(|(angle, rate)| self.angles[angle] * rate).sum();
                // Short of the limit it only slows a step toward it.
                let weight = if excess > 0.0 { BEYOND_LIMIT } else { 1.0 + excess / LIMIT_HOLDING };
                self.cost.add(&self.row, present - excess.max(0.0), weight);
            }
        }
    }

    /// A limb, and what it holds, go no lower than the floor, or than the plain fit has them if that is lower.
    fn keep_above_floor(&mut self, instant: &Instant<'_>, index: usize) {
        let Some(floor) = instant.floor else { return };
        let PlainLimb { probes, held, .. } = &instant.limbs[index];
        let (probe, height) = lowest(&self.moved[index].probes, self.up);
        if height < floor + HOLDING {
            let limit = floor.min(lowest(probes, self.up).1);
            self.add_excess(self.probe(index, probe), None, -self.up, limit - height, UNDER_FLOOR);
        }
        let hand = self.limbs[index].joint_of(Section::End);
        let motion = self.moved[index].turned.motions[hand];
        let (point, _) = lowest(held, motion.matrix3.transpose() * self.up);
        if let Some(position) = held.get(point).map(|&point| motion.transform_point3a(point)) {
            let excess = floor.min(lowest(held, self.up).1) - position.dot(self.up);
            self.add_excess(
                Point { position, carrier: Some((index, hand)) },
                None,
                -self.up,
                excess,
                UNDER_FLOOR,
            );
        }
    }

    fn keep_outside(&mut self, instant: &Instant<'_>, index: usize, section: Section) {
        let limb = &self.limbs[index];
        let probes = limb.skin.section(section);
        let ball = Ball::round(&self.moved[index].probes[probes.clone()]);
        let mut clearance =
            if limb.is_leg() { LEG_CLEARANCES } else { ARM_CLEARANCES }[section as usize];
        if let Some(own) = instant
            .body
            .solid(Zone::Limb(limb.part(), section))
            .filter(|_| section == Section::Upper)
        {
            clearance = clearance.min(-PRESSED * own.solid.radius());
        }
        let resting =
            instant.most(|aim| aim.arm == limb.part() && matches!(aim.at, AimedAt::Skin { .. }));
        let strength = Strength { weight: BURIED.weight * (1.0 - GIVE * resting), ..BURIED };
        for solid in instant.body.solids() {
            let zone = solid.solid.zone;
            let is_obstacle = match zone.limb() {
                Some(part) => part.role == Role::Leg && part != limb.part(),
                None => !limb.is_leg(),
            };
            if !is_obstacle || probes.is_empty() {
                continue;
            }
            let obstacle = self.obstacle(solid);
            if !solid.may_be_within(
                obstacle.to_plain.transform_point3a(ball.center),
                ball.radius + HOLDING,
            ) {
                continue;
            }
            // Stout legs overlap at rest, and slide through each other as deeply as that.
            let sunk = |probe: usize| limb.skin.probes[probe].sunk_in(zone);
            let overlap = match section {
                _ if limb.is_leg() => probes.clone().map(sunk).fold(0.0, f32::min),
                Section::Upper | Section::Lower => 0.0,
                Section::End => -instant
                    .aims
                    .iter()
                    .map(|aim| aim.allowance(limb.part(), zone))
                    .fold(0.0, f32::max),
            };
            for probe in probes.clone() {
                let point = self.probe(index, probe);
                if let Some(Nearest { distance, outward }) =
                    obstacle.nearest(point.position, clearance + HOLDING)
                {
                    let excess = clearance + overlap.min(sunk(probe)) - distance;
                    self.add_excess(point, obstacle.carrier, -outward, excess, strength);
                }
            }
        }
    }

    fn keep_touching(&mut self, instant: &Instant<'_>, aim: &Aim) -> Option<()> {
        let (index, hand) = self.hand(aim.arm)?;
        let points = &self.moved[index].probes[hand.clone()];
        let weighted =
            |strength: Strength| Strength { weight: strength.weight * aim.weight, ..strength };
        let wanted_gap = aim.gap.max(0.0);
        match aim.at {
            AimedAt::Floor => {
                let probe = self.least(index, &aim.probes, |probe| probe.dot(self.up))?;
                let excess = probe.position.dot(self.up) - instant.floor? - wanted_gap;
                self.add_excess(probe, None, self.up, excess, weighted(GAP));
            }
            AimedAt::Skin { zone, point, level, .. } => {
                let obstacle = self.obstacle(instant.body.solid(zone)?);
                let point = obstacle.to_plain.inverse().transform_point3a(point);
                let nearest =
                    self.least(index, &aim.probes, |probe| probe.distance_squared(point))?;
                let (way, off) = (nearest.position - point).normalize_and_length();
                // Of the probes that are about as near as that, the one that is lowest over the skin.
                let near = hand
                    .clone()
                    .zip(points)
                    .filter(|(_, probe)| probe.distance(point) <= off + SLIDE);
                let over_skin = near.filter_map(|(probe, &at)| {
                    Some((probe, obstacle.nearest(at, off + SLIDE + level.abs())?))
                });
                if let Some((probe, Nearest { distance, outward })) =
                    over_skin.min_by(|one, other| one.1.distance.total_cmp(&other.1.distance))
                {
                    self.add_excess(
                        self.probe(index, probe),
                        obstacle.carrier,
                        outward,
                        distance - level - wanted_gap + FIRM,
                        weighted(GAP),
                    );
                }
                self.add_excess(
                    nearest,
                    obstacle.carrier,
                    way,
                    off - SLIDE - wanted_gap,
                    weighted(PLACE),
                );
            }
            AimedAt::Hand(other, apart) => {
                let ball = Ball::round(points);
                let middle = Point { position: ball.center, ..self.probe(index, hand.end - 1) };
                let (other, other_hand) = self.hand(other)?;
                let other_points = &self.moved[other].probes[other_hand.clone()];
                let other_ball = Ball::round(other_points);
                let [own, theirs] = nearest_pair(points, other_points);
                let [own, theirs] = [
                    self.probe(index, hand.start + own),
                    self.probe(other, other_hand.start + theirs),
                ];
                let (way, distance) = (own.position - theirs.position).normalize_and_length();
                self.add_excess(
                    own,
                    theirs.carrier,
                    way,
                    distance - PROBE_GAP - wanted_gap,
                    weighted(GAP),
                );

                let radii = ball.radius + other_ball.radius;
                let (way, off) =
                    (ball.center - other_ball.center - apart * radii).normalize_and_length();
                self.add_excess(middle, theirs.carrier, way, off - 0.1 * radii, weighted(CLASP));
            }
        }
        Some(())
    }

    /// The index of an arm that is being solved, and those of its hand's probes.
    fn hand(&self, arm: BodyPart) -> Option<(usize, Range<usize>)> {
        let index = self.solved.iter().copied().find(|&index| self.limbs[index].part() == arm)?;
        Some((index, self.limbs[index].skin.section(Section::End)))
            .filter(|(_, probes)| !probes.is_empty())
    }

    fn probe(&self, limb: usize, probe: usize) -> Point {
        Point {
            position: self.moved[limb].probes[probe],
            carrier: Some((limb, self.limbs[limb].skin.probes[probe].joint)),
        }
    }

    /// Of some of a limb's probes, the one whose position measures least.
    fn least(
        &self,
        limb: usize,
        probes: &[usize],
        measure: impl Fn(Vec3A) -> f32,
    ) -> Option<Point> {
        let measured = probes.iter().map(|&probe| (probe, measure(self.moved[limb].probes[probe])));
        Some(self.probe(limb, measured.min_by(|one, other| one.1.total_cmp(&other.1))?.0))
    }

    fn obstacle<'b>(&self, solid: PosedSolid<'b>) -> Obstacle<'b> {
        let carrier = self.solved.iter().find_map(|&index| match solid.solid.zone {
            Zone::Limb(part, section) if part == self.limbs[index].part() => {
                Some((index, self.limbs[index].joint_of(section)))
            }
            _ => None,
        });
        let to_plain = carrier.map_or(Affine3A::IDENTITY, |(limb, joint)| {
            self.moved[limb].turned.motions[joint].inverse()
        });
        Obstacle { solid, carrier, to_plain }
    }

    /// A point is `excess` too far along `direction`, against what `other` carries. That may be negative.
    fn add_excess(
        &mut self,
        point: Point,
        other: Option<(usize, usize)>,
        direction: Vec3A,
        excess: f32,
        strength: Strength,
    ) {
        let share = if excess > 0.0 {
            (strength.yields_at / excess).min(1.0)
        } else {
            1.0 + excess / HOLDING
        };
        if share * strength.weight > 0.0 && direction.is_finite() {
            self.has_found_fault |= excess > 0.0;
            self.add_motion(point, other, direction, -excess.max(0.0), share * strength.weight);
        }
    }

    /// Asks that a point move by `distance` along `direction`, against what `other` carries.
    fn add_motion(
        &mut self,
        point: Point,
        other: Option<(usize, usize)>,
        direction: Vec3A,
        distance: f32,
        weight: f32,
    ) {
        self.row.fill(0.0);
        for (carrier, direction) in [(point.carrier, direction), (other, -direction)] {
            if let Some((limb, joint)) = carrier {
                let MovedLimb { angles, turned, .. } = &self.moved[limb];
                self.limbs[limb].chain.add_rates(
                    turned,
                    joint,
                    point.position,
                    direction,
                    &mut self.row[angles.clone()],
                );
            }
        }
        let present: f32 =
            self.row.iter().zip(&self.angles).map(|(rate, angle)| rate * angle).sum();
        self.cost.add(&self.row, present + distance, weight);
    }

    fn add_angle(&mut self, angle: usize, wanted: f32, weight: f32) {
        self.row.fill(0.0);
        self.row[angle] = 1.0;
        self.cost.add(&self.row, wanted, weight);
    }
}

/// A solid, which may itself be on a limb that is being solved.
struct Obstacle<'a> {
    solid: PosedSolid<'a>,
    carrier: Option<(usize, usize)>,
    /// Undoes that limb's correction.
    to_plain: Affine3A,
}

impl Obstacle<'_> {
    fn nearest(&self, point: Vec3A, range: f32) -> Option<Nearest> {
        let nearest = self.solid.nearest(self.to_plain.transform_point3a(point), range)?;
        Some(Nearest { outward: self.to_plain.matrix3.transpose() * nearest.outward, ..nearest })
    }
}
