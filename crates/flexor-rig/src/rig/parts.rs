//! Tells apart components that a description gives as the same part of the body.

use flexor::anatomy::{BodyPart, Place, Role};

/// Makes every part distinct, going by `aheads`: how far forward each one starts.
///
/// Two legs on one side are a foreleg and a hind leg, and more are numbered from 1. Of any other
/// parts the foremost stays as it is, and the rest are numbered from 2. Both sides are numbered
/// alike, so that they still pair.
pub(super) fn tell_apart(parts: &[BodyPart], aheads: &[f64]) -> Vec<BodyPart> {
    let mut distinct = parts.to_vec();
    for (index, &part) in parts.iter().enumerate() {
        let mut alike: Vec<usize> = (0..parts.len()).filter(|&at| parts[at] == part).collect();
        if alike.len() == 1 || alike[0] != index {
            continue;
        }
        alike.sort_by(|&one, &other| aheads[other].total_cmp(&aheads[one]));

        let is_plain_leg = part.with_side(None) == BodyPart::new(Role::Leg) && part.side.is_some();
        let as_quadruped = [Place::Fore, Place::Hind].map(|place| part.with_place(place));
        if is_plain_leg && alike.len() == 2 && !as_quadruped.iter().any(|leg| parts.contains(leg)) {
            distinct[alike[0]] = as_quadruped[0];
            distinct[alike[1]] = as_quadruped[1];
            continue;
        }
        let is_free = |number: &u16| {
            let numbered = part.with_number(*number);
            let sides = [Some(numbered), numbered.opposite()];
            !distinct.contains(&numbered)
                && !parts.iter().any(|other| sides.contains(&Some(*other)))
        };
        let unchanged = usize::from(!is_plain_leg);
        let first_number = 1 + unchanged as u16;
        let numbers: Vec<u16> =
            (first_number..=u16::MAX).filter(is_free).take(alike.len()).collect();
        for (&at, number) in alike[unchanged..].iter().zip(numbers) {
            distinct[at].number = number;
        }
    }
    distinct
}
