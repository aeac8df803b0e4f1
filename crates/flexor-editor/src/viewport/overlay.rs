//! What egui paints over the scene.

use eframe::egui::{Align2, Color32, FontId, Painter, Pos2, Rect, Shape, Stroke, vec2};
use flexor::Vec3;
use flexor::glam::Vec2;
use flexor_rig::Posed;
use flexor_rig::manipulate::{Camera, Color, DrawList, Pick, Primitive};

use crate::session::Session;
use crate::style;

pub(super) const WHITE: Color = Color::rgb(240, 243, 248);

pub(super) fn place(corner: Pos2, pixel: Vec2) -> Pos2 {
    corner + vec2(pixel.x, pixel.y)
}

pub(super) fn paint(painter: &Painter, corner: Pos2, primitives: Vec<Primitive<Vec2>>) {
    let places = |pixels: Vec<Vec2>| pixels.into_iter().map(|pixel| place(corner, pixel)).collect();
    for primitive in primitives {
        match primitive {
            Primitive::Line { points, width, color, .. } => {
                line(painter, places(points), Stroke::new(width, style::color(color)))
            }
            Primitive::Fill { points, color, .. } => {
                fill(painter, places(points), style::color(color))
            }
            Primitive::Dot { center, radius, color, .. } => {
                painter.circle_filled(place(corner, center), radius, style::color(color));
            }
            Primitive::Label { at, offset, text, color, .. } => {
                tag(
                    painter,
                    place(corner, at + offset),
                    Align2::CENTER_CENTER,
                    text,
                    style::color(color),
                );
            }
            _ => {}
        }
    }
}

/// egui draws spikes where a line doubles back, so it is cut there.
fn line(painter: &Painter, mut points: Vec<Pos2>, stroke: Stroke) {
    points.dedup_by(|next, last| next.distance_sq(*last) < 0.01);
    let mut start = 0;
    for end in 1..points.len() {
        let turns_back =
            |next: &Pos2| (*next - points[end]).dot(points[end] - points[end - 1]) < 0.0;
        if points.get(end + 1).is_none_or(turns_back) {
            painter.line(points[start..=end].to_vec(), stroke);
            start = end;
        }
    }
}

/// egui's smoothing grows spikes on a sliver, so this is a plain mesh.
fn fill(painter: &Painter, points: Vec<Pos2>, color: Color32) {
    let mut mesh = eframe::egui::Mesh::default();
    points.iter().for_each(|&point| mesh.colored_vertex(point, color));
    (2..points.len() as u32).for_each(|last| mesh.add_triangle(0, last - 1, last));
    painter.add(Shape::mesh(mesh));
    if color.is_opaque() {
        let edges = points.iter().zip(points.iter().cycle().skip(1));
        edges
            .for_each(|(&from, &to)| _ = painter.line_segment([from, to], Stroke::new(0.7, color)));
    }
}

/// Text on a dark plate.
fn tag(painter: &Painter, at: Pos2, anchor: Align2, text: String, color: Color32) {
    let galley =
        painter.layout(text, FontId::proportional(13.5), color, painter.clip_rect().width() - 60.0);
    let rect = anchor.anchor_size(at, galley.size());
    painter.rect_filled(rect.expand2(vec2(8.0, 4.0)), 6.0, style::WELL.gamma_multiply(0.85));
    painter.galley(rect.min, galley, color);
}

pub(super) fn name_tag(at: Vec3, name: &str, list: &mut DrawList) {
    list.label(at, Vec2::new(0.0, -26.0), name, WHITE);
}

pub(super) fn name_hovered(hovered: Option<Pick>, posed: &Posed, list: &mut DrawList) {
    if let Some(Pick::Handle(path)) = hovered
        && let Some(handle) = posed.handle(&path)
    {
        name_tag(handle.position, &path, list);
    }
}

/// Says what the viewport is waiting for, when that is not plain.
pub(super) fn caption(painter: &Painter, rect: Rect, session: &Session) {
    let (text, color) = match &session.rigging {
        Some(rigging) if rigging.picked.is_some() => {
            ("Click the joints in order, from the body outward".to_owned(), style::ACCENT)
        }
        Some(_) => ("Rest pose: click a joint to move it under the skin".to_owned(), style::ACCENT),
        None => {
            let Some(names) = session.unkeyed_names() else { return };
            (
                format!("Not keyed: {names}.  S keys the selection, Shift+S everything"),
                style::WARNING,
            )
        }
    };
    tag(painter, rect.center_top() + vec2(0.0, 14.0), Align2::CENTER_TOP, text, color);
}

/// The scene's axes, in a corner.
pub(super) fn axes(painter: &Painter, rect: Rect, camera: &Camera) {
    let center = rect.left_bottom() + vec2(44.0, -40.0);
    let mut axes = [
        (Vec3::X, "X", Color32::from_rgb(235, 95, 95)),
        (Vec3::Y, "Y", Color32::from_rgb(120, 205, 105)),
        (Vec3::Z, "Z", Color32::from_rgb(95, 150, 250)),
    ]
    .map(|(axis, name, color)| (camera.rotation.inverse() * axis, name, color));
    axes.sort_by(|a, b| a.0.z.total_cmp(&b.0.z));
    for (seen, name, color) in axes {
        let tip = center + vec2(seen.x, -seen.y) * 25.0;
        painter.line_segment([center, tip], Stroke::new(1.5, color));
        painter.circle_filled(tip, 7.0, color);
        painter.text(tip, Align2::CENTER_CENTER, name, FontId::proportional(10.0), style::WELL);
    }
}
