//! What holds whatever an actor is told: the same bits in a crowd and after a rollback, no
//! allocation, no NaN, and errors that name their cause.

use flexor::actor::{Actor, ActorCrowd, ActorSettings, Control, Layer, Play, Reach};
use flexor::anatomy::{Anatomy, BodyPart, Role, Side};
use flexor::ik::{Hit, Probe};
use flexor::pack::Pack;
use flexor::ragdoll::BodyState;
use flexor::{BoneMask, InstructionSet, Pose, Quat, Refused, Transform, Vec3};

use super::person::*;
use crate::harness::{Random, bits, leg};

const NAMES: [&str; 8] = ["Idle", "Walk", "Run", "Bow", "Twist", "Circle", "Rise", "move"];

fn full_actor() -> Actor {
    let actor = walker().with_layer("top", Layer::upper_body()).unwrap();
    let actor = actor.with_layer("all", Layer::whole_body()).unwrap();
    actor.with_layer("added", Layer::upper_body().additive()).unwrap()
}

/// Steps of a different height for each actor.
fn stairs(index: usize, ray: Probe) -> Option<Hit> {
    let height = (ray.origin.z / 0.3).floor() * 0.01 * (index % 9) as f32;
    Some(Hit::new(ray.origin.with_y(height), Vec3::Y))
}

/// Gives random commands, with no allocation of its own.
struct Director {
    random: Random,
    pose: Pose,
    /// If there are any, one number in four is one of these.
    wild: &'static [f32],
}

impl Director {
    fn new(seed: u64) -> Self {
        Self { random: Random::new(seed), pose: skeleton().rest_pose(), wild: &[] }
    }

    fn pick(&mut self, count: usize) -> usize {
        self.random.between(0.0, count as f32) as usize % count
    }

    fn number(&mut self, low: f32, high: f32) -> f32 {
        if !self.wild.is_empty() && self.pick(4) == 0 {
            return self.wild[self.pick(self.wild.len())];
        }
        self.random.between(low, high)
    }

    fn command(&mut self, actor: &mut Actor, index: usize) {
        let name = NAMES[self.pick(NAMES.len())];
        let play =
            Play::named(name).with_fade(self.number(0.0, 0.5)).with_rate(self.number(-1.0, 2.0));
        let near = actor.placement().translation + Vec3::Y;
        let point = near + self.random.direction() * self.number(0.0, 1.0);
        let rotation = self.random.rotation(2.0) * self.number(0.9, 1.1);
        let frame = Transform::at(point).with_rotation(rotation);
        let side = [Side::Left, Side::Right][self.pick(2)];
        let layer = ["top", "all", "added"][self.pick(3)];
        // An error allocates, so gaits are not played once.
        let clip = if name == "move" { Play::named("Bow") } else { play };
        let has_fallen = actor.control() == Control::Fallen;
        match self.pick(40) {
            0..=2 => _ = actor.play(play),
            3 => _ = actor.play_once(clip),
            4 => actor.player_mut().stop(self.number(0.0, 0.5)),
            5 | 6 => _ = actor.layer(layer).unwrap().play(play),
            7 => actor.layer(layer).unwrap().stop(self.number(0.0, 0.5)),
            8 => _ = actor.layer(layer).unwrap().set_weight(self.number(-0.5, 1.5)),
            9 => _ = actor.set_speed(self.number(0.0, 3.0)),
            10 => _ = actor.look_at(point),
            11 => actor.stop_looking(),
            12 => _ = actor.reach(side, Reach::at(point).with_weight(self.number(0.0, 1.5))),
            13 => _ = actor.reach(side, Reach::on(frame)),
            14 => _ = actor.reach(side, Reach::on_handle(self.number(-0.3, 0.3))),
            15 => actor.let_go(side),
            16 => _ = actor.turn(self.number(-0.3, 0.3)),
            17 => actor.set_grounded(self.pick(3) > 0),
            18 => _ = actor.set_wind(point),
            19 => _ = actor.fall(),
            20..=24 if has_fallen => _ = actor.get_up(clip, |ray| stairs(index, ray)),
            25..=30 => _ = actor.set_bodies(&[BodyState::new(point, rotation); 4]),
            31 => {
                let bone = self.pick(self.pose.len());
                let mut local = actor.pack().skeleton().rest()[bone].with_rotation(rotation);
                local.translation *= self.number(1.0, 1.1);
                local.scale *= self.number(1.0, 1.1);
                self.pose[bone] = local;
                _ = actor.set_pose(&self.pose);
            }
            32 => {
                let scale = Vec3::splat(self.number(0.5, 2.0));
                _ = actor.teleport(Transform::at(point - Vec3::Y).with_scale(scale));
            }
            _ => {}
        }
    }
}

/// All that a program can read.
fn results(actor: &Actor) -> (Vec<u32>, String) {
    let matrices = actor.model().matrices().iter().flat_map(|matrix| matrix.to_cols_array());
    let mut numbers = bits(actor.pose());
    numbers.extend(bits(&[actor.placement(), actor.root_motion()]));
    numbers.extend(matrices.chain(actor.morph_weights().iter().copied()).map(f32::to_bits));
    let events: Vec<_> = actor.events().collect();
    let outcomes = [actor.look_outcome(), actor.reach_outcome(Side::Left)];
    (numbers, format!("{events:?} {outcomes:?} {:?}", actor.control()))
}

#[test]
fn a_crowd_gives_each_actor_the_bits_that_it_gets_alone() {
    let template = full_actor();
    for instructions in InstructionSet::available() {
        let mut alone = vec![template.clone(); 41];
        // This one is no clone, and splits the list into two runs.
        alone[21] = full_actor();
        let mut together = alone.clone();
        let mut crowd = ActorCrowd::new(&template).with_instruction_set(instructions);
        let mut directors = [Director::new(2), Director::new(2)];
        for frame in 0..150 {
            for (director, actors) in directors.iter_mut().zip([&mut alone, &mut together]) {
                actors.iter_mut().enumerate().for_each(|(at, actor)| director.command(actor, at));
            }
            crowd.update(&mut together, 2.0 * FRAME, stairs);
            for (index, (actor, member)) in alone.iter_mut().zip(&together).enumerate() {
                actor.update(2.0 * FRAME, |ray| stairs(index, ray));
                let is_same = results(actor) == results(member);
                assert!(is_same, "{instructions:?}, frame {frame}, actor {index}");
            }
        }
    }
}

#[test]
fn no_frame_allocates_alone_or_in_a_crowd_and_nor_does_a_rollback() {
    let mut actors = vec![full_actor(); 23];
    let mut saved = actors.clone();
    let mut crowd = ActorCrowd::new(&actors[0]);
    let mut director = Director::new(3);
    let mut matrices = [[0.0; 16]; 20];
    let mut events = 0;
    let counted = allocation_counter::measure(|| {
        for frame in 0..300 {
            actors.iter_mut().enumerate().for_each(|(at, actor)| director.command(actor, at));
            crowd.update(&mut actors[1..], FRAME, stairs);
            actors[0].update(FRAME, |ray| stairs(5, ray));
            actors[0].write_skinning_matrices(0, &mut matrices).unwrap();
            events += actors.iter().flat_map(Actor::events).count();
            match frame % 50 {
                40 => saved.clone_from(&actors),
                45 => actors.clone_from(&saved),
                _ => {}
            }
        }
    });
    assert!(events > 0);
    assert_eq!(counted.count_total, 0);
}

#[test]
fn a_rollback_replays_the_same_bits_on_any_thread() {
    let replay = |actor: &mut Actor, seed: u64| {
        let mut director = Director::new(seed);
        let frame = |_| {
            director.command(actor, 7);
            actor.update(FRAME, |ray| stairs(7, ray));
            results(actor)
        };
        (0..40).map(frame).collect::<Vec<_>>()
    };
    let mut actor = full_actor();
    let mut reused = actor.clone();
    for seed in 0..30 {
        let mut cloned = actor.clone();
        replay(&mut reused, 100 + seed);
        reused.clone_from(&actor);
        assert!(results(&reused) == results(&actor));
        let expected = replay(&mut actor, seed);
        assert!(replay(&mut reused, seed) == expected, "seed {seed}");
        let threaded = std::thread::spawn(move || replay(&mut cloned, seed)).join().unwrap();
        assert!(threaded == expected, "seed {seed}");
    }
}

#[test]
fn no_input_however_wild_gives_nan() {
    const WILD: [f32; 11] =
        [0.0, -0.0, 1e-30, 1e-12, -1.0, 1e5, 1e11, -1e25, f32::MAX, f32::INFINITY, f32::NAN];
    let template = full_actor();
    for seed in 0..60 {
        let mut actor = template.clone();
        let mut director = Director { wild: &WILD, ..Director::new(seed) };
        for frame in 0..200 {
            director.command(&mut actor, 3);
            let seconds = director.number(0.0, 0.05);
            actor.update(seconds, |ray| {
                let normal = Vec3::Y * director.number(0.5, 1.0);
                Some(Hit::new(ray.origin.with_y(director.number(0.0, 0.1)), normal))
            });
            let (numbers, text) = results(&actor);
            let is_finite = numbers.iter().all(|&number| f32::from_bits(number).is_finite());
            assert!(is_finite && !text.contains("NaN"), "seed {seed}, frame {frame}: {text}");
        }
    }
}

#[test]
fn errors_name_their_cause() {
    let built = |result: Result<Actor, flexor::Error>| result.map(drop);
    let tail = Layer::parts([BodyPart::new(Role::Tail)]);
    let slow = ActorSettings::default().with_look_fade(-1.0);
    for (result, expected) in [
        (walker().play("Jog"), "Jog"),
        (walker().play(Play::named("Run").with_fade(f32::NAN)), "the fade of `Run` is NaN"),
        (walker().play_once("move"), "the gaits `move` have no end"),
        (walker().layer("top").map(drop), "layer `top` is not one of the actor's"),
        (walker().get_up("Rise", no_ground).map(drop), "the actor has not fallen"),
        (built(walker().with_gaits("Walk", &["Run"])), "the gaits `Walk` have the name of a clip"),
        (built(walker().with_gaits("a", &["Walk", "Jog"])), "Jog"),
        (built(walker().with_gaits("a", &["Idle"])), "the gaits `a` have no clip with root motion"),
        (built(walker().with_gaits("a", &[])), "the gaits `a` have no clip"),
        (built(walker().with_gaits("a", &["Idle", "Bow", "Run"])), "one speed: `Idle` and `Bow`"),
        (built(walker().with_layer("a", tail)), "layer `a` is for `tail`, which the anatomy lacks"),
        (built(full_actor().with_layer("top", Layer::whole_body())), "`top` is declared twice"),
        (built(walker().with_layer("a", Layer::masked(BoneMask::all(&leg())))), "another skeleton"),
        (built(walker().with_settings(slow)), "the actor's look_fade is -1"),
    ] {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_call_that_cannot_be_honoured_is_refused() {
    let mut actor = walker();
    let squashed = Transform::IDENTITY.with_scale([1.0, 0.5, 1.0]);
    assert_eq!(actor.set_placement(squashed), Err(Refused::BadNumber));
    assert_eq!(actor.set_speed(-1.0), Err(Refused::BadNumber));
    assert_eq!(actor.set_pose(leg().rest()), Err(Refused::TooShort));
    assert_eq!(actor.set_bodies(&[]), Err(Refused::Mismatch));
    assert_eq!(actor.write_skinning_matrices(0, &mut []), Err(Refused::TooShort));
    actor.reach(Side::Left, Reach::on_handle(0.1)).unwrap();
    assert_eq!(actor.reach(Side::Right, Reach::on_handle(0.1)), Err(Refused::Mismatch));
    actor.fall().unwrap();
    assert_eq!(actor.set_bodies(&[]), Err(Refused::TooShort));
    let lost = BodyState::new(Vec3::NAN, Quat::IDENTITY);
    assert_eq!(actor.set_bodies(&[lost; 4]), Err(Refused::BadNumber));

    let mut bare = Actor::new(&Pack::new(leg(), Anatomy::new(Vec3::Y, Vec3::Z).unwrap()).unwrap());
    assert_eq!(bare.look_at(Vec3::Z), Err(Refused::NoSuchPart));
    assert_eq!(bare.reach(Side::Left, Reach::at(Vec3::Z)), Err(Refused::NoSuchPart));
    assert_eq!(bare.fall(), Err(Refused::NoSuchPart));
    bare.update(FRAME, plane(Vec3::Y));
    assert_eq!(*bare.pose(), leg().rest_pose());
}
