//! Which of a character's clips are for what. Nothing here names a bone or an axis.

use std::ops::RangeInclusive;

use flexor::Vec3;
use flexor_document::Document;

pub(crate) struct Cast {
    /// Standing still, and then each way of moving.
    pub(crate) gaits: &'static [&'static str],
    /// A pose for the upper body that holds a weapon. A figure with no hands has none.
    pub(crate) guard: Option<&'static str>,
    pub(crate) get_up: &'static str,
    /// The frames of that which are used, if not all.
    pub(crate) get_up_frames: Option<RangeInclusive<u32>>,
    /// In metres a second.
    pub(crate) walk_speed: f32,
    pub(crate) run_speed: f32,
    /// The velocity that the blow gives to each part of it, for each metre of that part's height.
    pub(crate) blow: Vec3,
    /// Meshes of the file that are not to be shown.
    pub(crate) spare_props: &'static [&'static str],
}

/// KayKit's knight.
const KNIGHT: Cast = Cast {
    gaits: &["Idle", "Walking_A", "Running_B"],
    guard: Some("2H_Melee_Idle"),
    get_up: "Lie_StandUp",
    // Before these, his right arm passes through his chest.
    get_up_frames: Some(15..=70),
    walk_speed: 0.8,
    run_speed: 2.3,
    blow: Vec3::new(0.0, 0.5, -5.0),
    spare_props: &["1H_Sword", "Shield"],
};

/// Mesh2Motion's horse. It walks on a shortened `Trot`, since in its `Walk` one hind foot moves at half
/// the speed of the others, and so skates by 40 cm.
const HORSE: Cast = Cast {
    gaits: &["Idle", "Trot", "Run"],
    guard: None,
    get_up: "lay_to_idle",
    get_up_frames: None,
    walk_speed: 1.5,
    run_speed: 5.0,
    blow: Vec3::new(2.0, 0.0, -1.5),
    spare_props: &[],
};

impl Cast {
    /// The cast whose clips this character has. Add your own character's here.
    pub(crate) fn of(document: &Document) -> Option<&'static Self> {
        [&KNIGHT, &HORSE].into_iter().find(|cast| document.find_clip(cast.get_up).is_ok())
    }
}
