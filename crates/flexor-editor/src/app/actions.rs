//! What each command does to the editor, and whether it is on or can be run.

use flexor_rig::manipulate::Tool;
use flexor_rig::{Edit, Operation, Side};
use flexor_view::View;

use super::{Editor, MANNEQUIN};
use crate::command::Command;
use crate::files::{Leaving, Purpose};

impl Editor {
    /// Whether a toggle or a tool is on.
    pub(super) fn is_on(&self, command: Command) -> bool {
        let controls = &self.session.controls;
        let shows = &self.viewport.shows;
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

    pub(super) fn can_run(&self, command: Command) -> bool {
        match command {
            Command::Undo => self.session.can_undo(),
            Command::Redo => self.session.can_redo(),
            Command::Springs => self.session.has_springs(),
            Command::PastePose => self.session.can_paste(),
            _ => true,
        }
    }

    pub(super) fn run(&mut self, command: Command) {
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
            Command::AddClips => files.browse(Purpose::AddClips { lock_feet: false }, session),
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
            Command::CopyPose => session.copy_pose(),
            Command::PastePose => session.paste_pose(),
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

    /// Acts on the selected component, or on the whole pose if there is none.
    fn pose_selection(&mut self, operation: Operation) {
        let session = &mut self.session;
        let on = session.component_name().unwrap_or(Edit::WHOLE_POSE.to_owned());
        session.pose(session.mirrored(session.edit(&on, operation)));
    }
}
