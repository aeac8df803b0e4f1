//! The characters and clips that the rules are tried on.

use flexor::{Clip, ModelPose, Pose, Vec3};
use flexor_io::{Asset, ReadOptions};
use flexor_rig::{
    BakeOptions, Character, Component, Ease, Edit, Kind, Mix, Operation, Rig, RigDescription, Shot,
    find_rig, repeat_figures,
};

use super::{LAST_FRAME, MIXES};
use crate::posing::creatures::{bird, blocks, control_rig, spider};

pub(super) struct Figure {
    pub(super) name: String,
    /// One for each of [`MIXES`].
    rigs: [Rig; 3],
    clip: Clip,
}

impl Figure {
    fn new(name: &str, character: &Character, clip: impl FnOnce(&Rig) -> Clip) -> Self {
        Self::described(name, character, &find_rig(character).description, clip)
    }

    fn described(
        name: &str,
        character: &Character,
        found: &RigDescription,
        clip: impl FnOnce(&Rig) -> Clip,
    ) -> Self {
        let rigs = MIXES.map(|mix| {
            let mut description = found.clone();
            for component in description.components.values_mut() {
                if matches!(component.kind, Some(Kind::Limb | Kind::Fold)) {
                    component.mix = Some(mix);
                }
            }
            Rig::new(character, &description).unwrap()
        });
        Self { name: name.to_owned(), clip: clip(&rigs[0]), rigs }
    }

    /// With no keys, at 30 frames a second.
    pub(super) fn shot(&self, mix: Mix, is_over_clip: bool) -> Shot {
        let mut shot =
            Shot::new(self.rigs[MIXES.iter().position(|&of| of == mix).unwrap()].clone());
        shot.set_fps(30.0).unwrap();
        shot.set_base(is_over_clip.then(|| self.clip.clone()));
        shot
    }
}

pub(super) fn limbs(rig: &Rig) -> impl Iterator<Item = &Component> {
    rig.components().iter().filter(|one| matches!(one.kind(), Kind::Limb | Kind::Fold))
}

pub(super) fn positions(rig: &Rig, pose: &Pose) -> Vec<Vec3> {
    let model = ModelPose::new(rig.skeleton(), pose);
    rig.skeleton().bones().map(|bone| model.position(bone)).collect()
}

/// Each limb in turn goes from its rest pose to well bent, and back.
fn march(rig: &Rig) -> Clip {
    let mut shot = Shot::new(rig.clone());
    let rest = shot.evaluate(0.0);
    for (index, limb) in limbs(rig).enumerate() {
        let end = rest.handle(limb.end_handle().path()).unwrap();
        let first = rest.handle(limb.handles()[0].path()).unwrap();
        let drawn_in = end.position.lerp(first.position, 0.3) + rig.forward() * 0.15 * limb.size();
        for (step, frame) in (0..=LAST_FRAME).step_by(10).enumerate() {
            let to = if (step + index) % 2 == 0 { end.position } else { drawn_in };
            let edit = Edit::new(frame, &end.name, Operation::MoveTo(to)).with_ease(Ease::Smooth);
            shot.apply(&edit).unwrap();
        }
    }
    shot.bake(&BakeOptions::default()).unwrap().clip
}

pub(super) fn built_in() -> Vec<Figure> {
    let mannequin = Figure::new("the mannequin", &flexor_io::mannequin(), march);
    vec![mannequin, Figure::new("the dog", &flexor_io::dog(), march)]
}

pub(super) fn of_other_builds() -> Vec<Figure> {
    let plans = [
        ("a spider", spider()),
        ("blocks", blocks()),
        ("a bird", bird()),
        ("a control rig", control_rig(true)),
    ];
    plans
        .map(|(name, plan)| {
            Figure::described(name, &Character::new(plan.skeleton), &plan.description, march)
        })
        .into()
}

pub(super) fn shared(file: &str) -> String {
    format!("{}/../../../shared/characters/{file}", env!("CARGO_MANIFEST_DIR"))
}

pub(super) fn open(path: &str) -> Asset {
    Asset::open(path, &ReadOptions::default()).unwrap()
}

pub(super) fn real() -> Vec<Figure> {
    let figure = |(file, name): (&str, &str)| {
        let asset = open(&shared(file));
        let clips = &asset.character().clips;
        let clip = clips.iter().find(|clip| clip.name() == name).unwrap();
        let count = (LAST_FRAME as f32 / 30.0 / clip.seconds()).ceil() as u32;
        Figure::new(file, asset.character(), |rig| {
            repeat_figures(&[rig], clip, count.into()).unwrap()
        })
    };
    let clips = [
        ("gltf/Knight.glb", "Walking_A"),
        ("gltf/mannequiny.glb", "run_root.001"),
        ("gltf/AnimationLibrary_Godot_Standard.gltf", "Walk_Loop"),
        ("gltf/Fox.glb", "Walk"),
    ];
    clips.map(figure).into()
}
