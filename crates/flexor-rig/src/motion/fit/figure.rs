//! A character standing at ease, which is what its motion is measured from.

use flexor::glam::{DMat3, DQuat, DVec3};
use flexor::{Bone, Pose, Transform};

use crate::motion::MotionError;
use crate::motion::sole::{BALL, Leg, end_of, rest_floor, rest_scene, stands_square};
use crate::motion::take::quantile;
use crate::rotation::{angle_of, frame_along};
use crate::scene::ScenePose;
use crate::{Character, Rig};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Build {
    Biped,
    Quadruped,
}

impl Build {
    /// The first two are the ones under the hips.
    pub(super) fn legs(self) -> &'static [&'static str] {
        match self {
            Self::Biped => &["leg.L", "leg.R"],
            Self::Quadruped => &["hind.L", "hind.R", "fore.L", "fore.R"],
        }
    }

    fn missing(self, rig: &Rig) -> Vec<String> {
        let lacks_leg = |name: &&&str| !rig.component(name).is_some_and(|leg| leg.has_foot());
        let hips = rig.component("hips").is_none().then_some(&"hips");
        hips.into_iter()
            .chain(self.legs().iter().filter(lacks_leg))
            .map(|&name| name.to_owned())
            .collect()
    }

    fn of(rig: &Rig) -> Option<Self> {
        [Self::Quadruped, Self::Biped].into_iter().find(|build| build.missing(rig).is_empty())
    }

    pub(super) fn shared(source: &Rig, target: &Rig) -> Result<Self, MotionError> {
        let Some(build) = Self::of(source) else {
            return Err(MotionError::SourceLacks(
                Self::of(target).unwrap_or(Self::Biped).missing(source),
            ));
        };
        match (build.missing(target), Self::of(target)) {
            (missing, _) if missing.is_empty() => Ok(build),
            (missing, None) => Err(MotionError::TargetLacks(missing)),
            (missing, Some(_)) => {
                Err(MotionError::OtherBuild { source_is_biped: build == Self::Biped, missing })
            }
        }
    }

    pub(super) fn leg_length(self, rig: &Rig) -> f64 {
        let legs = self.legs().iter().filter_map(|name| rig.component(name));
        legs.map(|leg| f64::from(leg.size())).sum::<f64>() / self.legs().len() as f64
    }

    /// Midway between the hip joints.
    pub(super) fn centre(self, rig: &Rig, scene: &mut ScenePose) -> DVec3 {
        let [left, right] = tops(rig, scene, [self.legs()[0], self.legs()[1]]).unwrap_or_default();
        left.midpoint(right)
    }
}

/// The rotation from left, up and forward to the scene.
pub(super) fn facing(rig: &Rig) -> DQuat {
    let axes = [rig.left(), rig.up(), rig.forward()].map(|axis| axis.as_dvec3());
    DQuat::from_mat3(&DMat3::from_cols(axes[0], axes[1], axes[2])).normalize()
}

/// Where two components start.
pub(super) fn tops(rig: &Rig, scene: &mut ScenePose, names: [&str; 2]) -> Option<[DVec3; 2]> {
    let [one, other] =
        names.map(|name| Some(scene.get(rig.component(name)?.bones()[0]).position()));
    Some([one?, other?])
}

pub(super) fn turn_to(scene: &mut ScenePose, bone: Bone, rotation: DQuat) {
    let position = scene.get(bone).position();
    scene.place(bone, position, rotation, f64::INFINITY);
}

fn turn_by(scene: &mut ScenePose, bone: Bone, turn: DQuat) {
    let rotation = turn * scene.get(bone).rotation;
    turn_to(scene, bone, rotation);
}

pub(super) struct Figure {
    /// The rig, on a rest pose that stands square with its feet flat.
    pub(super) rig: Rig,
    pub(super) build: Build,
    /// In the order of [`Build::legs`], each with the height of the ground under it.
    pub(super) legs: Vec<(Leg, f64)>,
}

impl Figure {
    /// A character with no clip to learn from.
    pub(super) fn standing((character, rig): (&Character, &Rig), build: Build) -> Self {
        let rig = at_ease(character, rig, build);
        let (legs, up) = (Leg::all(&rig), rig.up().as_dvec3());
        let is_as_modelled = !character.meshes.is_empty() && rig.skeleton() == &character.skeleton;
        let floor = if is_as_modelled { rest_floor(&legs, up) } else { 0.0 };
        Self::new(rig, build, &legs, |_| floor)
    }

    /// Where no skin shows the soles, or the rest pose is mid-stride, the clip shows how they stand.
    pub(super) fn performing(source: (&Character, &Rig), build: Build, poses: &[Pose]) -> Self {
        let figure = Self::standing(source, build);
        let (character, rig) = (source.0, &figure.rig);
        let (mut rest, up) = (rest_scene(rig), rig.up().as_dvec3());
        let is_square = stands_square(rig, &mut rest);
        if is_square && !character.meshes.is_empty() {
            return figure;
        }
        let mut stances = Vec::new();
        for (leg, _) in &figure.legs {
            let Some((ankle_height, foot_up)) = stance(rig, leg, poses) else { continue };
            let flatten = DQuat::from_rotation_arc(leg.rest.rotation * foot_up, up);
            let lands = ankle_height < leg.rest.ankle.dot(up).max(0.0) + 0.35 * leg.length;
            if lands && (!is_square || angle_of(flatten) < 0.7) {
                turn_by(&mut rest, leg.foot(), flatten);
                stances.push((leg.foot(), ankle_height));
            }
        }
        let rig = reposed(character, rig, rest.pose()).unwrap_or_else(|| rig.clone());
        let legs = Leg::all(&rig);
        Self::new(rig, build, &legs, |leg| {
            let stance = stances.iter().find(|(foot, _)| *foot == leg.foot());
            stance.map_or(0.0, |(_, height)| height - ankle_over_sole(leg, up))
        })
    }

    fn new(rig: Rig, build: Build, legs: &[Leg], floor: impl Fn(&Leg) -> f64) -> Self {
        let named =
            |name: &&str| legs.iter().find(|leg| leg.component.name().eq_ignore_ascii_case(name));
        let legs =
            build.legs().iter().filter_map(named).map(|leg| (leg.clone(), floor(leg))).collect();
        Self { rig, build, legs }
    }

    /// The height that the hips' own is scaled from: a biped's ankles as it stands, so that a straight
    /// leg stays straight, and a quadruped's hips, so that it keeps its own crouch.
    pub(super) fn datum(&self) -> f64 {
        let up = self.rig.up().as_dvec3();
        let height = |(leg, floor): &(Leg, f64)| match self.build {
            Build::Biped => floor + ankle_over_sole(leg, up),
            Build::Quadruped => floor + leg.rest.hip.dot(up) - leg.lowest(&leg.rest, up),
        };
        self.legs.iter().take(2).map(height).sum::<f64>() / 2.0
    }
}

fn ankle_over_sole(leg: &Leg, up: DVec3) -> f64 {
    leg.rest.ankle.dot(up) - leg.lowest(&leg.rest, up)
}

/// The ankle's height and the sky's direction in the foot's axes, when the ankle is near its lowest.
fn stance(rig: &Rig, leg: &Leg, poses: &[Pose]) -> Option<(f64, DVec3)> {
    let up = rig.up().as_dvec3();
    let sample = |pose: &Pose| {
        let foot = ScenePose::new(rig.skeleton(), pose.clone()).get(leg.foot());
        (foot.position().dot(up), foot.rotation.inverse() * up)
    };
    let samples: Vec<(f64, DVec3)> = poses.iter().map(sample).collect();
    let height = quantile(samples.iter().map(|(height, _)| *height), 0.1)?;
    let flat = samples.iter().filter(|(own, _)| (own - height).abs() < 0.01 * leg.length);
    Some((height, flat.map(|(_, up)| *up).sum::<DVec3>().try_normalize()?))
}

/// The rig on its own rest pose if that stands square; else on the pose that the skin was bound in;
/// else with its trunk set upright.
fn at_ease(character: &Character, rig: &Rig, build: Build) -> Rig {
    if stands_square(rig, &mut rest_scene(rig)) {
        return rig.clone();
    }
    let pose =
        bind_pose(character, rig, build).or_else(|| upright(rig).filter(|_| build == Build::Biped));
    pose.and_then(|pose| reposed(character, rig, &pose)).unwrap_or_else(|| rig.clone())
}

fn bind_pose(character: &Character, rig: &Rig, build: Build) -> Option<Pose> {
    let mut bound = vec![None; rig.skeleton().bone_count()];
    for skin in &character.skins {
        for (joint, inverse) in skin.joints().iter().zip(skin.inverse_binds()) {
            *bound.get_mut(joint.index())? =
                Some(Transform::from_matrix(inverse.inverse()).rotation);
        }
    }
    let mut scene = rest_scene(rig);
    for &bone in rig.skeleton().order() {
        if let Some(rotation) = bound[bone.index()] {
            turn_to(&mut scene, bone, rotation.as_dquat());
        }
    }
    // A skin may have been bound in other axes than the scene's.
    let legs = [build.legs()[0], build.legs()[1]];
    let [left, right] = tops(rig, &mut scene, legs)?;
    let ankles = legs.iter().filter_map(|leg| rig.component(leg));
    let ankles: DVec3 = ankles.map(|leg| scene.get(end_of(leg)).position()).sum();
    let rising = (left + right - ankles).normalize_or_zero();
    let (own_left, up) = (rig.left().as_dvec3(), rig.up().as_dvec3());
    if rising.dot(up) < 0.8 || (left - right).normalize_or_zero().dot(own_left) < 0.8 {
        let turn = frame_along(own_left, up) * frame_along(left - right, rising).inverse();
        turn_by(&mut scene, end_of(rig.component("hips")?), turn);
    }
    stands_square(rig, &mut scene).then(|| scene.into_pose())
}

/// Points each foot forward, sloping down to its ball as a standing one does.
fn flatten_feet(rig: &Rig, scene: &mut ScenePose) {
    const SLOPE: f64 = 0.45;
    let (left, ahead) =
        (rig.left().as_dvec3(), rig.forward().as_dvec3() - SLOPE * rig.up().as_dvec3());
    for leg in Leg::all(rig).iter().filter(|leg| leg.has_toes()) {
        let at = leg.footfall(scene);
        let turn =
            frame_along(ahead, left) * frame_along(at.points[BALL] - at.ankle, left).inverse();
        turn_by(scene, leg.foot(), turn);
    }
}

/// Hips and shoulders level and facing forward, one above the other. The head stays as it looks.
fn upright(rig: &Rig) -> Option<Pose> {
    let mut scene = rest_scene(rig);
    let head = rig.component("head").map(|head| (end_of(head), scene.get(end_of(head)).rotation));
    let square = frame_along(rig.left().as_dvec3(), rig.up().as_dvec3());
    for (component, pair) in [("hips", ["leg.L", "leg.R"]), ("spine", ["arm.L", "arm.R"])] {
        let [left, right] = tops(rig, &mut scene, pair)?;
        let shoulders = tops(rig, &mut scene, ["arm.L", "arm.R"])?;
        let rising = shoulders[0].midpoint(shoulders[1]) - Build::Biped.centre(rig, &mut scene);
        let turn = square * frame_along(left - right, rising).inverse();
        let bones = rig.component(component).map_or(&[][..], |component| component.bones());
        let share = DQuat::IDENTITY.slerp(turn, 1.0 / bones.len().max(1) as f64);
        bones.iter().for_each(|&bone| turn_by(&mut scene, bone, share));
    }
    if let Some((head, rotation)) = head {
        turn_to(&mut scene, head, rotation);
    }
    flatten_feet(rig, &mut scene);
    Some(scene.into_pose())
}

/// The same rig on another rest pose, which the skin follows.
fn reposed(character: &Character, rig: &Rig, pose: &Pose) -> Option<Rig> {
    let mut moved = Character::new(rig.skeleton().with_rest(pose).ok()?);
    (moved.meshes, moved.skins) = (character.meshes.clone(), character.skins.clone());
    let (mut before, mut after) = (rest_scene(rig), ScenePose::new(rig.skeleton(), pose.clone()));
    let mut description = rig.description().clone();
    for (name, fields) in &mut description.components {
        let Some(component) = rig.component(name) else { continue };
        let [first, last] = [component.bones()[0], end_of(component)]
            .map(|bone| (after.get(bone) * before.get(bone).inverse()).matrix.as_affine3a());
        let points = [&mut fields.tip, &mut fields.heel, &mut fields.toe].into_iter().flatten();
        for point in points.chain(fields.sole.iter_mut().flatten()) {
            *point = last.transform_point3((*point).into()).into();
        }
        fields.bends_toward =
            fields.bends_toward.map(|way| first.transform_vector3(way.into()).into());
    }
    Rig::new(&moved, &description).ok()
}
