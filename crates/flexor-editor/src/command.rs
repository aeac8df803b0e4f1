//! Everything that a menu, a button or a key can ask for, with its name and its keys.

use eframe::egui::{self, Event, Key, KeyboardShortcut, Modifiers, Response};

use crate::widgets;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Command {
    Open,
    OpenMannequin,
    OpenDog,
    Save,
    SaveAs,
    Export,
    TakeClip,
    AddClips,
    LockFeet,
    LoadRig,
    SaveRig,
    Quit,
    Undo,
    Redo,
    Move,
    Rotate,
    Scale,
    AutoKey,
    Mirror,
    Pull,
    Key,
    KeyPose,
    DeleteKeys,
    Reset,
    CopyPose,
    PastePose,
    Flip,
    LeftToRight,
    RightToLeft,
    Play,
    FirstFrame,
    LastFrame,
    PreviousFrame,
    NextFrame,
    PreviousKey,
    NextKey,
    FrameSelected,
    FrameAll,
    Follow,
    FromFront,
    FromSide,
    FromAbove,
    FromCorner,
    Orthographic,
    Handles,
    Bones,
    Trails,
    Ghosts,
    Springs,
    Shortcuts,
}

/// A menu's name, and its groups of commands.
pub(crate) type Menu = (&'static str, &'static [&'static [Command]]);

pub(crate) const MENUS: [Menu; 6] = {
    use Command::*;
    [
        (
            "File",
            &[
                &[Open, OpenMannequin, OpenDog],
                &[Save, SaveAs, Export],
                &[TakeClip, AddClips, LoadRig, SaveRig],
                &[Quit],
            ],
        ),
        ("Edit", &[&[Undo, Redo], &[Move, Rotate, Scale], &[AutoKey, Mirror, Pull]]),
        (
            "Pose",
            &[
                &[Key, KeyPose, DeleteKeys],
                &[Reset, CopyPose, PastePose],
                &[Flip, LeftToRight, RightToLeft],
                &[LockFeet],
            ],
        ),
        (
            "Time",
            &[&[Play], &[PreviousFrame, NextFrame, PreviousKey, NextKey, FirstFrame, LastFrame]],
        ),
        (
            "View",
            &[
                &[FrameSelected, FrameAll, Follow],
                &[FromFront, FromSide, FromAbove, FromCorner, Orthographic],
                &[Handles, Bones, Trails, Ghosts, Springs],
            ],
        ),
        ("Help", &[&[Shortcuts]]),
    ]
};

impl Command {
    pub(crate) fn name(self) -> &'static str {
        self.describe().0
    }

    fn shortcut(self) -> Option<KeyboardShortcut> {
        self.describe().1
    }

    /// Its keys, as this system writes them.
    pub(crate) fn shortcut_text(self, context: &egui::Context) -> Option<String> {
        self.shortcut().map(|shortcut| context.format_shortcut(&shortcut))
    }

    /// Gives its button a tooltip.
    pub(crate) fn explain(self, button: Response) -> Response {
        widgets::named(button, self.name()).on_hover_ui(|ui| {
            let keys = self.shortcut_text(ui.ctx()).map(|keys| format!("  ({keys})"));
            ui.label(format!("{}{}", self.name(), keys.unwrap_or_default()));
            if let Some(explanation) = self.explanation() {
                widgets::hint(ui, explanation);
            }
        })
    }

    fn describe(self) -> (&'static str, Option<KeyboardShortcut>) {
        let with = |modifiers, key| Some(KeyboardShortcut::new(modifiers, key));
        let plain = |key| with(Modifiers::NONE, key);
        let control = |key| with(Modifiers::COMMAND, key);
        let control_shift = |key| with(Modifiers::COMMAND | Modifiers::SHIFT, key);
        match self {
            Self::Open => ("Open…", control(Key::O)),
            Self::OpenMannequin => ("Open the mannequin", None),
            Self::OpenDog => ("Open the dog", None),
            Self::Save => ("Save shot", control(Key::S)),
            Self::SaveAs => ("Save shot as…", control_shift(Key::S)),
            Self::Export => ("Export GLB…", control(Key::E)),
            Self::TakeClip => ("Take a clip from another file…", None),
            Self::AddClips => ("Add clips from a file or folder…", None),
            Self::LockFeet => ("Lock feet", None),
            Self::LoadRig => ("Load rig file…", None),
            Self::SaveRig => ("Save rig file…", None),
            Self::Quit => ("Quit", control(Key::Q)),
            Self::Undo => ("Undo", control(Key::Z)),
            Self::Redo => ("Redo", control_shift(Key::Z)),
            Self::Move => ("Move", plain(Key::W)),
            Self::Rotate => ("Rotate", plain(Key::E)),
            Self::Scale => ("Scale", plain(Key::R)),
            Self::AutoKey => ("Auto-key", plain(Key::K)),
            Self::Mirror => ("Mirror", plain(Key::M)),
            Self::Pull => ("Pull", plain(Key::P)),
            Self::Key => ("Key", plain(Key::S)),
            Self::KeyPose => ("Key all", with(Modifiers::SHIFT, Key::S)),
            Self::DeleteKeys => ("Delete keys", plain(Key::Delete)),
            Self::Reset => ("Reset to base pose", plain(Key::Num0)),
            Self::CopyPose => ("Copy the pose", plain(Key::C)),
            Self::PastePose => ("Paste the pose", plain(Key::V)),
            Self::Flip => ("Flip left and right", plain(Key::X)),
            Self::LeftToRight => ("Mirror left to right", None),
            Self::RightToLeft => ("Mirror right to left", None),
            Self::Play => ("Play or pause", plain(Key::Space)),
            Self::FirstFrame => ("First frame", plain(Key::Home)),
            Self::LastFrame => ("Last frame", plain(Key::End)),
            Self::PreviousFrame => ("Previous frame", plain(Key::ArrowLeft)),
            Self::NextFrame => ("Next frame", plain(Key::ArrowRight)),
            Self::PreviousKey => ("Previous key", plain(Key::Comma)),
            Self::NextKey => ("Next key", plain(Key::Period)),
            Self::FrameSelected => ("Frame selection", plain(Key::F)),
            Self::FrameAll => ("Frame character", plain(Key::A)),
            Self::Follow => ("Follow the character", None),
            Self::FromFront => ("From the front", plain(Key::Num1)),
            Self::FromSide => ("From the side", plain(Key::Num2)),
            Self::FromAbove => ("From above", plain(Key::Num3)),
            Self::FromCorner => ("Three-quarter view", plain(Key::Num4)),
            Self::Orthographic => ("Orthographic", plain(Key::Num5)),
            Self::Handles => ("Handles", plain(Key::H)),
            Self::Bones => ("Bones", plain(Key::B)),
            Self::Trails => ("Trails", plain(Key::T)),
            Self::Ghosts => ("Ghosts", plain(Key::G)),
            Self::Springs => ("Springs", plain(Key::J)),
            Self::Shortcuts => ("Shortcuts", plain(Key::F1)),
        }
    }

    /// What its name leaves unsaid.
    pub(crate) fn explanation(self) -> Option<&'static str> {
        Some(match self {
            Self::AutoKey => {
                "Key each change as it is made. Without this, a change lasts until it is keyed or the frame changes."
            }
            Self::Mirror => "Make each change on the other side too.",
            Self::Pull => "The whole body follows a move, and planted feet stay put.",
            Self::Key => "Key the selected component at this frame.",
            Self::KeyPose => "Key every component at this frame.",
            Self::DeleteKeys => {
                "Delete the keys that are selected in the timeline, or else the selected component's key at this frame."
            }
            Self::Reset | Self::PastePose | Self::Flip | Self::LeftToRight | Self::RightToLeft => {
                "Acts on the selected component, or on the whole pose if there is none."
            }
            Self::TakeClip => "Fit another character's clips to this one.",
            Self::AddClips => "Fit every clip there, each as a clip of this shot.",
            Self::LockFeet => "Pin each foot wherever it is on the ground.",
            Self::Trails => "Show the route of the selected handle.",
            Self::Springs => {
                "Swing hair, tails and cloth live. The Shot tab bakes them into an export."
            }
            Self::Ghosts => "Show earlier poses in blue and later ones in green.",
            _ => return None,
        })
    }

    /// The commands whose keys were pressed, unless text is being typed or something dragged.
    pub(crate) fn typed(context: &egui::Context) -> Vec<Self> {
        if context.egui_wants_keyboard_input() || context.dragged_id().is_some() {
            return Vec::new();
        }
        let others = [
            (Self::Redo, KeyboardShortcut::new(Modifiers::COMMAND, Key::Y)),
            (Self::DeleteKeys, KeyboardShortcut::new(Modifiers::NONE, Key::Backspace)),
        ];
        let command = |event: &Event| {
            let Event::Key { key, pressed: true, modifiers, repeat, .. } = *event else {
                return None;
            };
            let all = MENUS.iter().flat_map(|(_, groups)| groups.iter().copied().flatten());
            let mut bound =
                all.filter_map(|&command| Some((command, command.shortcut()?))).chain(others);
            let (command, _) = bound.find(|(_, own)| {
                own.logical_key == key && modifiers.matches_exact(own.modifiers)
            })?;
            (!repeat || command.repeats()).then_some(command)
        };
        context.input(|input| input.events.iter().filter_map(command).collect())
    }

    /// Whether holding its key down runs it again and again.
    fn repeats(self) -> bool {
        use Command::*;
        matches!(self, Undo | Redo | PreviousFrame | NextFrame | PreviousKey | NextKey)
    }
}
