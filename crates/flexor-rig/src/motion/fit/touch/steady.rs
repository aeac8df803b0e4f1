//! Taking the last tremor out of a corrected wrist.
//!
//! Smooth angles are not quite enough. The noise in a clip's joints often cancels at the wrist, and no longer
//! does once the arm is held otherwise. So the wrist's *shift* from the plain fit is filtered too.

use flexor::glam::{Mat3A, Vec3A};

use super::chain::{Chain, Placed, Turned};

/// The radius of the filter.
const SECONDS: f32 = 0.04;
/// In arm lengths: the most that the wrist is moved by, and the damping that keeps a straight arm from snapping.
const MAX_MOVE: f32 = 0.01;
const DAMPING: f32 = 0.05;

/// Adjusts an arm's `angles`. They and `plain` are by frame. The first and last frames keep theirs, so a
/// loop stays closed.
pub(super) fn steady_wrist(chain: &Chain, plain: &[Placed], angles: &mut [Vec<f32>], fps: f32) {
    let mut turned = Turned::default();
    let shift = |(plain, angles): (&Placed, &Vec<f32>)| {
        chain.turn(plain, angles, &mut turned);
        chain.end(plain, &turned) - plain.end
    };
    let shifts: Vec<Vec3A> = plain.iter().zip(&*angles).map(shift).collect();
    // Taking the smooth part out twice leaves slow motion alone, where once would flatten its curves.
    let radius = ((SECONDS * fps).round() as usize).max(1);
    let tremors = rough_part(&rough_part(&shifts, radius), radius);

    let mut rates = [(); 3].map(|()| vec![0.0; chain.angle_count()]);
    for ((plain, angles), tremor) in plain.iter().zip(angles).zip(tremors) {
        let length = plain.length();
        let wanted = -tremor / (tremor.length() / (MAX_MOVE * length)).hypot(1.0);
        chain.turn(plain, angles, &mut turned);
        for (row, axis) in rates.iter_mut().zip(Vec3A::AXES) {
            row.fill(0.0);
            chain.add_rates(&turned, chain.last_segment, chain.end(plain, &turned), axis, row);
        }
        // Damped least squares: with J the rates, the change is Jᵀ (J Jᵀ + d² I)⁻¹ times what is wanted.
        let columns = || {
            (0..rates[0].len())
                .map(|angle| Vec3A::new(rates[0][angle], rates[1][angle], rates[2][angle]))
        };
        let square: Mat3A = columns()
            .map(|rate| Mat3A::from_cols(rate * rate.x, rate * rate.y, rate * rate.z))
            .sum();
        let force = (square + Mat3A::IDENTITY * (DAMPING * length).powi(2)).inverse() * wanted;
        if force.is_finite() {
            angles.iter_mut().zip(columns()).for_each(|(angle, rate)| *angle += rate.dot(force));
        }
    }
}

/// The values, less their moving mean taken twice. The window narrows to nothing at either end.
fn rough_part(values: &[Vec3A], radius: usize) -> Vec<Vec3A> {
    let mean = |values: &[Vec3A]| -> Vec<Vec3A> {
        let around = |at: usize| {
            let radius = radius.min(at).min(values.len() - 1 - at);
            values[at - radius..=at + radius].iter().sum::<Vec3A>() / (2 * radius + 1) as f32
        };
        (0..values.len()).map(around).collect()
    };
    values.iter().zip(mean(&mean(values))).map(|(&value, smooth)| value - smooth).collect()
}
