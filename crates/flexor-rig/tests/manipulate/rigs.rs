//! Drags through `Controls`, judged by where the evaluated handle ends up.

use flexor::glam::{Quat, Vec2, Vec3};
use flexor::{ModelPose, Skeleton, Transform};
use flexor_rig::manipulate::{Controls, Part, Pick, Tool, Trail};
use flexor_rig::{Character, ComponentDescription, Edit, Kind, Mix, Operation};
use flexor_rig::{Rig, RigDescription, Shot, Space};
use proptest::prelude::*;

use super::*;

/// A limb or folding leg on hips, under a parent that may be turned, mirrored, and scaled evenly or not.
#[derive(Clone, Debug)]
struct Setup {
    parent: Transform,
    bone_axes: [Quat; 7],
    kind: Kind,
    mix: Mix,
    space: Space,
    path: f32,
    swing: Vec3,
    body_turn: Vec3,
}

fn setup() -> impl Strategy<Value = Setup> {
    use prop::sample::select;
    let shapes =
        select(&[[1.0, 1.0, 1.0], [-1.0, 1.0, 1.0], [1.4, 1.0, 0.7], [-0.8, 1.0, 1.5]][..]);
    let parent = (rotation(), select(&[0.01, 0.6, 1.0, 2.5, 100.0][..]), shapes);
    let parent = parent.prop_map(|(rotation, scale, shape)| {
        Transform::IDENTITY.with_rotation(rotation).with_scale(Vec3::from(shape) * scale)
    });
    let spaces = vec![Space::World, Space::Parent, Space::Hips, Space::Bone("Prop".into())];
    let mixes = &[Mix::Synced, Mix::FkOnIk, Mix::IkOnFk][..];
    let limb = (
        select(&[Kind::Limb, Kind::Fold][..]),
        select(mixes),
        select(spaces),
        select(&[0.0f32, 0.4, 1.0][..]),
    );
    (parent, prop::array::uniform7(rotation()), limb, vector(0.3), vector(0.15)).prop_map(
        |(parent, bone_axes, (kind, mix, space, path), swing, body_turn)| Setup {
            parent,
            bone_axes,
            kind,
            mix,
            space,
            path,
            swing,
            body_turn,
        },
    )
}

impl Setup {
    fn skeleton(&self) -> Skeleton {
        let names = ["Parent", "Hips", "Chest", "A", "B", "C", "D", "Prop"];
        let parents = [None, Some(0), Some(1), Some(2), Some(3), Some(4), Some(5), Some(0)];
        let places = [
            [0, 0, 0],
            [0, 10, 0],
            [0, 12, 0],
            [2, 13, 0],
            [5, 13, -3],
            [8, 13, 0],
            [11, 13, -3],
            [9, 9, 4],
        ];
        let place =
            |bone: usize| Vec3::from(places[bone].map(|tenths: i8| f32::from(tenths) / 10.0));
        let axes = |bone: usize| if bone == 0 { Quat::IDENTITY } else { self.bone_axes[bone - 1] };
        let local = |bone: usize| {
            parents[bone].map_or(self.parent, |above| {
                let to_above = axes(above).inverse();
                Transform::at(to_above * (place(bone) - place(above)))
                    .with_rotation(to_above * axes(bone))
            })
        };
        Skeleton::named(&parents, &(0..8).map(local).collect::<Vec<_>>(), &names).unwrap()
    }

    /// A shot already posed at frame 5, so that layers and spaces have something to undo.
    fn shot(&self) -> Shot {
        let mut description = RigDescription::default();
        let joints = &["A", "B", "C", "D"][..if self.kind == Kind::Limb { 3 } else { 4 }];
        let mut limb = ComponentDescription::new(self.kind, joints.iter().copied());
        limb.mix = Some(self.mix);
        description.components.insert("arm.L".into(), limb);
        description
            .components
            .insert("hips".into(), ComponentDescription::new(Kind::Bone, ["Hips"]));
        let mut shot = Shot::new(Rig::new(&Character::new(self.skeleton()), &description).unwrap());
        let turn = |by: Vec3| Operation::rotate_by(by, by.length().to_degrees());
        let path = (self.mix == Mix::Synced)
            .then(|| Edit::new(5, "arm.L", Operation::set("path", self.path)));
        let edits = [
            Edit::new(0, "arm.L", Operation::Space(self.space.clone())),
            Edit::new(5, "arm.L.shoulder", turn(self.swing)),
            Edit::new(5, "hips", turn(self.body_turn)),
            Edit::new(5, "bone:Prop", turn(-self.body_turn)),
        ];
        for edit in edits.into_iter().chain(path) {
            shot.apply(&edit).unwrap();
        }
        shot
    }

    /// The camera, moved to the handle and scaled to the rig.
    fn aim(&self, mut camera: Camera, at: Vec3) -> Camera {
        let unit = self.parent.scale.y;
        camera.target = at + camera.target * unit;
        camera.distance *= unit;
        camera
    }
}

proptest! {
    #![proptest_config(seeded(800))]

    #[test]
    fn the_visible_handle_moves_along_the_drawn_arrow(
        setup in setup(), camera in any_camera(), part in axis_part(), orientation in orientation(),
        name in prop::sample::select(&["arm.L", "arm.L", "arm.L.pole", "hips", "bone:Prop", "bone:Chest"][..]),
        frame in prop::sample::select(&[3u32, 5, 9][..]), share in 0.3f32..1.0, slide in pixels(25.0),
    ) {
        let shot = setup.shot();
        let posed = shot.evaluate(frame as f32);
        let mut controls = Controls::new(shot.rig());
        controls.select(Some(name));
        controls.orientation = orientation;
        let path = controls.selected().unwrap().to_owned();
        let before = posed.handle(&path).unwrap().position;
        let camera = setup.aim(camera, before);
        let arrow = drawn(&controls.manipulator(&posed, &camera).unwrap(), part);
        let pull = ArrowPull::new(&arrow, &camera, share, slide).filter(|_| slide.x.abs() > 4.0);
        prop_assume!(pull.is_some());
        let pull = pull.unwrap();
        prop_assume!(controls.press(&shot, frame, &camera, pull.from) == Some(Pick::Part(part)));
        controls.drag(pull.to + Vec2::splat(60.0)).unwrap();
        controls.drag(pull.to).unwrap();
        let dragged = controls.release().unwrap();
        // Out of reach the handle cannot follow, and the edit says so.
        prop_assume!(dragged.warnings.is_empty());
        let after = dragged.shot.evaluate(frame as f32).handle(&path).unwrap().position;
        let (degrees, lag) = pull.errors(after - before, &camera);
        prop_assert!(degrees < 0.1 && lag < 1.0, "{degrees} degrees, {lag} pixels");
    }

    #[test]
    fn the_visible_handle_turns_in_the_drawn_ring(
        setup in setup(), camera in any_camera(), part in axis_part(), orientation in orientation(),
        name in prop::sample::select(&["arm.L", "arm.L.shoulder", "arm.L.elbow", "hips", "bone:Prop"][..]),
        angle in 0.2f32..0.6,
    ) {
        let shot = setup.shot();
        let posed = shot.evaluate(5.0);
        let mut controls = Controls::new(shot.rig());
        controls.select(Some(name));
        controls.tool = Tool::Rotate;
        controls.orientation = orientation;
        let before = posed.handle(controls.selected().unwrap()).unwrap();
        let camera = setup.aim(camera, before.position);
        let ring = drawn(&controls.manipulator(&posed, &camera).unwrap(), part);
        let [grabbed, further] = [ring[12], ring[24]].map(|point| point - before.position);
        let normal = grabbed.normalize().cross(further.normalize()).normalize();
        prop_assume!(normal.dot(camera.sight(before.position)).abs() > 0.21);
        let turn = Quat::from_axis_angle(normal, angle);
        let [from, to] = [grabbed, turn * grabbed].map(|arm| camera.project(before.position + arm).unwrap());
        prop_assume!(controls.press(&shot, 5, &camera, from) == Some(Pick::Part(part)));
        controls.drag(to + Vec2::splat(10.0)).unwrap();
        let dragged = controls.drag(to).unwrap().unwrap();
        let after = dragged.shot.evaluate(5.0).handle(&before.name).unwrap();
        let error = (after.rotation * (turn * before.rotation).inverse()).xyz().length() * 2.0;
        prop_assert!(error.to_degrees() < 0.1, "{} degrees", error.to_degrees());
    }
}

/// The mannequin, with a press on its left wrist.
fn wrist_pressed(set_up: impl FnOnce(&mut Controls)) -> (Shot, Controls, Vec2) {
    let shot = shot_of(&flexor_io::mannequin());
    let mut controls = Controls::new(shot.rig());
    controls.select(Some("arm.L"));
    set_up(&mut controls);
    let camera = front_camera(shot.evaluate(0.0).handle("arm.L.wrist").unwrap().position);
    assert_eq!(controls.press(&shot, 0, &camera, VIEWPORT / 2.0), Some(Pick::Part(Part::View)));
    (shot, controls, VIEWPORT / 2.0)
}

#[test]
fn a_wandering_drag_is_exactly_its_one_edit() {
    let (mut shot, mut controls, from) = wrist_pressed(|_| ());
    for step in 0..50u8 {
        controls.drag(from + Vec2::from_angle(step.into()) * 300.0).unwrap();
    }
    controls.drag(from - Vec2::splat(40.0)).unwrap();
    let dragged = controls.release().unwrap();
    let Operation::MoveBy(offset) = dragged.edit.operation else { panic!("no move") };
    assert!(offset.abs_diff_eq(Vec3::new(-0.1, 0.1, 0.0), 1e-6));
    shot.apply(&dragged.edit).unwrap();
    assert_eq!(shot.keys(), dragged.shot.keys());
}

#[test]
fn a_click_or_a_cancelled_drag_leaves_nothing() {
    let (_, mut controls, from) = wrist_pressed(|_| ());
    assert!(controls.drag(from + Vec2::X).unwrap().is_none() && controls.release().is_none());

    let (shot, mut controls, from) = wrist_pressed(|_| ());
    assert!(controls.drag(from - Vec2::splat(40.0)).unwrap().is_some());
    controls.cancel();
    assert!(controls.drag(from).unwrap().is_none() && controls.release().is_none());
    assert!(shot.keys().is_empty());
    assert_eq!(*shot.evaluate(0.0).model(), ModelPose::rest(shot.rig().skeleton()));
}

#[test]
fn mirror_drags_the_other_side_too() {
    let (_, mut controls, from) = wrist_pressed(|controls| controls.mirror = true);
    let posed = controls.drag(from - Vec2::splat(40.0)).unwrap().unwrap().shot.evaluate(0.0);
    let [left, right] =
        ["arm.L.wrist", "arm.R.wrist"].map(|name| posed.handle(name).unwrap().position);
    assert!(right.abs_diff_eq(left.with_x(-left.x), 1e-4));
}

#[test]
fn a_trail_is_where_the_handle_is_at_each_frame() {
    let mut shot = shot_of(&flexor_io::mannequin());
    shot.apply(&Edit::new(0, "arm.L", Operation::Key)).unwrap();
    shot.apply(&Edit::new(8, "arm.L.wrist", Operation::MoveBy(Vec3::new(-0.1, 0.3, 0.2)))).unwrap();
    let trail = Trail::new(&shot, "arm.L", 2..=10).unwrap();
    assert_eq!(trail.points().len(), 9);
    for (frame, point) in (2u8..).zip(trail.points()) {
        let wrist = shot.evaluate(frame.into()).handle("arm.L.wrist").unwrap();
        assert!(point.abs_diff_eq(wrist.position, 1e-5));
    }
    assert!(
        Trail::new(&shot, "arm.L.wirst", 0..=1).unwrap_err().to_string().contains("arm.L.wrist")
    );
}
