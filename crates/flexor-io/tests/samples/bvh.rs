use std::fmt::Write;

use flexor::glam::EulerRot;
use flexor::{Quat, Vec3};

/// Name, parent and offset in metres, depth first. The hips stand 0.95 above the soles.
const JOINTS: [(&str, usize, [f32; 3]); 22] = [
    ("Hips", 0, [0.0, 0.0, 0.0]),
    ("LeftUpLeg", 0, [0.1, -0.05, 0.0]),
    ("LeftLeg", 1, [0.0, -0.42, 0.0]),
    ("LeftFoot", 2, [0.0, -0.42, 0.0]),
    ("LeftToe", 3, [0.0, -0.06, 0.14]),
    ("RightUpLeg", 0, [-0.1, -0.05, 0.0]),
    ("RightLeg", 5, [0.0, -0.42, 0.0]),
    ("RightFoot", 6, [0.0, -0.42, 0.0]),
    ("RightToe", 7, [0.0, -0.06, 0.14]),
    ("Spine", 0, [0.0, 0.0, 0.0]),
    ("Chest", 9, [0.0, 0.4, 0.0]),
    ("Nück", 10, [0.0, 0.12, 0.0]),
    ("Head", 11, [0.0, 0.1, 0.0]),
    ("Head Top", 12, [0.0, 0.18, 0.0]),
    ("LeftArm", 10, [0.18, 0.05, 0.0]),
    ("LeftForeArm", 14, [0.28, 0.0, 0.0]),
    ("LeftHand", 15, [0.26, 0.0, 0.0]),
    ("LeftFinger", 16, [0.1, 0.0, 0.0]),
    ("RightArm", 10, [-0.18, 0.05, 0.0]),
    ("RightForeArm", 18, [-0.28, 0.0, 0.0]),
    ("RightHand", 19, [-0.26, 0.0, 0.0]),
    ("rig:RightFinger", 20, [-0.1, 0.0, 0.0]),
];

/// A person in a T-pose who glides along +Z at 1 m/s, at 10 frames a second, as some exporter
/// would write that.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Glide {
    pub(crate) unit: f32,
    pub(crate) z_up: bool,
    pub(crate) named: bool,
    /// The root's offset is its height, and its positions are measured from there.
    pub(crate) root_adds: bool,
    /// Most offsets lie along X, so the pose with no rotations is a bundle of sticks.
    pub(crate) bones_along_x: bool,
    pub(crate) hips_height: f32,
    pub(crate) frames: usize,
}

impl Default for Glide {
    fn default() -> Self {
        Self {
            unit: 0.01,
            z_up: false,
            named: true,
            root_adds: false,
            bones_along_x: false,
            hips_height: 0.95,
            frames: 11,
        }
    }
}

impl Glide {
    /// Where each joint is at a time, in metres with Y up.
    pub(crate) fn expected(&self, time: f32) -> Vec<Vec3> {
        let mut positions = vec![Vec3::new(0.0, self.hips_height, time)];
        for (_, parent, offset) in &JOINTS[1..] {
            positions.push(positions[*parent] + Vec3::from(*offset));
        }
        positions
    }

    fn in_file(&self, v: Vec3) -> Vec3 {
        (if self.z_up { Vec3::new(v.x, -v.z, v.y) } else { v }) / self.unit
    }

    /// A joint's axes in the scene: along its last child, if bones lie along X.
    fn axes(&self, joint: usize) -> Quat {
        let child =
            JOINTS[1..].iter().rfind(|child| child.1 == joint).filter(|_| self.bones_along_x);
        let along = child.and_then(|child| self.in_file(child.2.into()).try_normalize());
        let upward = self.in_file(Vec3::Y).normalize();
        Quat::from_rotation_arc(
            Vec3::X,
            along.unwrap_or(if self.bones_along_x { upward } else { Vec3::X }),
        )
    }

    pub(crate) fn text(&self) -> String {
        let spaced = |v: Vec3| format!("{} {} {}", v.x, v.y, v.z);
        let root_offset = Vec3::Y * if self.root_adds { self.hips_height } else { 0.0 };
        let (mut text, mut turns, mut open) = ("HIERARCHY\n".to_owned(), String::new(), Vec::new());
        for (index, (name, parent, offset)) in JOINTS.into_iter().enumerate() {
            while open.pop_if(|joint| *joint != parent).is_some() {
                text += "}\n";
            }
            open.push(index);
            let name = if self.named { name.to_owned() } else { format!("j{index}") };
            let (kind, above, offset, channels) = match index {
                0 => ("ROOT", Quat::IDENTITY, root_offset, "6 Xposition Yposition Zposition"),
                _ => ("JOINT", self.axes(parent).inverse(), offset.into(), "3"),
            };
            let offset = spaced(above * self.in_file(offset));
            writeln!(text, "{kind} {name}\n{{\nOFFSET {offset}\nCHANNELS {channels} Zrotation Yrotation Xrotation").unwrap();
            let angles: Vec3 = (above * self.axes(index)).to_euler(EulerRot::ZYX).into();
            write!(turns, " {}", spaced(angles.map(f32::to_degrees))).unwrap();
        }
        writeln!(
            text,
            "{}MOTION\nFrames: {}\nFrame Time: 0.1",
            "}\n".repeat(open.len()),
            self.frames
        )
        .unwrap();
        for frame in 0..self.frames {
            let hips = self.in_file(self.expected(frame as f32 / 10.0)[0] - root_offset);
            writeln!(text, "{}{turns}", spaced(hips)).unwrap();
        }
        text
    }
}
