//! Loading a character as a pack, and writing what it did to a GLB.

use std::path::Path;

use flexor::pack::Pack;
use flexor::{Bone, PoseRecorder, Skeleton, Transform, Vec3};
use flexor_document::{BakeSettings, Base, Document, ReadOptions};
use flexor_io::Asset;
use flexor_rig::{Character, Material, Mesh};

use super::cast::Cast;
use super::level::{FRAME, Level, Result, blocks};

/// Plays the scene on the character in `input`, and writes it with the level to `output`.
pub(crate) fn film(input: &Path, output: &Path) -> Result<Level> {
    // A game would bake once, with `flexor bake -o hero.flexor`, and ship only these bytes.
    // Feet that slide as the figure gets up are locked in that bake.
    let mut document = Document::open(input, &ReadOptions::default())?;
    let cast = Cast::of(&document).ok_or("cast.rs does not say which of its clips are for what")?;
    document.set_base(
        Base::clip(document.find_clip(cast.get_up)?).with_range(cast.get_up_frames.clone()),
    )?;
    document.lock_feet()?;
    document.set_bake_settings(BakeSettings::default().with_name(cast.get_up))?;
    let bytes = document.pack(&document.bake()?)?.0.to_bytes();

    let pack = Pack::from_bytes(&bytes)?;
    let mut level = Level::new();
    super::scene::play(&pack, cast, &mut level)?;

    let end = level.frames.iter().map(|frame| frame.ball.z).fold(0.0, f32::max);
    let character = with_scenery(document.character().clone(), cast, end)?;
    let mut recorder = PoseRecorder::new(&character.skeleton);
    for frame in &level.frames {
        let mut pose = frame.pose.to_vec();
        for top in pack.skeleton().bones().filter(|&bone| pack.skeleton().parent(bone).is_none()) {
            let in_world = frame.placement.to_matrix() * frame.pose[top].to_matrix();
            pose[top.index()] = Transform::from_matrix(in_world);
        }
        pose.extend([Transform::IDENTITY, Transform::at(frame.ball)]);
        recorder.record(&pose);
    }
    let clip = recorder.into_clip("hero", 1.0 / FRAME)?;
    Asset::from_character(character.with_clip(clip)).export()?.save(output)?;
    Ok(level)
}

/// The character with no clips or spare props, and two more nodes: `Level` and `Ball`.
fn with_scenery(mut character: Character, cast: &Cast, end: f32) -> Result<Character> {
    let figure = character.skeleton.clone();
    let is_spare = |bone| cast.spare_props.iter().any(|prop| figure.name(bone).contains(prop));
    character.meshes.retain(|mesh| !is_spare(mesh.bone));
    character.clips.clear();

    let parents = figure.bones().map(|bone| figure.parent(bone).map(Bone::index));
    let parents: Vec<_> = parents.chain([None, None]).collect();
    let names: Vec<_> =
        figure.bones().map(|bone| figure.name(bone)).chain(["Level", "Ball"]).collect();
    let rest = [figure.rest(), &[Transform::IDENTITY, Transform::at([0.0, 2.0, 3.0])]].concat();
    character.skeleton = Skeleton::named(&parents, &rest, &names)?;

    let [level, ball] = [0, 1].map(|added| Bone::new(figure.bone_count() + added));
    // The floor is not drawn, and the top stair only as far as it is used.
    let drawn = blocks().skip(1).map(|[low, high]| [low, high.with_z(end)]);
    let character = with_boxes(character, level, drawn, [0.3, 0.33, 0.38, 1.0]);
    let corners = [Vec3::splat(-0.08), Vec3::splat(0.08)];
    Ok(with_boxes(character, ball, [corners], [0.9, 0.15, 0.05, 1.0]))
}

/// Adds a mesh of boxes, each given by its lowest and its highest corner.
fn with_boxes(
    character: Character,
    node: Bone,
    boxes: impl IntoIterator<Item = [Vec3; 2]>,
    color: [f32; 4],
) -> Character {
    let mut mesh = Mesh::new(node, Vec::new(), Vec::new()).with_material(character.materials.len());
    for [low, high] in boxes {
        for face in 0..6 {
            let normal = Vec3::AXES[face % 3] * if face < 3 { 1.0 } else { -1.0 };
            let across = Vec3::AXES[(face + 1) % 3];
            let along = normal.cross(across);
            let first = mesh.positions.len() as u32;
            for corner in [-across - along, across - along, across + along, along - across] {
                mesh.positions.push(low + (normal + corner + 1.0) * 0.5 * (high - low));
                mesh.normals.push(normal);
            }
            mesh.triangles.extend([[first, first + 1, first + 2], [first, first + 2, first + 3]]);
        }
    }
    character.with_material(Material::default().with_color(color)).with_mesh(mesh)
}
