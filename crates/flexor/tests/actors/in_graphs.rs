//! Players as graph nodes, and nodes that a weight hides.

use flexor::actor::{Play, Player};
use flexor::graph::{GraphBuilder, GroundingInputs, Playback};
use flexor::ik::Grounding;
use flexor::{Clip, Quat, Skeleton, Track, Transform};

use super::person::*;
use crate::harness::{assert_near, bits};

#[test]
fn a_player_node_gives_the_bits_of_an_actor_and_does_not_allocate() {
    let mut actor = walker();
    actor.set_grounded(false);
    let mut builder = GraphBuilder::new(&skeleton());
    let rest = builder.rest("rest");
    let node = builder.player("body", rest, actor.player().clone());
    let mut instance = builder.build(node).unwrap().instance();
    actor.set_speed(1.4).unwrap();
    for frame in 0..300 {
        let command = |player: &mut Player| match frame {
            10 => player.play("move").unwrap(),
            15 => player.play_once(Play::named("Twist").with_fade(0.3)).unwrap(),
            120 => player.play("Circle").unwrap(),
            250 => player.stop(0.2),
            _ => player.set_speed(1.4).unwrap(),
        };
        command(actor.player_mut());
        actor.update(FRAME, no_ground);
        let counted = allocation_counter::measure(|| {
            command(instance.player_mut(node).unwrap());
            instance.update(FRAME);
        });
        assert_eq!(counted.count_total, 0);
        // Only the actor has springs, which swing the last two bones.
        let body = |pose: &[Transform]| bits(pose.split_at(HAIR.index()).0);
        assert_eq!(body(instance.pose()), body(actor.pose()), "frame {frame}");
        assert_eq!(instance.root_motion(), actor.root_motion());
        assert!(instance.events().eq(actor.events()));
    }
}

#[test]
fn root_motion_is_blended_as_poses_are_and_a_layer_adds_none() {
    let pack = pack();
    let mut builder = GraphBuilder::new(pack.skeleton());
    let weight = builder.float("weight", 0.25);
    let slow = builder.gaits("Walk", &pack, &["Idle", "Walk"], 0.5);
    let fast = builder.gaits("fast", &pack, &["Walk", "Run"], 1.5);
    let mixed = builder.blend("mixed", slow, fast, weight);
    let difference = builder.difference("difference", fast, slow);
    let output = builder.additive("output", mixed, difference, 0.5);
    let mut instance = builder.build(output).unwrap().instance();
    instance.update(0.1);
    assert_near(instance.root_motion().translation, [0.0, 0.0, 0.075], 1e-6);
}

#[test]
fn what_a_weight_hides_does_not_run_but_keeps_its_time() {
    let pack = pack();
    let feet = Grounding::from_anatomy(pack.skeleton(), pack.anatomy()).unwrap();
    let twist = pack.animation("Twist").unwrap().clip().clone();
    let mut builder = GraphBuilder::new(pack.skeleton());
    let shown = builder.float("shown", 0.0);
    let grounded = builder.float("grounded", 1.0);
    let clip = builder.packed_clip("twist", twist, Playback::once());
    let inputs = GroundingInputs::default().with_weight(grounded);
    let feet = builder.grounding("feet", clip, feet, inputs);
    let walk = builder.gaits("walk", &pack, &["Walk"], WALK_SPEED);
    let output = builder.blend("output", walk, feet, shown);
    let mut instance = builder.build(output).unwrap().instance();

    // Each frame gives how many rays were cast, and how many events came.
    let mut frame = |weights: [f32; 2]| {
        instance.set(shown, weights[0]).unwrap();
        instance.set(grounded, weights[1]).unwrap();
        let mut rays = 0;
        instance.update_with_ground(0.3, |_| {
            rays += 1;
            None
        });
        (rays > 0, instance.events().count(), bend(instance.pose(), CHEST).y)
    };
    assert_eq!(frame([0.0, 1.0]), (false, 1, 0.0));
    let (casts, events, twist) = frame([1.0, 1.0]);
    assert!(casts && events == 0 && (twist - 0.6).abs() < 0.01);
    let (casts, _, twist) = frame([1.0, 0.0]);
    assert!(!casts && (twist - 0.9).abs() < 0.01);
}

#[test]
fn a_clip_of_another_skeleton_is_refused_by_name() {
    let pack = pack();
    let own = pack.skeleton();
    let parents: Vec<_> = own.bones().map(|bone| bone.index().checked_sub(1)).collect();
    let snake = Skeleton::new(&parents, own.rest()).unwrap();
    let mut track = Track::new(SPINE);
    track.rotation =
        flexor::Curve::new(flexor::Interpolation::Step, [0.0], vec![Quat::IDENTITY]).ok();
    let plain = Clip::new("Nod", vec![track]).made_for(own);

    let fault = |add: &dyn Fn(&mut GraphBuilder) -> flexor::graph::Node| {
        let mut builder = GraphBuilder::new(&snake);
        let output = add(&mut builder);
        builder.build(output).unwrap_err().to_string()
    };
    let bow = pack.animation("Bow").unwrap().clip();
    for (message, clip) in [
        (fault(&|it| it.clip("a", plain.clone(), Playback::once())), "Nod"),
        (fault(&|it| it.packed_clip("a", bow.clone(), Playback::once())), "Bow"),
        (fault(&|it| it.gaits("a", &pack, &["Idle", "Walk"], 1.0)), "Idle"),
    ] {
        assert!(message.starts_with("node `a`: ") && message.contains(clip), "{message}");
    }

    // A skeleton that has only gained bones still takes it.
    let mut parents: Vec<_> =
        own.bones().map(|bone| own.parent(bone).map(|at| at.index())).collect();
    parents.push(None);
    let grown = Skeleton::new(&parents, &[own.rest(), &[Transform::IDENTITY]].concat()).unwrap();
    assert_eq!(plain.check_skeleton(&grown), Ok(()));
}
