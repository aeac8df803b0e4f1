//! Skinned figures that walk and run over stairs and slopes, measured on their skin.

use std::f32::consts::PI;

use flexor::anatomy::Role;
use flexor::ik::{Goal, Grounding, GroundingFrame, Hit, LimbSolver, Probe};
use flexor::{Bone, Clip, ModelPose, Pose, Quat, Transform, Vec3};
use flexor_rig::fit_clip;

use super::RiggedFigure;
use super::fitting::shared;

const RISE: f32 = 0.15;
const TREAD: f32 = 0.28;

/// Both rise along +Z.
#[derive(Clone, Copy, Debug)]
enum Level {
    Stairs,
    Slope { degrees: f32 },
}

impl Level {
    fn height_and_normal(self, point: Vec3) -> (f32, Vec3) {
        match self {
            Self::Stairs => ((point.z / TREAD).floor() * RISE, Vec3::Y),
            Self::Slope { degrees } => {
                let (sin, cos) = degrees.to_radians().sin_cos();
                (point.z * sin / cos, Vec3::new(0.0, cos, -sin))
            }
        }
    }

    /// How far a point is inside the ground. It is negative above it.
    fn depth(self, point: Vec3) -> f32 {
        let (height, normal) = self.height_and_normal(point);
        let below = (height - point.y) * normal.y;
        match self {
            Self::Stairs => below.min(point.z.rem_euclid(TREAD).hypot((below - RISE).max(0.0))),
            Self::Slope { .. } => below,
        }
    }

    /// A ray that starts underground, or ends short, finds nothing.
    fn cast(self, probe: Probe, placement: Transform) -> Option<Hit> {
        let to_world = placement.to_matrix();
        let origin = to_world.transform_point3(probe.origin);
        let (height, normal) = self.height_and_normal(origin);
        let distance = origin.y - height;
        let hit =
            Hit::new(probe.origin - Vec3::Y * distance, placement.rotation.inverse() * normal);
        (0.0..=probe.length).contains(&distance).then_some(hit)
    }
}

/// A figure that goes along on the spot.
struct Walker<'a> {
    figure: &'a RiggedFigure,
    pose_at: Box<dyn Fn(f32) -> Pose + 'a>,
    /// At which its planted feet go back.
    speed: f32,
    /// Each vertex of its feet, as its bones, each with a weight and its place in that bone's space.
    feet: Vec<Vec<(Bone, f32, Vec3)>>,
}

#[derive(Clone, Copy, Debug)]
struct Trip {
    level: Level,
    degrees_from_uphill: f32,
    /// The character's speed over the clip's.
    pace: f32,
    start: f32,
    frame_rate: f32,
    gives_placement: bool,
}

#[derive(Debug, Default)]
struct Measures {
    deepest: f32,
    /// The fastest that an ankle moves, as grounded and as animated.
    fastest: f32,
    fastest_animated: f32,
    /// The share of the frames on which a foot is within 2 cm of the ground, likewise.
    touching: f32,
    touching_animated: f32,
    has_missed: bool,
}

impl<'a> Walker<'a> {
    fn new(figure: &'a RiggedFigure, speed: f32, pose_at: impl Fn(f32) -> Pose + 'a) -> Self {
        let character = &figure.character;
        let skeleton = &character.skeleton;
        let rest = ModelPose::rest(skeleton);
        let ankles = ankles(figure);
        let mut feet = Vec::new();
        for mesh in &character.meshes {
            let (Some(skin), Some(influences)) = (mesh.skin, &mesh.influences) else { continue };
            let skin = &character.skins[skin];
            for (&point, (joints, weights)) in mesh.positions.iter().zip(influences.vertices()) {
                let influence = |(&joint, &weight): (&u16, &f32)| {
                    let joint = usize::from(joint);
                    (
                        skin.joints()[joint],
                        weight,
                        skin.inverse_binds()[joint].transform_point3(point),
                    )
                };
                let vertex: Vec<_> =
                    joints.iter().zip(weights).map(influence).filter(|part| part.1 > 0.0).collect();
                let is_on_foot = |ankle: Bone| {
                    let on_foot =
                        vertex.iter().filter(|part| skeleton.subtree(ankle).contains(&part.0));
                    on_foot.map(|part| part.1).sum::<f32>() > 0.5
                        && skinned(&vertex, &rest).y <= rest.position(ankle).y
                };
                if ankles.iter().copied().any(is_on_foot) && !feet.contains(&vertex) {
                    feet.push(vertex);
                }
            }
        }
        assert!(feet.len() >= 16);
        Self { figure, pose_at: Box::new(pose_at), speed, feet }
    }

    /// A cycle of one second, in which each foot is down for the share `stance`, and lifts only 5 cm.
    fn with_gait(figure: &'a RiggedFigure, stride: f32, stance: f32) -> Self {
        let skeleton = figure.rig.skeleton();
        let anatomy = figure.rig.anatomy();
        let rest = ModelPose::rest(skeleton);
        let solver = |leg| LimbSolver::from_anatomy(skeleton, anatomy, leg).unwrap();
        let legs: Vec<_> = anatomy.limbs_of(Role::Leg).map(solver).collect();
        Self::new(figure, stride, move |seconds| {
            let mut pose = skeleton.rest_pose();
            pose[anatomy.hips.unwrap()].translation.y -= 0.2 * stride * stance;
            for (leg, lag) in legs.iter().zip([0.0, 0.5, 0.75, 0.25]) {
                let phase = (seconds + lag).fract();
                let swing = ((phase - stance) / (1.0 - stance)).max(0.0);
                let ahead = stride * (0.5 * stance - phase + swing * swing * (3.0 - 2.0 * swing));
                let ankle = leg.last_bone();
                let place = rest.position(ankle) + Vec3::new(0.0, 0.05 * (swing * PI).sin(), ahead);
                leg.solve(&mut pose, Goal::at(place).with_rotation(rest.rotation(ankle)));
            }
            pose
        })
    }

    fn with_clip(figure: &'a RiggedFigure, clip: &'a Clip, speed: f32) -> Self {
        let curves = clip.tracks().iter().filter_map(|track| track.rotation.as_ref());
        let first = curves.map(|curve| curve.times()[0]).fold(f32::MAX, f32::min);
        Self::new(figure, speed, move |seconds| {
            let mut pose = figure.rig.skeleton().rest_pose();
            clip.sample(first + seconds % (clip.seconds() - first), &mut pose);
            pose
        })
    }

    /// Three seconds, in which the model's origin jumps up or down each stair as a capsule does.
    fn measure(&self, trip: Trip) -> Measures {
        let skeleton = self.figure.rig.skeleton();
        let anatomy = self.figure.rig.anatomy();
        let grounding = Grounding::from_anatomy(skeleton, anatomy).unwrap();
        let mut state = grounding.state();
        let heading = Quat::from_rotation_y(trip.degrees_from_uphill.to_radians());
        let rotation = heading * Quat::from_rotation_arc(anatomy.forward, Vec3::Z);
        let frames = 3 * trip.frame_rate as usize;
        let mut measures = Measures::default();
        let mut last_ankles: Vec<[Vec3; 2]> = Vec::new();
        for index in 0..frames {
            let seconds = index as f32 / trip.frame_rate;
            let on_flat =
                Vec3::Z * trip.start + heading * Vec3::Z * (self.speed * trip.pace * seconds);
            let origin = on_flat.with_y(trip.level.height_and_normal(on_flat).0 - anatomy.floor);
            let placement = Transform::at(origin).with_rotation(rotation);
            let frame = GroundingFrame::after(1.0 / trip.frame_rate).with_elevation(origin.y);
            let frame = if trip.gives_placement { frame.with_placement(placement) } else { frame };

            let mut pose = (self.pose_at)(seconds + trip.start);
            let animated = ModelPose::new(skeleton, &pose);
            let cast = |probe| trip.level.cast(probe, placement);
            measures.has_missed |= !grounding.solve(&mut pose, &mut state, frame, cast).reached();
            let model = ModelPose::new(skeleton, &pose);

            let depth =
                |vertex: &Vec<_>| trip.level.depth(origin + rotation * skinned(vertex, &model));
            let deepest = self.feet.iter().map(depth).fold(f32::MIN, f32::max);
            // A clip's own dip into its floor takes a moment to fade.
            if seconds > 0.2 {
                measures.deepest = measures.deepest.max(deepest);
            }
            let is_down = |vertex: &Vec<_>| skinned(vertex, &animated).y < anatomy.floor + 0.02;
            measures.touching += f32::from(deepest > -0.02) / frames as f32;
            measures.touching_animated += f32::from(self.feet.iter().any(is_down)) / frames as f32;

            let places = ankles(self.figure).into_iter().map(|ankle| {
                [
                    origin + rotation * model.position(ankle),
                    on_flat + rotation * animated.position(ankle),
                ]
            });
            let places: Vec<_> = places.collect();
            for (now, last) in places.iter().zip(&last_ankles) {
                let speed = |which: usize| now[which].distance(last[which]) * trip.frame_rate;
                measures.fastest = measures.fastest.max(speed(0));
                measures.fastest_animated = measures.fastest_animated.max(speed(1));
            }
            last_ankles = places;
        }
        measures
    }

    /// A jump of one stair would be 9 m/s at 60 frames a second, and 36 m/s at 240.
    /// Feet that floated over every step would neither jump nor sink, so one must also be on a tread
    /// on a share of the frames.
    fn takes_stairs(&self, least_touching: f32) {
        let headings = [0.0, 25.0, 80.0, 180.0, 215.0, 260.0];
        let paces = [1.0, 0.7, 1.25, 0.9, 1.1];
        let frame_rates = [60.0, 30.0, 60.0, 240.0, 60.0, 144.0, 60.0];
        for index in 0..24 {
            let trip = Trip {
                level: Level::Stairs,
                degrees_from_uphill: headings[index % 6],
                pace: paces[index % 5],
                start: 0.037 * index as f32,
                frame_rate: frame_rates[index % 7],
                gives_placement: index / 6 % 2 == 0,
            };
            let found = self.measure(trip);
            assert!(found.deepest < 0.01, "{trip:?} {found:?}");
            assert!(found.fastest < 1.5 * found.fastest_animated + 3.0, "{trip:?} {found:?}");
            assert!(found.touching > least_touching, "{trip:?} {found:?}");
        }
    }

    fn takes_slopes(&self) {
        for degrees in [20.0, 35.0, 44.9] {
            for (index, degrees_from_uphill) in
                [0.0, 45.0, 90.0, 180.0, 225.0].into_iter().enumerate()
            {
                let trip = Trip {
                    level: Level::Slope { degrees },
                    degrees_from_uphill,
                    pace: 1.0,
                    start: 0.1 * index as f32,
                    frame_rate: 30.0,
                    gives_placement: index % 2 == 0,
                };
                let found = self.measure(trip);
                assert!(found.deepest < 0.01 && !found.has_missed, "{trip:?} {found:?}");
                assert!(found.touching > 0.9 * found.touching_animated, "{trip:?} {found:?}");
            }
        }
    }
}

fn ankles(figure: &RiggedFigure) -> Vec<Bone> {
    figure.rig.anatomy().limbs_of(Role::Leg).filter_map(|leg| leg.end_bone).collect()
}

fn skinned(vertex: &[(Bone, f32, Vec3)], model: &ModelPose) -> Vec3 {
    vertex.iter().map(|&(bone, weight, point)| model[bone].transform_point3(point) * weight).sum()
}

fn clip<'a>(figure: &'a RiggedFigure, name: &str) -> &'a Clip {
    figure.character.clips.iter().find(|clip| clip.name() == name).unwrap()
}

#[test]
fn the_built_in_figures_take_stairs_at_any_stride() {
    let mannequin = RiggedFigure::found(flexor_io::mannequin());
    for (stride, stance) in [(0.5, 0.6), (0.93, 0.6), (1.3, 0.55)] {
        Walker::with_gait(&mannequin, stride, stance).takes_stairs(0.7);
    }
    // A run, whose feet are down for 0.6 of the time between them.
    Walker::with_gait(&mannequin, 2.2, 0.3).takes_stairs(0.4);
    Walker::with_gait(&RiggedFigure::found(flexor_io::dog()), 0.45, 0.6).takes_stairs(0.7);
}

#[test]
fn the_built_in_figures_take_slopes_up_to_the_greatest_tilt() {
    Walker::with_gait(&RiggedFigure::found(flexor_io::mannequin()), 0.9, 0.6).takes_slopes();
    Walker::with_gait(&RiggedFigure::found(flexor_io::dog()), 0.45, 0.6).takes_slopes();
}

#[test]
#[ignore = "needs the shared characters"]
fn real_shoes_and_hooves_stay_out_of_stairs_and_slopes() {
    let library = shared("AnimationLibrary_Godot_Standard.gltf");
    let godette = shared("../vrm/Godette_vrm_v4.vrm");
    let horse = shared("horse-animations.glb");
    let [walk, jog] = ["Walk_Loop", "Jog_Fwd_Loop"]
        .map(|name| fit_clip(clip(&library, name), library.pair(), godette.pair()).unwrap().clip);
    // The jog is mostly in the air. The library's shoe is longer than a tread, so it rests on the edge.
    Walker::with_clip(&godette, &jog, 3.2).takes_stairs(0.05);
    for (walker, least_touching) in [
        (Walker::with_clip(&godette, &walk, 0.56), 0.7),
        (Walker::with_clip(&library, clip(&library, "Walk_Loop"), 1.06), 0.4),
        (Walker::with_clip(&horse, clip(&horse, "Walk"), 1.56), 0.6),
    ] {
        walker.takes_stairs(least_touching);
        walker.takes_slopes();
    }
}
