//! The frame that a game runs, on the clips of two real files. Each character plays two packed clips of
//! its own at its own times, blends them, solves both legs and a look-at, and makes its model matrices.
//! Times are for each character.

use std::path::{Path, PathBuf};

use flexor::actor::{Actor, ActorCrowd, Play};
use flexor::anatomy::{Anatomy, Role};
use flexor::crowd::{Batch, Crowd};
use flexor::ik::{Aim, AimAxes, Goal, Hit, Probe, TwoBone};
use flexor::pack::{Animation, Pack};
use flexor::{Clip, ModelPose, PackedClip, Pose, Skeleton, Vec3};
use flexor_io::{Asset, ReadOptions};
use flexor_rig::{Rig, find_rig};
use harness::{Bench, Random, Result, nanoseconds, time, worst};

use crate::poses::characters;

const FILES: [&str; 2] = ["AnimationLibrary_Godot_Standard.gltf", "mannequiny.glb"];
/// Shorter clips are poses, which would flatter the size and the time.
pub const SHORTEST_CLIP: f32 = 0.5;
const FRAME_SECONDS: f32 = 1.0 / 60.0;
const ROUNDS: usize = 100;

/// The name and path of each file that is there. `case` is named in a note about any that is not.
pub fn real_files(case: &str) -> Vec<(&'static str, PathBuf)> {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/characters/gltf");
    let folder = std::env::var_os("FLEXOR_CHARACTERS").map_or_else(beside, PathBuf::from);
    let files = FILES.into_iter().map(|file| (file, folder.join(file)));
    let (found, missing): (Vec<_>, Vec<_>) = files.partition(|(_, path)| path.exists());
    for (file, _) in missing {
        eprintln!("{case}: {file} is left out; set FLEXOR_CHARACTERS to the folder that has it");
    }
    found
}

pub fn run(bench: &Bench) -> Result {
    for (file, path) in real_files("real-frame") {
        figures(bench, file, &Scene::open(&path)?)?;
    }
    Ok(())
}

struct Scene {
    skeleton: Skeleton,
    anatomy: Anatomy,
    clips: Vec<Clip>,
    packed: Vec<PackedClip>,
    legs: Vec<TwoBone>,
    look_at: Aim,
}

/// What a game keeps for each character.
struct Person<'a> {
    clips: [&'a PackedClip; 2],
    times: [f32; 2],
    weight: f32,
    /// For each leg, where its ankle goes and where its knee points.
    feet: Vec<[Vec3; 2]>,
    gaze: Vec3,
    model: ModelPose,
}

impl Person<'_> {
    fn foot_goal(&self, leg: usize) -> Goal {
        let [target, pole] = self.feet[leg];
        Goal::at(target).with_pole(pole)
    }

    /// The pole is far overhead, and keeps the head upright.
    fn gaze_goal(&self) -> Goal {
        Goal::at(self.gaze).with_pole(Vec3::Y * 100.0)
    }
}

impl Scene {
    fn open(path: &Path) -> Result<Self> {
        let asset = Asset::open(path, &ReadOptions::default())?;
        let character = asset.character();
        let skeleton = character.skeleton.clone();
        let anatomy = Rig::new(character, &find_rig(character).description)?.anatomy().clone();
        let is_long = |clip: &&Clip| clip.seconds() > SHORTEST_CLIP;
        let clips: Vec<Clip> = character.clips.iter().filter(is_long).cloned().collect();
        let packed = clips.iter().map(|clip| Ok(PackedClip::new(clip, &skeleton)?));
        let packed = packed.collect::<Result<_>>()?;
        let legs =
            anatomy.limbs_of(Role::Leg).map(|leg| Ok(TwoBone::from_anatomy(&skeleton, leg)?));
        let legs = legs.collect::<Result<_>>()?;
        let head = anatomy.head.ok_or("the figure has no head")?;
        let look_at = Aim::new(&skeleton, head, AimAxes::at_rest(anatomy.forward, anatomy.up))?;
        Ok(Self { skeleton, anatomy, clips, packed, legs, look_at })
    }

    fn person(&self, random: &mut Random) -> Person<'_> {
        let count = self.packed.len();
        let first = random.below(count);
        let second = (first + 1 + random.below(count - 1)) % count;
        let clips = [first, second].map(|clip| &self.packed[clip]);
        let model = ModelPose::rest(&self.skeleton);
        let Anatomy { forward, up, .. } = self.anatomy;
        let foot = |leg: &TwoBone| {
            let [_, knee, ankle] = leg.joints().map(|joint| model.position(joint));
            [ankle + up * 0.2 + random.point(0.15), knee + forward]
        };
        let feet = self.legs.iter().map(foot).collect();
        Person {
            clips,
            times: clips.map(|clip| random.between(0.0, clip.seconds())),
            weight: random.between(0.05, 0.95),
            feet,
            gaze: up * 1.6 + forward * 3.0 + random.point(1.0),
            model,
        }
    }

    fn frame(&self, batch: &mut Batch, people: &mut [Person<'_>]) {
        batch.sample_packed(people.iter().map(|person| (person.clips[0], person.times[0])));
        batch.blend_packed(
            people.iter().map(|person| (person.clips[1], person.times[1], person.weight)),
        );
        for (leg, solver) in self.legs.iter().enumerate() {
            solver.solve_batch(batch, people.iter().map(|person| person.foot_goal(leg)));
        }
        self.look_at.solve_batch(batch, people.iter().map(Person::gaze_goal));
        batch.update_models(people.iter_mut().map(|person| &mut person.model));
    }

    fn frame_alone(&self, pose: &mut Pose, person: &mut Person<'_>) {
        person.clips[0].sample(person.times[0], pose);
        person.clips[1].blend_into(person.times[1], person.weight, pose);
        for (leg, solver) in self.legs.iter().enumerate() {
            solver.solve(pose, person.foot_goal(leg));
        }
        self.look_at.solve(pose, person.gaze_goal());
        person.model.update(&self.skeleton, pose);
    }

    /// The worst distance, in metres, of a packed clip's joint or of a point 10 cm from it.
    fn packing_error(&self, random: &mut Random, samples: usize) -> f64 {
        let rest = ModelPose::rest(&self.skeleton);
        let mut errors = Vec::new();
        for (clip, packed) in self.clips.iter().zip(&self.packed) {
            for _ in 0..samples {
                let time = random.between(0.0, clip.seconds());
                let [mut exact, mut found] = [(); 2].map(|()| self.skeleton.rest_pose());
                clip.sample(time, &mut exact);
                packed.sample(time, &mut found);
                let [exact, found] =
                    [exact, found].map(|pose| ModelPose::new(&self.skeleton, &pose));
                for bone in self.skeleton.bones() {
                    let skin = rest[bone].inverse().transform_vector3(random.direction() * 0.1);
                    let error = |point| {
                        exact[bone]
                            .transform_point3(point)
                            .distance(found[bone].transform_point3(point))
                    };
                    errors.extend([skin, -skin].map(error).map(f64::from));
                }
            }
        }
        worst(errors)
    }

    /// An actor for each person, partway through a very slow fade between that person's clips.
    fn actors(&self, people: &[Person<'_>]) -> Result<Vec<Actor>> {
        let mut pack = Pack::new(self.skeleton.clone(), self.anatomy.clone())?;
        for clip in &self.packed {
            pack = pack.with_animation(Animation::new(clip.clone()).with_looping(true))?;
        }
        let first = Actor::new(&pack);
        let actor = |person: &Person<'_>| {
            let play =
                |clip: usize| Play::named(person.clips[clip].name()).with_start(person.times[clip]);
            let mut actor = first.clone();
            actor.look_at(person.gaze)?;
            actor.play(play(0).with_fade(0.0))?;
            actor.update(FRAME_SECONDS, slope);
            actor.play(play(1).with_fade(1000.0))?;
            actor.update(300.0, slope);
            Ok(actor)
        };
        people.iter().map(actor).collect()
    }
}

/// A plane through the origin.
fn slope(probe: Probe) -> Option<Hit> {
    let normal = Vec3::new(0.1, 1.0, 0.2).normalize();
    let distance = -probe.origin.dot(normal) / probe.direction.dot(normal);
    (0.0..=probe.length)
        .contains(&distance)
        .then(|| Hit::new(probe.origin + probe.direction * distance, normal))
}

fn figures(bench: &Bench, file: &str, scene: &Scene) -> Result {
    let mut random = Random::new(7);
    let size: usize = scene.packed.iter().map(PackedClip::memory_size).sum();
    bench.figure(&format!("{file}: {} packed clips", scene.packed.len()), size as f64 / 1e3, "KB");
    let error = scene.packing_error(&mut random, bench.size(200, 5));
    bench.figure(&format!("{file}: their worst error"), error * 1e3, "mm");

    let count = characters(bench);
    let mut people: Vec<Person<'_>> = (0..count).map(|_| scene.person(&mut random)).collect();
    let mut crowd = Crowd::new(&scene.skeleton, count);
    let mut pose = scene.skeleton.rest_pose();
    let report = |name: &str, least| {
        bench.figure(&format!("{file}: {name}"), nanoseconds(least, count), "ns")
    };
    for (how, seeks) in [("playing", false), ("seeking", true)] {
        let mut advance = |people: &mut [Person<'_>]| {
            for person in people {
                for (time, clip) in person.times.iter_mut().zip(person.clips) {
                    let step =
                        if seeks { random.between(0.0, clip.seconds()) } else { FRAME_SECONDS };
                    *time = (*time + step) % clip.seconds();
                }
            }
        };
        let together = bench.least(ROUNDS, || {
            advance(&mut people);
            Ok(time(|| crowd.update(&mut people, |batch, people| scene.frame(batch, people))))
        })?;
        report(&format!("{how} in a crowd"), together);
        let alone = bench.least(ROUNDS, || {
            advance(&mut people);
            Ok(time(|| people.iter_mut().for_each(|person| scene.frame_alone(&mut pose, person))))
        })?;
        report(&format!("{how} one at a time"), alone);
    }

    let mut actors = scene.actors(&people)?;
    let mut crowd = ActorCrowd::new(&actors[0]);
    let together =
        || Ok(time(|| crowd.update(&mut actors, FRAME_SECONDS, |_, probe| slope(probe))));
    report("actors in a crowd", bench.least(ROUNDS, together)?);
    let alone =
        || Ok(time(|| actors.iter_mut().for_each(|actor| actor.update(FRAME_SECONDS, slope))));
    report("actors one at a time", bench.least(ROUNDS, alone)?);
    Ok(())
}
