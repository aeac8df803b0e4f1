//! Slowing a foot that the clip flicks through its floor.
//!
//! A hoof that curls as it leaves the ground can swing its tip well into the floor in one frame. To
//! lift it out by the ankle alone would snap the knee. So the foot turns a little later instead.

use glam::Quat;

use super::GroundingSettings;
use super::leg::LegPose;
use super::smoothing::SmoothingStep;
use super::sole::{PosedFoot, Sole};

/// A foot's turning may take it deeper into the floor by this many leg lengths a second.
const FASTEST_DIG: f32 = 0.75;
/// A lag is over once the sine of half its angle is below this.
const CAUGHT_UP: f32 = 1e-4;
const BISECTIONS: usize = 8;

/// How far one foot's rotation is behind the clip's. Rotations are in model space.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Roll {
    /// From the clip's rotation of the foot to the one that is used.
    pub(super) lag: Quat,
    /// The rotation that was used on the last frame, and the foot's lift with it.
    rotation: Quat,
    lift: f32,
}

impl Roll {
    /// The foot with this frame's lag. `solidity` is the share of a dip into the floor that is lifted out.
    pub(super) fn follow(
        &mut self,
        animated: PosedFoot,
        (leg, sole): (&LegPose, &Sole),
        settings: &GroundingSettings,
        step: SmoothingStep,
        solidity: f32,
    ) -> PosedFoot {
        let turned = |lag: Quat| sole.posed(&leg.with_foot_turned(lag), settings);

        // 1. Catch up with the clip.
        let mut lag = Quat::IDENTITY;
        let mut foot = animated;
        if self.lag.xyz().length() * step.decay > CAUGHT_UP {
            lag = Quat::IDENTITY.lerp(self.lag, step.decay);
            foot = turned(lag);
        }

        // 2. If that digs in too fast, turn only part of the way from the last frame's rotation.
        let dig = FASTEST_DIG * leg.length * step.seconds / solidity;
        let lowest = self.lift.min(0.0) - dig;
        if step.decay > 0.0 && solidity > 0.0 && foot.lift < lowest {
            let mut clear = self.rotation * leg.ankle_rotation.inverse();
            // What the ankle's own fall does to the foot is not for its turning to make up.
            let lowest = lowest.min(turned(clear).lift - dig);
            if foot.lift < lowest {
                for _ in 0..BISECTIONS {
                    let between = clear.lerp(lag, 0.5);
                    if turned(between).lift < lowest { lag = between } else { clear = between }
                }
                foot = turned(lag);
            }
        }
        *self = Self { lag, rotation: lag * leg.ankle_rotation, lift: foot.lift };
        foot
    }
}
