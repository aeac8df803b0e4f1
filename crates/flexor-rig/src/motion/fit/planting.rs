//! Where the hips and feet go, so that travel scales with the legs and planted feet stay planted.

use flexor::glam::DVec3;
use flexor::{Clip, Pose};

use super::figure::{Build, Figure};
use super::turns::Turns;
use crate::motion::MotionError;
use crate::motion::contacts::{Contact, Contacts};
use crate::motion::reach::{cancelling, eased, envelope, sinking};
use crate::motion::sole::{Footfall, Leg, end_of, rest_scene};
use crate::motion::take::{Take, smoothstep};
use crate::scene::ScenePose;
use crate::{Edit, Operation, Rig, Shot};

/// A foot this many leg lengths up goes by its hip alone, and no longer by the floor.
const CLEAR_OF_FLOOR: f64 = 0.5;

/// The character's pose for each of the source's.
pub(super) fn poses(
    source: &Figure,
    target: &Figure,
    turns: &Turns,
    played: Vec<Pose>,
    fps: f32,
) -> Result<Vec<Pose>, MotionError> {
    let fitting = Fitting { source, target, turns, up: target.rig.up().as_dvec3() };
    let mut take = Take::new(&source.rig, fps);
    let mut feet: Vec<Vec<Footfall>> = vec![Vec::new(); target.legs.len()];
    let mut poses = Vec::with_capacity(played.len());
    let starts = [source, target]
        .map(|figure| figure.build.centre(&figure.rig, &mut rest_scene(&figure.rig)));
    for pose in played {
        let mut from = take.record(&source.rig, pose);
        let mut scene = fitting.body(&mut from, starts);
        for (leg, footfalls) in feet.iter_mut().enumerate() {
            footfalls.push(fitting.foot(leg, &mut from, &mut scene));
        }
        poses.push(scene.into_pose());
    }

    let contacts = Contacts::find(&take);
    let mut needed = vec![0.0_f64; poses.len()];
    for (index, footfalls) in feet.iter_mut().enumerate() {
        let (theirs, ours) = (&source.legs[index].0, &target.legs[index].0);
        let Some(taken) = take.legs.iter().position(|leg| leg.foot() == theirs.foot()) else {
            continue;
        };
        fitting.replant(&take, &take.footfalls[taken], &contacts.of_leg[taken], footfalls);
        for ((needed, at), from) in needed.iter_mut().zip(&*footfalls).zip(&take.footfalls[taken]) {
            let natural = from.hip.distance(from.ankle) / theirs.length * ours.length;
            let natural =
                natural.max(ours.rest.hip.distance(ours.rest.ankle).min(0.97 * ours.length));
            let sink =
                sinking(at.ankle - at.hip, natural.min(ours.length), ours.length, fitting.up);
            *needed = needed.max(sink * fitting.nearness(index, from));
        }
    }
    // A leading T-pose says nothing of how low the motion after it must go.
    if take.cuts_after(0) {
        needed[0] = 0.0;
    }
    let depths = envelope(&needed, take.frames_in(0.06));
    let solve = |(frame, pose): (usize, Pose)| {
        fitting.solved(pose, depths[frame], feet.iter().map(|leg| leg[frame].ankle))
    };
    poses.into_iter().enumerate().map(solve).collect()
}

struct Fitting<'a> {
    source: &'a Figure,
    target: &'a Figure,
    turns: &'a Turns,
    up: DVec3,
}

impl Fitting<'_> {
    /// A vector of the source's, at the character's size and facing.
    fn carried(&self, vector: DVec3) -> DVec3 {
        self.turns.facing * vector * self.turns.scale
    }

    /// `starts` is where each figure has its hips at rest.
    fn body(&self, from: &mut ScenePose, starts: [DVec3; 2]) -> ScenePose {
        let (source, target) = (self.source, self.target);
        let mut scene = self.turns.pose(from);
        let centre = source.build.centre(&source.rig, from);
        let height = target.datum()
            + self.turns.scale * (centre.dot(source.rig.up().as_dvec3()) - source.datum());
        let wanted = (starts[1] + self.carried(centre - starts[0])).reject_from_normalized(self.up)
            + self.up * height;
        let shift = wanted - target.build.centre(&target.rig, &mut scene);
        self.move_hips(&mut scene, shift);
        scene
    }

    fn move_hips(&self, scene: &mut ScenePose, shift: DVec3) {
        if let Some(hips) = self.target.rig.component("hips").map(end_of) {
            let placed = scene.get(hips);
            scene.place(hips, placed.position() + shift, placed.rotation, 0.0);
        }
        self.turns.gather(scene);
    }

    /// How high the source's foot is over its floor.
    fn height(&self, leg: usize, from: &Footfall) -> f64 {
        let (theirs, floor) = &self.source.legs[leg];
        theirs.lowest(from, self.source.rig.up().as_dvec3()) - floor
    }

    /// 1 for a foot on the floor, and 0 for one well clear of it.
    fn nearness(&self, leg: usize, from: &Footfall) -> f64 {
        let height = self.height(leg, from).abs() / self.source.legs[leg].0.length;
        1.0 - smoothstep((height - 0.1) / (CLEAR_OF_FLOOR - 0.1))
    }

    /// The foot as far from its hip as the source's, and its sole as high.
    fn foot(&self, leg: usize, source: &mut ScenePose, scene: &mut ScenePose) -> Footfall {
        let ((theirs, _), (ours, floor)) = (&self.source.legs[leg], &self.target.legs[leg]);
        let (from, at) = (theirs.footfall(source), ours.footfall(scene));
        let mut span = self.carried(from.ankle - from.hip);
        if let (Build::Quadruped, Some(hips)) =
            (self.target.build, self.source.rig.component("hips"))
        {
            let standing = |leg: &Leg| leg.rest.ankle - leg.rest.hip;
            span += self.turns.turn_of(source, end_of(hips))
                * (standing(ours) - self.carried(standing(theirs)));
        }
        let at = moved(at, at.hip + span - at.ankle);
        let height = self.height(leg, &from);
        // A capture's sole is a guess, and dips a little into the floor.
        let height = if height > -0.1 * theirs.length {
            height.max(0.0)
        } else {
            height + 0.1 * theirs.length
        };
        let rise = floor + self.turns.scale * height - ours.lowest(&at, self.up);
        moved(at, self.up * rise * self.nearness(leg, &from))
    }

    /// Through each contact the point that is down moves only as the source's does.
    fn replant(
        &self,
        take: &Take,
        from: &[Footfall],
        contacts: &[Contact],
        footfalls: &mut [Footfall],
    ) {
        let held = |contact| {
            let (ours, theirs) = (Contact::drift(contact, footfalls), contact.drift(from));
            let extra = |(ours, theirs): (DVec3, DVec3)| {
                (ours - self.carried(theirs)).reject_from_normalized(self.up)
            };
            let extra: Vec<DVec3> = ours.into_iter().zip(theirs).map(extra).collect();
            (contact, cancelling(take, contact, &extra))
        };
        let offsets = eased(take, &contacts.iter().map(held).collect::<Vec<_>>());
        footfalls.iter_mut().zip(offsets).for_each(|(at, offset)| *at = moved(*at, offset));
    }

    fn solved(
        &self,
        pose: Pose,
        depth: f64,
        ankles: impl Iterator<Item = DVec3>,
    ) -> Result<Pose, MotionError> {
        let rig: &Rig = &self.target.rig;
        let mut scene = ScenePose::new(rig.skeleton(), pose);
        self.move_hips(&mut scene, -self.up * depth);
        let tracks = super::tracks(rig.skeleton(), &[scene.into_pose()], &[0.0].into())?;
        let mut shot = Shot::new(rig.clone());
        shot.set_base(Some(Clip::new("", tracks)));
        for ((leg, _), ankle) in self.target.legs.iter().zip(ankles) {
            shot.apply(&Edit::new(
                0,
                leg.component.end_handle().path(),
                Operation::MoveTo(ankle.as_vec3()),
            ))?;
        }
        Ok(shot.pose(0.0))
    }
}

fn moved(at: Footfall, by: DVec3) -> Footfall {
    Footfall {
        ankle: at.ankle + by,
        points: at.points.map(|point| point + by),
        tip: at.tip + by,
        ..at
    }
}
