//! `OMI_physics_body`, `OMI_physics_shape` and `OMI_physics_joint`, as a ragdoll.

mod joints;
mod limits;
mod shapes;

use flexor::ragdoll::{Inertia, Motion, Posture, Profile, RagdollBody, RagdollDescription};
use flexor::{Bone, ModelPose, Quat, Skeleton, Vec3};

use super::Reader;
use super::springs::vector;
use crate::error::Result;
use crate::gltf::extensions::{PHYSICS_BODY, PHYSICS_JOINT, PHYSICS_SHAPE, rigid_rotation};
use crate::gltf::json::Json;

/// Rules between bodies are checked in pairs.
const MOST_BODIES: usize = 1024;

/// What the parts of the reading share.
struct Scene<'a> {
    root: Json<'a>,
    nodes: Json<'a>,
    skeleton: &'a Skeleton,
    rest: ModelPose,
    /// By node: the index of the body that it belongs to.
    owners: Vec<Option<usize>>,
}

impl Reader<'_> {
    pub(super) fn ragdoll(&mut self, skeleton: &Skeleton) -> Result<Option<RagdollDescription>> {
        let root = Json::root(&self.document.json);
        let uses_physics = |node: &serde_json::Value| {
            [PHYSICS_BODY, PHYSICS_JOINT].iter().any(|name| !node["extensions"][name].is_null())
        };
        if !root.value["nodes"].as_array().is_some_and(|nodes| nodes.iter().any(uses_physics)) {
            return Ok(None);
        }
        let (nodes, owners) = (root.get("nodes"), vec![None; skeleton.bone_count()]);
        let mut scene = Scene { root, nodes, skeleton, rest: ModelPose::rest(skeleton), owners };
        let mut description = RagdollDescription::default();
        let mut filters = Vec::new();
        for &bone in skeleton.order() {
            let node = scene.nodes.item(bone.index());
            let added = self.add_node(&mut scene, bone, &mut description.bodies, &mut filters);
            added.map_err(|error| error.at(node.label()))?;
            let physics = &node.value["extensions"][PHYSICS_BODY];
            if !physics["type"].is_null() && physics["motion"].is_null() {
                self.warnings.push(format!(
                    "{}: its `{PHYSICS_BODY}` is in an early form, with no `motion`, and is not simulated",
                    node.label()
                ));
            }
        }
        description.bodies.iter_mut().for_each(|body| shapes::join_capsules(&mut body.shapes));
        apply_filters(&mut description.bodies, &filters);
        description.joints = scene.joints(&description.bodies, &mut self.warnings)?;
        scene.read_stance(&mut description)?;
        Profile::new(skeleton, description.clone())?;
        Ok(Some(description).filter(|description| !description.bodies.is_empty()))
    }

    /// A collider belongs to the nearest motion on its node or above, and with none is static.
    fn add_node<'a>(
        &self,
        scene: &mut Scene<'a>,
        bone: Bone,
        bodies: &mut Vec<RagdollBody>,
        filters: &mut Vec<Option<Json<'a>>>,
    ) -> Result<()> {
        let physics = scene.nodes.item(bone.index()).extension(PHYSICS_BODY);
        let (motion, collider) =
            (physics.get("motion").present(), physics.get("collider").present());
        let mut owner = scene.skeleton.parent(bone).and_then(|parent| scene.owners[parent.index()]);
        if motion.is_some() || (collider.is_some() && owner.is_none()) {
            crate::limits::check(bodies.len() + 1, MOST_BODIES, "physics bodies")?;
            owner = Some(bodies.len());
            filters.push(None);
            bodies.push(match motion {
                Some(motion) => scene.body(bone, &motion)?,
                None => RagdollBody::new(bone, 1.0).with_motion(Motion::Static),
            });
        }
        scene.owners[bone.index()] = owner;
        let (Some(collider), Some(owner)) = (collider, owner) else { return Ok(()) };
        let (body, shared) = (&mut bodies[owner], scene.root.extension(PHYSICS_BODY));
        let shapes = scene.root.extension(PHYSICS_SHAPE).get("shapes");
        if let Some(shape) = linked(&collider.get("shape"), &shapes)? {
            body.shapes.push(self.shape(&shape, &scene.rest[bone])?);
        }
        if let Some(material) =
            linked(&collider.get("physicsMaterial"), &shared.get("physicsMaterials"))?
        {
            body.friction = material.get("dynamicFriction").number_or(0.6)?;
            body.restitution = material.get("restitution").number_or(0.0)?;
        }
        if let Some(filter) =
            linked(&collider.get("collisionFilter"), &shared.get("collisionFilters"))?
        {
            filters[owner] = Some(filter);
        }
        Ok(())
    }
}

/// The item that an index names, where -1 is none.
fn linked<'a>(index: &Json<'_>, list: &Json<'a>) -> Result<Option<Json<'a>>> {
    if super::springs::is_absent(index) { Ok(None) } else { index.follow(list).map(Some) }
}

impl Scene<'_> {
    fn body(&self, bone: Bone, motion: &Json<'_>) -> Result<RagdollBody> {
        let mut body = RagdollBody::new(bone, motion.get("mass").number_or(1.0)?);
        body.motion = match motion.get("type").text() {
            "dynamic" => Motion::Dynamic,
            "kinematic" => Motion::Kinematic,
            "static" => Motion::Static,
            _ => return Err(motion.get("type").fault("should be static, kinematic or dynamic")),
        };
        body.gravity_factor = motion.get("gravityFactor").number_or(1.0)?;
        let center = vector(&motion.get("centerOfMass"), Vec3::ZERO)?;
        body.center_of_mass = Some(self.rest[bone].transform_point3(center));
        let moments = vector(&motion.get("inertiaDiagonal"), Vec3::ZERO)?;
        let axes =
            Quat::from_array(motion.get("inertiaOrientation").numbers_or(Quat::IDENTITY.into())?);
        body.inertia = (moments != Vec3::ZERO)
            .then(|| Inertia::new(moments, rigid_rotation(&self.rest[bone]) * axes.normalize()));
        for follower in motion.get("extras").get("flexor").get("followers").items()? {
            body.followers.push(Bone::new(follower.index(&self.nodes)?));
        }
        Ok(body)
    }

    /// OMI does not say how a character stands, so Flexor writes that in `extras`.
    fn read_stance(&self, description: &mut RagdollDescription) -> Result<()> {
        let ours = self.root.extension(PHYSICS_BODY).get("extras").get("flexor");
        let version = ours.get("version").count_or(1)?;
        if version != 1 {
            return Err(ours.fault(format!("has version {version}, but this release reads 1")));
        }
        let legacy_vrm = self.root.extension("VRM").present().is_some();
        description.forward =
            vector(&ours.get("forward"), if legacy_vrm { Vec3::NEG_Z } else { Vec3::Z })?;
        description.up = vector(&ours.get("up"), Vec3::Y)?;
        if ours.value["allFours"] == true {
            description.posture = Posture::AllFours;
        }
        Ok(())
    }
}

fn apply_filters(bodies: &mut [RagdollBody], filters: &[Option<Json<'_>>]) {
    let names = |key: &str| -> Vec<std::collections::BTreeSet<&str>> {
        let lists =
            filters.iter().map(|filter| filter.as_ref().and_then(|f| f.value[key].as_array()));
        lists
            .map(|list| list.into_iter().flatten().filter_map(|name| name.as_str()).collect())
            .collect()
    };
    let (systems, with, without) =
        (names("collisionSystems"), names("collideWithSystems"), names("notCollideWithSystems"));
    let bones: Vec<Bone> = bodies.iter().map(|body| body.bone).collect();
    for (index, body) in bodies.iter_mut().enumerate() {
        let ignored = |other: &usize| {
            let unlisted = !with[index].is_empty() && with[index].is_disjoint(&systems[*other]);
            *other != index && (unlisted || !without[index].is_disjoint(&systems[*other]))
        };
        body.ignored = (0..bones.len()).filter(ignored).map(|other| bones[other]).collect();
    }
}
