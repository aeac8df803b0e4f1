//! The time to find a rig among 10,000 bones, against the same among 1,000.
//!
//! `cargo bench -p flexor-io --bench finding` prints a table. Linear growth shows as ratios near 10.

use std::error::Error;
use std::time::{Duration, Instant};

use flexor::{Affine3A, Bone, Influences, ModelPose, Skeleton, Skin, Transform, Vec3};
use flexor_rig::{Character, Mesh, Role, find_rig};

/// Chains that are added to the mannequin.
#[derive(Clone, Copy)]
struct Strands {
    title: &'static str,
    from: &'static str,
    /// Bones in each, or `None` for one chain of them all.
    length: Option<usize>,
}

/// The mannequin with so many more bones, each of which has a skin of four points.
fn figure(strands: Strands, count: usize) -> Result<Character, Box<dyn Error>> {
    let mut character = flexor_io::mannequin();
    let old = &character.skeleton;
    let from = old.find(strands.from).ok_or("no such bone")?;
    let mut parents: Vec<_> = old.bones().map(|bone| old.parent(bone).map(Bone::index)).collect();
    let mut rest = old.rest().to_vec();
    let mut names: Vec<String> = old.bones().map(|bone| old.name(bone).to_owned()).collect();
    let first = parents.len();
    let length = strands.length.unwrap_or(count);
    for index in 0..count {
        let angle = (index / length) as f32 * 2.4;
        let outward = Vec3::new(angle.cos(), -1.0, angle.sin());
        parents.push(Some(if index % length == 0 { from.index() } else { parents.len() - 1 }));
        rest.push(Transform::at(outward * 0.25 / length as f32));
        names.push(format!("Bone.{index}"));
    }
    let skeleton = Skeleton::named(&parents, &rest, &names)?;

    let model = ModelPose::rest(&skeleton);
    let mut joints: Vec<Bone> = skeleton.bones().skip(first).collect();
    let corners = [Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z];
    let points = joints.iter().flat_map(|&bone| corners.map(|to| model.position(bone) + 0.01 * to));
    let indices = (0..count as u16).flat_map(|joint| [joint; 4]).collect();
    let influences = Influences::new(1, indices, vec![1.0; 4 * count])?;
    let mesh = Mesh::new(from, points.collect(), Vec::new());
    character.meshes.push(mesh.with_skin(character.skins.len(), influences));
    joints.push(from);
    let inverse_binds: Vec<Affine3A> = joints.iter().map(|&bone| model[bone].inverse()).collect();
    character.skins.push(Skin::new(&skeleton, joints, inverse_binds)?);
    character.skeleton = skeleton;
    Ok(character)
}

/// The least time of three.
fn time_to_find(character: &Character) -> Result<Duration, Box<dyn Error>> {
    let mut least = Duration::MAX;
    for _ in 0..3 {
        let start = Instant::now();
        let found = find_rig(character);
        least = least.min(start.elapsed());
        let components = found.description.components.values();
        if components.filter(|fields| fields.role.is_some_and(Role::is_limb)).count() != 4 {
            return Err("the mannequin's four limbs were not what was found".into());
        }
    }
    Ok(least)
}

fn main() -> Result<(), Box<dyn Error>> {
    let cases = [
        Strands { title: "hair, in strands of 10", from: "Head", length: Some(10) },
        Strands { title: "a skirt, in strands of 4", from: "Hips", length: Some(4) },
        Strands { title: "loose bones on the root", from: "Root", length: Some(1) },
        Strands { title: "one chain", from: "Chest", length: None },
    ];
    println!(
        "| the mannequin with | 1,000 bones | 10,000 bones | ratio |\n| --- | --- | --- | --- |"
    );
    for strands in cases {
        let tenth = time_to_find(&figure(strands, 1_000)?)?;
        let whole = time_to_find(&figure(strands, 10_000)?)?;
        let [few, many] = [tenth, whole].map(|time| time.as_secs_f64() * 1e3);
        println!("| {} | {few:.0} ms | {many:.0} ms | {:.1} |", strands.title, many / few);
    }
    Ok(())
}
