//! Extended position-based dynamics (Macklin, Müller and Chentanez, 2016), in joint coordinates so
//! that bones cannot come apart. A pass is one time step, and each target a compliant constraint:
//! `Δλ = (J Jᵀ + compliance)⁻¹ (e - compliance λ)`, projected one after another.

use glam::{Mat3A, Vec3A};

use super::{LinearSystem, inverse_cholesky, outer_product};

/// How often each target is projected in one pass.
const SWEEPS: usize = 6;

pub(super) fn find_steps(system: &mut LinearSystem, compliance: f32) {
    let used = system.used;
    let columns = &mut system.columns[..used.columns];
    let rows = &mut system.rows[..used.rows];

    // A target by itself needs only its own block of `J Jᵀ`.
    let inverse_masses = &mut system.blocks[..rows.len()];
    inverse_masses.fill(Mat3A::ZERO);
    for entry in &system.entries[..used.entries] {
        inverse_masses[entry.row] += outer_product(entry.effect, entry.effect);
    }

    rows.iter_mut().for_each(|row| row.multiplier = Vec3A::ZERO);
    for row in (0..SWEEPS).flat_map(|_| 0..used.rows) {
        let inverse_factor = inverse_cholesky(&inverse_masses[row], compliance);
        let violation = rows[row].error - rows[row].multiplier * compliance;
        let change = inverse_factor.transpose() * (inverse_factor * violation);
        rows[row].multiplier += change;

        // Step each column that moves this target, and pass the effect on to every target's error.
        for column in columns.iter_mut().filter(|column| !column.at_bound) {
            let entries = column.entries(system.entries);
            let Some(own) = entries.iter().find(|entry| entry.row == row) else { continue };
            let old_step = column.step;
            let at_bound = column.set_step(old_step + own.effect.dot(change));
            for entry in entries {
                rows[entry.row].error -= entry.effect * (column.step - old_step);
                if at_bound {
                    inverse_masses[entry.row] -= outer_product(entry.effect, entry.effect);
                }
            }
        }
    }
}
