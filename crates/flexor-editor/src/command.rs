//! Everything that a menu, a button or a key can ask for: its name, its keys and what it does.

use eframe::egui::{self, Event, Key, KeyboardShortcut, Modifiers};
use flexor_rig::manipulate::Tool;
use flexor_rig::{Edit, Operation, Side};
use flexor_view::View;

use crate::app::{Editor, MANNEQUIN};
use crate::files::{Leaving, Purpose};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Command {
    Open,
    OpenMannequin,
    OpenDog,
    Save,
    SaveAs,
    Export,
    TakeClip,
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
                &[TakeClip, LoadRig, SaveRig],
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

    pub(crate) fn shortcut(self) -> Option<KeyboardShortcut> {
        self.describe().1
    }

    fn describe(self) -> (&'static str, Option<KeyboardShortcut>) {
        let with = |modifiers, key| Some(KeyboardShortcut::new(modifiers, key));
        let (plain, control) =
            (|key| with(Modifiers::NONE, key), |key| with(Modifiers::COMMAND, key));
        let both = |key| with(Modifiers::COMMAND | Modifiers::SHIFT, key);
        match self {
            Self::Open => ("Open…", control(Key::O)),
            Self::OpenMannequin => ("Open the mannequin", None),
            Self::OpenDog => ("Open the dog", None),
            Self::Save => ("Save shot", control(Key::S)),
            Self::SaveAs => ("Save shot as…", both(Key::S)),
            Self::Export => ("Export GLB…", control(Key::E)),
            Self::TakeClip => ("Take a clip from another file…", None),
            Self::LockFeet => ("Lock feet", None),
            Self::LoadRig => ("Load rig file…", None),
            Self::SaveRig => ("Save rig file…", None),
            Self::Quit => ("Quit", control(Key::Q)),
            Self::Undo => ("Undo", control(Key::Z)),
            Self::Redo => ("Redo", both(Key::Z)),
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
            Self::CopyPose => ("Copy this frame", plain(Key::C)),
            Self::PastePose => ("Paste that frame", plain(Key::V)),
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

    fn repeats(self) -> bool {
        use Command::*;
        matches!(self, Undo | Redo | PreviousFrame | NextFrame | PreviousKey | NextKey)
    }
}

impl Editor {
    /// Whether a toggle or a tool is on.
    pub(crate) fn is_on(&self, command: Command) -> bool {
        let (controls, shows) = (&self.session.controls, &self.viewport.shows);
        match command {
            Command::Move => controls.tool == Tool::Move,
            Command::Rotate => controls.tool == Tool::Rotate,
            Command::Scale => controls.tool == Tool::Scale,
            Command::AutoKey => self.session.auto_key,
            Command::Mirror => controls.mirror,
            Command::Pull => controls.pull,
            Command::Orthographic => self.viewport.is_orthographic(),
            Command::Follow => self.viewport.is_following(),
            Command::Handles => shows.handles,
            Command::Bones => shows.bones,
            Command::Trails => shows.trails,
            Command::Ghosts => shows.ghosts,
            Command::Springs => shows.springs && self.can_run(command),
            _ => false,
        }
    }

    pub(crate) fn can_run(&self, command: Command) -> bool {
        match command {
            Command::Undo => self.session.can_undo(),
            Command::Redo => self.session.can_redo(),
            Command::Springs => self.session.has_springs(),
            Command::PastePose => self.session.copied_frame.is_some(),
            _ => true,
        }
    }

    pub(crate) fn run(&mut self, command: Command) {
        if !self.can_run(command) {
            return;
        }
        let Self { session, files, viewport, .. } = self;
        let frame = session.frame();
        match command {
            Command::Open => files.browse(Purpose::Open, session),
            Command::OpenMannequin => files.leave(Leaving::Open(MANNEQUIN.into()), session),
            Command::OpenDog => files.leave(Leaving::Open("demo:dog".into()), session),
            Command::Save => files.save(session, None),
            Command::SaveAs => files.browse(Purpose::Save(None), session),
            Command::Export => files.browse(Purpose::Export, session),
            Command::TakeClip => files.browse(Purpose::TakeClip, session),
            Command::LockFeet => files.lock_feet(session),
            Command::LoadRig => files.browse(Purpose::LoadRig, session),
            Command::SaveRig => files.browse(Purpose::SaveRig, session),
            Command::Quit => files.leave(Leaving::Quit, session),
            Command::Undo => session.undo(),
            Command::Redo => session.redo(),
            Command::Move => session.controls.tool = Tool::Move,
            Command::Rotate => session.controls.tool = Tool::Rotate,
            Command::Scale => session.controls.tool = Tool::Scale,
            Command::AutoKey => session.auto_key ^= true,
            Command::Mirror => session.controls.mirror ^= true,
            Command::Pull => session.controls.pull ^= true,
            Command::Key => match session.component_name() {
                Some(name) => session.key(&name),
                None => session
                    .messages
                    .note("Select a component to key, or press Shift+S to key them all."),
            },
            Command::KeyPose => session.key(Edit::WHOLE_POSE),
            Command::DeleteKeys => self.timeline.delete_keys(session),
            Command::CopyPose => {
                session.copied_frame = Some(frame);
                session.messages.note(format!("Copied frame {frame}. V pastes it on another."));
                session.warn_of_unkeyed("copied");
            }
            Command::PastePose => {
                let source = session.copied_frame.unwrap_or(frame);
                self.pose_selection(Operation::CopyFrom(source));
            }
            Command::Reset => self.pose_selection(Operation::Reset),
            Command::Flip => self.pose_selection(Operation::Flip),
            Command::LeftToRight => self.pose_selection(Operation::MirrorFrom(Side::Left)),
            Command::RightToLeft => self.pose_selection(Operation::MirrorFrom(Side::Right)),
            Command::Play if session.is_playing() => session.pause(),
            Command::Play => session.play(),
            Command::FirstFrame => session.go_to(0),
            Command::LastFrame => session.go_to(session.document().last_frame()),
            Command::PreviousFrame => session.go_to(frame.saturating_sub(1)),
            Command::NextFrame => session.go_to(frame + 1),
            Command::PreviousKey => {
                let earlier = session.key_frames().into_iter().filter(|&key| key < frame);
                session.go_to(earlier.max().unwrap_or(frame));
            }
            Command::NextKey => {
                let later = session.key_frames().into_iter().filter(|&key| key > frame);
                session.go_to(later.min().unwrap_or(frame));
            }
            Command::FrameSelected => viewport.frame_selection(session),
            Command::FrameAll => viewport.frame_character(session),
            Command::Follow => viewport.set_following(!viewport.is_following()),
            Command::FromFront => viewport.look_from(View { around: 0.0, above: 0.0 }, session),
            Command::FromSide => viewport.look_from(View { around: 90.0, above: 0.0 }, session),
            Command::FromAbove => viewport.look_from(View { around: 0.0, above: 89.0 }, session),
            Command::FromCorner => viewport.look_from(View::THREE_QUARTER, session),
            Command::Orthographic => viewport.switch_projection(),
            Command::Handles => viewport.shows.handles ^= true,
            Command::Bones => viewport.shows.bones ^= true,
            Command::Trails => viewport.shows.trails ^= true,
            Command::Ghosts => viewport.shows.ghosts ^= true,
            Command::Springs => viewport.shows.springs ^= true,
            Command::Shortcuts => self.shows_shortcuts ^= true,
        }
    }

    fn pose_selection(&mut self, operation: Operation) {
        let session = &mut self.session;
        let on = session.component_name().unwrap_or(Edit::WHOLE_POSE.to_owned());
        session.pose(session.mirrored(session.edit(&on, operation)));
    }
}
