//! Packs: their bytes, what they refuse, and the root motion and events of their clips.

use std::f32::consts::{FRAC_PI_2, PI};

use flexor::anatomy::{Anatomy, BodyPart, ChainAnatomy, Place, Rider, Role, Side, SoleAnatomy};
use flexor::constraint::Constraint;
use flexor::ik::Limits;
use flexor::pack::{Animation, Contact, Event, Morph, Pack, RootMotion};
use flexor::ragdoll::{
    BodyState, Drive, DriveMode, Inertia, Motion, RagdollBody, RagdollDescription, RagdollJoint,
    Shape,
};
use flexor::spring::{Collider, JointSettings, SpringChain, SpringDescription, SpringState, Step};
use flexor::{
    Bone, Clip, Curve, Interpolation, ModelPose, PackedClip, Quat, Skin, Track, Transform, Vec3,
};

use crate::figures::{biped, quadruped};
use crate::harness::{Random, assert_near};

/// [`whole`], as the first release of packs wrote it. It is never written again.
const VERSION_1: &[u8] = include_bytes!("samples/version-1.flexor");
/// The magic, the version, the checksum and the length.
const HEADER: usize = 24;

fn anatomy() -> Anatomy {
    let skeleton = biped();
    let mut anatomy = Anatomy::new(Vec3::Y, Vec3::Z).unwrap().with_floor(0.01);
    for (side, hip, x) in [(Side::Left, 1, 0.1), (Side::Right, 5, -0.1)] {
        let part = BodyPart::new(Role::Leg).with_side(side);
        let bones = [hip, hip + 1, hip + 2].map(Bone::new);
        let sole =
            SoleAnatomy::new([x, 0.0, -0.05], [x, 0.0, 0.2]).with_ball_bone(Bone::new(hip + 3));
        let leg = anatomy.measure_limb(&skeleton, part, &bones).unwrap().with_sole(sole);
        anatomy = anatomy.with_limb(leg);
    }
    let finger = BodyPart::new(Role::Finger).with_place(Place::Ring).with_number(2);
    let spine = ChainAnatomy::new(BodyPart::new(Role::Spine), &[9, 10].map(Bone::new));
    anatomy
        .with_root(&[Bone::new(0)])
        .with_hips(Bone::new(0))
        .with_head(Bone::new(11))
        .with_chain(spine.with_tip([0.0, 1.6, 0.0]))
        .with_chain(ChainAnatomy::new(finger, &[Bone::new(4)]).with_limb(BodyPart::new(Role::Arm)))
        .with_rider(Rider::new(Bone::new(8), Bone::new(6)))
}

fn springs() -> SpringDescription {
    let settings = JointSettings::default().with_hinge(Vec3::X).with_max_angle(0.7).with_drag(0.3);
    let chain = SpringChain::new([10, 11], settings).with_name("neck").with_tip([0.0, 0.1, 0.0]);
    SpringDescription::default()
        .with_chain(chain.with_center(0).with_collider_groups([0]))
        .with_collider_group([
            Collider::sphere(0, Vec3::ZERO, 0.1),
            Collider::capsule(1, Vec3::ZERO, Vec3::NEG_Y, 0.05),
            Collider::plane(0, Vec3::ZERO, Vec3::Y),
        ])
}

fn constraints() -> [Constraint; 3] {
    [
        Constraint::roll(4, 3, Vec3::Z).with_weight(0.5),
        Constraint::aim(8, 3, Vec3::Z),
        Constraint::rotation(9, 5).with_weight(0.25),
    ]
}

fn ragdoll() -> RagdollDescription {
    let pelvis = RagdollBody::new(0, 20.0)
        .with_shape(Shape::cuboid(Vec3::Y, Quat::from_rotation_y(0.3), [0.2, 0.1, 0.1]))
        .with_shape(Shape::hull([Vec3::Y, Vec3::X, Vec3::Z, Vec3::ONE]))
        .with_inertia(Inertia::new([1.0, 2.0, 3.0], Quat::IDENTITY))
        .with_ignored([2]);
    let thigh = Shape::capsule([0.1, 0.95, 0.0], [0.1, 0.52, 0.04], 0.07);
    let shin = Shape::cylinder([0.1, 0.52, 0.04], [0.1, 0.1, 0.0], 0.05);
    let head = RagdollBody::new(11, 4.0).with_shape(Shape::sphere([0.0, 1.7, 0.0], 0.1));
    let hip = Limits::cone(1.0).with_twist(-0.2, 0.3).with_cone_center([0.0, -1.0, 0.4]);
    let knee = Limits::hinge(Vec3::X, 0.0, 2.5).with_bone_direction(Vec3::NEG_Y);
    let drive = Drive::new(50.0, 5.0).with_max_torque(80.0).with_mode(DriveMode::Acceleration);
    RagdollDescription::default()
        .with_body(pelvis)
        .with_body(RagdollBody::new(1, 8.0).with_shape(thigh))
        .with_body(RagdollBody::new(2, 4.0).with_shape(shin).with_center_of_mass([0.1, 0.3, 0.0]))
        .with_body(head.with_motion(Motion::Kinematic))
        .with_joint(RagdollJoint::new(0, 1, hip).with_drive(drive))
        .with_joint(RagdollJoint::new(1, 2, knee).with_pivot([0.1, 0.5, 0.0]).with_collides(true))
}

/// The left hip swings 0.6 radians about X in the first second and back in the next, as the pelvis sinks
/// by 0.1 and rises. The named curve `smile` rises evenly from 0 to 1.
fn kick(name: &str) -> Clip {
    let times = [0.0, 1.0, 2.0];
    let turns = [0.0, 0.6, 0.0].map(Quat::from_rotation_x).to_vec();
    let heights = [1.0, 0.9, 1.0].map(|y| Vec3::Y * y).to_vec();
    let tracks = vec![
        Track::new(Bone::new(0)).with_translation(linear(&times, heights)),
        Track::new(Bone::new(1)).with_rotation(linear(&times, turns)),
    ];
    let smile = ("smile".to_owned(), linear(&[0.0, 2.0], vec![0.0, 1.0]));
    Clip::new(name, tracks).with_named_curves([smile])
}

fn linear<T: flexor::Keyable>(times: &[f32], values: Vec<T>) -> Curve<T> {
    Curve::new(Interpolation::Linear, times, values).unwrap()
}

/// A loop of two seconds that goes 3 forward, and ends facing a quarter turn to the left.
fn corner() -> Animation {
    let root_motion = RootMotion::new(
        linear(&[0.0, 2.0], vec![Vec3::ZERO, Vec3::Z * 3.0]),
        linear(&[0.0, 2.0], vec![Quat::IDENTITY, Quat::from_rotation_y(FRAC_PI_2)]),
    );
    Animation::new(PackedClip::new(&kick("corner"), &biped()).unwrap())
        .with_looping(true)
        .with_root_motion(root_motion)
        .with_contact(Contact::new(1, 1.5, 2.5))
        .with_contact(Contact::new(0, 0.5, 1.5))
        .with_event(Event::new(2.0, "end"))
        .with_event(Event::new(0.0, "start"))
        .with_event(Event::new(0.5, "tap \"é\""))
}

/// A pack that has every kind of record.
fn whole() -> Pack {
    let skeleton = biped();
    let rest = ModelPose::rest(&skeleton);
    let joints: Vec<Bone> = [2, 1, 0].map(Bone::new).to_vec();
    let binds = joints.iter().map(|&joint| rest[joint].inverse()).collect();
    let skin = Skin::new(&skeleton, joints, binds).unwrap();
    Pack::new(skeleton, anatomy())
        .and_then(|pack| pack.with_skin(skin))
        .and_then(|pack| pack.with_morph(Morph::new("frown", 11, 0).with_weight(0.25)))
        .and_then(|pack| pack.with_morph(Morph::new("smile", 11, 1)))
        .and_then(|pack| pack.with_springs(springs()))
        .and_then(|pack| pack.with_constraints(&constraints()))
        .and_then(|pack| pack.with_ragdoll(ragdoll()))
        .and_then(|pack| pack.with_clip(&kick("kick")))
        .and_then(|pack| pack.with_animation(corner()))
        .unwrap()
}

fn assert_is_whole(pack: &Pack) {
    let made = whole();
    assert_eq!(pack.skeleton(), &biped());
    assert_eq!(pack.anatomy(), &anatomy());
    assert_eq!(pack.skins(), made.skins());
    assert_eq!(pack.morphs(), made.morphs());
    assert_eq!(pack.springs().unwrap().description(), &springs());
    assert_eq!(pack.ragdoll().unwrap().description(), &ragdoll());

    let kick = pack.animation("kick").unwrap();
    let mut pose = pack.skeleton().rest_pose();
    kick.clip().sample(0.5, &mut pose);
    let knee = Vec3::new(0.1, 0.9, 0.0) + Quat::from_rotation_x(0.3) * Vec3::new(0.0, -0.43, 0.04);
    assert_near(ModelPose::new(pack.skeleton(), &pose).position(Bone::new(2)), knee, 1e-3);
    let weights = kick.morph_curves().iter().map(|(morph, curve)| (*morph, curve.sample(0.5)));
    assert_eq!(weights.collect::<Vec<_>>(), [(1, 0.25)]);
    assert!(!kick.is_looping() && kick.root_motion().is_none());

    pose[Bone::new(5)].rotation = Quat::from_rotation_z(0.8);
    let mut expected = pose.clone();
    made.constraints().unwrap().apply(&mut expected);
    pack.constraints().unwrap().apply(&mut pose);
    assert_eq!(pose, expected);
    assert!(pose[Bone::new(9)].rotation.abs_diff_eq(Quat::from_rotation_z(0.2), 1e-5));

    let loaded = pack.animation("corner").unwrap();
    assert!(loaded.is_looping());
    assert_eq!(loaded.root_motion(), corner().root_motion());
    assert_eq!(loaded.contacts(), corner().contacts());
    assert_eq!(loaded.events(), corner().events());
}

#[test]
fn a_pack_comes_back_whole_from_its_bytes() {
    let bytes = whole().to_bytes();
    let unaligned = [&[0], &bytes[..]].concat();
    let loaded = Pack::from_bytes(&unaligned[1..]).unwrap();
    assert_is_whole(&loaded);
    assert_eq!(loaded.to_bytes(), bytes);
}

#[test]
fn a_pack_of_version_1_opens() {
    assert_is_whole(&Pack::from_bytes(VERSION_1).unwrap());
}

#[track_caller]
fn assert_says<T: std::fmt::Debug>(result: Result<T, flexor::Error>, words: &[&str]) {
    let message = result.map(drop).unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message} lacks one of {words:?}");
}

#[test]
fn a_newer_version_is_refused_by_its_number() {
    let mut bytes = whole().to_bytes();
    bytes[8..12].copy_from_slice(&77_u32.to_le_bytes());
    assert_says(Pack::from_bytes(&bytes), &["version 77"]);
    assert_says(Pack::from_bytes(&bytes[..12]), &["version 77"]);
    assert_says(Pack::from_bytes(b"glTF\x02\0\0\0"), &["not a pack"]);
}

/// The same body under a header that vouches for it.
fn with_header_mended(mut bytes: Vec<u8>) -> Vec<u8> {
    let checksum = crc32fast::hash(&bytes[HEADER..]);
    let length = (bytes.len() - HEADER) as u64;
    bytes[12..16].copy_from_slice(&checksum.to_le_bytes());
    bytes[16..HEADER].copy_from_slice(&length.to_le_bytes());
    bytes
}

#[test]
fn every_truncation_is_an_error() {
    let bytes = whole().to_bytes();
    for length in 0..bytes.len() {
        assert_says(Pack::from_bytes(&bytes[..length]), &["cut short"]);
        if length >= HEADER {
            assert_says(
                Pack::from_bytes(&with_header_mended(bytes[..length].to_vec())),
                &["damaged"],
            );
        }
    }
    let longer = [&bytes[..], &[0]].concat();
    assert_says(Pack::from_bytes(&longer), &["too long"]);
    assert_says(Pack::from_bytes(&with_header_mended(longer)), &["after its last clip"]);
}

#[test]
fn every_flipped_bit_is_an_error() {
    let mut bytes = whole().to_bytes();
    for bit in 0..8 * bytes.len() {
        bytes[bit / 8] ^= 1 << (bit % 8);
        assert!(Pack::from_bytes(&bytes).is_err(), "bit {bit}");
        bytes[bit / 8] ^= 1 << (bit % 8);
    }
}

/// Does with a pack all that a game would.
fn play(pack: &Pack) {
    let mut pose = pack.skeleton().rest_pose();
    for animation in pack.animations() {
        animation.clip().sample(0.7, &mut pose);
        assert!(pose.iter().all(Transform::is_finite));
        assert!(animation.travel(0.3, 1e6).is_finite() && animation.velocity().is_finite());
        assert!(animation.events_between(0.0, 1e6).count() <= 16 * animation.events().len());
        assert!(animation.contacts().iter().all(|it| it.limb < pack.anatomy().limbs.len()));
    }
    pack.constraints().inspect(|constraints| constraints.apply(&mut pose));
    if let Some(springs) = pack.springs() {
        let mut state = SpringState::default();
        springs.step(&mut state, &pose, Step::new(0.1));
        springs.apply(&state, &mut pose);
    }
    if let Some(ragdoll) = pack.ragdoll() {
        let mut bodies = vec![BodyState::default(); ragdoll.description().bodies.len()];
        ragdoll.bodies_from_pose(&pose, Transform::IDENTITY, 0.0, &mut bodies).ok();
    }
    flexor::ik::Grounding::from_anatomy(pack.skeleton(), pack.anatomy()).ok();
}

#[test]
fn damage_under_a_mended_checksum_is_refused_or_harmless() {
    let bytes = whole().to_bytes();
    let mut refused = 0;
    let mut try_out = |damaged: Vec<u8>| {
        let damaged = with_header_mended(damaged);
        let mut loaded = None;
        let memory = allocation_counter::measure(|| loaded = Pack::from_bytes(&damaged).ok());
        assert!(memory.bytes_max < 100 * damaged.len() as u64, "{} bytes", memory.bytes_max);
        refused += usize::from(loaded.is_none());
        loaded.as_ref().map(play);
    };
    for place in HEADER..bytes.len() {
        let own = bytes[place];
        for byte in [0, 0x7e, 0xff, own ^ 1, own ^ 2, own ^ 0x40, own ^ 0x80] {
            let mut damaged = bytes.clone();
            damaged[place] = byte;
            try_out(damaged);
        }
    }
    let mut random = Random::new(1);
    for _ in 0..3000 {
        let mut damaged = bytes.clone();
        for _ in 0..3 {
            let place = random.between(HEADER as f32, bytes.len() as f32 - 1.0) as usize;
            damaged[place] = random.between(0.0, 256.0) as u8;
        }
        try_out(damaged);
    }
    assert!(refused > bytes.len(), "only {refused} were refused");
}

#[test]
fn springs_that_would_take_gigabytes_are_refused() {
    let mut description = springs();
    description.collider_groups = vec![vec![0; 50_000]];
    description.chains[0].collider_groups = vec![0; 50_000];
    assert_says(whole().with_springs(description), &["springs", "2500000000"]);
    assert_says(whole().with_springs(springs().with_max_steps(u32::MAX)), &["steps"]);
}

#[test]
fn a_clip_for_another_skeleton_is_refused_by_name() {
    let of_dog = PackedClip::new(&kick("trot"), &quadruped()).unwrap();
    assert_says(whole().with_animation(Animation::new(of_dog)), &["trot", "skeleton"]);

    let mut rest = biped().rest().to_vec();
    rest[2].translation.y -= 0.1;
    let of_taller = PackedClip::new(&kick("stride"), &biped().with_rest(&rest).unwrap()).unwrap();
    assert_says(whole().with_animation(Animation::new(of_taller)), &["stride", "skeleton"]);

    let paw = Track::new(Bone::new(16)).with_rotation(linear(&[0.0], vec![Quat::IDENTITY]));
    assert_says(whole().with_clip(&Clip::new("beg", vec![paw])), &["beg", "16"]);
}

#[test]
fn parts_that_do_not_fit_are_refused() {
    let pack = whole;
    assert_says(pack().animation("kik"), &["`kik`", "`kick`, `corner`"]);
    assert_says(pack().with_event("kick", Event::new(2.5, "late")), &["kick", "late", "2.5"]);
    assert_says(pack().with_event("kick", Event::new(f32::NAN, "never")), &["kick", "never"]);
    let with_contact = |contact| pack().with_animation(corner().with_contact(contact));
    assert_says(with_contact(Contact::new(2, 0.0, 1.0)), &["corner", "limb 2"]);
    assert_says(with_contact(Contact::new(0, 1.0, 3.5)), &["corner", "3.5"]);
    let curve = linear(&[0.0], vec![1.0]);
    assert_says(pack().with_animation(corner().with_morph_curve(2, curve)), &["corner", "morph 2"]);
    assert_says(Pack::new(biped(), anatomy().with_head(Bone::new(12))), &["anatomy", "12"]);
    let circular = anatomy().with_rider(Rider::new(Bone::new(0), Bone::new(2)));
    assert_says(Pack::new(biped(), circular), &["own ancestor"]);
}

#[test]
fn adding_to_a_pack_leaves_its_clones_alone() {
    let pack = whole();
    let changed = pack.clone().with_event("kick", Event::new(1.0, "hit")).unwrap();
    assert_eq!(changed.find("kick"), Some(0));
    assert_eq!(changed.animations().len(), 2);
    assert_eq!(changed.animations()[0].events(), [Event::new(1.0, "hit")]);
    assert!(pack.animations()[0].events().is_empty());
}

#[test]
fn laps_of_root_motion_add_up() {
    // Each lap is one side of a square: along +Z, +X, -Z and -X.
    let corner = corner();
    assert_near(corner.velocity(), [0.0, 0.0, 1.5], 1e-6);
    assert_near(corner.travel(0.0, 4.0).translation, [3.0, 0.0, 3.0], 1e-5);
    assert_near(corner.travel(0.0, 5.0).translation, [3.0, 0.0, 1.5], 1e-5);
    assert!(corner.travel(0.0, 4.0).rotation.angle_between(Quat::from_rotation_y(PI)) < 1e-3);
    assert_near(corner.travel(0.0, -2.0).translation, [3.0, 0.0, 0.0], 1e-5);

    let mut placement = flexor::Affine3A::IDENTITY;
    for step in 0..80 {
        let [from, to] = [step, step + 1].map(|step| 0.7 + step as f32 * 0.1);
        placement *= corner.travel(from, to).to_matrix();
    }
    assert!(placement.abs_diff_eq(flexor::Affine3A::IDENTITY, 1e-4), "{placement}");
    assert_near(corner.with_looping(false).travel(-1.0, 9.0).translation, [0.0, 0.0, 3.0], 1e-6);
}

#[test]
fn steps_give_each_event_once() {
    let played = |animation: &Animation, step: f32, steps: u16| -> String {
        let between =
            |at: u16| animation.events_between(f32::from(at) * step, f32::from(at + 1) * step);
        (0..steps).flat_map(between).map(|event| &event.name[..1]).collect()
    };
    for (step, steps) in [(0.25, 24), (2.0, 3), (6.0, 1), (0.375, 16)] {
        assert_eq!(played(&corner(), step, steps), "stesteste", "{step}");
        assert_eq!(played(&corner().with_looping(false), step, steps), "ste", "{step}");
    }
    for (from, to) in [(0.5, 0.5), (1.0, 0.0), (f32::NAN, 1.0)] {
        assert_eq!(corner().events_between(from, to).count(), 0);
    }
}

#[test]
fn a_contact_may_cross_the_seam() {
    let planted = |time: f32| [0, 1].map(|limb| corner().is_planted(limb, time));
    assert_eq!(planted(0.25), [false, true]);
    assert_eq!(planted(1.0), [true, false]);
    assert_eq!(planted(3.75), [false, true]);
}
