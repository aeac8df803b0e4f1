use flexor::ragdoll::{Drive, DriveMode, Motion, RagdollBody, RagdollJoint};
use flexor::sort::CompactSort;
use flexor::{Bone, Vec3};

use super::Scene;
use super::limits::{AxisLimits, Frames};
use crate::error::Result;
use crate::gltf::extensions::{PHYSICS_JOINT, rigid_rotation};
use crate::gltf::json::Json;

/// A joint as the file has it: between two nodes, neither of which is said to hang from the other.
struct Edge<'a> {
    nodes: [Bone; 2],
    bodies: [usize; 2],
    settings: Json<'a>,
    collides: bool,
}

impl<'a> Scene<'a> {
    pub(super) fn joints(
        &self,
        bodies: &[RagdollBody],
        warnings: &mut Vec<String>,
    ) -> Result<Vec<RagdollJoint>> {
        let label = |node: Bone| self.nodes.item(node.index()).label();
        let mut edges = Vec::new();
        for node in self.skeleton.bones() {
            edges.extend(self.edge(node).map_err(|error| error.at(label(node)))?);
        }
        crate::limits::check(edges.len(), super::MOST_BODIES, "physics joints")?;
        let ranks = self.ranks(bodies, &edges);
        let joint = |edge: &Edge<'_>| {
            let reversed = ranks[edge.bodies[1]] < ranks[edge.bodies[0]];
            let warn = |what: &str| warnings.push(format!("{}: {what}", label(edge.nodes[0])));
            self.joint(bodies, edge, reversed, warn).map_err(|error| error.at(label(edge.nodes[0])))
        };
        edges.iter().map(joint).collect()
    }

    fn edge(&self, node: Bone) -> Result<Option<Edge<'a>>> {
        let Some(joint) = self.nodes.item(node.index()).extension(PHYSICS_JOINT).present() else {
            return Ok(None);
        };
        let nodes = [node, Bone::new(joint.get("connectedNode").index(&self.nodes)?)];
        let body = |node: Bone| {
            let name = self.skeleton.name(node);
            self.owners[node.index()]
                .ok_or_else(|| joint.fault(format!("has no body at or above `{name}`")))
        };
        Ok(Some(Edge {
            nodes,
            bodies: [body(nodes[0])?, body(nodes[1])?],
            settings: joint
                .get("joint")
                .follow(&self.root.extension(PHYSICS_JOINT).get("physicsJoints"))?,
            collides: joint.value["enableCollision"] == true,
        }))
    }

    /// For each body, when a walk along the joints reaches it. A walk starts at a body that physics
    /// does not move, or else as near to the top of the skeleton as it can.
    fn ranks(&self, bodies: &[RagdollBody], edges: &[Edge<'_>]) -> Vec<usize> {
        let mut starts: Vec<usize> = (0..bodies.len()).collect();
        starts.order_by_key(|&index| {
            let body = &bodies[index];
            let nested =
                self.skeleton.parent(body.bone).and_then(|above| self.owners[above.index()]);
            (
                body.motion == Motion::Dynamic,
                nested.is_some(),
                edges.iter().any(|edge| edge.bodies[1] == index),
            )
        });
        let (mut ranks, mut next_rank) = (vec![usize::MAX; bodies.len()], 0);
        starts.reverse();
        while let Some(body) = starts.pop() {
            if ranks[body] == usize::MAX {
                ranks[body] = next_rank;
                next_rank += 1;
                starts.extend(
                    edges
                        .iter()
                        .filter(|edge| edge.bodies.contains(&body))
                        .flat_map(|edge| edge.bodies),
                );
            }
        }
        ranks
    }

    fn joint(
        &self,
        bodies: &[RagdollBody],
        edge: &Edge<'_>,
        reversed: bool,
        mut warn: impl FnMut(&str),
    ) -> Result<RagdollJoint> {
        let sides = if reversed { [1, 0] } else { [0, 1] };
        let [parent, child] = sides.map(|side| &bodies[edge.bodies[side]]);
        let [socket, plug] = sides.map(|side| self.rest[edge.nodes[side]]);
        let pivot = Vec3::from(plug.translation);
        let frames = Frames {
            socket: rigid_rotation(&socket),
            plug: rigid_rotation(&plug),
            toward_child: child.center().map_or(Vec3::ZERO, |center| center - pivot),
        };
        let given = AxisLimits::read(&edge.settings, reversed)?;
        if given.slides {
            warn("the joint can slide, but a ragdoll keeps it at its pivot");
        }
        if given.is_soft {
            warn("the joint has a soft limit, which a ragdoll takes as rigid");
        }
        let (limits, exact) = given.fit(&frames);
        if !exact {
            warn("the joint's swing is not a cone or a hinge, so the cone that holds it stands in");
        }
        let mut joint = RagdollJoint::new(parent.bone, child.bone, limits).with_pivot(pivot);
        joint.collides = edge.collides;
        joint.drive = drive(&edge.settings, warn)?;
        Ok(joint)
    }
}

/// The first angular drive, which then serves every axis. Its target comes from the pose.
fn drive(settings: &Json<'_>, mut warn: impl FnMut(&str)) -> Result<Option<Drive>> {
    let (angular, others): (Vec<_>, Vec<_>) =
        settings.get("drives").objects()?.partition(|drive| drive.get("type").text() == "angular");
    if !others.is_empty() {
        warn("the joint has a drive that is not angular, which a ragdoll leaves out");
    }
    let Some(given) = angular.first() else { return Ok(None) };
    // A drive with no target position is no spring.
    let is_spring = !given.value["positionTarget"].is_null();
    let stiffness = if is_spring { given.get("stiffness").number_or(0.0)? } else { 0.0 };
    let mut drive = Drive::new(stiffness, given.get("damping").number_or(0.0)?);
    drive.max_torque = Some(given.get("maxForce").number_or(-1.0)?).filter(|&most| most >= 0.0);
    if given.get("mode").text() == "acceleration" {
        drive.mode = DriveMode::Acceleration;
    }
    Ok(Some(drive))
}
