//! Stick figures of any build, with a bead of skin on each joint, and measures of what a fit does to them.

use flexor::anatomy::{BodyPart, Place, Role, Side};
use flexor::{
    Affine3A, Bone, Clip, Influences, ModelPose, Pose, PoseRecorder, Skeleton, Skin, Transform,
    Vec3,
};
use flexor_rig::{Character, ComponentDescription, Kind, Mesh, Rig, RigDescription, fit_clip};

use super::RiggedFigure;
use super::fitting::every_pose;

/// The radius of the skin round a joint.
pub(super) const BEAD: f32 = 0.02;

pub(super) const LEG: BodyPart = BodyPart::new(Role::Leg);
pub(super) const PERSON_LEG: [[f32; 3]; 3] = [[0.1, 0.9, 0.0], [0.1, 0.46, 0.02], [0.1, BEAD, 0.0]];

/// A figure that faces +Z. Each part's bones are called by its usual name and an index: `leg.L/0`.
#[derive(Clone)]
pub(super) struct Sketch {
    names: Vec<String>,
    parents: Vec<Option<usize>>,
    positions: Vec<Vec3>,
    /// Each bead's bone, middle and radius.
    beads: Vec<(usize, Vec3, f32)>,
    description: RigDescription,
}

impl Sketch {
    /// Only a root, at the origin.
    pub(super) fn new() -> Self {
        let root = ComponentDescription::new(Kind::Bone, ["root"]);
        Self {
            names: vec!["root".to_owned()],
            parents: vec![None],
            positions: vec![Vec3::ZERO],
            beads: Vec::new(),
            description: RigDescription::default().with_component("root", root),
        }
    }

    /// An upright trunk with a head and arms, on these legs.
    pub(super) fn person(leg: &[[f32; 3]]) -> Self {
        let hips = leg[0][1] + 0.05;
        let at = |x: f32, y: f32| [x, hips + y, 0.0];
        Self::new()
            .part(BodyPart::new(Role::Hips), "root", &[at(0.0, 0.0)])
            .part(BodyPart::new(Role::Spine), "hips/0", &[at(0.0, 0.1), at(0.0, 0.3)])
            .part(BodyPart::new(Role::Head), "spine/1", &[at(0.0, 0.6)])
            .pair(BodyPart::new(Role::Arm), "spine/1", &[at(0.2, 0.5), at(0.45, 0.5), at(0.7, 0.5)])
            .pair(LEG, "hips/0", leg)
    }

    /// A level trunk with a head, 0.5 up.
    pub(super) fn animal() -> Self {
        Self::new()
            .part(BodyPart::new(Role::Hips), "root", &[[0.0, 0.5, 0.0]])
            .part(BodyPart::new(Role::Spine), "hips/0", &[[0.0, 0.5, 0.2], [0.0, 0.5, 0.4]])
            .part(BodyPart::new(Role::Head), "spine/1", &[[0.0, 0.6, 0.7]])
    }

    /// An animal on four legs of two segments, whose forelegs' middle joints are this far ahead.
    pub(super) fn quadruped(ahead: f32) -> Self {
        let leg = |z: f32, ahead: f32| [[0.1, 0.5, z], [0.1, 0.26, z + ahead], [0.1, BEAD, z]];
        Self::animal().pair(LEG.with_place(Place::Hind), "hips/0", &leg(0.0, 0.08)).pair(
            LEG.with_place(Place::Fore),
            "spine/1",
            &leg(0.5, ahead),
        )
    }

    fn index(&self, name: &str) -> usize {
        self.names.iter().position(|other| other == name).unwrap()
    }

    /// A bone that is in no part.
    pub(super) fn bone(mut self, name: &str, parent: &str, position: [f32; 3]) -> Self {
        self.parents.push(Some(self.index(parent)));
        self.names.push(name.to_owned());
        self.positions.push(position.into());
        self.bead(name, position, BEAD)
    }

    pub(super) fn bead(mut self, bone: &str, middle: [f32; 3], radius: f32) -> Self {
        self.beads.push((self.index(bone), middle.into(), radius));
        self
    }

    pub(super) fn part(mut self, part: BodyPart, parent: &str, joints: &[[f32; 3]]) -> Self {
        let names: Vec<String> = (0..joints.len()).map(|at| format!("{part}/{at}")).collect();
        for (at, &joint) in joints.iter().enumerate() {
            self = self.bone(&names[at], names[..at].last().map_or(parent, String::as_str), joint);
        }
        let kind = match part.role {
            Role::Hips | Role::Head => Kind::Bone,
            role if role.is_limb() && joints.len() > 3 => Kind::Fold,
            role if role.is_limb() => Kind::Limb,
            _ => Kind::Chain,
        };
        let fields = ComponentDescription::new(kind, names).with_part(part);
        self.description.components.insert(part.to_string(), fields);
        self
    }

    /// `joints` are those of the left one.
    pub(super) fn pair(self, part: BodyPart, parent: &str, joints: &[[f32; 3]]) -> Self {
        let right: Vec<_> = joints.iter().map(|&[x, y, z]| [-x, y, z]).collect();
        self.part(part.with_side(Side::Left), parent, joints).part(
            part.with_side(Side::Right),
            parent,
            &right,
        )
    }

    /// The same, with each of these limbs' last bone made a mere point. Its skin goes to the bone above.
    pub(super) fn without_ends(mut self, role: Role) -> Self {
        for fields in self.description.components.values_mut() {
            let Some(bones) = fields.bones.as_mut().filter(|_| fields.role == Some(role)) else {
                continue;
            };
            let end = bones.pop().unwrap();
            let end = self.names.iter().position(|name| *name == end).unwrap();
            fields.tip = Some(self.positions[end].into());
            for bead in self.beads.iter_mut().filter(|bead| bead.0 == end) {
                bead.0 = self.parents[end].unwrap();
            }
        }
        self
    }

    /// The same, with its head a bone of no part, so that another can be given.
    pub(super) fn without_head(mut self) -> Self {
        let head = self.index("head/0");
        self.names[head] = "spare".to_owned();
        self.description.components.remove("head");
        self
    }

    pub(super) fn without_bead(mut self, bone: &str) -> Self {
        let bone = self.index(bone);
        self.beads.retain(|bead| bead.0 != bone);
        self
    }

    /// The same, with a bone hung from the root.
    pub(super) fn hung_from_root(mut self, bone: &str) -> Self {
        let bone = self.index(bone);
        self.parents[bone] = Some(0);
        self
    }

    pub(super) fn build(&self) -> RiggedFigure {
        let local = |(parent, &position): (&Option<usize>, &Vec3)| {
            Transform::at(position - parent.map_or(Vec3::ZERO, |parent| self.positions[parent]))
        };
        let rest: Vec<_> = self.parents.iter().zip(&self.positions).map(local).collect();
        let skeleton = Skeleton::named(&self.parents, &rest, &self.names).unwrap();
        let binds = self.positions.iter().map(|&at| Affine3A::from_translation(-at)).collect();
        let skin = Skin::new(&skeleton, skeleton.bones().collect(), binds).unwrap();

        let mut positions = Vec::new();
        let mut joints = Vec::new();
        for &(bone, middle, radius) in &self.beads {
            for axis in Vec3::AXES {
                positions.extend([middle + axis * radius, middle - axis * radius]);
                joints.extend([bone as u16; 2]);
            }
        }
        let weights = Influences::new(1, joints, vec![1.0; positions.len()]).unwrap();
        let mesh = Mesh::new(Bone::new(0), positions, Vec::new()).with_skin(0, weights);
        let character = Character::new(skeleton).with_skin(skin).with_mesh(mesh);
        RiggedFigure { rig: Rig::new(&character, &self.description).unwrap(), character }
    }
}

/// A figure's bones on every frame of a clip.
pub(super) struct Played<'a> {
    figure: &'a RiggedFigure,
    pub(super) frames: Vec<ModelPose>,
}

impl<'a> Played<'a> {
    pub(super) fn new(figure: &'a RiggedFigure, clip: &Clip) -> Self {
        let in_scene = |pose: &Pose| ModelPose::new(figure.rig.skeleton(), pose);
        Self { figure, frames: every_pose(figure, clip).iter().map(in_scene).collect() }
    }

    pub(super) fn fitted(target: &'a RiggedFigure, source: &RiggedFigure, clip: &Clip) -> Self {
        Self::new(target, &fit_clip(clip, source.pair(), target.pair()).unwrap().clip)
    }

    pub(super) fn bone(&self, name: &str) -> Bone {
        self.figure.rig.skeleton().find(name).unwrap()
    }

    /// Where a bone is on each frame.
    pub(super) fn path(&self, name: &str) -> Vec<Vec3> {
        self.frames.iter().map(|frame| frame.position(self.bone(name))).collect()
    }

    /// The vector from one bone to another on each frame.
    pub(super) fn between(&self, from: &str, to: &str) -> Vec<Vec3> {
        self.path(to).into_iter().zip(self.path(from)).map(|(to, from)| to - from).collect()
    }

    /// How far a bone goes from the first frame to the last.
    pub(super) fn travel(&self, name: &str) -> Vec3 {
        let path = self.path(name);
        path[path.len() - 1] - path[0]
    }

    /// The height of the skin's lowest vertex on each frame.
    pub(super) fn lowest(&self) -> Vec<f32> {
        let character = &self.figure.character;
        let lowest = |frame: &ModelPose| {
            let meshes = character.meshes.iter();
            least(
                meshes.flat_map(|mesh| character.posed_positions(mesh, frame)).map(|point| point.y),
            )
        };
        self.frames.iter().map(lowest).collect()
    }
}

pub(super) fn least(values: impl IntoIterator<Item = f32>) -> f32 {
    values.into_iter().fold(f32::INFINITY, f32::min)
}

pub(super) fn most(values: impl IntoIterator<Item = f32>) -> f32 {
    values.into_iter().fold(f32::NEG_INFINITY, f32::max)
}

/// The greatest angle between two series of vectors, in degrees.
pub(super) fn degrees_apart(one: &[Vec3], other: &[Vec3]) -> f32 {
    let angle = |(one, other): (&Vec3, &Vec3)| one.cross(*other).length().atan2(one.dot(*other));
    most(one.iter().zip(other).map(angle)).to_degrees()
}

/// A second of poses. `change` is given the share of it that has passed, and the rest pose to change.
pub(super) fn animated(figure: &RiggedFigure, change: impl Fn(f32, &mut Pose)) -> Clip {
    let mut recorder = PoseRecorder::new(figure.rig.skeleton());
    for frame in 0..=30 {
        let mut pose = figure.rig.skeleton().rest_pose();
        change(frame as f32 / 30.0, &mut pose);
        recorder.record(&pose);
    }
    recorder.into_clip("clip", 30.0).unwrap()
}
