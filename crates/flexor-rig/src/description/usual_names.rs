//! Which part of the body each described component is. This is the only code that reads a
//! component's name to learn that, and only for what the description leaves unsaid.

use flexor::anatomy::{BodyPart, Place, Role, Side};

use super::{ComponentDescription, Kind, RigDescription};

impl RigDescription {
    /// Internal: it may change in any release.
    ///
    /// The part of the body that each of the components is, in their order. Parts that the
    /// description does not tell apart are equal here; a [`Rig`](crate::Rig) numbers them.
    #[doc(hidden)]
    pub fn body_parts(&self) -> Vec<BodyPart> {
        let readings: Vec<NameReading> =
            self.components.iter().map(|(name, fields)| read_name(name, fields)).collect();
        let mut parts: Vec<BodyPart> = readings.iter().map(|reading| reading.part).collect();
        // Each unusual stem takes a number that is free, so that `antenna.L` pairs with `antenna.R`
        // and not with `ear.R`.
        for (index, reading) in readings.iter().enumerate() {
            if reading.unusual_stem.is_none() {
                continue;
            }
            let is_alike = |other: &BodyPart| {
                (other.role, other.place) == (reading.part.role, reading.part.place)
            };
            let same_stem = readings[..index].iter().position(|earlier| {
                earlier.unusual_stem == reading.unusual_stem && is_alike(&earlier.part)
            });
            parts[index].number = match same_stem {
                Some(earlier) => parts[earlier].number,
                None => {
                    let numbers =
                        parts.iter().filter(|part| is_alike(part)).map(|part| part.number);
                    numbers.fold(1, u16::max).saturating_add(1)
                }
            };
        }
        parts
    }
}

impl ComponentDescription {
    /// What components are ordered by where nothing else decides: the usual name of its `part` if it
    /// states a role, so that its own `name` is only a label, and otherwise that name.
    pub(crate) fn sort_name(&self, name: &str, part: BodyPart) -> String {
        let has_role = self.role.is_some_and(|role| role != Role::Other);
        if has_role { part.to_string() } else { name.to_owned() }
    }
}

/// What one component's fields and name say that it is.
struct NameReading {
    part: BodyPart,
    /// The name without its side, in lower case, if the part's number is still to be chosen.
    unusual_stem: Option<String>,
}

fn read_name(name: &str, fields: &ComponentDescription) -> NameReading {
    let name = name.to_lowercase();
    let (stem, named_side) = match name.rsplit_once('.') {
        Some((stem, "l")) => (stem, Some(Side::Left)),
        Some((stem, "r")) => (stem, Some(Side::Right)),
        _ => (name.as_str(), None),
    };
    if let Some(role) = fields.role {
        // A role that comes in pairs needs a side, so the name may still give that.
        let is_paired = !role.is_central() && role != Role::Other;
        let part = BodyPart::new(role)
            .with_side(fields.side.or(named_side.filter(|_| is_paired)))
            .with_place(fields.place)
            .with_number(fields.number.unwrap_or(0));
        return NameReading { part, unusual_stem: None };
    }

    let kind = fields.kind.unwrap_or(Kind::Bone);
    let mut part = match kind {
        Kind::Limb | Kind::Fold => limb_named(stem),
        Kind::Chain | Kind::Aim | Kind::Bone => chain_named(stem, kind, named_side.is_some()),
    };
    let digits = stem.strip_prefix(&part.to_string()).filter(|_| part.role != Role::Other);
    let named_number = match digits {
        Some("") => Some(0),
        Some(digits) if !digits.starts_with(['0', '+']) => digits.parse().ok(),
        _ => None,
    };
    let number = fields.number.or(named_number);
    part.side = fields.side.or(named_side);
    part.place = fields.place.or(part.place);
    part.number = number.unwrap_or(0);
    NameReading { part, unusual_stem: number.is_none().then(|| stem.to_owned()) }
}

fn limb_named(stem: &str) -> BodyPart {
    let leg = BodyPart::new(Role::Leg);
    let first_word = stem.trim_end_matches(|letter: char| letter.is_ascii_digit());
    match first_word {
        _ if stem.contains("arm") => BodyPart::new(Role::Arm),
        _ if stem.contains("hind") => leg.with_place(Place::Hind),
        _ if stem.contains("fore") => leg.with_place(Place::Fore),
        _ if stem.contains("leg") => leg,
        "wing" => BodyPart::new(Role::Wing),
        "fin" => BodyPart::new(Role::Fin),
        _ => BodyPart::new(Role::Other),
    }
}

fn chain_named(stem: &str, kind: Kind, has_side: bool) -> BodyPart {
    const MIDDLE: [Role; 6] =
        [Role::Root, Role::Hips, Role::Spine, Role::Neck, Role::Head, Role::Tail];
    let middle = MIDDLE.into_iter().find(|&role| role.name() == stem && kind.suits(role));
    if let Some(role) = middle.filter(|_| !has_side) {
        return BodyPart::new(role);
    }
    if let Some(finger) = Place::FINGERS.into_iter().find(|finger| finger.name() == stem) {
        return BodyPart::new(Role::Finger).with_place(finger);
    }
    match stem {
        "clavicle" => BodyPart::new(Role::Clavicle),
        "fore_toes" => BodyPart::new(Role::Toes).with_place(Place::Fore),
        _ if stem.starts_with("toes") => BodyPart::new(Role::Toes),
        _ => BodyPart::new(Role::Other),
    }
}
