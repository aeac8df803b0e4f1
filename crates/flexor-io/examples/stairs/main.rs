//! The mannequin walks up stairs and watches a moving ball, all through one graph. Its clip knows
//! only a flat floor.
//!
//! `cargo run -p flexor-io --example stairs -- stairs.glb`

mod level;
mod parts;
mod walk;

use flexor::graph::{GoalInputs, Graph, GraphBuilder, GroundingInputs, Playback};
use flexor::ik::{Aim, AimAxes, Grounding, Hit, Leg};
use flexor::{Quat, Skeleton, TurnLimit, Vec3};
use flexor_io::Asset;

use crate::parts::{FRAME_RATE, Result, bone, bones, leg_solver, record};

const FRAMES: usize = 150;

fn main() -> Result<()> {
    let path = std::env::args_os().nth(1).unwrap_or("stairs.glb".into());
    let character = level::around(flexor_io::mannequin())?;
    let skeleton = &character.skeleton;
    let (root, ball) = (bone(skeleton, "Root")?, bone(skeleton, "Ball")?);

    let graph = build_graph(skeleton)?;
    let (position, target) = (graph.parameter("position")?, graph.parameter("target")?);
    let mut walker = graph.instance();

    let mut poses = Vec::new();
    for frame in 0..FRAMES {
        let seconds = (frame + 1) as f32 / FRAME_RATE;
        // As a game's capsule does, the character's origin jumps up each stair all at once.
        let origin = level::ground_under(Vec3::Z * walk::SPEED * seconds);
        let ball_position = level::ball_at(seconds);

        // The graph works in model space, so the target and the rays are taken there and back.
        walker.set(position, origin)?;
        walker.set(target, ball_position - origin)?;
        let pose = walker.update_with_ground(1.0 / FRAME_RATE, |probe| {
            Some(Hit::new(level::ground_under(probe.origin + origin) - origin, Vec3::Y))
        });

        let mut pose = pose.clone();
        pose[root].translation = origin;
        pose[ball].translation = ball_position;
        poses.push(pose);
    }

    let asset = Asset::from_character(character);
    let mut export = asset.export()?;
    export.add_clip(&record("stairs", &poses)?)?;
    export.save(&path)?;
    println!("wrote {} ({FRAMES} frames)", path.display());
    Ok(())
}

/// walk -> grounding -> aim -> turn limit
fn build_graph(skeleton: &Skeleton) -> Result<Graph> {
    let leg = |side: &str| -> Result<Leg> {
        let toe = bone(skeleton, &format!("Toes_end.{side}"))?;
        Ok(Leg::from(leg_solver(skeleton, side)?).with_toe(toe)?)
    };
    let feet = Grounding::biped(skeleton, bone(skeleton, "Hips")?, [leg("L")?, leg("R")?])?;

    let [chest, neck, head] = bones(skeleton, ["Chest", "Neck", "Head"])?;
    let eyes = AimAxes::at_rest(Vec3::Z, Vec3::Y).with_offset([0.0, 0.08, 0.08]);
    let gaze = Aim::chain(skeleton, &[(chest, 0.2), (neck, 0.3), (head, 0.5)], eyes)?;
    let gaze = gaze.with_cone(75_f32.to_radians())?;
    let calm = TurnLimit::new(skeleton, &[chest, neck, head], 3.0)?;

    let mut builder = GraphBuilder::new(skeleton);
    let (position, target) =
        (builder.vector("position", Vec3::ZERO), builder.vector("target", Vec3::Z));
    let pose = builder.clip("walk", walk::clip(skeleton)?, Playback::looping());
    let inputs = GroundingInputs::default().with_placement(position, Quat::IDENTITY);
    let pose = builder.grounding("feet", pose, feet, inputs);
    let pose = builder.aim("gaze", pose, gaze, GoalInputs::at(target).with_pole([0.0, 100.0, 0.0]));
    let pose = builder.turn_limit("calm", pose, calm, 1.0);
    Ok(builder.build(pose)?)
}
