//! Components with a single handle: the root, a free bone and a head.
//!
//! [`SingleTarget`] holds the formulas, for both evaluators. [`SingleBonePose`] applies them in `f64`.

use flexor::Vec3;
use flexor::glam::{DAffine3, DMat3, DQuat, DVec3};

use super::context::ComponentContext;
use super::neck::NeckRange;
use super::space::ScenePoses;
use crate::rig::{Component, Mechanism};
use crate::rotation::{Arithmetic, InDoubles, from_euler};
use crate::scene::{NEGLIGIBLE, SceneTransform, is_sheared, stretch_along};
use crate::values::{ComponentChannels, Setting};

/// A unit gaze this near a head's X axis is straight up or down, and has no heading.
const NO_HEADING: f32 = 1e-6;

/// What is asked of a single handle. Points are in the scene's axes, from any one origin.
#[derive(Clone, Copy)]
pub(super) struct SingleTarget<A: Arithmetic> {
    /// Where the handle goes, or what a head looks at.
    pub(super) point: A::Vector,
    /// The handle's frame, or a head's before it looks.
    pub(super) frame: A::Rotation,
    /// How far a head turns toward the point, from 0 to 1.
    pub(super) look: A::Number,
}

/// A head, in the same space as its [`SingleTarget`].
#[derive(Clone, Copy)]
pub(super) struct AimingHead<A: Arithmetic> {
    pub(super) position: A::Vector,
    pub(super) neck: Option<NeckRange<A>>,
}

/// A pin, in the same space as the [`SingleTarget`] that it holds.
#[derive(Clone, Copy)]
pub(super) struct SinglePin<A: Arithmetic> {
    pub(super) position: A::Vector,
    pub(super) frame: A::Rotation,
    pub(super) weight: A::Number,
    pub(super) rotation_weight: A::Number,
}

impl<A: Arithmetic> SingleTarget<A> {
    /// Applies the pin, and then turns a head toward its point. `head` is `None` for any other bone.
    #[inline(always)]
    pub(super) fn solve(
        mut self,
        math: A,
        pin: Option<SinglePin<A>>,
        head: Option<AimingHead<A>>,
    ) -> Self {
        if let Some(pin) = pin {
            self.point = math.lerp(self.point, pin.position, pin.weight);
            // A pin holds a head's gaze, whatever `look` says, and not its rotation.
            self.look = self.look + (math.constant(1.0) - self.look) * pin.weight;
            if head.is_none() {
                self.frame = math.slerp(self.frame, pin.frame, pin.rotation_weight);
            }
        }
        if let Some(head) = head
            && math.any_positive(self.look)
        {
            let mut gaze = self.point - head.position;
            if let Some(neck) = head.neck {
                let limited = neck.limit(math, self.frame, gaze);
                gaze = limited.direction;
                self.look = self.look * limited.attention;
            }
            let looking = looking_along(math, self.frame, gaze);
            self.frame = math.slerp(self.frame, looking, self.look);
        }
        self
    }
}

/// The frame of a head that looks along `gaze` without rolling. In a head's own frame X runs up the
/// neck and Y is its gaze, so it yaws about X and then pitches about Z.
#[inline(always)]
pub(crate) fn looking_along<A: Arithmetic>(
    math: A,
    head: A::Rotation,
    gaze: A::Vector,
) -> A::Rotation {
    let gaze_in_head = math.normalize(math.inverse(head) * gaze);
    let [up, ahead, aside] = math.coordinates(gaze_in_head);
    let level = math.sqrt(ahead * ahead + aside * aside);
    let yaw = math.if_below(level, NO_HEADING, math.constant(0.0), math.atan2(aside, ahead));
    let pitch = -math.atan2(up, level);
    head * math.about_axis(math.axis(Vec3::X), yaw) * math.about_axis(math.axis(Vec3::Z), pitch)
}

/// Where a single handle is, in the scene.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SingleBonePose {
    pub(crate) position: DVec3,
    pub(crate) frame: DQuat,
    /// What a head looks at. For any other bone, its position.
    pub(crate) target: DVec3,
}

impl SingleBonePose {
    pub(crate) fn new(
        component: &Component,
        context: &ComponentContext,
        values: &ComponentChannels,
    ) -> Self {
        let targets = context.targets(component, values);
        let mut asked = SingleTarget::<InDoubles> {
            point: targets.goal,
            frame: targets.frame,
            look: f64::from(values.settings[Setting::Look]),
        };
        let mut head = None;
        if matches!(component.mechanism, Mechanism::Aim(..)) {
            // Only a head's target is in its space. The head itself stays on its neck.
            let neutral = context.neutral_targets(component, values);
            asked.frame = neutral.frame * from_euler(values.joints[0].rotate);
            head = Some(AimingHead { position: neutral.pole, neck: context.neck_range(component) });
        }
        let pin = values.hold.as_ref().map(|hold| {
            let (position, frame) = context.pin_in_scene(hold);
            SinglePin {
                position,
                frame,
                weight: f64::from(hold.weight),
                rotation_weight: f64::from(hold.rotation_weight()),
            }
        });
        let solved = asked.solve(InDoubles, pin, head);
        let position = head.map_or(solved.point, |head| head.position);
        Self { position, frame: solved.frame, target: solved.point }
    }

    /// Moves the component's bones as the handle has moved. Returns whether a scale came out sheared.
    pub(super) fn write(
        &self,
        component: &Component,
        context: &ComponentContext,
        values: &ComponentChannels,
        scenes: &mut ScenePoses,
    ) -> bool {
        let neutral = context.neutral_targets(component, values);
        let pivot = neutral.pole;
        let scale = values.joints[0].scale;

        // Rotate and scale about the handle's old position, and move that to its new one.
        let rotation = self.frame * neutral.frame.inverse();
        let stretch = stretch_along(self.frame, scale);
        let linear = stretch * DMat3::from_quat(rotation);
        let matrix = DAffine3::from_mat3_translation(linear, self.position - linear * pivot);
        let motion = SceneTransform { matrix, rotation };
        if component.is_root() {
            scenes.root_motion = Some(motion);
        }

        let mut has_sheared = false;
        for &bone in component.bones() {
            let moved = motion * scenes.posed.get(bone);
            scenes.posed.place(bone, moved.position(), moved.rotation, NEGLIGIBLE * component.size);
            if scale != Vec3::ONE {
                has_sheared |= is_sheared(scenes.posed.stretch(bone, stretch), stretch);
            }
        }
        has_sheared
    }
}
