//! What `inspect` says of springs and the ragdoll.

use flexor::Bone;
use flexor::ragdoll::{RagdollBody, Shape};
use flexor_document::{Document, front_end};
use serde::Serialize;

use crate::terminal::count;

#[derive(Debug, Serialize)]
pub(super) struct SpringReport {
    name: String,
    bones: Vec<String>,
    center: Option<String>,
    colliders: usize,
}

#[derive(Debug, Serialize)]
pub(super) struct RagdollReport {
    /// `file` or `fitted`.
    source: &'static str,
    kilograms: f32,
    bodies: Vec<BodyReport>,
}

#[derive(Debug, Serialize)]
struct BodyReport {
    bone: String,
    parent: Option<String>,
    kilograms: f32,
    shapes: Vec<&'static str>,
}

impl SpringReport {
    pub(super) fn all(document: &Document) -> Vec<Self> {
        let skeleton = &document.character().skeleton;
        let springs = &document.character().springs;
        let name = |bone: Bone| skeleton.name(bone).to_owned();
        let chains = springs.chains.iter().map(|chain| Self {
            name: chain.name.clone(),
            bones: chain.swinging().iter().map(|joint| name(joint.bone)).collect(),
            center: chain.center.map(name),
            colliders: chain
                .collider_groups
                .iter()
                .map(|&group| springs.collider_groups[group].len())
                .sum(),
        });
        chains.filter(|chain| !chain.bones.is_empty()).collect()
    }

    pub(super) fn row(&self) -> Vec<String> {
        vec![self.name.clone(), self.bones.join(", "), count(self.colliders, "collider")]
    }
}

impl RagdollReport {
    pub(super) fn new(document: &Document) -> Option<Self> {
        let profile = document.ragdoll().ok()?;
        let name = |bone: Bone| profile.skeleton().name(bone).to_owned();
        let body = |body: &RagdollBody| BodyReport {
            bone: name(body.bone),
            parent: profile
                .joints()
                .iter()
                .find(|joint| joint.child == body.bone)
                .map(|joint| name(joint.parent)),
            kilograms: body.mass,
            shapes: body.shapes.iter().map(kind).collect(),
        };
        Some(Self {
            source: if front_end::has_own_ragdoll(document) { "file" } else { "fitted" },
            kilograms: profile.description().mass(),
            bodies: profile.bodies().iter().map(body).collect(),
        })
    }

    pub(super) fn title(&self) -> String {
        format!("Ragdoll ({}, {:.1} kg)", self.source, self.kilograms)
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = Vec<String>> {
        self.bodies.iter().map(|body| {
            let parent =
                body.parent.as_ref().map(|parent| format!("on {parent}")).unwrap_or_default();
            vec![
                body.bone.clone(),
                body.shapes.join(", "),
                format!("{:.1} kg", body.kilograms),
                parent,
            ]
        })
    }
}

fn kind(shape: &Shape) -> &'static str {
    match shape {
        Shape::Sphere { .. } => "sphere",
        Shape::Capsule { .. } => "capsule",
        Shape::Cylinder { .. } => "cylinder",
        Shape::Cuboid { .. } => "box",
        _ => "hull",
    }
}
