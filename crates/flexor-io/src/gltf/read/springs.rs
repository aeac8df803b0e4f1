//! `VRMC_springBone` with its extended colliders, and VRM 0.x's `secondaryAnimation`.

use flexor::spring::{
    Collider, JointSettings, SpringChain, SpringDescription, SpringJoint, Springs,
};
use flexor::{Bone, ModelPose, Skeleton, Vec3};

use crate::error::Result;
use crate::gltf::extensions::{EXTENDED_COLLIDER, SPRING_BONE};
use crate::gltf::json::Json;
use crate::gltf::spring_limit::{self, SPRING_LIMIT, bone_axis};

/// The length of the tail that VRM 0.x gives a bone with no child, in metres.
const LEAF_TAIL: f32 = 0.07;

/// The most collider references that all of a file's chains may have together.
const MOST_REFERENCES: usize = 1 << 22;

pub(super) fn read(root: &Json<'_>, skeleton: &Skeleton) -> Result<SpringDescription> {
    let nodes = root.get("nodes");
    let (description, source) = match root.extension(SPRING_BONE).present() {
        Some(source) => (current(&source, &nodes, skeleton)?, source),
        None => {
            let source = root.extension("VRM").get("secondaryAnimation");
            (legacy(&source, &nodes, skeleton)?, source)
        }
    };
    let groups = description.chains.iter().flat_map(|chain| &chain.collider_groups);
    let references = groups.map(|&group| 1 + description.collider_groups[group].len()).sum();
    crate::limits::check(references, MOST_REFERENCES, "spring collider references")?;
    Springs::new(skeleton, description.clone()).map_err(|error| source.fault(error))?;
    Ok(description)
}

pub(super) fn vector(json: &Json<'_>, default: Vec3) -> Result<Vec3> {
    json.numbers_or(default.into()).map(Vec3::from)
}

fn indices(json: &Json<'_>, list: &Json<'_>) -> Result<Vec<usize>> {
    json.items()?.map(|index| index.index(list)).collect()
}

/// Reads the values of one node, and names that node in any error.
fn of_node<T>(
    entry: &Json<'_>,
    nodes: &Json<'_>,
    read: impl FnOnce(Bone) -> Result<T>,
) -> Result<T> {
    let node = entry.get("node").index(nodes)?;
    read(Bone::new(node)).map_err(|error| error.at(nodes.item(node).label()))
}

fn current(source: &Json<'_>, nodes: &Json<'_>, skeleton: &Skeleton) -> Result<SpringDescription> {
    let (colliders, groups) = (source.get("colliders"), source.get("colliderGroups"));
    let mut description = SpringDescription::default();
    for entry in colliders.objects()? {
        description.colliders.push(of_node(&entry, nodes, |bone| collider(&entry, bone))?);
    }
    for group in groups.objects()? {
        description.collider_groups.push(indices(&group.get("colliders"), &colliders)?);
    }
    for spring in source.get("springs").objects()? {
        let mut chain = SpringChain::default().with_name(spring.get("name").text());
        for entry in spring.get("joints").objects()? {
            chain.joints.push(of_node(&entry, nodes, |bone| {
                let down = vector(&entry.get("gravityDir"), Vec3::NEG_Y)?;
                Ok(SpringJoint::new(bone, settings(&entry, "stiffness", down)?))
            })?);
        }
        for (index, entry) in spring.get("joints").objects()?.enumerate() {
            if let Some(extension) = entry.extension(SPRING_LIMIT).present()
                && let Some(axis) = bone_axis(skeleton, &chain, index)
            {
                let settings = &mut chain.joints[index].settings;
                of_node(&entry, nodes, |_| {
                    spring_limit::read(&extension.get("limit"), axis, settings)
                })?;
            }
        }
        chain.center = spring.get("center").optional_index(nodes)?.map(Bone::new);
        chain.collider_groups = indices(&spring.get("colliderGroups"), &groups)?;
        description.chains.push(chain);
    }
    Ok(description)
}

fn settings(entry: &Json<'_>, stiffness_key: &str, down: Vec3) -> Result<JointSettings> {
    Ok(JointSettings::default()
        .with_stiffness(entry.get(stiffness_key).number_or(1.0)?)
        .with_drag(entry.get("dragForce").number_or(0.5)?)
        .with_gravity(down * entry.get("gravityPower").number_or(0.0)?)
        .with_hit_radius(entry.get("hitRadius").number_or(0.0)?))
}

fn collider(entry: &Json<'_>, bone: Bone) -> Result<Collider> {
    let extended = entry.extension(EXTENDED_COLLIDER).get("shape").present();
    let shapes = extended.unwrap_or_else(|| entry.get("shape"));
    let (kind, shape) = ["sphere", "capsule", "plane"]
        .into_iter()
        .find_map(|kind| Some((kind, shapes.get(kind).present()?)))
        .ok_or_else(|| shapes.fault("should hold a sphere, a capsule or a plane"))?;
    let (offset, radius) =
        (vector(&shape.get("offset"), Vec3::ZERO)?, shape.get("radius").number_or(0.0)?);
    let mut collider = match kind {
        "sphere" => Collider::sphere(bone, offset, radius),
        "capsule" => {
            Collider::capsule(bone, offset, vector(&shape.get("tail"), Vec3::ZERO)?, radius)
        }
        _ => Collider::plane(bone, offset, vector(&shape.get("normal"), Vec3::Z)?),
    };
    collider.inside = shape.value["inside"] == true;
    Ok(collider)
}

/// VRM 0.x and OMI write -1 for an index that names nothing.
pub(super) fn is_absent(index: &Json<'_>) -> bool {
    index.value.is_null() || index.value.as_f64() == Some(-1.0)
}

/// Its vectors are objects, and left-handed.
fn legacy_vector(json: &Json<'_>, default: Vec3) -> Result<Vec3> {
    if json.value.is_null() {
        return Ok(default);
    }
    let part = |key| json.get(key).number_or(0.0);
    Ok(Vec3::new(part("x")?, part("y")?, -part("z")?))
}

fn legacy(source: &Json<'_>, nodes: &Json<'_>, skeleton: &Skeleton) -> Result<SpringDescription> {
    let (mut description, groups) = (SpringDescription::default(), source.get("colliderGroups"));
    for group in groups.objects()? {
        let spheres = |bone| {
            let sphere = |entry: Json<'_>| {
                let center = legacy_vector(&entry.get("offset"), Vec3::ZERO)?;
                Ok(Collider::sphere(bone, center, entry.get("radius").number_or(0.0)?))
            };
            group.get("colliders").objects()?.map(sphere).collect()
        };
        let absent = is_absent(&group.get("node"));
        description.add_collider_group(if absent {
            Vec::new()
        } else {
            of_node(&group, nodes, spheres)?
        });
    }
    let rest = ModelPose::rest(skeleton);
    let mut taken = vec![false; skeleton.bone_count()];
    for group in source.get("boneGroups").objects()? {
        let mut template = SpringChain::default().with_name(group.get("comment").text());
        let center = Some(group.get("center")).filter(|center| !is_absent(center));
        template.center = center.map(|center| center.index(nodes)).transpose()?.map(Bone::new);
        for index in group.get("colliderGroups").items()?.filter(|index| !is_absent(index)) {
            template.collider_groups.push(index.index(&groups)?);
        }
        crate::limits::check(
            template.collider_groups.len(),
            1 << 10,
            "collider groups in a bone group",
        )?;
        for top in group.get("bones").items()?.filter(|top| !is_absent(top)) {
            let top = top.index(nodes)?;
            let settings = legacy_vector(&group.get("gravityDir"), Vec3::NEG_Y)
                .and_then(|down| settings(&group, "stiffiness", down))
                .map_err(|error| error.at(nodes.item(top).label()))?;
            // Unity lets an author type a drag past the end of its slider.
            let settings = settings.with_drag(settings.drag.min(1.0));
            for &first in if taken[top] { &[] } else { skeleton.subtree(Bone::new(top)) } {
                let strand = legacy_strand(nodes, skeleton, &rest, first, &mut taken);
                description.chains.extend(strand.map(|(bones, tip)| {
                    let mut chain = template.clone();
                    chain.joints =
                        bones.into_iter().map(|bone| SpringJoint::new(bone, settings)).collect();
                    chain.tip = tip;
                    chain
                }));
            }
        }
    }
    Ok(description)
}

/// The bones from `first` down through each one's first child, with a tip if they end in a leaf.
/// Files often list a bone under two roots, and the first to take it keeps it.
fn legacy_strand(
    nodes: &Json<'_>,
    skeleton: &Skeleton,
    rest: &ModelPose,
    first: Bone,
    taken: &mut [bool],
) -> Option<(Vec<Bone>, Option<Vec3>)> {
    let (mut bones, mut last) = (vec![first], first);
    while !std::mem::replace(&mut taken[last.index()], true) {
        // The skeleton sorts children by index, but the file's own order counts here.
        let listed = nodes.value[last.index()]["children"][0].as_f64();
        let Some(child) = listed.map(|child| Bone::new(child as usize)) else {
            let above = skeleton.parent(last).map_or(Vec3::ZERO, |parent| rest.position(parent));
            let onward = (rest.position(last) - above).normalize_or_zero() * LEAF_TAIL;
            let tip = rest[last].matrix3.inverse() * onward;
            return Some((bones, Some(tip).filter(|tip| tip.is_finite())));
        };
        bones.push(child);
        last = child;
    }
    (bones.len() > 1).then_some((bones, None))
}
