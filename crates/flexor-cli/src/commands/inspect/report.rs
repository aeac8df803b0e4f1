//! What `inspect` says, in the shape of its JSON.

use flexor::anatomy::{Place, Side};
use flexor::{Bone, Quat, Skeleton, Vec3};
use flexor_document::{Document, ImportSettings, Travel, front_end};
use flexor_rig::{
    Channels, ClipMotion, Component, Edit, Kind, Mix, Posed, Shot, Space, measure_clip,
};
use serde::{Serialize, Serializer};

use super::move_set::{MOST_MEASURED_FRAMES, ShotClipReport};
use super::physics::{RagdollReport, SpringReport};

/// Goes up when a key changes its meaning or goes away.
const VERSION: u32 = 1;

#[derive(Debug, Serialize)]
pub(super) struct InspectReport {
    version: u32,
    pub(super) character: String,
    pub(super) figure: String,
    pub(super) figures: Vec<String>,
    pub(super) frame: f32,
    pub(super) fps: f32,
    pub(super) last_frame: u32,
    pub(super) base: Option<BaseReport>,
    pub(super) travel: Travel,
    /// That of the whole shot, with its keys and its travel. `None` if it has no length, or is very long.
    pub(super) motion: Option<ClipMotion>,
    pub(super) forward: Vec3,
    pub(super) up: Vec3,
    import: ImportSettings,
    pub(super) notes: Vec<String>,
    pub(super) bones: Vec<BoneReport>,
    pub(super) clips: Vec<ClipReport>,
    pub(super) shot_clips: Vec<ShotClipReport>,
    pub(super) components: Named<ComponentReport>,
    /// `None` if the character has no morph or expression.
    pub(super) face: Option<FaceReport>,
    pub(super) handles: Named<HandleReport>,
    pub(super) springs: Vec<SpringReport>,
    pub(super) ragdoll: Option<RagdollReport>,
}

/// A JSON object that keeps its order.
#[derive(Debug)]
pub(super) struct Named<T>(pub(super) Vec<(String, T)>);

impl<T: Serialize> Serialize for Named<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}

#[derive(Debug, Serialize)]
pub(super) struct BaseReport {
    pub(super) name: String,
    pub(super) index: Option<usize>,
    pub(super) repeat: u32,
    /// The first and the last frame that a range or a cycle chose.
    pub(super) frames: Option<[u32; 2]>,
    pub(super) cycle: bool,
    pub(super) mirror: bool,
    pub(super) speed: f32,
    /// Whether the fit keeps contacts. `None` for one of the character's own clips.
    contacts: Option<bool>,
}

#[derive(Debug, Serialize)]
pub(super) struct BoneReport {
    pub(super) name: String,
    parent: Option<String>,
    pub(super) position: Vec3,
    rotation: Quat,
    #[serde(skip)]
    pub(super) outline: OutlinePlace,
}

/// Where a bone comes in a depth-first listing of the skeleton.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct OutlinePlace {
    pub(super) row: usize,
    /// How many ancestors it has.
    pub(super) depth: usize,
}

#[derive(Debug, Serialize)]
pub(super) struct ClipReport {
    pub(super) name: String,
    pub(super) seconds: f32,
    pub(super) fps: Option<f32>,
    #[serde(flatten)]
    pub(super) motion: ClipMotion,
}

#[derive(Debug, Serialize)]
pub(super) struct ComponentReport {
    pub(super) kind: Kind,
    pub(super) role: &'static str,
    pub(super) side: Option<&'static str>,
    pub(super) place: Option<&'static str>,
    pub(super) bones: Vec<String>,
    pub(super) mix: Mix,
    pub(super) twist_bones: Vec<String>,
    pub(super) handles: Vec<String>,
    pub(super) settings: Named<f32>,
    pub(super) space: String,
    pub(super) keys: Vec<u32>,
}

#[derive(Debug, Serialize)]
pub(super) struct FaceReport {
    pub(super) settings: Named<f32>,
    /// The settings that are VRM expressions. The others are morphs.
    pub(super) expressions: Vec<String>,
    pub(super) keys: Vec<u32>,
}

impl FaceReport {
    fn new(shot: &Shot, frame: f32) -> Option<Self> {
        let face = shot.rig().face();
        let settings = shot.face_settings(frame).into_iter();
        (!face.is_empty()).then(|| Self {
            settings: Named(settings.map(|(name, value)| (name.to_owned(), value)).collect()),
            expressions: face.expressions.iter().map(|one| one.name.clone()).collect(),
            keys: shot.key_marks(Edit::FACE).iter().map(|key| key.frame).collect(),
        })
    }
}

#[derive(Debug, Serialize)]
pub(super) struct HandleReport {
    pub(super) position: Vec3,
    pub(super) rotation: Quat,
    pub(super) operations: Vec<&'static str>,
}

impl InspectReport {
    pub(super) fn new(document: &Document, frame: f32) -> crate::Result<Self> {
        let shot = document.shot();
        let rig = document.rig();
        let travel = document.bake_settings().travel;
        let is_measured = (1..=MOST_MEASURED_FRAMES).contains(&document.last_frame());
        let exported = match travel {
            Travel::Keep => is_measured.then(|| front_end::as_exported(document).ok()).flatten(),
            _ => Some(front_end::as_exported(document)?),
        };
        let shown = exported.as_ref().filter(|_| travel != Travel::Keep).unwrap_or(shot);
        let posed = shown.evaluate(frame);
        let measure = |shot: &Shot| Some(measure_clip(shot.rig(), shot.base()?));
        let channels = shot.channels(frame);
        let clips = document.character().clips.iter().map(|clip| ClipReport {
            name: clip.name().to_owned(),
            seconds: clip.seconds(),
            fps: clip.frame_rate(),
            motion: measure_clip(rig, clip),
        });
        let component = |component: &Component| {
            (component.name().to_owned(), ComponentReport::new(shot, component, &channels))
        };
        Ok(Self {
            version: VERSION,
            springs: SpringReport::all(document),
            ragdoll: RagdollReport::new(document),
            character: document.character_path().display().to_string(),
            figure: document.figure().to_owned(),
            figures: document.figures().into_iter().map(str::to_owned).collect(),
            frame,
            fps: shot.fps(),
            last_frame: document.last_frame(),
            base: shot.base().map(|clip| BaseReport {
                name: clip.name().to_owned(),
                index: document.base().clip,
                repeat: document.base().repeat,
                frames: document.base_frames().map(|frames| frames.into_inner().into()),
                cycle: document.base().cycle,
                mirror: document.base().mirror,
                speed: document.base().speed,
                contacts: document.clip_source().map(|_| document.base().contacts),
            }),
            travel,
            motion: exported.as_ref().filter(|_| is_measured).and_then(measure),
            forward: rig.forward(),
            up: rig.up(),
            import: document.asset().import().clone(),
            notes: (document.asset().notes().iter().chain(document.rig_notes()))
                .map(|note| crate::flags::with_flag(note))
                .collect(),
            bones: bones(shown.rig().skeleton(), &posed),
            clips: clips.collect(),
            shot_clips: ShotClipReport::all(document),
            components: Named(rig.components().iter().map(component).collect()),
            face: FaceReport::new(shot, frame),
            handles: handles(&posed),
        })
    }
}

fn bones(skeleton: &Skeleton, posed: &Posed) -> Vec<BoneReport> {
    let mut outline = vec![OutlinePlace::default(); skeleton.bone_count()];
    for (row, &bone) in skeleton.order().iter().enumerate() {
        let depth = skeleton.parent(bone).map_or(0, |parent| outline[parent.index()].depth + 1);
        outline[bone.index()] = OutlinePlace { row, depth };
    }
    let report = |bone: Bone| BoneReport {
        name: skeleton.name(bone).to_owned(),
        parent: skeleton.parent(bone).map(|parent| skeleton.name(parent).to_owned()),
        position: posed.model().position(bone),
        rotation: posed.model().rotation(bone),
        outline: outline[bone.index()],
    };
    skeleton.bones().map(report).collect()
}

fn handles(posed: &Posed) -> Named<HandleReport> {
    let reports = posed.handles().iter().map(|handle| {
        let allows = handle.allows;
        let all = [("move", allows.moves), ("rotate", allows.rotates), ("scale", allows.scales)];
        let operations = all.into_iter().filter_map(|(name, allowed)| allowed.then_some(name));
        let position = handle.position;
        let rotation = handle.rotation;
        (handle.name.clone(), HandleReport { position, rotation, operations: operations.collect() })
    });
    Named(reports.collect())
}

impl ComponentReport {
    fn new(shot: &Shot, component: &Component, channels: &Channels) -> Self {
        let rig = shot.rig();
        let name = component.name();
        let settings = component.channels().iter().filter(|channel| channel.is_setting());
        let settings = settings.filter_map(|setting| {
            Some((setting.name().to_owned(), channels.get(name, setting.name())?))
        });
        let described = rig.description().components.get(component.name());
        Self {
            kind: component.kind(),
            role: component.role().name(),
            side: component.side().map(Side::name),
            place: component.part().place.map(Place::name),
            bones: component.bones().iter().map(|&bone| rig.skeleton().name(bone).into()).collect(),
            mix: component.mix(),
            twist_bones: described
                .and_then(|fields| fields.twist_bones.clone())
                .unwrap_or_default(),
            handles: component.handles().iter().map(|handle| handle.path().to_owned()).collect(),
            settings: Named(settings.collect()),
            space: channels.space(name).unwrap_or(Space::Parent).to_string(),
            keys: shot.key_marks(name).iter().map(|key| key.frame).collect(),
        }
    }
}
