//! The report as tables for a person.

use flexor::Vec3;
use flexor_io::printable;
use flexor_rig::{ClipMotion, GroundContact, Mix};

use super::report::{BaseReport, BoneReport, ComponentReport, FaceReport, InspectReport};
use crate::terminal::count;

/// Deeper bones are indented no further, so that a long chain prints in linear space.
const DEEPEST_INDENT: usize = 24;
/// One long name does not widen its whole column past this.
const WIDEST_COLUMN: usize = 72;
const MOST_KEYS_LISTED: usize = 12;
const MOST_CONTACTS_LISTED: usize = 6;

pub(super) fn of(report: &InspectReport) -> String {
    let InspectReport { frame, clips, components, handles, .. } = report;
    let clip_rows = clips.iter().enumerate().flat_map(|(index, clip)| {
        let name = if clip.name.is_empty() { "(unnamed)" } else { &clip.name };
        let rate = clip.fps.map(|fps| format!("{fps} fps")).unwrap_or_default();
        let seconds = format!("{:.2} s", clip.seconds);
        let mut lines = motion_lines(&clip.motion).into_iter();
        let first = vec![
            index.to_string(),
            name.to_owned(),
            seconds,
            rate,
            lines.next().unwrap_or_default(),
        ];
        let indented = |line| [vec![String::new(); 4], vec![line]].concat();
        [first].into_iter().chain(lines.map(indented))
    });
    let handle_rows = handles.0.iter().map(|(name, handle)| {
        let letters = handle.operations.iter().filter_map(|name| name.chars().next()).collect();
        vec![
            name.clone(),
            letters,
            numbers(handle.position.to_array()),
            numbers(handle.rotation.to_array()),
        ]
    });
    let figure_rows = report.figures.iter().filter(|_| report.figures.len() > 1).map(|name| {
        vec![name.clone(), if *name == report.figure { "rigged" } else { "" }.to_owned()]
    });
    let shot_clips = report.shot_clips.iter().filter(|_| report.shot_clips.len() > 1);
    let handle_title =
        format!("Handles at frame {frame} (m move, r rotate, s scale; position; rotation)");
    [
        summary(report),
        section("Figures (--figure picks one)", figure_rows),
        section(&format!("Bones at frame {frame}"), bone_rows(&report.bones)),
        section("Clips", clip_rows),
        section("Clips of the shot", shot_clips.map(|clip| clip.row())),
        section("Motion", report.motion.iter().flat_map(motion_lines).map(|line| vec![line])),
        section(
            "Components",
            components.0.iter().flat_map(|(name, own)| component_rows(name, own)),
        ),
        section(&format!("Face at frame {frame}"), report.face.iter().flat_map(face_rows)),
        section(&handle_title, handle_rows),
        section("Springs", report.springs.iter().map(|chain| chain.row())),
        report.ragdoll.iter().map(|ragdoll| section(&ragdoll.title(), ragdoll.rows())).collect(),
        section("Notes", report.notes.iter().map(|note| vec![note.clone()])),
    ]
    .concat()
}

fn summary(report: &InspectReport) -> String {
    let base = report.base.as_ref().map_or("the rest pose".to_owned(), base_in_words);
    format!(
        "{}: {}, {}, {}\nfaces {}, up {}; frames 0 to {} at {} fps, on {base}\n",
        printable(&report.character),
        count(report.bones.len(), "bone"),
        count(report.clips.len(), "clip"),
        count(report.components.0.len(), "component"),
        direction(report.forward),
        direction(report.up),
        report.last_frame,
        report.fps,
    )
}

fn base_in_words(base: &BaseReport) -> String {
    let part = base.frames.map(|[first, last]| match base.cycle {
        true => format!("the cycle in frames {first} to {last} of "),
        false => format!("frames {first} to {last} of "),
    });
    let changes = [
        base.mirror.then(|| " mirrored".to_owned()),
        (base.speed != 1.0).then(|| format!(" at speed {}", base.speed)),
        (base.repeat > 1).then(|| format!(" played {} times", base.repeat)),
    ];
    let changes: String = changes.into_iter().flatten().collect();
    format!("{}clip {:?}{changes}", part.unwrap_or_default(), base.name)
}

/// The velocity, and then each foot's ground contacts.
fn motion_lines(motion: &ClipMotion) -> Vec<String> {
    let in_words = |velocity: Vec3| match velocity.try_normalize() {
        Some(way) => format!("{:.2} m/s along {}", velocity.length(), direction(way)),
        None => "0 m/s".to_owned(),
    };
    let turn = motion.turn_rate;
    let facts = [
        Some(format!("velocity {}", in_words(motion.velocity))),
        motion
            .in_place_velocity
            .map(|velocity| format!("walks in place at {}", in_words(velocity))),
        (turn.abs() >= 0.5).then(|| format!("turns {turn:.0} degrees a second")),
        motion.loops.then(|| "loops".to_owned()),
    ];
    let of_foot = |contacts: &[GroundContact]| {
        let listed = contacts.iter().take(MOST_CONTACTS_LISTED);
        let times: Vec<_> =
            listed.map(|one| format!("{:.2} to {:.2}", one.from, one.until)).collect();
        let more = contacts.len() - times.len();
        let more = if more > 0 { format!(", and {more} more") } else { String::new() };
        format!("ground contacts of {}: {} s{more}", contacts[0].component, times.join(", "))
    };
    let feet = motion.contacts.chunk_by(|one, next| one.bone == next.bone).map(of_foot);
    [facts.into_iter().flatten().collect::<Vec<_>>().join(", ")].into_iter().chain(feet).collect()
}

fn bone_rows(bones: &[BoneReport]) -> impl Iterator<Item = Vec<String>> {
    let mut listed: Vec<_> = bones.iter().enumerate().collect();
    listed.sort_by_key(|(_, bone)| bone.outline.row);
    listed.into_iter().map(|(index, bone)| {
        let name = " ".repeat(bone.outline.depth.min(DEEPEST_INDENT)) + &bone.name;
        vec![format!("#{index}"), name, numbers(bone.position.to_array())]
    })
}

fn component_rows(name: &str, component: &ComponentReport) -> Vec<Vec<String>> {
    let mut state = Vec::new();
    if component.mix != Mix::Synced {
        state.push(format!("mix {}", keyword(component.mix)));
    }
    if !component.settings.0.is_empty() || component.space != "parent" {
        state.push(format!("space {}", component.space));
    }
    let rounded = |value: f32| (value * 1000.0).round() / 1000.0 + 0.0;
    state.extend(
        component.settings.0.iter().map(|(name, value)| format!("{name} {}", rounded(*value))),
    );
    let keys = keys_in_words(&component.keys);
    let mut bones = component.bones.join(", ");
    if !component.twist_bones.is_empty() {
        bones += &format!(" (twist: {})", component.twist_bones.join(", "));
    }
    let part_words = [component.side, component.place, Some(component.role)];
    let part = part_words.into_iter().flatten().collect::<Vec<_>>().join(" ");
    let mut rows = vec![vec![name.to_owned(), keyword(component.kind), part, bones]];
    let details = [state.join(", "), keys].into_iter().filter(|detail| !detail.is_empty());
    rows.extend(details.map(|detail| vec![String::new(), String::new(), String::new(), detail]));
    rows
}

fn face_rows(face: &FaceReport) -> Vec<Vec<String>> {
    let row = |(name, value): &(String, f32)| {
        let kind = if face.expressions.contains(name) { "expression" } else { "morph" };
        vec![name.clone(), kind.to_owned(), format!("{value:.3}")]
    };
    let keys = (!face.keys.is_empty())
        .then(|| vec![String::new(), String::new(), keys_in_words(&face.keys)]);
    face.settings.0.iter().map(row).chain(keys).collect()
}

fn keys_in_words(frames: &[u32]) -> String {
    match frames {
        [] => String::new(),
        all @ [first, .., last] if all.len() > MOST_KEYS_LISTED => {
            format!("{} keys from {first} to {last}", all.len())
        }
        few => format!("keys at {}", few.iter().map(u32::to_string).collect::<Vec<_>>().join(", ")),
    }
}

/// An enum's name as files spell it.
fn keyword(value: impl serde::Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().to_owned()
}

fn direction(vector: Vec3) -> String {
    let axes = [("X", Vec3::X), ("Y", Vec3::Y), ("Z", Vec3::Z)];
    match axes.into_iter().find(|(_, axis)| vector.dot(*axis).abs() > 0.9999) {
        Some((name, axis)) => format!("{}{name}", if vector.dot(axis) > 0.0 { '+' } else { '-' }),
        None => numbers(vector.to_array()),
    }
}

/// A list that can be pasted into an edit script.
fn numbers<const N: usize>(values: [f32; N]) -> String {
    let shown = values.map(|value| format!("{:7.4}", if value.abs() < 5e-5 { 0.0 } else { value }));
    format!("[{}]", shown.join(", "))
}

/// A title over aligned columns, or nothing if there are no rows.
fn section(title: &str, rows: impl Iterator<Item = Vec<String>>) -> String {
    let escaped = |row: Vec<String>| row.iter().map(|cell| printable(cell).into_owned()).collect();
    let rows: Vec<Vec<String>> = rows.map(escaped).collect();
    let Some(first) = rows.first() else { return String::new() };
    let width = |column| {
        let lengths =
            rows.iter().filter_map(|row| row.get(column)).map(|cell: &String| cell.chars().count());
        lengths.max().unwrap_or(0).min(WIDEST_COLUMN)
    };
    let widths: Vec<usize> = (0..first.len()).map(width).collect();
    let mut text = format!("\n{title}\n");
    for row in &rows {
        let cells = row.iter().zip(&widths).map(|(cell, &width)| format!("  {cell:width$}"));
        text += cells.collect::<String>().trim_end();
        text.push('\n');
    }
    text
}
