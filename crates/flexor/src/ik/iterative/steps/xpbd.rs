//! Extended position-based dynamics (Macklin, Müller and Chentanez, 2016), in joint coordinates so
//! that bones cannot come apart. A pass is one time step, and each target a compliant constraint:
//! `Δλ = (J Jᵀ + compliance)⁻¹ (e - compliance λ)`, projected one after another.

use glam::{Mat3A, Vec3A};

use super::{System, inverse_root, outer};

const SWEEPS: usize = 6;

pub(super) fn find(system: &mut System, compliance: f32) {
    let [freedoms, _, rows] = system.used;
    let (freedoms, rows) = (&mut system.freedoms[..freedoms], &mut system.rows[..rows]);
    let inverse_masses = &mut system.blocks[..rows.len()];
    inverse_masses.fill(Mat3A::ZERO);
    for entry in &system.entries[..system.used[1]] {
        inverse_masses[entry.row] += outer(entry.effect, entry.effect);
    }
    rows.iter_mut().for_each(|row| row.multiplier = Vec3A::ZERO);
    for row in (0..SWEEPS).flat_map(|_| 0..system.used[2]) {
        let root = inverse_root(&inverse_masses[row], compliance);
        let violation = rows[row].error - rows[row].multiplier * compliance;
        let change = root.transpose() * (root * violation);
        rows[row].multiplier += change;
        for freedom in freedoms.iter_mut().filter(|freedom| !freedom.held) {
            let column = freedom.column(system.entries);
            let Some(own) = column.iter().find(|entry| entry.row == row) else { continue };
            let before = freedom.step;
            let held = freedom.take(before + own.effect.dot(change));
            for entry in column {
                rows[entry.row].error -= entry.effect * (freedom.step - before);
                if held {
                    inverse_masses[entry.row] -= outer(entry.effect, entry.effect);
                }
            }
        }
    }
}
