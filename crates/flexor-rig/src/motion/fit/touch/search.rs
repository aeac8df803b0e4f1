//! Finding the correction: Gauss-Newton steps on a spline, which grows stiffer while it adds jerk.

use flexor::glam::Vec3A;

use super::costs::Judge;
use super::instant::Instant;
use super::spline::Spline;

const SPANS_PER_SECOND: f32 = 10.0;
/// The weights of the first, second and third differences of the control points, as the motion of the limb's end.
const HASTE: [f32; 3] = [0.2, 2.0, 2.0];
const DIFFERENCES: [&[f32]; 3] = [&[1.0, -1.0], &[1.0, -2.0, 1.0], &[1.0, -3.0, 3.0, -1.0]];
/// A correction is to raise the jerk of a limb's end by no more than this factor. While it does, the last of
/// those weights grows: by at most the first of `CALMING` in a step, and the second in all.
const MAX_JERK: f32 = 1.12;
/// That stops once the spline's own jerk is under this share of the motion's. The rest is then not its doing.
const OWN_JERK: f32 = 0.3;
const CALMING: [f32; 2] = [8.0, 1e5];
/// The most steps, the most radians in one, and the radians under which a step is the last.
const MAX_STEPS: usize = 14;
const MAX_STEP: f32 = 0.35;
const SETTLED: f32 = 0.008;
/// The weight of a step, which each step adds to again. That brings a limb to rest between two costs.
const DAMPING: f32 = 0.2;

/// The spline of the angles whose costs are least, or `None` if nothing is wrong. The instants span `seconds`.
pub(super) fn solve(
    judge: &mut Judge<'_>,
    instants: &[Instant<'_>],
    seconds: f32,
    is_loop: bool,
) -> Option<Spline> {
    instants.iter().find(|instant| {
        judge.price_faults(instant);
        judge.has_found_fault
    })?;
    let Judge { limbs, solved, .. } = *judge;
    let spans = ((seconds * SPANS_PER_SECOND).round() as usize).max(1);
    let mut spline = Spline::new(spans, is_loop, judge.angles.len());
    let blends: Vec<_> = instants.iter().map(|instant| spline.blend(instant.time)).collect();
    // Costs count for each span, however many looks it has.
    let weight = spans as f32 / (instants.len() - 1).max(1) as f32;

    // By angle, the square of how far a radian of it moves the limb's end.
    let mut levers = Vec::new();
    for &limb in solved {
        let placed = &instants[0].limbs[limb].placed;
        for (index, joint) in limbs[limb].chain.joints.iter().enumerate() {
            levers.extend(
                joint.angles.clone().map(|_| (placed.length() / (index + 1) as f32).powi(2)),
            );
        }
    }
    let scaled = |weight: f32| levers.iter().map(|lever| weight * lever).collect::<Vec<f32>>();
    let mut changes = spline.equations();
    for (stencil, weight) in DIFFERENCES.into_iter().zip(HASTE) {
        spline.add_differences(&mut changes, stencil, &scaled(weight));
    }
    for (instant, blend) in instants.iter().zip(&blends) {
        judge.price_changes(instant);
        changes.add(blend, &judge.cost, weight);
    }

    let mut paths: Vec<Vec<Vec3A>> =
        solved.iter().map(|&limb| instants.iter().map(|at| at.ends[limb]).collect()).collect();
    let plain_jerk = mean_jerk(&paths);
    let mut calm = 1.0_f32;
    let mut change = f32::INFINITY;
    for step in 1..=MAX_STEPS {
        let mut equations = changes.clone();
        for (look, (instant, blend)) in instants.iter().zip(&blends).enumerate() {
            spline.values(blend, &mut judge.angles);
            judge.price_faults(instant);
            if !judge.cost.is_empty {
                equations.add(blend, &judge.cost, weight);
            }
            for (path, &limb) in paths.iter_mut().zip(solved) {
                path[look] = instant.ends[limb] + judge.shift_of(instant, limb);
            }
        }
        // The spline's differences are over a span, and the paths' over a look.
        let own_jerk = spline.mean_square(DIFFERENCES[2], &levers).sqrt() * weight.powi(3);
        let excess = ((mean_jerk(&paths) / plain_jerk - 1.0) / (MAX_JERK - 1.0))
            .min(own_jerk / plain_jerk / OWN_JERK)
            .max(1.0);
        if change < SETTLED && (excess < 1.2 || calm == CALMING[1]) {
            break;
        }
        calm = (calm * excess.powi(2).min(CALMING[0])).min(CALMING[1]);
        spline.add_differences(&mut equations, DIFFERENCES[2], &scaled(HASTE[2] * (calm - 1.0)));
        change = spline.step(equations, &scaled(DAMPING * step as f32), MAX_STEP);
    }
    Some(spline)
}

/// The mean length of the third differences along some paths.
fn mean_jerk(paths: &[Vec<Vec3A>]) -> f32 {
    let jerk = |four: &[Vec3A]| (four[3] - four[0] + 3.0 * (four[1] - four[2])).length();
    let of_path = |path: &Vec<Vec3A>| path.windows(4).map(jerk).sum::<f32>() / path.len() as f32;
    paths.iter().map(of_path).sum::<f32>() / paths.len() as f32
}
