//! Which skin belongs to which zone of the body.

use flexor::anatomy::{Anatomy, BodyPart, Role};
use flexor::glam::Vec3A;
use flexor::{Bone, ModelPose};

use crate::{Character, Mesh};

/// Skin on a bone of its own is something that the hand holds, if it reaches this share of the arm's
/// length from the wrist.
const HELD_REACH: f32 = 0.6;

/// A stretch of a limb.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Section {
    /// The first segment.
    Upper,
    /// Any later one.
    Lower,
    /// The hand or the foot.
    End,
}

/// A piece of the body that has a shape of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Zone {
    /// With the neck and the collarbones.
    Trunk,
    Head,
    Limb(BodyPart, Section),
}

impl Zone {
    /// The zone that it hangs from, which stands for it on a figure that lacks it.
    pub(crate) fn inner(self) -> Option<Self> {
        match self {
            Self::Head => Some(Self::Trunk),
            Self::Limb(part, Section::End) => Some(Self::Limb(part, Section::Lower)),
            Self::Limb(part, Section::Lower) => Some(Self::Limb(part, Section::Upper)),
            Self::Trunk | Self::Limb(_, Section::Upper) => None,
        }
    }

    pub(crate) fn limb(self) -> Option<BodyPart> {
        if let Self::Limb(part, _) = self { Some(part) } else { None }
    }

    pub(crate) fn is_arm(self) -> bool {
        self.limb().is_some_and(|part| part.role == Role::Arm)
    }
}

/// A joint, and the zone that its skin is in.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Owner {
    pub(super) joint: Bone,
    pub(super) zone: Zone,
    /// Whether the skin is on a chain that only hangs from the joint, such as an ear or a braid.
    pub(super) is_loose: bool,
}

/// One of the character's meshes at rest.
pub(super) struct RestMesh<'a> {
    pub(super) mesh: &'a Mesh,
    /// In the scene.
    pub(super) positions: Vec<Vec3A>,
    /// By vertex, the owner of the bone that has most of its weight.
    pub(super) owners: Vec<Option<Owner>>,
    /// The vertices of what an arm holds, each with that arm.
    pub(super) held: Vec<(BodyPart, Vec3A)>,
    /// Those whose vertices all exist and are finite. Where two have the same owner, one of them is first.
    pub(super) triangles: Vec<[usize; 3]>,
}

/// Hair on springs, tails, wings, what the hands hold and rigid props on a skinned trunk have no owner.
pub(super) fn rest_meshes<'a>(
    character: &'a Character,
    anatomy: &Anatomy,
    rest: &ModelPose,
) -> Vec<RestMesh<'a>> {
    let mut owners = owners_by_bone(character, anatomy);
    let vertices = |mesh: &'a Mesh| {
        let positions: Vec<Vec3A> =
            character.posed_positions(mesh, rest).into_iter().map(Vec3A::from).collect();
        let mut bones = main_bones(character, mesh);
        for (bone, position) in bones.iter_mut().zip(&positions) {
            *bone = bone.filter(|bone| position.is_finite() && bone.index() < owners.len());
        }
        (mesh, positions, bones)
    };
    let meshes: Vec<_> = character.meshes.iter().map(vertices).collect();

    // By bone: whether it has a skin, and how far its vertices reach from its owner's joint.
    let mut is_skinned = vec![false; owners.len()];
    let mut reaches = vec![0.0_f32; owners.len()];
    for (mesh, positions, bones) in &meshes {
        for (position, bone) in positions.iter().zip(bones) {
            let Some((bone, owner)) =
                bone.and_then(|bone| Some((bone.index(), owners[bone.index()]?)))
            else {
                continue;
            };
            is_skinned[bone] |= mesh.skin.is_some();
            is_skinned[owner.joint.index()] |= mesh.skin.is_some();
            reaches[bone] =
                reaches[bone].max(position.distance_squared(rest[owner.joint].translation));
        }
    }
    let mut is_known = vec![false; owners.len()];
    let fingers = anatomy.chains_of(Role::Finger).flat_map(|finger| finger.bones.iter().copied());
    for bone in anatomy
        .limbs
        .iter()
        .flat_map(|limb| limb.bones().chain(limb.followers.clone()))
        .chain(fingers)
    {
        is_known[bone.index()] = true;
    }
    let mut holders: Vec<Option<BodyPart>> = vec![None; owners.len()];
    for (bone, slot) in owners.iter_mut().enumerate().filter(|(bone, _)| !is_known[*bone]) {
        let Some(Owner { joint, zone, .. }) = *slot else { continue };
        let is_rigid_on_skin = is_skinned[joint.index()] && !is_skinned[bone];
        // The room under a cape, or beside a sheathed sword, is no part of the trunk.
        if zone == Zone::Trunk && is_rigid_on_skin {
            *slot = None;
        }
        let arm = zone.limb().filter(|_| zone.is_arm()).and_then(|part| anatomy.limb(part));
        let Some(arm) = arm else { continue };
        let length = rest.position(arm.joints[0].bone).distance(arm.end);
        let is_long = Some(joint) == arm.end_bone && reaches[bone].sqrt() > HELD_REACH * length;
        if is_long || is_rigid_on_skin {
            *slot = None;
            holders[bone] = Some(arm.part);
        }
    }

    let owned = |(mesh, positions, bones): (&'a Mesh, Vec<Vec3A>, Vec<Option<Bone>>)| {
        let held = bones
            .iter()
            .zip(&positions)
            .filter_map(|(bone, &at)| Some((holders[(*bone)?.index()]?, at)))
            .collect();
        let owners: Vec<_> = bones.into_iter().map(|bone| owners[bone?.index()]).collect();
        let is_sound = |&vertex: &usize| {
            vertex < owners.len() && positions.get(vertex).is_some_and(|at| at.is_finite())
        };
        let triangles = mesh.triangles.iter().map(|one| one.map(|vertex| vertex as usize));
        let ordered =
            |[a, b, c]: [usize; 3]| if owners[b] == owners[c] { [b, c, a] } else { [a, b, c] };
        let triangles = triangles.filter(|one| one.iter().all(is_sound)).map(ordered).collect();
        RestMesh { mesh, positions, owners, held, triangles }
    };
    meshes.into_iter().map(owned).collect()
}

fn owners_by_bone(character: &Character, anatomy: &Anatomy) -> Vec<Option<Owner>> {
    // The outer `None` is a bone that goes with the one that carries it.
    let mut known: Vec<Option<Option<Owner>>> = vec![None; character.skeleton.bone_count()];
    let mut set = |joint: Bone, zone: Option<Zone>| {
        if let Some(slot) = known.get_mut(joint.index()) {
            *slot = Some(zone.map(|zone| Owner { joint, zone, is_loose: false }));
        }
    };
    for joint in character.springs.chains.iter().flat_map(|chain| chain.swinging()) {
        set(joint.bone, None);
    }
    for chain in &anatomy.chains {
        let zone = match chain.part.role {
            Role::Spine | Role::Neck | Role::Clavicle => Some(Zone::Trunk),
            Role::Toes => chain.limb.map(|leg| Zone::Limb(leg, Section::End)),
            Role::Tail => None,
            _ => continue,
        };
        chain.bones.iter().for_each(|&bone| set(bone, zone));
    }
    anatomy.hips.into_iter().for_each(|hips| set(hips, Some(Zone::Trunk)));
    anatomy.head.into_iter().for_each(|head| set(head, Some(Zone::Head)));
    for limb in &anatomy.limbs {
        let zone = |section| {
            Some(Zone::Limb(limb.part, section))
                .filter(|_| matches!(limb.part.role, Role::Arm | Role::Leg))
        };
        for (index, joint) in limb.joints.iter().enumerate() {
            set(joint.bone, zone(if index == 0 { Section::Upper } else { Section::Lower }));
        }
        limb.end_bone.into_iter().for_each(|end| set(end, zone(Section::End)));
    }

    let parents = anatomy.parents(&character.skeleton);
    let mut unknown = Vec::new();
    for bone in character.skeleton.bones() {
        let mut above = Some(bone);
        while let Some(next) = above.filter(|next| known[next.index()].is_none()) {
            unknown.push(next);
            above = parents[next.index()];
        }
        let owner = above.and_then(|above| known[above.index()]).flatten();
        unknown.drain(..).for_each(|bone| known[bone.index()] = Some(owner));
    }
    let mut owners: Vec<Option<Owner>> = known.into_iter().map(Option::flatten).collect();
    for bone in anatomy.chains_of(Role::Other).flat_map(|chain| &chain.bones) {
        owners[bone.index()].iter_mut().for_each(|owner| owner.is_loose = true);
    }
    owners
}

/// For each vertex, the bone that has most of its weight.
pub(crate) fn main_bones(character: &Character, mesh: &Mesh) -> Vec<Option<Bone>> {
    let skin = mesh.skin.and_then(|skin| character.skins.get(skin));
    let Some((skin, influences)) = skin.zip(mesh.influences.as_ref()) else {
        return vec![Some(mesh.bone); mesh.positions.len()];
    };
    let main_bone = |(joints, weights): (&[u16], &[f32])| {
        let weighted = joints.iter().zip(weights).filter(|(_, weight)| **weight > 0.0);
        let (&joint, _) = weighted.max_by(|one, other| one.1.total_cmp(other.1))?;
        skin.joints().get(usize::from(joint)).copied()
    };
    influences.vertices().map(main_bone).collect()
}
