//! The rest pose of a capture. Rigs are found from it, so it must be a figure that stands.

use flexor::{Transform, Vec3};

use super::figure::Figure;
use super::parse::Capture;
use super::pose::Added;

/// The rest pose, and the frame that it was taken from if the zero pose would not do.
pub(super) fn rest_pose(
    capture: &Capture,
    figure: &Figure,
    samples: &[Vec<Vec3>],
    (added, up): (Added, Vec3),
) -> (Vec<Transform>, Option<usize>) {
    let mut pose = capture.zero_pose(added);
    let stance = Stance { capture, figure, feet: feet(figure, samples, up), up };
    let zero = capture.positions(&pose);
    if !stance.stands(&zero) {
        let mut frames = capture.sample_frames().zip(samples);
        if let Some((frame, _)) = frames.find(|(_, positions)| stance.stands(positions)) {
            return (capture.pose(frame, added), Some(frame));
        }
    }
    // A root's offset is often zero, which would leave the legs under the ground.
    let lift = figure.ground(samples, up) - figure.lowest(&zero, up);
    if capture.joints[0].has_position() && !samples.is_empty() && lift > 0.2 * figure.height {
        pose[0].translation += up * lift;
    }
    (pose, None)
}

/// The joints that are named as feet, or else those that stay lowest.
fn feet(figure: &Figure, samples: &[Vec<Vec3>], up: Vec3) -> Vec<usize> {
    if !figure.feet.is_empty() || samples.is_empty() {
        return figure.feet.clone();
    }
    let clearance = |joint: usize| {
        samples.iter().map(|positions| positions[joint].dot(up)).sum::<f32>() / samples.len() as f32
    };
    let body = || (0..figure.from_hips.len()).filter(|&joint| figure.from_hips[joint].is_some());
    let lowest = body().map(clearance).fold(f32::INFINITY, f32::min);
    body().filter(|&joint| clearance(joint) < lowest + 0.1 * figure.height).collect()
}

struct Stance<'a> {
    capture: &'a Capture,
    figure: &'a Figure,
    feet: Vec<usize>,
    up: Vec3,
}

impl Stance<'_> {
    /// Whether every foot is well below the hips, and the bones do not all point one way, as they
    /// do where each offset lies along its joint's own axis.
    fn stands(&self, positions: &[Vec3]) -> bool {
        let figure = self.figure;
        let hangs = |&foot: &usize| {
            let drop = (positions[figure.hips] - positions[foot]).dot(self.up);
            figure.from_hips[foot].is_some_and(|way| drop > 0.25 * way)
        };
        let bones = self.capture.joints.iter().enumerate().filter_map(|(index, joint)| {
            let parent = joint.parent.filter(|&parent| figure.from_hips[parent].is_some())?;
            Some(positions[index] - positions[parent])
        });
        let (sum, length) =
            bones.fold((Vec3::ZERO, 0.0), |all, bone| (all.0 + bone, all.1 + bone.length()));
        self.feet.iter().all(hangs) && sum.length() < 0.85 * length
    }
}
