//! From a description to components: checks each entry, orders them, and builds each.

use flexor::anatomy::{BodyPart, Place, Role, Side};
use flexor::glam::DVec3;
use flexor::sort::CompactSort;
use flexor::{Bone, Vec3};

use super::component::{Component, ComponentId};
use super::entry::{ComponentEntry, check_joints_apart};
use super::figure::RestFigure;
use super::mechanism::{BodyLandmarks, SizedMechanism};
use crate::{Character, EditError, Kind, RigDescription, RigError};

/// The part of every `bone:NAME` component. Its number keeps it apart from the described ones.
fn bone_part() -> BodyPart {
    BodyPart::new(Role::Other).with_number(u16::MAX)
}

/// The described components.
pub(super) struct BuiltComponents {
    /// From the root outward, each at the index that is its id.
    pub(super) components: Vec<Component>,
    /// A point on the plane between left and right.
    pub(super) centre: DVec3,
}

/// `parts` are those of the description's components.
pub(super) fn described_components(
    figure: &RestFigure,
    character: &Character,
    description: &RigDescription,
    parts: &[BodyPart],
) -> Result<BuiltComponents, RigError> {
    let mut entries: Vec<ComponentEntry<'_>> = Vec::new();
    for ((name, fields), &part) in description.components.iter().zip(parts) {
        if let Some(entry) = ComponentEntry::new(figure, name, fields, part)? {
            entries.iter().try_for_each(|earlier| entry.check_apart_from(earlier))?;
            entries.push(entry);
        }
    }
    check_joints_apart(figure, &entries)?;
    make_parts_distinct(figure, &mut entries);
    sort_from_root(figure, &mut entries);

    let hips = entries.iter().find(|entry| entry.part.role == Role::Hips);
    let hips = hips.map(ComponentEntry::first_bone);
    let centre = centre_of_limbs(figure, &entries).or(hips.map(|hips| figure.position(hips)));
    let landmarks = BodyLandmarks { hips, centre: centre.unwrap_or(DVec3::ZERO) };

    let mut components = Vec::with_capacity(entries.len());
    for (id, entry) in entries.iter().enumerate() {
        let sized = SizedMechanism::new(entry, character, landmarks)?;
        let mut component =
            Component::new(id, entry.name, entry.kind, entry.part, &entry.bones, sized);
        component.add_controls(figure);
        add_shapes(entry, &mut component)?;
        component.carrier =
            entry.find_optional_bone("carried_by", entry.fields.carried_by.as_ref())?;
        component.bends_toward = entry.fields.bends_toward.map(Vec3::from);
        components.push(component);
    }
    Ok(BuiltComponents { components, centre: landmarks.centre })
}

/// The component `bone:NAME`, which is evaluated after any described one on the same bone.
pub(super) fn bone_component(figure: &RestFigure, id: ComponentId, bone: Bone) -> Component {
    let name = format!("bone:{}", figure.skeleton.name(bone));
    let sized = SizedMechanism::free_bone(figure, bone, None);
    let mut component = Component::new(id, &name, Kind::Bone, bone_part(), &[bone], sized);
    component.add_controls(figure);
    component.rank = u8::MAX;
    component
}

/// Tells apart entries that are described as the same part, by how far forward each starts.
///
/// Two legs on one side are a foreleg and a hind leg, and more are numbered from 1. Of any other
/// parts the foremost stays as it is, and the rest are numbered from 2. Both sides are numbered
/// alike, so that they still pair.
fn make_parts_distinct(figure: &RestFigure, entries: &mut [ComponentEntry<'_>]) {
    let described: Vec<BodyPart> = entries.iter().map(|entry| entry.part).collect();
    for (index, &part) in described.iter().enumerate() {
        let mut alike: Vec<usize> =
            (0..described.len()).filter(|&at| described[at] == part).collect();
        if alike.len() == 1 || alike[0] != index {
            continue;
        }
        let ahead = |at: usize| figure.position(entries[at].first_bone()).dot(figure.forward());
        alike.order_by(|&one, &other| ahead(other).total_cmp(&ahead(one)));

        let is_plain_leg = part.side.is_some() && part.with_side(None) == BodyPart::new(Role::Leg);
        let four_legs = [Place::Fore, Place::Hind].map(|place| part.with_place(place));
        if is_plain_leg && alike.len() == 2 && !four_legs.iter().any(|leg| described.contains(leg))
        {
            entries[alike[0]].part = four_legs[0];
            entries[alike[1]].part = four_legs[1];
            continue;
        }
        let kept = if is_plain_leg { 0 } else { 1 };
        let is_free = |numbered: &BodyPart| {
            !entries.iter().any(|entry| entry.part == *numbered)
                && !numbered.opposite().is_some_and(|opposite| described.contains(&opposite))
        };
        let numbered = (kept + 1..u16::MAX).map(|number| part.with_number(number));
        let numbered: Vec<BodyPart> = numbered.filter(is_free).take(alike.len()).collect();
        for (&at, part) in alike[usize::from(kept)..].iter().zip(numbered) {
            entries[at].part = part;
        }
    }
}

/// The root first, then by depth in the skeleton, and carried components last. Those of equal depth
/// go by their usual names, so that renaming them does not reorder them.
fn sort_from_root(figure: &RestFigure, entries: &mut [ComponentEntry<'_>]) {
    let skeleton = &figure.skeleton;
    let mut depths = vec![0; skeleton.bone_count()];
    for &bone in skeleton.order() {
        depths[bone.index()] = skeleton.parent(bone).map_or(0, |parent| depths[parent.index()] + 1);
    }
    entries.order_by_key(|entry| {
        let is_carried = entry.fields.carried_by.as_ref().is_some_and(|name| !name.is_empty());
        let depth: usize = depths[entry.first_bone().index()];
        (!entry.is_root(), is_carried, depth, entry.fields.sort_name(entry.name, entry.part))
    });
}

/// Midway between the first joints of the paired limbs, if there are any.
fn centre_of_limbs(figure: &RestFigure, entries: &[ComponentEntry<'_>]) -> Option<DVec3> {
    let start = |part: BodyPart| {
        let limb = entries.iter().find(|entry| entry.part == part && entry.is_limb())?;
        Some(figure.position(limb.first_bone()))
    };
    let middle = |entry: &ComponentEntry<'_>| {
        let left = start(entry.part.with_side(Side::Left))?;
        let right = start(entry.part.with_side(Side::Right))?;
        Some(left.midpoint(right))
    };
    let sided = entries.iter().filter(|entry| entry.part.side.is_some());
    let middles: Vec<DVec3> = sided.filter_map(middle).collect();
    (!middles.is_empty()).then(|| middles.iter().sum::<DVec3>() / middles.len() as f64)
}

fn add_shapes(entry: &ComponentEntry<'_>, component: &mut Component) -> Result<(), RigError> {
    for (name, shape) in &entry.fields.shapes {
        let invalid = |problem: String| Err(entry.error("shapes", problem));
        let Some(handle) = component.handles.iter().position(|one| one.answers_to(name)) else {
            let known = component.handles.iter().map(|handle| &handle.name);
            return invalid(EditError::unknown("handle", name, known).to_string());
        };
        if !shape.points.iter().flatten().all(|number| number.is_finite()) {
            return invalid(format!("{name:?} has a point that is not finite"));
        }
        let count = shape.points.len();
        if let Some(index) = shape.triangles.iter().flatten().find(|&&at| at as usize >= count) {
            return invalid(format!("{name:?} uses point {index}, but has {count} points"));
        }
        component.handles[handle].shape = Some(shape.clone());
    }
    Ok(())
}
