//! Each figure keeps its own build when it takes the clip of another.

use std::f32::consts::TAU;

use flexor::anatomy::{BodyPart, Role};
use flexor::{ModelPose, Quat, Vec3};
use flexor_rig::{MotionError, Shot, fit_clip, lock_feet};

use super::fitting::{gait, seam, stances};
use super::sketch::{BEAD, LEG, PERSON_LEG, Played, Sketch, animated, degrees_apart, least, most};
use super::whole_body::walker;

/// A level trunk on two legs whose knees point back.
fn raptor() -> Sketch {
    Sketch::animal().pair(LEG, "hips/0", &[[0.1, 0.5, 0.0], [0.1, 0.26, -0.12], [0.1, BEAD, 0.0]])
}

fn spider(pairs: u16) -> Sketch {
    let with_pair = |sketch: Sketch, number: u16| {
        let z = 0.5 - 0.2 * f32::from(number);
        let leg = [[0.1, 0.5, 0.3 * z], [0.5, 0.7, z], [0.8, BEAD, 1.5 * z]];
        sketch.pair(LEG.with_number(number), "hips/0", &leg)
    };
    (1..=pairs).fold(Sketch::animal(), with_pair)
}

/// On each frame, how far a limb's middle joint is ahead of the line between its neighbours.
fn knee_leads(played: &Played<'_>, limb: &str) -> Vec<f32> {
    let [hip, knee, ankle] = [0, 1, 2].map(|joint| format!("{limb}/{joint}"));
    let pairs = played.between(&hip, &knee).into_iter().zip(played.between(&hip, &ankle));
    pairs.map(|(thigh, line)| thigh.reject_from(line).z).collect()
}

fn assert_on_floor(played: &Played<'_>, what: &str) {
    let lowest = played.lowest();
    assert!(least(lowest.clone()) > -0.015 && most(lowest.clone()) < 0.04, "{what}: {lowest:?}");
}

#[test]
fn a_carpus_bends_as_a_carpus_and_an_elbow_as_an_elbow() {
    let cow = Sketch::quadruped(0.05).build();
    let fox = Sketch::quadruped(-0.08).build();
    let on_cow = Played::fitted(&cow, &fox, &gait(&fox, 0, 0.6, 0.0));
    let on_fox = Played::fitted(&fox, &cow, &gait(&cow, 0, 0.6, 0.0));
    assert!(least(knee_leads(&on_cow, "fore.L")) > 0.01);
    assert!(most(knee_leads(&on_fox, "fore.L")) < -0.01);
    assert_on_floor(&on_cow, "the cow");
    assert_on_floor(&on_fox, "the fox");
}

#[test]
fn a_raptor_stays_level_and_a_person_upright() {
    let (man, walk) = walker();
    let raptor = raptor().build();
    let played = Played::fitted(&raptor, &man, &walk);
    assert!(degrees_apart(&played.between("hips/0", "spine/1"), &[Vec3::Z; 25]) < 5.0);
    assert!(most(knee_leads(&played, "leg.L")) < -0.05);
    assert_on_floor(&played, "the raptor");

    let person = Sketch::person(&PERSON_LEG).build();
    let played = Played::fitted(&person, &raptor, &gait(&raptor, 0, 0.8, 0.0));
    assert!(degrees_apart(&played.between("hips/0", "head/0"), &[Vec3::Y; 25]) < 5.0);
    assert!(least(played.path("hips/0").iter().map(|hips| hips.y)) > 0.85);
    assert!(least(knee_leads(&played, "leg.L")) > 0.0);
    // The raptor has no arms, so the person's hang.
    assert!(most(played.between("arm.L/0", "arm.L/2").iter().map(|arm| arm.y)) < -0.45);
    assert_on_floor(&played, "the person");
}

#[test]
fn a_short_legged_figures_long_step_is_cut_to_suit_a_person() {
    let leg = [[0.1, 0.3, 0.0], [0.1, 0.16, 0.01], [0.1, BEAD, 0.0]];
    let toy = Sketch::person(&leg).bead("head/0", [0.0, 1.2, 0.0], 0.3).build();
    let bone = |name| toy.rig.skeleton().find(name).unwrap();
    let waddle = animated(&toy, |time, pose| {
        let swing = 0.8 * (TAU * time).sin();
        pose[bone("hips/0")].translation.y -= 0.28 * (1.0 - swing.cos());
        for (hip, foot, sign) in [("leg.L/0", "leg.L/2", 1.0), ("leg.R/0", "leg.R/2", -1.0)] {
            pose[bone(hip)].rotation = Quat::from_rotation_x(sign * swing);
            pose[bone(foot)].rotation = Quat::from_rotation_x(-sign * swing);
        }
    });
    let person = Sketch::person(&PERSON_LEG).build();
    let played = Played::fitted(&person, &toy, &waddle);
    let step = most(played.between("leg.L/2", "leg.R/2").iter().map(|apart| apart.z));
    assert!((0.55..0.8).contains(&step), "{step}");
    assert!(least(played.path("leg.L/1").iter().map(|knee| knee.y)) > 0.3);
}

#[test]
fn legs_of_any_numbers_of_segments_take_each_others_walks() {
    let one = [[0.1, 0.6, 0.0], [0.1, BEAD, 0.0]];
    let three = [[0.1, 0.9, 0.0], [0.1, 0.6, 0.15], [0.1, 0.3, -0.12], [0.1, BEAD, 0.0]];
    let figures = [
        Sketch::person(&one).without_ends(Role::Leg).build(),
        Sketch::person(&PERSON_LEG).without_ends(Role::Leg).build(),
        Sketch::person(&PERSON_LEG).build(),
        Sketch::person(&three).build(),
    ];
    let (man, walk) = walker();
    for (from, source) in figures.iter().enumerate() {
        let walk = fit_clip(&walk, man.pair(), source.pair()).unwrap().clip;
        for (to, target) in figures.iter().enumerate() {
            let what = format!("{from} onto {to}");
            let fitted = fit_clip(&walk, source.pair(), target.pair()).unwrap().clip;
            assert!(seam(&stances(target, &fitted)) < 1e-3, "{what}");
            let played = Played::new(target, &fitted);
            assert_on_floor(&played, &what);
            let thigh = played.between("leg.L/0", "leg.L/1");
            let swing = most(thigh.iter().map(|one| one.z)) - least(thigh.iter().map(|one| one.z));
            assert!(swing > 0.1 && played.travel("hips/0").z > 0.3, "{what}");
        }
    }
}

#[test]
fn an_arm_of_one_bone_points_at_the_sources_wrist() {
    let source = Sketch::person(&PERSON_LEG).build();
    let elbow = source.rig.skeleton().find("arm.L/1").unwrap();
    let bends =
        animated(&source, |time, pose| pose[elbow].rotation = Quat::from_rotation_y(-2.0 * time));
    let target = raptor()
        .pair(BodyPart::new(Role::Arm), "spine/1", &[[0.1, 0.5, 0.4], [0.2, 0.3, 0.4]])
        .without_ends(Role::Arm)
        .build();
    let arm = Played::fitted(&target, &source, &bends).between("arm.L/0", "arm.L/1");
    assert!(degrees_apart(&arm, &Played::new(&source, &bends).between("arm.L/0", "arm.L/2")) < 0.1);
}

#[test]
fn six_legs_move_eight_and_eight_move_six() {
    for (from, to) in [(3, 4), (4, 3)] {
        let source = spider(from).build();
        let target = spider(to).without_ends(Role::Leg).build();
        let fitted = fit_clip(&gait(&source, 0, 0.3, 0.0), source.pair(), target.pair()).unwrap();
        assert!(fitted.unmoved.is_empty());
        let played = Played::new(&target, &fitted.clip);
        assert_on_floor(&played, "the spider");
        for leg in target.rig.components_of(Role::Leg) {
            let foot = played.path(&format!("{}/2", leg.name()));
            let still = foot.windows(2).filter(|step| step[0].distance(step[1]) < 2e-3).count();
            assert!(still > 10 && most(foot.iter().map(|foot| foot.y)) > 0.08, "{}", leg.name());
        }
    }
    let dog = Sketch::quadruped(-0.08).build();
    let spider = spider(4).build();
    let error = fit_clip(&gait(&spider, 0, 0.3, 0.0), spider.pair(), dog.pair()).unwrap_err();
    assert!(
        error.to_string().contains("figure with 8 legs, but the character has no leg1.L"),
        "{error}"
    );
}

#[test]
fn wings_and_tails_fit_with_no_legs_or_hips() {
    let wing = BodyPart::new(Role::Wing);
    let bird = raptor()
        .pair(wing, "spine/1", &[[0.1, 0.5, 0.4], [0.4, 0.5, 0.45], [0.7, 0.5, 0.4]])
        .build();
    let head = Sketch::new().part(BodyPart::new(Role::Head), "root", &[[0.0, 1.0, 0.0]]);
    let raised = [[0.1, 1.0, 0.0], [0.2, 1.1, 0.0], [0.3, 1.2, -0.02], [0.4, 1.3, 0.0]];
    let bat = head.clone().pair(wing, "head/0", &raised).build();
    let shoulder = bird.rig.skeleton().find("wing.L/0").unwrap();
    let flap = animated(&bird, |time, pose| {
        pose[shoulder].rotation = Quat::from_rotation_z((TAU * time).sin())
    });
    let fitted = fit_clip(&flap, bird.pair(), bat.pair()).unwrap();
    assert!(fitted.unused.contains(&"leg.L".to_owned()));
    let own = Played::new(&bird, &flap).between("wing.L/0", "wing.L/2");
    assert!(
        degrees_apart(&Played::new(&bat, &fitted.clip).between("wing.L/0", "wing.L/3"), &own) < 0.1
    );

    let snake = |count: u8| {
        let joint = |at: u8| [0.0, 1.0, -f32::from(at) / f32::from(count)];
        let joints: Vec<_> = (1..=count).map(joint).collect();
        head.clone().part(BodyPart::new(Role::Tail), "head/0", &joints).build()
    };
    let short = snake(4);
    let curls = animated(&short, |time, pose| {
        for &bone in short.rig.component("tail").unwrap().bones() {
            pose[bone].rotation = Quat::from_rotation_y(0.3 * time);
        }
    });
    let long = snake(12);
    // Both segments are two thirds of the way along.
    let along = Played::fitted(&long, &short, &curls).between("tail/7", "tail/8");
    assert!(degrees_apart(&along, &Played::new(&short, &curls).between("tail/2", "tail/3")) < 4.0);
    let error = fit_clip(&curls, short.pair(), bat.pair()).unwrap_err();
    assert_eq!(error, MotionError::TargetLacks(vec!["tail".to_owned()]));
}

#[test]
fn a_body_with_no_legs_bends_alike_wherever_its_hips_are() {
    let along = |steps: std::ops::Range<u8>| steps.map(|at| [0.0, 0.0, -0.1 * f32::from(at)]);
    let all_tail = Sketch::new()
        .part(BodyPart::new(Role::Head), "root", &[[0.0; 3]])
        .part(BodyPart::new(Role::Tail), "head/0", &along(0..10).collect::<Vec<_>>())
        .build();
    let all_spine = Sketch::new()
        .part(BodyPart::new(Role::Hips), "root", &[[0.0, 0.0, -1.0]])
        .part(BodyPart::new(Role::Spine), "hips/0", &along(1..11).rev().collect::<Vec<_>>())
        .build();
    let curls = animated(&all_tail, |time, pose| {
        for &bone in all_tail.rig.component("tail").unwrap().bones() {
            pose[bone].rotation = Quat::from_rotation_y(0.2 * time);
        }
    });
    let fitted = fit_clip(&curls, all_tail.pair(), all_spine.pair()).unwrap();
    assert!(fitted.unmoved.is_empty());
    let own = Played::new(&all_tail, &curls);
    let played = Played::new(&all_spine, &fitted.clip);
    for (tail, spine) in [
        (["tail/1", "tail/2"], ["spine/9", "spine/8"]),
        (["tail/8", "tail/9"], ["spine/2", "spine/1"]),
    ] {
        let apart =
            degrees_apart(&own.between(tail[0], tail[1]), &played.between(spine[0], spine[1]));
        assert!(apart < 4.0, "{tail:?}: {apart}");
    }
}

#[test]
fn an_uneven_leg_does_not_fold_shut_in_anothers_crouch() {
    let source = raptor().build();
    let bone = |name| source.rig.skeleton().find(name).unwrap();
    let crouch = animated(&source, |time, pose| {
        pose[bone("hips/0")].translation.y -= 0.35 * time;
        for (hip, knee) in [("leg.L/0", "leg.L/1"), ("leg.R/0", "leg.R/1")] {
            pose[bone(hip)].rotation = Quat::from_rotation_x(0.85 * time);
            pose[bone(knee)].rotation = Quat::from_rotation_x(-1.7 * time);
        }
    });
    let leg = [[0.1, 0.5, 0.0], [0.1, 0.38, -0.06], [0.1, BEAD, 0.0]];
    let target = Sketch::animal().pair(LEG, "hips/0", &leg).build();
    let played = Played::fitted(&target, &source, &crouch);
    let bend =
        degrees_apart(&played.between("leg.L/0", "leg.L/1"), &played.between("leg.L/1", "leg.L/2"));
    assert!((90.0..150.0).contains(&bend), "{bend}");
    assert!(least(played.lowest()) > -0.015);
}

#[test]
fn a_toys_hop_on_stiff_legs_becomes_a_walk_on_jointed_ones() {
    let toy = Sketch::person(&[[0.1, 0.3, 0.0], [0.1, BEAD, 0.0]]).without_ends(Role::Leg).build();
    let bone = |name| toy.rig.skeleton().find(name).unwrap();
    let hop = animated(&toy, |time, pose| {
        let swing = (TAU * time).sin();
        pose[bone("hips/0")].translation.y += 0.1 * swing.abs();
        pose[bone("leg.L/0")].rotation = Quat::from_rotation_x(swing);
        pose[bone("leg.R/0")].rotation = Quat::from_rotation_x(-swing);
    });
    let person = Sketch::person(&PERSON_LEG).build();
    let played = Played::fitted(&person, &toy, &hop);
    assert_on_floor(&played, "the person");
    // The left leg passes forward halfway through, and back at the start.
    let foot = played.path("leg.L/2");
    assert!(foot[15].y > 0.08 && foot[0].y < 0.03, "{} and {}", foot[15].y, foot[0].y);
}

#[test]
fn a_bird_and_a_dragon_walk_on_each_others_legs() {
    let with_wings = |sketch: Sketch| {
        let wing = [[0.1, 0.5, 0.4], [0.4, 0.5, 0.45], [0.7, 0.5, 0.4]];
        sketch.pair(BodyPart::new(Role::Wing), "spine/1", &wing).build()
    };
    let bird = with_wings(raptor());
    let dragon = with_wings(Sketch::quadruped(-0.08));
    // How far a foot is ahead of its hip on each frame.
    let leads = |played: &Played<'_>, leg: &str| -> Vec<f32> {
        played.between(&format!("{leg}/0"), &format!("{leg}/2")).iter().map(|leg| leg.z).collect()
    };
    let assert_in_step = |one: Vec<f32>, other: Vec<f32>| {
        assert!(most(one.clone()) - least(one.clone()) > 0.1);
        assert!(most(one.iter().zip(other).map(|(one, other)| (one - other).abs())) < 0.04);
    };
    let walk = gait(&bird, 0, 0.6, 0.0);
    let played = Played::fitted(&dragon, &bird, &walk);
    for leg in ["hind.L", "fore.R"] {
        assert_in_step(leads(&played, leg), leads(&Played::new(&bird, &walk), "leg.L"));
    }
    assert_on_floor(&played, "the dragon");

    let walk = gait(&dragon, 0, 0.6, 0.0);
    let played = Played::fitted(&bird, &dragon, &walk);
    assert_in_step(leads(&played, "leg.L"), leads(&Played::new(&dragon, &walk), "hind.L"));
    assert_on_floor(&played, "the bird");
}

#[test]
fn a_leg_of_one_bone_is_locked_over_its_place_and_no_legs_are_refused() {
    let toy = Sketch::person(&[[0.1, 0.3, 0.0], [0.1, BEAD, 0.0]]).without_ends(Role::Leg).build();
    let bone = |name| toy.rig.skeleton().find(name).unwrap();
    // The body rises and creeps forward, and takes its stiff legs along.
    let creeps = animated(&toy, |time, pose| {
        pose[bone("hips/0")].translation += Vec3::new(0.0, 0.04, 0.06) * time;
    });
    let mut shot = toy.playing(&creeps);
    assert_eq!(lock_feet(&mut shot, 30).unwrap().contacts, 2);
    for frame in 0..=30_u8 {
        let pose = ModelPose::new(toy.rig.skeleton(), &shot.pose(frame.into()));
        assert!(pose.position(bone("leg.L/1")).z.abs() < 1e-3, "frame {frame}");
    }
    let mut legless = Shot::new(Sketch::animal().build().rig);
    assert_eq!(lock_feet(&mut legless, 30).unwrap_err(), MotionError::NoFeet);
}

#[test]
fn a_head_with_no_neck_and_a_long_loose_chain_give_way_to_the_floor() {
    let source = Sketch::quadruped(-0.08).build();
    let head = source.rig.anatomy().head.unwrap();
    let nods = animated(&source, |time, pose| pose[head].rotation = Quat::from_rotation_x(time));
    let long_nosed = Sketch::quadruped(0.05).bead("head/0", [0.0, 0.6, 1.7], BEAD).build();
    assert_on_floor(&Played::fitted(&long_nosed, &source, &nods), "the nose");

    let person = Sketch::person(&PERSON_LEG).build();
    let hips = person.rig.anatomy().hips.unwrap();
    let falls = animated(&person, |time, pose| {
        pose[hips].rotation = Quat::from_rotation_x(-1.5 * time);
        pose[hips].translation.y = 0.1 + 0.9 * (1.5 * time).cos();
    });
    let braid = [0.1, 0.4, 0.7, 1.0].map(|back| [0.0, 1.5, -back]);
    let braided = Sketch::person(&PERSON_LEG.map(|[x, y, z]| [2.0 * x, y, z]))
        .part(BodyPart::new(Role::Other), "head/0", &braid)
        .build();
    let played = Played::fitted(&braided, &person, &falls);
    assert!(least(played.lowest()) > -0.02 && played.path("hips/0")[30].y < 0.25);
}

#[test]
fn long_wings_that_droop_stay_out_of_the_floor_while_the_figure_stands() {
    let with_wings = |span: f32| {
        let wing = [[0.1, 0.5, 0.4], [0.5 * span, 0.5, 0.45], [span, 0.5, 0.4]];
        raptor().pair(BodyPart::new(Role::Wing), "spine/1", &wing).build()
    };
    let bird = with_wings(0.5);
    let shoulder = bird.rig.skeleton().find("wing.L/0").unwrap();
    let droops =
        animated(&bird, |time, pose| pose[shoulder].rotation = Quat::from_rotation_z(-time));
    assert_on_floor(&Played::fitted(&with_wings(1.5), &bird, &droops), "the wing");
}
