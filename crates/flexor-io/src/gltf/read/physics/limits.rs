//! From OMI's limits, which are by axis, to a cone or a hinge with a twist.

use std::f32::consts::{PI, TAU};

use flexor::ik::Limits;
use flexor::{Quat, Vec3};

use crate::error::Result;
use crate::gltf::json::Json;

const FREE: [f32; 2] = [-PI, PI];

/// A joint's two frames in model space at rest, and the way from its pivot into the child.
pub(super) struct Frames {
    pub(super) socket: Quat,
    pub(super) plug: Quat,
    pub(super) toward_child: Vec3,
}

pub(super) struct AxisLimits {
    ranges: [[f32; 2]; 3],
    /// The axis and half angle of a limit on the other two axes together.
    cone: Option<(usize, f32)>,
    pub(super) slides: bool,
    /// A limit is a spring, and gives way.
    pub(super) is_soft: bool,
}

impl AxisLimits {
    /// `reversed` gives the limits of the joint's own node as seen from the connected one.
    pub(super) fn read(settings: &Json<'_>, reversed: bool) -> Result<Self> {
        let (mut ranges, mut cone, mut pinned) = ([FREE; 3], None, [false; 3]);
        let mut is_soft = false;
        for limit in settings.get("limits").objects()? {
            is_soft |= limit.get("stiffness").number_or(-1.0)? >= 0.0;
            let (min, max) =
                (limit.get("min").number_or(f32::MIN)?, limit.get("max").number_or(f32::MAX)?);
            if min > max {
                return Err(limit.fault(format!("runs from {min} down to {max}")));
            }
            let linear = axes(&limit.get("linearAxes"))?;
            linear
                .iter()
                .for_each(|&axis| pinned[axis] = max == min || (max == 0.0 && linear.len() > 1));
            match axes(&limit.get("angularAxes"))?[..] {
                [] => {}
                [axis] if max - min >= TAU && min > f32::MIN && max < f32::MAX => {
                    ranges[axis] = FREE
                }
                [axis] => {
                    let bounded = |bound: f32| {
                        if bound.abs() == f32::MAX { PI.copysign(bound) } else { bound }
                    };
                    let [min, max] = [min, max].map(bounded);
                    ranges[axis] = if reversed { [-max, -min] } else { [min, max] };
                }
                [a, b] if max > 0.0 => cone = Some((3 - a - b, max.min(PI))),
                ref several => several.iter().for_each(|&axis| {
                    ranges[axis] = FREE.map(|end| end.clamp(-max.abs(), max.abs()))
                }),
            }
        }
        Ok(Self { ranges, cone, slides: pinned.contains(&false), is_soft })
    }

    /// The nearest limits, and whether they allow just what these do.
    pub(super) fn fit(&self, frames: &Frames) -> (Limits, bool) {
        let fixed = self.ranges.map(|[min, max]| min == max);
        let along = |axis: &usize| (frames.plug * Vec3::AXES[*axis]).dot(frames.toward_child).abs();
        // Of equals the last wins, and X is the usual twist.
        let nearest = |axes: &[usize]| {
            axes.iter().rev().copied().max_by(|a, b| along(a).total_cmp(&along(b)))
        };
        let moving: Vec<usize> = (0..3).filter(|&axis| !fixed[axis]).collect();
        let twist = match (self.cone, &moving[..]) {
            (Some((axis, _)), _) => axis,
            (None, [hinge]) => usize::from(*hinge == 0),
            (None, _) => nearest(&[0, 1, 2]).unwrap_or(0),
        };
        // How far the child rests from the file's zero, about each axis.
        let resting = frames.socket.inverse() * frames.plug;
        let resting = if resting.w < 0.0 { -resting } else { resting };
        let from_rest = |axis: usize| {
            self.ranges[axis].map(|end| end - 2.0 * resting.xyz()[axis].atan2(resting.w))
        };
        let [first, second] = [(twist + 1) % 3, (twist + 2) % 3];
        let spread = |axis: usize| (self.ranges[axis][1] - self.ranges[axis][0]) / 2.0;
        let (limits, exact) = match self.cone {
            Some((_, angle)) => {
                (Limits::cone(angle).with_cone_center(frames.socket * Vec3::AXES[twist]), true)
            }
            None if fixed[first] != fixed[second] => {
                let hinge = if fixed[first] { second } else { first };
                let [min, max] = from_rest(hinge);
                (Limits::hinge(frames.socket * Vec3::AXES[hinge], min, max), true)
            }
            None => {
                let middle = |axis: usize| Vec3::AXES[axis] * (self.ranges[axis][0] + spread(axis));
                let lean = Quat::from_scaled_axis(middle(first) + middle(second));
                let cone = Limits::cone(spread(first).max(spread(second)).min(PI));
                (
                    cone.with_cone_center(frames.socket * lean * Vec3::AXES[twist]),
                    spread(first) == spread(second),
                )
            }
        };
        // A locked axis that rounding has moved off zero is still locked there.
        let [min, max] = from_rest(twist).map(|end| if end.abs() < 1e-4 { 0.0 } else { end });
        let limits = limits.with_bone_direction(frames.plug * Vec3::AXES[twist]);
        (
            if self.ranges[twist] == FREE && limits.hinge_axis().is_none() {
                limits
            } else {
                limits.with_twist(min, max)
            },
            exact,
        )
    }
}

/// Distinct axes, in order.
fn axes(list: &Json<'_>) -> Result<Vec<usize>> {
    let axis = |axis: Json<'_>| {
        axis.count().ok().filter(|&axis| axis < 3).ok_or_else(|| axis.fault("should be 0, 1 or 2"))
    };
    let axes: std::collections::BTreeSet<usize> = list.items()?.map(axis).collect::<Result<_>>()?;
    Ok(axes.into_iter().collect())
}
