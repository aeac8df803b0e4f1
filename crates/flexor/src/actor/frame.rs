//! One update, stage by stage. It is written once, for one actor or for a batch of them.

use std::cell::RefCell;

use glam::{Vec3, Vec3A};

use super::hand::solve_hands;
use super::layer::BoundLayer;
use super::parts::SharedParts;
use super::poses::{ActorPoses, ClipBlend};
use super::settings::Movement;
use super::state::{Actor, Phase, Rise};
use super::world::{Ground, is_usable_point};
use crate::anatomy::Role;
use crate::easing::usable_seconds;
use crate::ik::{Goal, Grounding, GroundingFrame, Hit, Probe};
use crate::player::{ClipSample, TravelSum};
use crate::spring::Step;
use crate::{Affine3A, PoseWrite, Transform};

/// One update looks for the ground at no more than this many points along its way.
const MAX_PACES: usize = 256;

impl Actor {
    /// Moves on by `seconds`, and makes the new pose. A time that is negative or not finite counts
    /// as 0.
    ///
    /// `ground` casts a ray in the world. Where it finds nothing, the feet stay as the animation has
    /// them, so `|_| None` does for a flat floor.
    pub fn update(&mut self, seconds: f32, mut ground: impl FnMut(Probe) -> Option<Hit>) {
        self.update_alone(seconds, &mut ground);
    }

    /// Not generic, so that it is compiled once, in this crate.
    pub(super) fn update_alone(&mut self, seconds: f32, ground: &mut Ground<'_>) {
        let parts = self.parts.clone();
        // The new pose is made in place of the one that is no longer needed.
        let is_paused = usable_seconds(seconds) == 0.0;
        let mut pose =
            std::mem::take(if is_paused { &mut self.pose } else { &mut self.previous_pose });
        let mut spares = std::mem::take(&mut self.spare_poses);
        let actors = std::slice::from_mut(self);
        update(&parts, actors, &mut pose, &mut spares, seconds, &mut |_, probe| ground(probe));
        self.spare_poses = spares;
    }
}

/// All the actors share `parts`. `ground` is given an actor's place in the list.
pub(super) fn update<P: ActorPoses>(
    parts: &SharedParts,
    actors: &mut [Actor],
    poses: &mut P,
    spares: &mut [P; 2],
    seconds: f32,
    ground: &mut dyn FnMut(usize, Probe) -> Option<Hit>,
) {
    let seconds = usable_seconds(seconds);
    for (place, actor) in actors.iter_mut().enumerate() {
        actor.advance_clips(seconds);
        actor.advance_placement(&mut |probe| ground(place, probe));
        actor.advance_goals(seconds);
        actor.mix_morphs();
        poses.visit(place, |pose| actor.show_beneath_clips(pose));
    }
    for turn in 0.. {
        let blend_of = |actor| Actor::player(actor).blends_over_pose().nth(turn);
        if !blend_clips(actors, poses, blend_of) {
            break;
        }
    }
    for (index, layer) in parts.layers.iter().enumerate() {
        play_layer(parts, layer, 1 + index, actors, poses, spares);
    }
    if let Some(feet) = &parts.feet {
        ground_feet(feet, actors, poses, seconds, ground);
    }
    look(parts, actors, poses);
    for (place, actor) in actors.iter_mut().enumerate() {
        poses.visit(place, |pose| actor.finish_pose(pose, seconds));
    }
    // A pause keeps the last step's previous pose, so that a fall after a hit-stop has its speed.
    if seconds > 0.0 {
        for actor in actors.iter_mut() {
            std::mem::swap(&mut actor.pose, &mut actor.previous_pose);
        }
    }
    poses.store(actors);
    actors.iter_mut().for_each(Actor::replace_overflow);
}

/// Blends each actor toward a clip, if it has one. Returns whether any had.
fn blend_clips<'a>(
    actors: &'a [Actor],
    poses: &mut impl ActorPoses,
    blend_of: impl Fn(&'a Actor) -> Option<ClipSample<'a>>,
) -> bool {
    let Some(any) = actors.iter().find_map(&blend_of) else { return false };
    let or_nothing = |actor: &'a Actor| -> ClipBlend<'a> {
        let sample = blend_of(actor).unwrap_or(ClipSample { weight: 0.0, ..any });
        (sample.animation.clip(), sample.time, sample.weight)
    };
    poses.blend_clips(actors.iter().map(or_nothing));
    true
}

/// `player` is the layer's index among each actor's players.
fn play_layer<'a, P: ActorPoses>(
    parts: &'a SharedParts,
    layer: &BoundLayer,
    player: usize,
    actors: &'a [Actor],
    poses: &mut P,
    [layered, reference_poses]: &mut [P; 2],
) {
    let strength = |actor: &Actor| actor.now.phase.uprightness();
    let player_of = |actor: &'a Actor| (strength(actor) > 0.0).then(|| &actor.players[player]);
    let Some(reference) = layer.reference else {
        let mut turn = 0;
        while blend_clips(actors, layered, |actor| player_of(actor)?.blends_alone().nth(turn)) {
            turn += 1;
        }
        if turn > 0 {
            let weights = actors.iter().map(|actor| actor.layer_weight(player));
            poses.blend_masked(layered, weights, &layer.mask);
        }
        return;
    };

    // Each clip of an additive layer has its own difference, so they are added one by one.
    for turn in 0.. {
        let sample_of = |actor: &'a Actor| player_of(actor)?.samples().nth(turn);
        let whole = |actor| Some(ClipSample { weight: 1.0, ..sample_of(actor)? });
        if !blend_clips(actors, layered, whole) {
            break;
        }
        blend_clips(actors, reference_poses, |actor| {
            let own = sample_of(actor)?.animation;
            let animation = reference.animation(&parts.pack, own);
            Some(ClipSample { animation, time: 0.0, weight: 1.0 })
        });
        layered.make_additive(reference_poses);
        let weight = |actor| sample_of(actor).map_or(0.0, |sample| sample.weight * strength(actor));
        poses.add_masked(layered, actors.iter().map(weight), &layer.mask);
    }
}

fn ground_feet(
    solver: &Grounding,
    actors: &mut [Actor],
    poses: &mut impl ActorPoses,
    seconds: f32,
    ground: &mut dyn FnMut(usize, Probe) -> Option<Hit>,
) {
    if actors.iter().any(|actor| actor.feet_weight() > 0.0) {
        // A batch holds all its actors' queries at once, and calls one at a time.
        let ground = &RefCell::new(ground);
        let inputs = actors.iter_mut().enumerate().map(|(place, actor)| {
            let placement = actor.solving_placement();
            let weight = actor.feet_weight();
            let frame = GroundingFrame::after(seconds)
                .with_placement(placement.to_transform())
                .with_solid_floor()
                .with_weight(weight);
            let frame = actor.contacts(solver).map_or(frame, |bits| frame.with_contacts(bits));
            let in_world = move |probe| ground.borrow_mut()(place, probe);
            let query = move |probe| (weight > 0.0).then(|| placement.cast(probe, in_world))?;
            (&mut actor.now.feet, frame, query)
        });
        poses.ground(solver, inputs);
    }
    for actor in actors.iter_mut().filter(|actor| actor.feet_weight() <= 0.0) {
        actor.now.feet.reset();
    }
}

fn look(parts: &SharedParts, actors: &mut [Actor], poses: &mut impl ActorPoses) {
    let weight = |actor: &Actor| actor.now.gaze.weight() * actor.now.phase.uprightness();
    let is_needed = actors.iter().any(|actor| weight(actor) > 0.0);
    if let Some(solver) = parts.look.as_ref().filter(|_| is_needed) {
        poses.look(solver, actors, |actor| {
            Goal::at(actor.now.gaze.point).with_weight(weight(actor))
        });
    }
    for actor in actors.iter_mut().filter(|actor| weight(actor) <= 0.0) {
        actor.now.look_outcome = None;
    }
}

impl Actor {
    /// Moves the players and any fall on, and adds up the root motion.
    fn advance_clips(&mut self, seconds: f32) {
        let now = &mut self.now;
        now.phase = match now.phase {
            Phase::Fallen { seconds: so_far } => Phase::Fallen { seconds: so_far + seconds },
            Phase::GettingUp(rise) if rise.seconds + seconds < rise.end => {
                Phase::GettingUp(Rise { seconds: rise.seconds + seconds, ..rise })
            }
            _ => Phase::Animated,
        };
        // Gaits wait until it is up, and so start from a standstill.
        let speed = if let Phase::Animated = now.phase { now.speed } else { 0.0 };
        for player in &mut self.players {
            if let Phase::Fallen { .. } = now.phase {
                player.pause();
            } else {
                // A speed that is too great at this scale leaves the last one.
                _ = player.set_speed(speed / now.placement.scale);
                player.advance(seconds);
            }
        }

        let mut travel = TravelSum::default();
        travel.add(self.players[0].root_motion(), 1.0);
        for player in self.players_taking_over() {
            travel.scale(1.0 - self.layer_weight(player));
            travel.add(self.players[player].root_motion(), self.now.phase.uprightness());
        }
        self.now.root_motion = travel.total();
    }

    /// The players of the layers that replace the whole pose.
    fn players_taking_over(&self) -> impl Iterator<Item = usize> {
        (1..)
            .zip(&self.parts.layers)
            .filter(|(_, layer)| layer.takes_over)
            .map(|(player, _)| player)
    }

    /// How much of what is beneath a layer it covers.
    fn layer_weight(&self, player: usize) -> f32 {
        let player = &self.players[player];
        let shows = player.samples().next().is_some();
        if shows { (1.0 - player.weight_beneath()) * self.now.phase.uprightness() } else { 0.0 }
    }

    /// Follows the root motion, or a fallen body, and sets the placement on the ground.
    fn advance_placement(&mut self, ground: &mut Ground<'_>) {
        if self.parts.settings.movement != Movement::RootMotion {
            return;
        }
        let up = self.pack().anatomy().up;
        let floor = self.parts.floor_point();
        let mut travel = self.now.root_motion;
        if self.now.is_grounded {
            travel.translation += up * self.climb_along(travel.translation, ground);
        }
        let mut placement = self.now.placement.moved(travel);
        if let (Phase::Fallen { .. }, Some(hips)) = (self.now.phase, self.fallen_hips()) {
            // Stay under the hips, and never far above or below them.
            let to_hips = placement.model_point(hips) - floor;
            let height = to_hips.dot(up);
            let kept_height = height.clamp(0.0, 2.0 * self.parts.step_height);
            placement = placement.moved(Transform::at(to_hips - up * kept_height));
        }
        if self.now.is_grounded
            && let Some(height) = placement.ground_above(floor, up, self.parts.step_height, ground)
        {
            placement = placement.moved(Transform::at(up * height));
        }
        self.now.placement = placement;
    }

    /// How far the ground rises up to the last pace of a move, in model space. One ray finds the
    /// ground only within a step's height, so a long move follows it a pace of that length at a time.
    fn climb_along(&self, travel: Vec3, ground: &mut Ground<'_>) -> f32 {
        let up = self.pack().anatomy().up;
        let range = self.parts.step_height;
        let paces = ((travel.length() / range).ceil() as usize).min(MAX_PACES);
        (1..paces).fold(0.0, |climb, pace| {
            let along = travel * (pace as f32 / paces as f32);
            let point = self.parts.floor_point() + along + up * climb;
            climb + self.now.placement.ground_above(point, up, range, ground).unwrap_or(0.0)
        })
    }

    /// In the world.
    fn fallen_hips(&self) -> Option<Vec3> {
        let hips = self.pack().ragdoll()?.body_moving(self.pack().anatomy().hips?)?;
        Some(self.ragdoll.bodies.get(hips)?.position)
    }

    /// Eases the weights of the feet, the look and the hands, and the look's direction.
    fn advance_goals(&mut self, seconds: f32) {
        let settings = self.parts.settings;
        let placement = self.solving_placement();
        let now = &mut self.now;
        let has_history = now.has_history;
        let eased = |fade: f32| if has_history { fade } else { 0.0 };
        now.feet_fader.advance(now.is_grounded, seconds, eased(settings.feet_fade));
        let anatomy = self.parts.pack.anatomy();
        let head = anatomy.head.map_or(Vec3::ZERO, |head| self.model.position(head));
        now.gaze.advance(anatomy, head, placement, seconds, eased(settings.look_fade));
        now.hands.iter_mut().for_each(|hand| hand.advance(seconds, eased(settings.reach_fade)));
    }

    /// A morph that a clip has no curve for is left as it is beneath that clip.
    fn mix_morphs(&mut self) {
        let pack = &self.parts.pack;
        if let Phase::Fallen { .. } = self.now.phase {
            return;
        }
        let weights = &mut self.morph_weights;
        weights.iter_mut().zip(pack.morphs()).for_each(|(weight, morph)| *weight = morph.weight);
        let references = self.parts.layers.iter().map(|layer| layer.reference);
        for (index, reference) in [None].into_iter().chain(references).enumerate() {
            let strength = if index == 0 { 1.0 } else { self.now.phase.uprightness() };
            self.spare_weights.copy_from_slice(weights);
            for sample in self.players[index].samples() {
                let reference = reference.map(|given| given.animation(pack, sample.animation));
                for (morph, curve) in sample.animation.morph_curves() {
                    let from = reference.map_or(self.spare_weights[*morph], |reference| {
                        let own = reference.morph_curves().iter().find(|(other, _)| other == morph);
                        own.map_or(pack.morphs()[*morph].weight, |(_, curve)| curve.sample(0.0))
                    });
                    weights[*morph] +=
                        (curve.sample(sample.time) - from) * sample.weight * strength;
                }
            }
        }
    }

    /// Writes the pose that the body's clips are blended over, unless they hide it.
    fn show_beneath_clips(&mut self, pose: &mut dyn PoseWrite) {
        if let Phase::Fallen { seconds } = self.now.phase {
            self.show_fallen(pose, seconds);
        } else if self.player().weight_beneath() > 0.0 {
            for bone in self.pack().skeleton().bones() {
                pose.set_local(bone, self.given_pose[bone]);
            }
        }
    }

    fn feet_weight(&self) -> f32 {
        if let Phase::Fallen { .. } = self.now.phase { 0.0 } else { self.now.feet_fader.weight() }
    }

    /// A bit for each leg that most of the pose has on the ground. It is `None` if the clips cannot
    /// tell, and the grounding then judges by each foot's height.
    fn contacts(&self, solver: &Grounding) -> Option<u32> {
        let covering = self.players_taking_over().filter(|&player| self.layer_weight(player) > 0.5);
        let player = &self.players[covering.last().unwrap_or(0)];
        let known = || player.footings().filter(|sample| !sample.animation.contacts().is_empty());
        let total: f32 = known().map(|sample| sample.weight).sum();
        let mut bits = 0;
        for (index, limb) in self.pack().anatomy().limbs.iter().enumerate() {
            let Some(leg) = solver.leg_of(limb.part).filter(|_| limb.part.role == Role::Leg) else {
                continue;
            };
            let planted = known().filter(|sample| sample.animation.is_planted(index, sample.time));
            let share: f32 = planted.map(|sample| sample.weight).sum();
            bits |= u32::from(share > 0.5 * total) << leg;
        }
        (total > 0.5).then_some(bits)
    }

    /// Finite locals can still multiply to matrices that are not. Such a frame shows the rest pose.
    fn replace_overflow(&mut self) {
        let columns = |matrix: &Affine3A| {
            matrix.x_axis.abs() + matrix.y_axis.abs() + matrix.z_axis.abs() + matrix.w_axis.abs()
        };
        let total: Vec3A = self.model.matrices().iter().map(columns).sum();
        if !is_usable_point(total.into()) {
            let skeleton = self.parts.pack.skeleton();
            self.pose.copy_from_slice(skeleton.rest());
            self.model.update(skeleton, &self.pose);
        }
    }

    /// The stages that go one actor at a time: hands, getting up, constraints and springs.
    fn finish_pose(&mut self, pose: &mut dyn PoseWrite, seconds: f32) {
        let placement = self.solving_placement();
        let strength = self.now.phase.uprightness();
        let skeleton = self.parts.pack.skeleton();
        solve_hands(skeleton, &self.parts.arms, &mut self.now.hands, pose, placement, strength);
        if let Phase::GettingUp(rise) = self.now.phase {
            self.show_rising(pose, rise);
        }
        let pack = &self.parts.pack;
        if let Some(constraints) = pack.constraints() {
            constraints.apply(pose);
        }
        let now = &mut self.now;
        if let Some(springs) = pack.springs() {
            let placement = now.placement.to_transform();
            let step = Step::new(seconds).with_placement(placement).with_force(now.wind);
            springs.step(&mut self.springs, pose, step);
            springs.apply(&self.springs, pose);
        }
        if seconds > 0.0 {
            now.previous_placement = now.shown_placement;
            now.frame_seconds = if now.has_history { seconds } else { 0.0 };
        }
        now.shown_placement = now.placement;
        now.has_history = true;
    }
}
