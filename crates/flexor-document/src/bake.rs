//! Baking: sampling a shot into a clip, and running any simulations over it.

use flexor::constraint::Constraints;
use flexor::{Clip, InstructionSet};
use flexor_rig::Shot;

use crate::performance::Performance;
use crate::rigging::RiggedCharacter;
use crate::simulate::{self, BakedFrames};
use crate::{BakeSettings, Error, faults, travel};

/// A length that is this near to a whole number of frames is one.
const WHOLE_FRAME: f32 = 0.005;

/// What [`Document::bake`](crate::Document::bake) gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Baked {
    /// The motion, with a key on every frame unless it was [reduced](BakeSettings::reduce). Keys are
    /// linear, but what jumps in the shot still jumps. It moves only the character's own bones: travel goes
    /// on an added root as it is exported.
    pub clip: Clip,
    /// How many frames were sampled.
    pub frames: usize,
    /// How many of them there are to a second.
    pub fps: f32,
    /// The SIMD instructions that evaluated the limbs.
    pub instruction_set: InstructionSet,
    /// In words: where the clip differs from the shot, which clip an export of it replaces, and each
    /// fault that a fit or the keys added to the base clip.
    pub warnings: Vec<String>,
}

/// Samples every frame of a performance, and then runs the simulations that its settings ask for.
/// `progress` is told what fraction of the sampling is done.
pub(crate) fn bake(
    rigged: &RiggedCharacter,
    performance: &Performance,
    progress: &mut dyn FnMut(f32),
) -> Result<Baked, Error> {
    let shot = &performance.shot;
    let settings = &in_whole_frames(performance, performance.bake.clone());
    settings.check_size(shot.seconds(), shot.fps(), shot.rig().skeleton().bone_count())?;
    // This comes first so that its memory is free again before the clip takes any.
    let added_faults = faults::warnings_of_added(rigged, performance);
    let mut baked = sample(shot, settings, progress)?;
    let skeleton = &rigged.character().skeleton;
    let constraints =
        Constraints::new(skeleton, &rigged.character().constraints).map_err(Error::new)?;
    if settings.simulates() {
        add_simulations(rigged, shot, settings, &constraints, &mut baked)?;
    }
    baked.clip = shot.with_jumps(baked.clip, baked.frames, baked.fps).map_err(Error::new)?;
    if !settings.simulates() {
        baked.clip =
            simulate::constrain_clip(&constraints, skeleton, baked.clip).map_err(Error::new)?;
    }
    baked.warnings.extend(simulate::overruled_keys(&constraints, shot));
    baked.clip = travel::on_own_bones(rigged, baked.clip, settings.travel)?;
    if let Some(metres) = settings.reduction() {
        baked.clip = flexor_io::reduce_keys(shot.rig().skeleton(), &baked.clip, metres);
    }
    baked.warnings.extend(added_faults);
    baked.warnings.extend(material_warning(rigged, &baked.clip));
    Ok(baked)
}

/// A shot with no keys that plays as an export of this one would, before any simulation.
pub(crate) fn as_exported(
    rigged: &RiggedCharacter,
    performance: &Performance,
) -> Result<Shot, Error> {
    let shot = &performance.shot;
    let settings = in_whole_frames(performance, performance.bake.clone().with_fps(None));
    settings.check_size(shot.seconds(), shot.fps(), shot.rig().skeleton().bone_count())?;
    let baked = sample(shot, &settings, &mut |_| {})?;
    let clip = shot.with_jumps(baked.clip, baked.frames, baked.fps).map_err(Error::new)?;
    let clip = travel::on_own_bones(rigged, clip, settings.travel)?;

    let exported = travel::exported(rigged, [settings.travel].into_iter())?;
    let mut played = Shot::new(exported.rig.clone());
    played.set_base(Some(travel::on_added_root(rigged, &exported, &clip, settings.travel)?));
    played.set_fps(shot.fps()).map_err(Error::new)?;
    Ok(played)
}

/// A loop that was cut or sped up may end between two frames, and would then stall at its seam. So it is
/// sampled at the nearest rate that gives it a whole number of them.
fn in_whole_frames(performance: &Performance, settings: BakeSettings) -> BakeSettings {
    let Performance { shot, part, .. } = performance;
    let fps = settings.fps.unwrap_or(shot.fps());
    let seconds = shot.base().map_or(0.0, Clip::seconds);
    let frames = seconds * fps;
    let ends_with_base = settings.seconds.is_none() && shot.seconds() < seconds + 1.0 / shot.fps();
    if !(part.loops && ends_with_base) || (frames - frames.round()).abs() < WHOLE_FRAME {
        return settings;
    }
    settings.with_fps(frames.round().max(1.0) / seconds).with_seconds(seconds)
}

/// Names the expressions of a clip whose changes to materials no morph weight can stand for.
fn material_warning(rigged: &RiggedCharacter, clip: &Clip) -> Option<String> {
    let is_used = |name: &str| {
        clip.named_curves()
            .get(name)
            .is_some_and(|curve| curve.values().iter().any(|&value| value > 0.0))
    };
    let expressions = rigged.character().face.expressions.iter();
    let used = expressions.filter(|one| one.changes_materials && is_used(&one.name));
    let names: Vec<String> = used.map(|one| format!("{:?}", one.name)).collect();
    (!names.is_empty()).then(|| {
        format!("only a .vrma shows what these expressions do to materials: {}", names.join(", "))
    })
}

/// The shot's own poses, before any simulation.
fn sample(
    shot: &Shot,
    settings: &BakeSettings,
    progress: &mut dyn FnMut(f32),
) -> Result<Baked, Error> {
    let fps = settings.fps.unwrap_or(shot.fps());
    let sampled = shot.bake_with_progress(&settings.sampling(), progress).map_err(Error::new)?;
    Ok(Baked {
        warnings: sampled.warnings.iter().map(ToString::to_string).collect(),
        clip: sampled.clip,
        frames: sampled.frames,
        fps,
        instruction_set: sampled.instruction_set,
    })
}

/// Runs the ragdoll first, so that the springs hang from the falling body and lie on its floor.
/// Constraints come between the two.
fn add_simulations(
    rigged: &RiggedCharacter,
    shot: &Shot,
    settings: &BakeSettings,
    constraints: &Constraints,
    baked: &mut Baked,
) -> Result<(), Error> {
    // Broken springs are reported before any time is spent on a fall.
    let springs = settings.springs.then(|| simulate::springs_of(rigged)).transpose()?;
    let skeleton = &rigged.character().skeleton;
    // Each clip is given up for its frames, since there may be no room for both.
    let frames_of = |baked: &mut Baked| {
        let clip = std::mem::replace(&mut baked.clip, Clip::new("", Vec::new()));
        BakedFrames::sample(skeleton, &clip, baked.frames, baked.fps)
    };
    let named_curves = baked.clip.named_curves().clone();
    let mut frames = frames_of(baked);
    let mut resampled = None;
    if baked.fps != shot.fps() {
        let mut at_own_rate = sample(shot, &settings.clone().with_fps(None), &mut |_| {})?;
        resampled = Some(std::mem::replace(&mut frames, frames_of(&mut at_own_rate)));
    }
    let mut floor = None;
    if let Some(start) = settings.ragdoll_from {
        floor = Some(simulate::fall(
            rigged,
            &mut frames,
            resampled.as_mut(),
            start,
            &mut baked.warnings,
        )?);
    }
    for frames in resampled.iter_mut().chain([&mut frames]) {
        simulate::constrain_frames(constraints, frames);
    }
    if let Some(springs) = springs {
        let base_loops = || shot.base().is_some() && simulate::ends_meet(&springs, &frames);
        let looping = floor.is_none() && (shot.is_looping() || base_loops());
        let conditions = simulate::SpringConditions { wind: settings.wind_force(), floor, looping };
        simulate::swing(&springs, &mut frames, resampled.as_mut(), conditions)
            .map_err(Error::new)?;
    }
    baked.clip = resampled
        .unwrap_or(frames)
        .into_clip()
        .map_err(Error::new)?
        .with_named_curves(named_curves);
    Ok(())
}
