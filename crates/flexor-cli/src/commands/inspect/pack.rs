//! What `flexor inspect` says of a pack.

use std::fmt::Write;
use std::io::Read;
use std::path::Path;

use flexor::pack::{Animation, Pack};
use flexor_io::printable;
use serde_json::{Value, json};

use crate::Result;
use crate::terminal::{self, count};

/// Whether a file is a pack, by how it begins. One that is cut off before that goes by its name.
pub(super) fn is_pack(path: &Path) -> bool {
    if !path.is_file() {
        return false;
    }
    let mut start = Vec::new();
    let opened = std::fs::File::open(path);
    let read = opened.and_then(|file| file.take(Pack::MAGIC.len() as u64).read_to_end(&mut start));
    let is_named = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("flexor"));
    read.is_ok() && (start == Pack::MAGIC || (is_named && Pack::MAGIC.starts_with(&start)))
}

pub(super) fn run(path: &Path, as_json: bool) -> Result {
    let in_file = |cause: &dyn std::fmt::Display| format!("{}: {cause}", path.display());
    let bytes = std::fs::read(path).map_err(|error| in_file(&error))?;
    let pack = Pack::from_bytes(&bytes).map_err(|error| in_file(&printable(&error.to_string())))?;
    if as_json {
        terminal::print_json(&report(&pack, bytes.len()))
    } else {
        terminal::print(&text(&pack, bytes.len())?)
    }
}

fn report(pack: &Pack, bytes: usize) -> Value {
    let skeleton = pack.skeleton();
    let anatomy = pack.anatomy();
    let part = |part: &dyn ToString, bones: &mut dyn Iterator<Item = flexor::Bone>| {
        let names: Vec<&str> = bones.map(|bone| skeleton.name(bone)).collect();
        json!({ "part": part.to_string(), "bones": names })
    };
    let bones = skeleton.bones().map(|bone| {
        json!({ "name": skeleton.name(bone), "parent": skeleton.parent(bone).map(|it| it.index()) })
    });
    let morphs = pack.morphs().iter().map(
        |morph| json!({ "name": morph.name, "node": morph.bone.index(), "target": morph.target }),
    );
    json!({
        "format": "pack",
        "bytes": bytes,
        "bones": list(bones),
        "limbs": list(anatomy.limbs.iter().map(|limb| part(&limb.part, &mut limb.bones()))),
        "chains": list(anatomy.chains.iter().map(|it| part(&it.part, &mut it.bones.iter().copied()))),
        "skins": list(pack.skins().iter().map(|skin| json!({ "joints": skin.joints().len() }))),
        "morphs": list(morphs),
        "spring_chains": spring_chains(pack),
        "constraints": constraints(pack),
        "ragdoll_bodies": ragdoll_bodies(pack),
        "clips": list(pack.animations().iter().map(|animation| clip_report(pack, animation))),
    })
}

fn clip_report(pack: &Pack, animation: &Animation) -> Value {
    let contacts = animation.contacts().iter().map(|contact| {
        let leg = pack.anatomy().limbs[contact.limb].part.to_string();
        json!({ "limb": leg, "start": number(contact.start), "end": number(contact.end) })
    });
    let events = animation.events().iter();
    json!({
        "name": animation.name(),
        "seconds": number(animation.seconds()),
        "bytes": animation.clip().to_bytes().len(),
        "looping": animation.is_looping(),
        "velocity": animation.velocity().to_array().map(number),
        "contacts": list(contacts),
        "events": list(events.map(|it| json!({ "time": number(it.time), "name": it.name }))),
        "morphs": list(animation.morph_curves().iter().map(|(morph, _)| json!(morph))),
    })
}

fn list(items: impl Iterator<Item = Value>) -> Value {
    items.collect()
}

/// With no more digits than an `f32` has.
fn number(value: f32) -> f64 {
    value.to_string().parse().unwrap_or_default()
}

fn spring_chains(pack: &Pack) -> usize {
    pack.springs().map_or(0, |springs| springs.description().chains.len())
}

fn constraints(pack: &Pack) -> usize {
    pack.constraints().map_or(0, |constraints| constraints.bones().count())
}

fn ragdoll_bodies(pack: &Pack) -> usize {
    pack.ragdoll().map_or(0, |ragdoll| ragdoll.description().bodies.len())
}

fn text(pack: &Pack, bytes: usize) -> Result<String> {
    let mut text = String::new();
    let limbs: Vec<String> = pack.anatomy().limbs.iter().map(|it| it.part.to_string()).collect();
    writeln!(text, "a pack of {}", count(bytes, "byte"))?;
    writeln!(
        text,
        "{}, {}, {}",
        count(pack.skeleton().bone_count(), "bone"),
        count(pack.skins().len(), "skin"),
        count(pack.morphs().len(), "morph"),
    )?;
    writeln!(
        text,
        "limbs: {}",
        if limbs.is_empty() { "none".to_owned() } else { limbs.join(", ") }
    )?;
    writeln!(
        text,
        "{}, {}, {}",
        count(spring_chains(pack), "spring chain"),
        count(constraints(pack), "constraint"),
        match ragdoll_bodies(pack) {
            0 => "no ragdoll".to_owned(),
            bodies => format!("a ragdoll of {}", count(bodies, "part")),
        },
    )?;

    writeln!(text, "\n{}", count(pack.animations().len(), "clip"))?;
    let names = pack.animations().iter().map(|animation| printable(animation.name()));
    let width = names.clone().map(|name| name.chars().count()).max().unwrap_or(0).min(60);
    for (animation, name) in pack.animations().iter().zip(names) {
        writeln!(
            text,
            "  {name:width$}  {:6.2} s  {}  {:5.2} m/s  {:7} bytes  {}, {}",
            animation.seconds(),
            if animation.is_looping() { "loops" } else { "once " },
            animation.speed(),
            animation.clip().to_bytes().len(),
            count(animation.contacts().len(), "contact"),
            count(animation.events().len(), "event"),
        )?;
    }
    Ok(text)
}
