//! What a rig can mean since version 3 of the shot file: a limb that ends at a `tip`, and a fold that
//! its name makes a wing or a fin. In an older shot the same fields keep their older meaning.

use flexor_rig::{ComponentDescription, Kind, RigDescription, Role};

/// Whether the rig has a component that an older version would read otherwise, or refuse.
pub(crate) fn are_in(rig: &RigDescription) -> bool {
    let mut old = rig.clone();
    keep_out(&mut old);
    let has_no_end_bone = |fields: &ComponentDescription| {
        fields.kind == Some(Kind::Limb)
            && fields.bones.as_ref().is_some_and(|bones| bones.len() < 3)
    };
    old != *rig || rig.components.values().any(has_no_end_bone)
}

/// Rewrites an older version's rig so that it means what it did. There, a fold's `tip` was ignored, and
/// one with no role stood on a foot whatever it was called.
pub(crate) fn keep_out(rig: &mut RigDescription) {
    let parts = rig.body_parts();
    let free_number = parts.iter().map(|part| part.number).fold(1, u16::max).saturating_add(1);
    for (fields, mut part) in rig.components.values_mut().zip(parts) {
        if fields.kind != Some(Kind::Fold) {
            continue;
        }
        fields.tip = None;
        if fields.role.is_none() && matches!(part.role, Role::Wing | Role::Fin) {
            // Both sides get one number, so that they still pair, and no other two do.
            let own = part.number.saturating_mul(2).saturating_add((part.role == Role::Fin).into());
            part.number = free_number.saturating_add(own);
            part.role = Role::Other;
            *fields = std::mem::take(fields).with_part(part);
        }
    }
}
