//! A user at the editor. Everything goes in as events; the editor is only ever read.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use eframe::egui::{DroppedFile, Event, Key, Modifiers, PointerButton, Pos2, Vec2};
use egui_kittest::kittest::Queryable;
use egui_kittest::{Harness, HarnessBuilder};
use flexor::Vec3;
use flexor_editor::{Editor, Startup};

pub(crate) const WRIST: &str = "arm.L.wrist";

pub(crate) struct User {
    pub(crate) harness: Harness<'static, Editor>,
}

#[derive(Debug)]
struct Dropped(PathBuf);

impl DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|error| error.to_string())
    }
}

pub(crate) fn window() -> HarnessBuilder<Editor> {
    Harness::builder().with_size([1440.0, 900.0]).with_step_dt(0.05)
}

impl User {
    pub(crate) fn new() -> Self {
        Self::start(window(), Startup::default())
    }

    pub(crate) fn start(window: HarnessBuilder<Editor>, startup: Startup) -> Self {
        let mut user =
            Self { harness: window.build_eframe(|context| Editor::new(context, startup).unwrap()) };
        user.wait();
        user
    }

    pub(crate) fn editor(&self) -> &Editor {
        self.harness.state()
    }

    /// Until the events are in, background work is done and the panels have caught up.
    pub(crate) fn wait(&mut self) {
        self.harness.run_steps(2);
        while self.editor().is_busy() {
            std::thread::sleep(Duration::from_millis(20));
            self.harness.run_steps(1);
        }
        self.harness.run_steps(2);
    }

    pub(crate) fn press(&mut self, key: Key) {
        self.press_with(Modifiers::NONE, key);
    }

    pub(crate) fn press_with(&mut self, modifiers: Modifiers, key: Key) {
        self.harness.key_press_modifiers(modifiers, key);
        self.wait();
    }

    pub(crate) fn undo(&mut self) {
        self.press_with(Modifiers::COMMAND, Key::Z);
    }

    /// Types into whatever has the focus, and presses Enter.
    pub(crate) fn enter(&mut self, text: &str) {
        self.harness.event(Event::Text(text.to_owned()));
        self.press(Key::Enter);
    }

    pub(crate) fn type_into(&mut self, field: &str, text: &str) {
        self.click(field);
        self.enter(text);
    }

    /// Presses Ctrl and a key, and answers the file dialog.
    pub(crate) fn file_command(&mut self, key: Key, path: &Path) {
        self.press_with(Modifiers::COMMAND, key);
        self.enter(path.to_str().unwrap());
    }

    pub(crate) fn drop_file(&mut self, path: &Path) {
        self.harness.input_mut().dropped_files.push(Arc::new(Dropped(path.to_owned())));
        self.wait();
    }

    pub(crate) fn sees(&self, text: &str) -> bool {
        self.harness.query_all_by_label_contains(text).next().is_some()
    }

    /// The middle of the last widget with this name, which is the one on top.
    pub(crate) fn widget(&self, name: &str) -> Pos2 {
        self.harness.get_all_by_label(name).last().unwrap().rect().center()
    }

    pub(crate) fn click(&mut self, name: &str) {
        self.click_at(self.widget(name));
    }

    /// Selects a component in the list.
    pub(crate) fn select(&mut self, component: &str) {
        let places = self.harness.get_all_by_label(component).map(|node| node.rect().center());
        self.click_at(places.min_by(|a, b| a.x.total_cmp(&b.x)).unwrap());
    }

    pub(crate) fn choose(&mut self, list: &str, option: &str) {
        self.click(list);
        self.click(option);
    }

    pub(crate) fn click_at(&mut self, place: Pos2) {
        self.clicks(place, PointerButton::Primary, 1);
    }

    pub(crate) fn clicks(&mut self, place: Pos2, button: PointerButton, count: usize) {
        self.harness.hover_at(place);
        for _ in 0..count {
            self.button(place, button, true);
            self.button(place, button, false);
        }
        self.wait();
    }

    pub(crate) fn button(&mut self, pos: Pos2, button: PointerButton, pressed: bool) {
        self.harness.event(Event::PointerButton {
            pos,
            button,
            pressed,
            modifiers: Modifiers::NONE,
        });
    }

    /// Presses and moves, without letting go.
    pub(crate) fn hold(&mut self, from: Pos2, by: Vec2) {
        self.harness.hover_at(from);
        self.button(from, PointerButton::Primary, true);
        (1..=3).for_each(|step| self.harness.hover_at(from + by * step as f32 / 3.0));
        self.harness.step();
    }

    pub(crate) fn drag(&mut self, from: Pos2, by: Vec2) {
        self.hold(from, by);
        self.button(from + by, PointerButton::Primary, false);
        self.wait();
    }

    pub(crate) fn drag_handle(&mut self, handle: &str, by: [f32; 2]) {
        self.drag(self.place(handle), by.into());
    }

    pub(crate) fn scrub(&mut self, frame: u32) {
        let [from, to] =
            [self.editor().frame(), frame].map(|frame| self.editor().place_of_frame(frame));
        self.drag(from, to - from);
        assert_eq!(self.editor().frame(), frame);
    }

    /// Where a handle is in the scene.
    pub(crate) fn position(&self, handle: &str) -> Vec3 {
        self.editor().posed().handle(handle).unwrap().position
    }

    /// Where a handle is in the window.
    pub(crate) fn place(&self, handle: &str) -> Pos2 {
        self.editor().place_of(self.position(handle)).unwrap()
    }

    pub(crate) fn keys(&self, component: &str) -> Vec<u32> {
        self.editor().document().shot().key_marks(component).iter().map(|key| key.frame).collect()
    }

    pub(crate) fn keyed(&self) -> Vec<&str> {
        self.editor().document().shot().keyed_components().collect()
    }

    pub(crate) fn channel(&self, component: &str, channel: &str) -> f32 {
        let editor = self.editor();
        editor.document().shot().channels(editor.frame() as f32).get(component, channel).unwrap()
    }

    /// Keys the left arm at rest on frame 0, and raised on frame 20.
    pub(crate) fn wave(&mut self) {
        self.select("arm.L");
        self.press(Key::S);
        self.scrub(20);
        self.drag_handle(WRIST, [-60.0, -70.0]);
    }
}

#[track_caller]
pub(crate) fn assert_near(actual: Vec3, expected: Vec3) {
    assert!(actual.distance(expected) < 1e-4, "{actual} is not at {expected}");
}
