//! A fit keeps the hands' contacts, and limbs out of the body. All is measured on the skin's own triangles.

#[path = "../../../flexor-rig/benches/contacts/skin.rs"]
#[allow(dead_code, reason = "the benchmark uses the rest")]
mod skin;
#[path = "../../../flexor-rig/benches/contacts/triangles.rs"]
mod triangles;

use flexor::{Bone, Clip, Curve, Interpolation, ModelPose, Pose, Quat, Skeleton, Transform, Vec3};
use flexor_document::{Document, ReadOptions, Script};
use flexor_io::{Build, mannequin, mannequin_of};
use flexor_rig::{
    Character, FaultKind, FitOptions, Mesh, Rig, Shot, check_shot, find_rig, fit_clip_with,
};
use skin::{Part, Skin};

const BUILDS: [Build; 4] = [Build::Stout, Build::Toddler, Build::Lanky, Build::Brute];
const LAST_FRAME: u32 = 138;

struct Body(Character, Rig);

impl Body {
    fn new(character: Character) -> Self {
        let rig = Rig::new(&character, &find_rig(&character).description).unwrap();
        Self(character, rig)
    }

    fn fit(&self, clip: &Clip, source: &Self, contacts: bool) -> Clip {
        let options = FitOptions::default().with_contacts(contacts);
        fit_clip_with(clip, (&source.0, &source.1), (&self.0, &self.1), &options).unwrap().clip
    }

    fn pose(&self, clip: &Clip, frame: u32) -> Pose {
        let mut pose = self.0.skeleton.rest_pose();
        clip.sample(frame as f32 / 30.0, &mut pose);
        pose
    }

    fn model(&self, clip: &Clip, frame: u32) -> ModelPose {
        ModelPose::new(&self.0.skeleton, &self.pose(clip, frame))
    }

    fn path(&self, clip: &Clip, bone: &str, last_frame: u32) -> Vec<Vec3> {
        let bone = self.0.skeleton.find(bone).unwrap();
        (0..=last_frame).map(|frame| self.model(clip, frame).position(bone)).collect()
    }

    fn faults(&self, clip: &Clip) -> Vec<FaultKind> {
        let mut shot = Shot::new(self.1.clone());
        shot.set_base(Some(clip.clone()));
        let last_frame = (clip.seconds() * 30.0).round() as u32;
        check_shot(&self.0, &shot, last_frame).faults.iter().map(|fault| fault.kind).collect()
    }
}

fn on_mannequin(script: &str) -> Clip {
    let mut document = Document::open("demo:mannequin", &ReadOptions::default()).unwrap();
    document.apply_script(&Script::parse("script.toml", script).unwrap()).unwrap();
    document.bake().unwrap().clip
}

fn touching_clip() -> Clip {
    on_mannequin(include_str!("../../../../examples/contacts.toml"))
}

/// The frames in the middle of each touch, and what the left hand is then on.
const TOUCHES: [(u32, Part); 4] =
    [(21, Part::Hand(1)), (47, Part::Trunk), (77, Part::Head), (111, Part::Thigh(0))];

#[test]
fn hands_keep_their_contacts_and_stay_outside_on_every_build() {
    let source = Body::new(mannequin());
    let clip = touching_clip();
    let source_skin = Skin::new(&source.0, &source.1).unwrap();
    for (frame, part) in TOUCHES {
        assert!(
            source_skin.posed(&source.model(&clip, frame)).touches(0, part, 0.005, 0.0),
            "{part:?}"
        );
    }
    let mut lost_by_plain_fits = 0;
    for build in BUILDS {
        let body = Body::new(mannequin_of(build));
        let skin = Skin::new(&body.0, &body.1).unwrap();
        let [plain, fitted] = [false, true].map(|contacts| body.fit(&clip, &source, contacts));
        for (frame, part) in TOUCHES {
            let posed = skin.posed(&body.model(&fitted, frame));
            assert!(posed.touches(0, part, 0.01, 0.0), "{build:?} {part:?}");
            // A hand that rests on the body presses in a little.
            assert!(posed.buried() < 0.15, "{build:?} {part:?}: {}", posed.buried());
            let posed = skin.posed(&body.model(&plain, frame));
            lost_by_plain_fits +=
                usize::from(!posed.touches(0, part, 0.01, 0.0) || posed.buried() > 0.15);
        }
        let buried: Vec<f32> = (0..LAST_FRAME)
            .step_by(9)
            .map(|frame| skin.posed(&body.model(&fitted, frame)).buried())
            .collect();
        assert!(buried.iter().sum::<f32>() < 0.03 * buried.len() as f32, "{build:?}: {buried:?}");
        assert_eq!(body.faults(&fitted), [], "{build:?}");
    }
    assert!(lost_by_plain_fits >= 8, "only {lost_by_plain_fits} needed mending");
}

#[test]
fn a_correction_adds_no_jerk_and_keeps_a_loop_closed() {
    let source = Body::new(mannequin());
    let clip = touching_clip();
    for build in BUILDS {
        let body = Body::new(mannequin_of(build));
        let [plain, fitted] = [false, true]
            .map(|contacts| body.path(&body.fit(&clip, &source, contacts), "Hand.L", LAST_FRAME));
        let jerk = |path: &[Vec3]| {
            path.windows(4)
                .map(|at| (at[3] - 3.0 * at[2] + 3.0 * at[1] - at[0]).length())
                .sum::<f32>()
        };
        // Round its great head, the toddler's hands have further to go in the same time.
        let allowed = if build == Build::Toddler { 1.4 } else { 1.2 };
        assert!(
            jerk(&fitted) < allowed * jerk(&plain),
            "{build:?}: {} against {}",
            jerk(&fitted),
            jerk(&plain)
        );
        let last = LAST_FRAME as usize;
        assert!(fitted[0].distance(fitted[last]) < 1e-4, "{build:?}");
        let change_of_speed =
            |path: &[Vec3]| (path[1] - path[0]).distance(path[last] - path[last - 1]);
        assert!(change_of_speed(&fitted) < change_of_speed(&plain) + 2e-3, "{build:?}");
    }
}

#[test]
fn a_clip_that_needs_nothing_is_left_bit_for_bit() {
    let source = Body::new(mannequin());
    let flap = on_mannequin(
        r#"edit = [
            { frame = 0, on = "pose", key = true },
            { frame = 20, on = "arm.L.shoulder", rotate_by = { axis = [0, 0, 1], degrees = 50 }, mirror = true },
        ]"#,
    );
    let lanky = Body::new(mannequin_of(Build::Lanky));
    let again = Body::new(mannequin());
    for (body, clip) in [(&lanky, &flap), (&again, &touching_clip())] {
        let [plain, fitted] = [false, true].map(|contacts| body.fit(clip, &source, contacts));
        assert!(
            (0..=LAST_FRAME).all(|frame| body.pose(&plain, frame) == body.pose(&fitted, frame))
        );
    }
}

#[test]
fn check_names_an_arm_that_is_buried() {
    let body = Body::new(mannequin_of(Build::Toddler));
    let plain = body.fit(&touching_clip(), &Body::new(mannequin()), false);
    assert_eq!(body.faults(&plain), [FaultKind::InsideBody; 2]);
}

#[test]
fn a_source_with_no_skin_keeps_its_clap_and_its_arms_outside() {
    let source = Body::new(Character::new(mannequin().skeleton));
    let clip = touching_clip();
    for build in [Build::Brute, Build::Stout] {
        let body = Body::new(mannequin_of(build));
        let skin = Skin::new(&body.0, &body.1).unwrap();
        let fitted = body.fit(&clip, &source, true);
        assert!(
            skin.posed(&body.model(&fitted, 21)).touches(0, Part::Hand(1), 0.01, 0.0),
            "{build:?}"
        );
        assert_eq!(body.faults(&fitted), [], "{build:?}");
    }
}

#[test]
fn a_hand_on_the_floor_stays_on_it() {
    let clip = on_mannequin(
        r#"edit = [
            { frame = 0, on = "hips", move_by = [0, -0.55, -0.2] },
            { frame = 0, on = "hips", rotate_by = { axis = [1, 0, 0], degrees = 68 } },
            { frame = 0, on = "arm.L.wrist", move_to = [0.33, 0.178, 0.35] },
            { frame = 0, on = "arm.L.wrist", rotate_to = [0.5, -0.5, -0.5, 0.5] },
            { frame = 10, on = "pose", key = true },
        ]"#,
    );
    let source = Body::new(mannequin());
    let on_floor = |body: &Body, clip: &Clip| {
        let skin = Skin::new(&body.0, &body.1).unwrap();
        let posed = skin.posed(&body.model(clip, 5));
        posed.touches(0, Part::Floor, 0.01, 0.0) && posed.lowest() > -0.01 * skin.height
    };
    assert!(on_floor(&source, &clip));
    let mut short_armed = mannequin();
    let mut rest = short_armed.skeleton.rest_pose();
    for forearm in ["Forearm.L", "Forearm.R"] {
        rest[short_armed.skeleton.find(forearm).unwrap()].translation *= 0.75;
    }
    short_armed.skeleton = short_armed.skeleton.with_rest(&rest).unwrap();
    let body = Body::new(short_armed);
    assert!(!on_floor(&body, &body.fit(&clip, &source, false)));
    assert!(on_floor(&body, &body.fit(&clip, &source, true)));
}

#[test]
fn a_swinging_leg_goes_round_a_planted_one() {
    // The left foot swings past the right on one line, as on a catwalk.
    let clip = on_mannequin(
        r#"edit = [
            { frame = 0, on = "hips", move_by = [0, -0.05, 0] },
            { frame = 0, on = "leg.R.ankle", move_to = [-0.045, 0.085, 0] },
            { frame = 0, on = "leg.L.ankle", move_to = [0.06, 0.16, -0.35] },
            { frame = 24, on = "leg.L.ankle", move_to = [0.06, 0.16, 0.35] },
        ]"#,
    );
    let source = Body::new(mannequin());
    let mut thick = mannequin();
    let rest = ModelPose::rest(&thick.skeleton);
    let knee = rest.position(thick.skeleton.find("Shin.L").unwrap());
    for position in
        thick.meshes.iter_mut().flat_map(|mesh| &mut mesh.positions).filter(|at| at.y < knee.y)
    {
        let middle = knee.x.copysign(position.x);
        position.x = middle + 2.3 * (position.x - middle);
    }
    let body = Body::new(thick);
    let skin = Skin::new(&body.0, &body.1).unwrap();
    let [plain, fitted] = [false, true].map(|contacts| body.fit(&clip, &source, contacts));
    let crossed = |clip: &Clip| {
        (6..18).map(|frame| skin.posed(&body.model(clip, frame)).legs_crossed()).fold(0.0, f32::max)
    };
    assert!(
        crossed(&plain) > 0.06 && crossed(&fitted) < 0.03,
        "{} to {}",
        crossed(&plain),
        crossed(&fitted)
    );
    let [before, after] = [&plain, &fitted].map(|clip| body.path(clip, "Foot.R", 24));
    assert!(before.iter().zip(after).all(|(before, after)| before.distance(after) < 2e-3));
}

#[test]
fn held_poses_stay_held() {
    let source = Body::new(mannequin());
    let smooth = touching_clip();
    let frames = [0, 21, 47, 77, 111];
    let mut tracks = smooth.tracks().to_vec();
    for track in &mut tracks {
        let times: Vec<f32> = frames
            .iter()
            .map(|&frame| frame as f32 / 30.0 - 0.01)
            .map(|time| time.max(0.0))
            .collect();
        let rotations = frames.map(|frame| source.pose(&smooth, frame)[track.bone].rotation);
        track.rotation =
            Some(Curve::new(Interpolation::Step, &times[..], rotations.to_vec()).unwrap());
        track.translation = None;
    }
    let body = Body::new(mannequin_of(Build::Stout));
    let fitted = body.fit(&smooth.with_tracks(tracks), &source, true);
    let chest = body.path(&fitted, "Chest", 76);
    let hand = body.path(&fitted, "Hand.L", 76);
    assert!(
        (48..=76).all(|frame| (hand[frame] - chest[frame]).distance(hand[47] - chest[47]) < 1e-4)
    );
    let skin = Skin::new(&body.0, &body.1).unwrap();
    assert!(skin.posed(&body.model(&fitted, 21)).touches(0, Part::Hand(1), 0.01, 0.0));
}

#[test]
fn the_result_does_not_depend_on_units_or_on_where_the_body_stands() {
    let source = Body::new(mannequin());
    let clip = touching_clip();
    let body = Body::new(mannequin_of(Build::Stout));
    let mut moved = body.0.clone();
    let mut rest = moved.skeleton.rest_pose();
    let placement = Transform {
        translation: Vec3::new(300.0, 0.0, -200.0),
        rotation: Quat::from_rotation_y(std::f32::consts::FRAC_PI_2),
        scale: Vec3::splat(100.0),
    };
    rest[moved.skeleton.order()[0]] = placement;
    moved.skeleton = moved.skeleton.with_rest(&rest).unwrap();
    let moved = Body::new(moved);
    let [here, there] = [&body, &moved]
        .map(|body| body.path(&body.fit(&clip, &source, true), "Hand.L", LAST_FRAME));
    for (frame, (here, there)) in here.into_iter().zip(there).enumerate() {
        let expected = placement.translation + placement.rotation * here * 100.0;
        // To 1% of the height, since rounding can change which points of the skin are chosen.
        assert!(expected.distance(there) < 1.5, "frame {frame}: {expected} against {there}");
    }
}

#[test]
fn a_big_head_stays_above_the_floor_on_the_same_skeleton_and_on_another() {
    let lying = on_mannequin(
        r#"edit = [
            { frame = 0, on = "pose", key = true },
            { frame = 20, on = "root", rotate_by = { axis = [1, 0, 0], degrees = 90 } },
            { frame = 20, on = "root", move_by = [0, 0.16, 0] },
        ]"#,
    );
    let source = Body::new(mannequin());
    let mut swollen = mannequin();
    for position in
        swollen.meshes.iter_mut().flat_map(|mesh| &mut mesh.positions).filter(|at| at.y > 1.52)
    {
        *position = position.lerp(Vec3::Y * 1.52, -2.0);
    }
    for body in [swollen, mannequin_of(Build::Toddler)].map(Body::new) {
        let skin = Skin::new(&body.0, &body.1).unwrap();
        let lowest = skin.posed(&body.model(&body.fit(&lying, &source, true), 20)).lowest();
        assert!(lowest.abs() < 0.01 * skin.height, "{lowest}");
    }
}

#[test]
fn someone_with_a_big_head_lies_with_their_hips_on_the_floor() {
    let lying = on_mannequin(
        r#"edit = [
            { frame = 0, on = "pose", key = true },
            { frame = 20, on = "root", rotate_by = { axis = [1, 0, 0], degrees = -90 } },
            { frame = 20, on = "root", move_by = [0, 0.11, 0] },
            { frame = 30, on = "pose", key = true },
        ]"#,
    );
    let mut body = mannequin_of(Build::Toddler);
    // Hair that is rigid would prop it up.
    body.meshes.retain(|mesh| body.materials[mesh.material.unwrap()].name != "Hair");
    let body = Body::new(body);
    let [plain, fitted] =
        [false, true].map(|contacts| body.fit(&lying, &Body::new(mannequin()), contacts));
    let [before, after] = [&plain, &fitted].map(|clip| body.path(clip, "Hips", 30)[30].y);
    // The pelvis is 0.1 m deep behind its joint.
    assert!(before > 0.17 && after < 0.13, "{before} to {after}");
    let skin = Skin::new(&body.0, &body.1).unwrap();
    assert!(skin.posed(&body.model(&fitted, 30)).lowest() > -0.01 * skin.height);
}

#[test]
fn an_arm_that_is_trapped_is_not_bent_backward() {
    let source = Body::new(mannequin());
    let mut huge = mannequin_of(Build::Toddler);
    let neck = ModelPose::rest(&huge.skeleton).position(huge.skeleton.find("Neck").unwrap());
    for position in huge
        .meshes
        .iter_mut()
        .flat_map(|mesh| &mut mesh.positions)
        .filter(|at| at.y > neck.y + 0.01)
    {
        *position = neck + (*position - neck) * Vec3::new(2.5, 1.5, 2.5);
    }
    let body = Body::new(huge);
    let faults = body.faults(&body.fit(&touching_clip(), &source, true));
    assert!(
        !faults.contains(&FaultKind::BendsBackward) && !faults.contains(&FaultKind::Pop),
        "{faults:?}"
    );
}

#[test]
#[ignore = "needs the shared characters"]
fn real_bodies_keep_a_two_handed_grip_and_their_arms_outside() {
    let open = |file: &str| Body::new(crate::physics_files::shared(file).1.character().clone());
    let library = open("gltf/AnimationLibrary_Godot_Standard.gltf");
    let clip = |name: &str| library.0.clips.iter().find(|clip| clip.name() == name).unwrap();
    for file in ["gltf/Knight.glb", "wild/bunny.glb", "vrm/Godette_vrm_v4.vrm"] {
        let body = open(file);
        let skin = Skin::new(&body.0, &body.1).unwrap();
        let aim = body.fit(clip("Pistol_Idle_Loop"), &library, true);
        assert!(skin.posed(&body.model(&aim, 10)).touches(0, Part::Hand(1), 0.01, 0.0), "{file}");
        let walk = body.fit(clip("Walk_Loop"), &library, true);
        let buried: f32 =
            (0..40).step_by(4).map(|frame| skin.posed(&body.model(&walk, frame)).buried()).sum();
        assert!(buried / 10.0 < 0.03, "{file}: {buried}");
    }
}

#[test]
fn an_arm_under_a_rigid_cloak_is_not_buried() {
    let plain = mannequin();
    let chest = plain.skeleton.find("Chest").unwrap();
    let parents =
        plain.skeleton.bones().map(|bone| plain.skeleton.parent(bone).map(|parent| parent.index()));
    let parents: Vec<_> = parents.chain([Some(chest.index())]).collect();
    let names: Vec<_> =
        plain.skeleton.bones().map(|bone| plain.skeleton.name(bone)).chain(["Cloak"]).collect();
    let rest = [plain.skeleton.rest(), &[Transform::IDENTITY]].concat();
    // An open tube round the trunk, clear of the arms at rest but not as they hang.
    let corners = [[-0.36, -0.3], [0.36, -0.3], [0.36, 0.3], [-0.36, 0.3]];
    let points = corners.iter().flat_map(|&[x, z]| [-0.7, -0.05].map(|y| Vec3::new(x, y, z)));
    let sides =
        (0..4).flat_map(|side| [[0, 1, 2], [1, 3, 2]].map(|one| one.map(|at| (2 * side + at) % 8)));
    let cloak =
        Mesh::new(Bone::new(plain.skeleton.bone_count()), points.collect(), sides.collect());
    let mut cloaked = plain.clone().with_mesh(cloak);
    cloaked.skeleton = Skeleton::named(&parents, &rest, &names).unwrap();
    assert!(!Body::new(cloaked).faults(&touching_clip()).contains(&FaultKind::InsideBody));
}
