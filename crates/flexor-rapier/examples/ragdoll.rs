//! The mannequin walks, is hit on one arm, falls, and blends back to its walk.
//!
//! `cargo run -p flexor-rapier --example ragdoll [OUT.glb]` writes it all as one clip.

use std::error::Error;
use std::f32::consts::TAU;

use flexor::graph::GraphBuilder;
use flexor::ragdoll::Profile;
use flexor::{Bone, BoneMask, Pose, PoseRecorder, Quat, Skeleton, Transform, Vec3};
use flexor_io::Asset;
use flexor_rapier::rapier3d::prelude::{ColliderBuilder, PhysicsWorld};
use flexor_rapier::{Mode, Ragdoll, Settings};
use flexor_rig::{find_rig, fit_ragdoll};

const FRAME_RATE: f32 = 60.0;
const STEP: f32 = 1.0 / FRAME_RATE;
/// In metres a second.
const SPEED: f32 = 1.2;

// The frames at which things happen.
const HIT: u16 = 60;
const FALL: u16 = 150;
const RISE: u16 = 330;
const END: u16 = 480;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let output = std::env::args().nth(1).unwrap_or_else(|| "ragdoll.glb".to_owned());
    let character = flexor_io::mannequin();
    let skeleton = &character.skeleton;
    let root = bone(skeleton, "Root")?;
    let arm = bone(skeleton, "UpperArm.L")?;
    let description = fit_ragdoll(&character, &find_rig(&character).description)?;
    let profile = Profile::new(skeleton, description.with_mass(70.0))?;

    // The pose from physics comes in once, and shows through a mask on the arm or a blend of all.
    let mut builder = GraphBuilder::new(skeleton);
    let walk = builder.pose("walk");
    let physics = builder.pose("physics");
    let on_arm = builder.float("on arm", 0.0);
    let on_all = builder.float("on all", 0.0);
    let walking = builder.input("walking", walk);
    let simulated = builder.input("simulated", physics);
    let hit = builder.blend_masked(
        "hit",
        walking,
        simulated,
        on_arm,
        BoneMask::none(skeleton).with_subtree(arm, 1.0)?,
    );
    let fallen = builder.blend("fallen", hit, simulated, on_all);
    let mut graph = builder.build(fallen)?.instance();

    let mut world = PhysicsWorld::new();
    flexor_rapier::tune(&mut world.integration_parameters);
    world.insert_collider(ColliderBuilder::cuboid(50.0, 1.0, 50.0).translation(Vec3::NEG_Y), None);
    let mut placement = Transform::IDENTITY;
    let mut ragdoll = Ragdoll::insert(
        &mut world,
        &profile,
        &stride(skeleton, 0.0)?,
        placement,
        &Settings::default(),
    )?;
    ragdoll.set_mode(&mut world, Mode::Animated);

    let mut recorder = PoseRecorder::new(skeleton);
    let mut from_physics = skeleton.rest_pose();
    for frame in 0..=END {
        let since = |event: u16| (f32::from(frame) - f32::from(event)) * STEP;
        let animated = stride(skeleton, since(0))?;
        match frame {
            HIT => {
                ragdoll.set_mode_from(&mut world, arm, Mode::Powered(0.15));
                shove(
                    &mut world,
                    &ragdoll,
                    bone(skeleton, "Forearm.L")?,
                    Vec3::new(6.0, 3.0, -9.0),
                );
            }
            FALL => {
                ragdoll.set_mode(&mut world, Mode::Limp);
                shove(&mut world, &ragdoll, bone(skeleton, "Chest")?, Vec3::new(8.0, 0.0, 40.0));
            }
            RISE => {
                let up =
                    profile.get_up(ragdoll.bodies(), placement).ok_or("the ragdoll is lost")?;
                println!(
                    "it lies face {} at {:.2}",
                    if up.face_up { "up" } else { "down" },
                    up.placement.translation
                );
                placement = up.placement;
            }
            _ => {}
        }
        let risen = (since(RISE) / 1.2).clamp(0.0, 1.0);
        placement.translation +=
            placement.rotation * Vec3::Z * SPEED * STEP * if frame < FALL { 1.0 } else { risen };
        if frame < FALL {
            ragdoll.follow(&mut world, &animated, placement)?;
            from_physics.clone_from(&animated);
        }
        world.step();
        ragdoll.update(&mut world);
        if profile.pose_from_bodies(ragdoll.bodies(), placement, &mut from_physics).is_ok() {
            graph.set_pose(physics, &from_physics)?;
        }
        graph.set_pose(walk, &animated)?;
        graph.set(on_arm, f32::from((HIT..FALL).contains(&frame)))?;
        graph.set(
            on_all,
            if frame < FALL { 0.0 } else { 1.0 - risen * risen * (3.0 - 2.0 * risen) },
        )?;
        let mut pose = graph.update(STEP).clone();
        pose[root] = placement;
        recorder.record(&pose);
    }

    let mut export = Asset::from_character(character.clone()).export()?;
    export.add_clip(&recorder.into_clip("Hit and fall", FRAME_RATE)?)?;
    export.save(&output)?;
    println!("wrote {output}");
    Ok(())
}

fn bone(skeleton: &Skeleton, name: &str) -> Result<Bone> {
    Ok(skeleton.find(name).ok_or_else(|| format!("the mannequin has no `{name}`"))?)
}

fn shove(world: &mut PhysicsWorld, ragdoll: &Ragdoll, bone: Bone, impulse: Vec3) {
    if let Some(body) = ragdoll.body_handle(bone) {
        world.bodies[body].apply_impulse(impulse, true);
    }
}

/// A plain walk on the spot, where a game would play a clip.
fn stride(skeleton: &Skeleton, seconds: f32) -> Result<Pose> {
    let mut pose = skeleton.rest_pose();
    for (side, sign) in [("L", 1.0), ("R", -1.0)] {
        let phase = TAU * seconds;
        let swing = phase.sin() * sign;
        let lift = (phase.cos() * sign).max(0.0);
        for (name, rotation) in [
            ("Thigh", Quat::from_rotation_x(-0.35 * swing - 0.25 * lift)),
            ("Shin", Quat::from_rotation_x(0.8 * lift)),
            ("UpperArm", Quat::from_rotation_x(0.35 * swing) * Quat::from_rotation_z(-0.45 * sign)),
        ] {
            pose[bone(skeleton, &format!("{name}.{side}"))?].rotation = rotation;
        }
    }
    Ok(pose)
}
