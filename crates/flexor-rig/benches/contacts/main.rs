//! How well a fit keeps contacts, on the real skin of every biped in a folder of characters.
//!
//! `cargo bench -p flexor-rig --bench contacts -- FOLDER [NAME...]` prints a table. The clips are those of
//! `gltf/AnimationLibrary_Godot_Standard.gltf` and `bvh/cmu_*.bvh` in that folder. Names choose among the
//! bodies, and then each clip gets a row. docs/performance.md has the method.

mod skin;
mod triangles;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::time::Instant;

use flexor::anatomy::Role;
use flexor::{Clip, ModelPose, Vec3};
use flexor_io::{Asset, ReadOptions};
use flexor_rig::{Character, FitOptions, Rig, find_rig, fit_clip_with};
use skin::{Part, Skin};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SOURCES: [&str; 3] =
    ["gltf/AnimationLibrary_Godot_Standard.gltf", "bvh/cmu_walk.bvh", "bvh/cmu_131_01.bvh"];
const FOLDERS: [&str; 4] = ["gltf", "fbx", "vrm", "wild"];
/// The skin is measured this many times a second, and the wrists' jerk this many.
const SKIN_RATE: f32 = 7.5;
const JERK_RATE: f32 = 30.0;
/// As shares of the height: a contact in the source, and one that is kept.
const TOUCHING: f32 = 0.005;
const KEPT: f32 = 0.01;

struct Figure {
    character: Character,
    rig: Rig,
}

impl Figure {
    fn open(path: &Path) -> Result<Self> {
        let character = Asset::open(path, &ReadOptions::default())?.character().clone();
        let description = find_rig(&character).description;
        Ok(Self { rig: Rig::new(&character, &description)?, character })
    }

    fn model_at(&self, clip: &Clip, seconds: f32) -> ModelPose {
        let mut pose = self.character.skeleton.rest_pose();
        clip.sample(seconds, &mut pose);
        ModelPose::new(&self.character.skeleton, &pose)
    }
}

/// It leaves out the first instant, which in a capture is a T-pose.
fn times(clip: &Clip, rate: f32) -> impl Iterator<Item = f32> {
    (1..=(clip.seconds() * rate) as usize).map(move |step| step as f32 / rate)
}

/// A source's clip, and what its own skin does at each of the [`times`].
struct Performance<'a> {
    source: &'a Figure,
    clip: &'a Clip,
    contacts: Vec<Vec<(usize, Part)>>,
    /// Whether it keeps above its floor, as a swim or a jump on the spot does not.
    has_floor: bool,
}

/// Sums over the instants that were measured.
#[derive(Clone, Default)]
struct Totals {
    instants: f32,
    buried: f32,
    legs_crossed: f32,
    /// As a share of the height.
    deepest: f32,
    reachable: f32,
    kept: f32,
    /// The sum of the lengths of the wrists' third differences, in heights.
    jerk: f32,
    seconds: f32,
}

impl Totals {
    fn add(&mut self, other: &Self) {
        self.instants += other.instants;
        self.buried += other.buried;
        self.legs_crossed += other.legs_crossed;
        self.deepest = self.deepest.max(other.deepest);
        self.reachable += other.reachable;
        self.kept += other.kept;
        self.jerk += other.jerk;
        self.seconds += other.seconds;
    }
}

fn measure(
    performance: &Performance<'_>,
    body: &Figure,
    skin: &Skin<'_>,
    floor: f32,
    contacts: bool,
) -> Result<Totals> {
    let Performance { source, clip, .. } = *performance;
    let options = FitOptions::default().with_contacts(contacts);
    let fit = || {
        fit_clip_with(
            clip,
            (&source.character, &source.rig),
            (&body.character, &body.rig),
            &options,
        )
    };
    let start = Instant::now();
    let fitted = fit()?.clip;
    let mut totals = Totals { seconds: start.elapsed().as_secs_f32(), ..Totals::default() };

    for (seconds, contacts) in times(clip, SKIN_RATE).zip(&performance.contacts) {
        let posed = skin.posed(&body.model_at(&fitted, seconds));
        totals.instants += 1.0;
        totals.buried += posed.buried();
        totals.legs_crossed += posed.legs_crossed();
        if performance.has_floor {
            totals.deepest = totals.deepest.max((floor - posed.lowest()) / skin.height);
        }
        for &(side, part) in
            contacts.iter().filter(|(side, part)| posed.can_reach(*side, *part, floor))
        {
            totals.reachable += 1.0;
            totals.kept += f32::from(posed.touches(side, part, KEPT, floor));
        }
    }

    let models: Vec<_> =
        times(clip, JERK_RATE).map(|seconds| body.model_at(&fitted, seconds)).collect();
    let rest = ModelPose::rest(&body.character.skeleton);
    for arm in body.rig.anatomy().limbs_of(Role::Arm) {
        let Some(bone) = arm.bones().last() else { continue };
        let wrist = rest[bone].inverse().transform_point3(arm.end);
        let path: Vec<Vec3> =
            models.iter().map(|model| model[bone].transform_point3(wrist)).collect();
        let third_differences = path.windows(4).map(|at| at[3] - 3.0 * at[2] + 3.0 * at[1] - at[0]);
        totals.jerk += third_differences.map(|jerk| jerk.length() / skin.height).sum::<f32>();
    }
    Ok(totals)
}

/// A figure may be stored off its floor, so that is taken from its soles when the source's rest pose is fitted.
fn floor_of(body: &Figure, skin: &Skin<'_>, source: &Figure) -> Result<f32> {
    let still = Clip::new("", Vec::new());
    let plain = FitOptions::default().with_contacts(false);
    let standing = fit_clip_with(
        &still,
        (&source.character, &source.rig),
        (&body.character, &body.rig),
        &plain,
    )?;
    Ok(skin.posed(&body.model_at(&standing.clip, 0.0)).lowest())
}

fn print_row(name: &str, [plain, kept]: &[Totals; 2]) {
    let percent = |share: fn(&Totals) -> f32| match share(plain).is_nan() {
        true => "none".to_owned(),
        false => format!("{:.1} → {:.1}", 100.0 * share(plain), 100.0 * share(kept)),
    };
    println!(
        "| {name} | {} | {} | {} | {} | {:.2} | {:.2} |",
        percent(|of| of.buried / of.instants),
        percent(|of| of.kept / of.reachable),
        percent(|of| of.legs_crossed / of.instants),
        percent(|of| of.deepest),
        kept.jerk / plain.jerk,
        kept.seconds / plain.seconds,
    );
}

fn performances(source: &Figure) -> Vec<Performance<'_>> {
    let skin = Skin::new(&source.character, &source.rig);
    let of_clip = |clip| {
        let mut performance = Performance { source, clip, contacts: Vec::new(), has_floor: true };
        for seconds in times(clip, SKIN_RATE) {
            let posed = skin
                .as_ref()
                .map(|skin| (skin.posed(&source.model_at(clip, seconds)), skin.height));
            performance.has_floor &=
                posed.as_ref().is_none_or(|(posed, height)| posed.lowest() > -0.05 * height);
            performance
                .contacts
                .push(posed.map(|(posed, _)| posed.contacts(TOUCHING, 0.0)).unwrap_or_default());
        }
        if !performance.has_floor {
            performance
                .contacts
                .iter_mut()
                .for_each(|list| list.retain(|(_, part)| *part != Part::Floor));
        }
        performance
    };
    source.character.clips.iter().map(of_clip).collect()
}

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1).filter(|argument| !argument.starts_with("--"));
    let folder = PathBuf::from(arguments.next().ok_or("give the folder of characters")?);
    let names: Vec<String> = arguments.collect();
    let sources =
        SOURCES.iter().map(|path| Figure::open(&folder.join(path))).collect::<Result<Vec<_>>>()?;
    let performances: Vec<_> = sources.iter().flat_map(performances).collect();

    let mut paths = Vec::new();
    for entry in FOLDERS.iter().flat_map(|name| std::fs::read_dir(folder.join(name))).flatten() {
        paths.push(entry?.path());
    }
    paths.sort();
    println!(
        "Each arrow goes from the plain fit to the default one. The last two columns are ratios of those.\n"
    );
    println!(
        "| body | buried, % | contacts kept, % | leg in leg, % | under the floor, % of height | jerk | time |"
    );
    println!("| --- | --- | --- | --- | --- | --- | --- |");
    let mut all = [Totals::default(), Totals::default()];
    for path in paths {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if !names.is_empty() && !names.iter().any(|wanted| name.contains(wanted)) {
            continue;
        }
        let Ok(body) = Figure::open(&path) else { continue };
        let Some(skin) = Skin::new(&body.character, &body.rig) else { continue };
        let floor = floor_of(&body, &skin, &sources[0])?;
        let mut totals = [Totals::default(), Totals::default()];
        for performance in &performances {
            let of_clip = [
                measure(performance, &body, &skin, floor, false)?,
                measure(performance, &body, &skin, floor, true)?,
            ];
            if !names.is_empty() {
                print_row(performance.clip.name(), &of_clip);
            }
            totals.iter_mut().zip(&of_clip).for_each(|(total, own)| total.add(own));
        }
        print_row(&name, &totals);
        all.iter_mut().zip(&totals).for_each(|(total, own)| total.add(own));
    }
    print_row("all", &all);
    Ok(())
}
