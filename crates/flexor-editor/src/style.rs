//! Colours, type and spacing.

use eframe::egui::{self, Color32, FontId, Frame, Margin, Stroke, TextStyle, Theme, vec2};
use flexor_rig::Component;
use flexor_rig::manipulate::Color;

pub(crate) const WELL: Color32 = Color32::from_rgb(19, 21, 27);
pub(crate) const BAR: Color32 = Color32::from_rgb(22, 24, 31);
pub(crate) const PANEL: Color32 = Color32::from_rgb(28, 31, 39);
pub(crate) const CONTROL: Color32 = Color32::from_rgb(43, 48, 60);
pub(crate) const HOVERED: Color32 = Color32::from_rgb(58, 65, 81);
pub(crate) const SELECTED: Color32 = Color32::from_rgb(48, 96, 170);
pub(crate) const ACCENT: Color32 = Color32::from_rgb(110, 168, 255);
pub(crate) const TEXT: Color32 = Color32::from_rgb(218, 223, 232);
pub(crate) const FAINT: Color32 = Color32::from_rgb(146, 154, 171);
pub(crate) const WARNING: Color32 = Color32::from_rgb(250, 190, 90);
pub(crate) const ERROR: Color32 = Color32::from_rgb(255, 118, 118);

pub(crate) fn install(context: &egui::Context) {
    context.set_theme(Theme::Dark);
    // A typed value must be taken before the press that follows changes the frame or the selection.
    context.options_mut(|options| {
        options.input_options.surrender_focus_on = egui::SurrenderFocusOn::Presses
    });
    context.style_mut_of(Theme::Dark, |style| {
        let sizes = [
            (TextStyle::Small, 11.5),
            (TextStyle::Body, 13.5),
            (TextStyle::Button, 13.5),
            (TextStyle::Heading, 18.0),
        ];
        style.text_styles.extend(sizes.map(|(text, size)| (text, FontId::proportional(size))));
        style.spacing.item_spacing = vec2(6.0, 6.0);
        style.spacing.button_padding = vec2(9.0, 3.0);
        style.spacing.interact_size.y = 23.0;
        style.spacing.window_margin = Margin::same(14);
        style.spacing.scroll = egui::style::ScrollStyle::thin();
        style.interaction.selectable_labels = false;

        let visuals = &mut style.visuals;
        visuals.panel_fill = PANEL;
        visuals.window_fill = PANEL;
        visuals.extreme_bg_color = WELL;
        visuals.window_stroke = Stroke::new(1.0, HOVERED);
        visuals.weak_text_color = Some(FAINT);
        visuals.selection.bg_fill = SELECTED;
        visuals.selection.stroke = Stroke::new(1.0, Color32::WHITE);
        let widgets = &mut visuals.widgets;
        widgets.noninteractive.bg_stroke = Stroke::new(1.0, CONTROL);
        for (widget, fill, text) in [
            (&mut widgets.noninteractive, PANEL, TEXT),
            (&mut widgets.inactive, CONTROL, TEXT),
            (&mut widgets.hovered, HOVERED, Color32::WHITE),
            (&mut widgets.active, SELECTED, Color32::WHITE),
            (&mut widgets.open, HOVERED, Color32::WHITE),
        ] {
            widget.bg_fill = fill;
            widget.weak_bg_fill = fill;
            widget.fg_stroke.color = text;
            widget.corner_radius = 5.into();
        }
    });
}

pub(crate) fn panel(fill: Color32, across: i8, down: i8) -> Frame {
    Frame::NONE.fill(fill).inner_margin(Margin::symmetric(across, down))
}

pub(crate) fn color(Color([red, green, blue, alpha]): Color) -> Color32 {
    Color32::from_rgba_unmultiplied(red, green, blue, alpha)
}

/// The colour that a component's handles have in the viewport.
pub(crate) fn side_color(component: &Component) -> Color32 {
    color(Color::of_component(component))
}
