//! A projected draw list, painted over the picture.

use flexor::glam::Vec2;
use flexor_rig::manipulate::{Color, Primitive};
use tiny_skia::{FillRule, LineCap, LineJoin, Paint, Path, PathBuilder, Pixmap, Stroke, Transform};

use super::digits;

pub(super) fn draw(pixmap: &mut Pixmap, primitives: &[Primitive<Vec2>]) {
    for primitive in primitives {
        match primitive {
            Primitive::Line { points, width, color, .. } => stroke(pixmap, points, *width, *color),
            Primitive::Fill { points, color, .. } => fill(pixmap, path(points), *color),
            Primitive::Dot { center, radius, color, .. } => {
                fill(pixmap, PathBuilder::from_circle(center.x, center.y, *radius), *color);
            }
            Primitive::Label { at, offset, text, color, .. } => {
                write(pixmap, text, *at + *offset, *color);
            }
            _ => {}
        }
    }
}

pub(super) fn write(pixmap: &mut Pixmap, text: &str, middle: Vec2, color: Color) {
    digits::strokes(text, middle).for_each(|points| stroke(pixmap, &points, 1.4, color));
}

fn stroke(pixmap: &mut Pixmap, points: &[Vec2], width: f32, color: Color) {
    let (line_cap, line_join) = (LineCap::Round, LineJoin::Round);
    let stroke = Stroke { width, line_cap, line_join, ..Stroke::default() };
    if let Some(path) = path(points) {
        pixmap.stroke_path(&path, &paint(color), &stroke, Transform::identity(), None);
    }
}

fn fill(pixmap: &mut Pixmap, path: Option<Path>, color: Color) {
    if let Some(path) = path {
        pixmap.fill_path(&path, &paint(color), FillRule::Winding, Transform::identity(), None);
    }
}

fn path(points: &[Vec2]) -> Option<Path> {
    let (first, rest) = points.split_first()?;
    let mut path = PathBuilder::new();
    path.move_to(first.x, first.y);
    rest.iter().for_each(|point| path.line_to(point.x, point.y));
    path.finish()
}

fn paint(Color([red, green, blue, alpha]): Color) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, alpha);
    paint
}
