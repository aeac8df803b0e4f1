//! Which of a character's clips are for what. Nothing here names a bone or an axis.

use flexor_document::Document;

pub(crate) struct Cast {
    /// Standing still, and then each way of moving.
    pub(crate) gaits: &'static [&'static str],
    /// A pose for the upper body that holds a weapon. A figure with no hands has none.
    pub(crate) guard: Option<&'static str>,
    pub(crate) get_up: &'static str,
    /// In metres a second.
    pub(crate) walk_speed: f32,
    pub(crate) run_speed: f32,
    /// Meshes of the file that are not to be shown.
    pub(crate) spare_props: &'static [&'static str],
    pub(crate) frames: usize,
}

/// KayKit's knight.
const KNIGHT: Cast = Cast {
    gaits: &["Idle", "Walking_A", "Running_B"],
    guard: Some("2H_Melee_Idle"),
    get_up: "Lie_StandUp",
    walk_speed: 0.8,
    run_speed: 2.3,
    spare_props: &["1H_Sword", "Shield"],
    frames: 510,
};

/// Mesh2Motion's horse.
const HORSE: Cast = Cast {
    gaits: &["Idle", "Walk", "Trot", "Run"],
    guard: None,
    get_up: "lay_to_idle",
    walk_speed: 1.2,
    run_speed: 7.8,
    spare_props: &[],
    frames: 510,
};

impl Cast {
    /// The cast whose clips this character has. Add your own character's here.
    pub(crate) fn of(document: &Document) -> Option<&'static Self> {
        [&KNIGHT, &HORSE].into_iter().find(|cast| document.find_clip(cast.get_up).is_ok())
    }
}
