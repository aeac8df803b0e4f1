//! How manipulators and drags look.

use std::f32::consts::TAU;

use flexor::glam::Vec2;
use flexor::{Quat, Vec3};

use super::drag::Change;
use super::manipulator::{COLLAR, CUBE};
use super::{Color, Drag, DrawList, Manipulator, Part, Tool};

pub(super) const HOVERED: Color = Color::rgb(255, 255, 255);
pub(super) const ACTIVE: Color = Color::rgb(255, 232, 64);
/// Goes under lines, so that they show on a pale figure.
pub(super) const RIM: Color = Color([12, 14, 20, 130]);
const GUIDE: Color = Color([255, 255, 255, 150]);
const WIDTH: f32 = 2.4;

impl Part {
    fn color(self) -> Color {
        match self {
            Self::X => Color::rgb(244, 72, 84),
            Self::Y => Color::rgb(122, 214, 62),
            Self::Z => Color::rgb(66, 140, 255),
            Self::View => Color::rgb(190, 198, 212),
        }
    }
}

impl Manipulator {
    /// Adds the manipulator to a list, far parts first, with one part highlighted.
    pub fn draw(&self, hovered: Option<Part>, list: &mut DrawList) {
        let depth = |part: Part| part.unit().map_or(0.0, |_| self.axis(part).dot(self.sight()));
        let mut parts = Part::ALL;
        parts.sort_by(|a, b| depth(*b).total_cmp(&depth(*a)));
        for part in parts {
            let color = if hovered == Some(part) { HOVERED } else { part.color() };
            self.draw_part(part, color, list);
        }
    }

    fn draw_part(&self, part: Part, color: Color, list: &mut DrawList) {
        let tip = self.center + self.axis(part) * self.size;
        match (self.tool, part) {
            (Tool::Rotate, Part::View) => rimmed(list, &self.line(part), 0.7 * WIDTH, color),
            (Tool::Rotate, _) => rimmed(list, &self.line(part), WIDTH, color),
            (_, Part::View) => self.draw_cube(self.center, color, list),
            _ if self.is_end_on(part) => self.draw_collar(part, color, list),
            (Tool::Move, _) => {
                let base = self.center.lerp(tip, 0.78);
                rimmed(list, &[self.line(part)[0], base], WIDTH, color);
                self.draw_cone(base, tip, color, list);
            }
            (Tool::Scale, _) => {
                rimmed(list, &self.line(part), WIDTH, color);
                self.draw_cube(tip, color, list);
            }
        }
    }

    /// An axis seen end on: a collar around the centre, with marks for the way to drag.
    fn draw_collar(&self, part: Part, color: Color, list: &mut DrawList) {
        rimmed(list, &self.line(part), WIDTH, color);
        for sign in [-1.0, 1.0] {
            let corners = [[-4.5, COLLAR], [4.5, COLLAR], [0.0, COLLAR + 7.0]];
            let place = |at| self.camera.in_view_plane(Vec2::from(at) * sign, self.center);
            list.fill(corners.map(|corner| self.center + place(corner)), color);
        }
    }

    fn draw_cone(&self, base: Vec3, tip: Vec3, color: Color, list: &mut DrawList) {
        let axis = (tip - base).normalize_or_zero();
        let rim = Self { center: base, ..*self }.circle(axis, 0.32 * base.distance(tip));
        let rim: Vec<Vec3> = rim.into_iter().skip(1).step_by(4).collect();
        let outline = self.outline(rim.iter().copied().chain([tip]));
        list.line(outline.iter().chain(outline.first()).copied(), 2.0, RIM);
        list.fill(outline, color);
        if axis.dot(self.camera.sight(base)) > 0.05 {
            list.fill(rim, color.shaded(0.7));
        }
    }

    fn draw_cube(&self, center: Vec3, color: Color, list: &mut DrawList) {
        let half = CUBE * self.camera.pixel_size(center);
        let axes = Vec3::AXES.map(|unit| self.axes * unit * half);
        let sight = self.camera.sight(center);
        let faces = [0, 1, 2].map(|index| {
            let [out, u, v] = [0, 1, 2].map(|step| axes[(index + step) % 3]);
            let middle = center - out * out.dot(sight).signum();
            (
                out.dot(sight).abs() / half,
                [u + v, u - v, -u - v, v - u].map(|corner| middle + corner),
            )
        });
        let outline = self.outline(faces.iter().flat_map(|face| face.1));
        list.line(outline.iter().chain(outline.first()).copied(), 2.0, RIM);
        list.fill(outline, color.shaded(0.65));
        for (facing, corners) in faces.into_iter().filter(|face| face.0 > 0.1) {
            list.fill(corners, color.shaded(0.6 + 0.4 * facing));
        }
    }

    /// The points that make the convex outline of a solid, as the camera sees it.
    fn outline(&self, points: impl Iterator<Item = Vec3>) -> Vec<Vec3> {
        let mut seen: Vec<(Vec2, Vec3)> =
            points.filter_map(|point| Some((self.camera.project(point)?, point))).collect();
        seen.sort_by(|a, b| a.0.x.total_cmp(&b.0.x).then(a.0.y.total_cmp(&b.0.y)));
        // Andrew's monotone chain: one side going right, then the other coming back.
        let mut outline = Vec::new();
        for _ in 0..2 {
            let mut side: Vec<(Vec2, Vec3)> = Vec::new();
            for &next in &seen {
                while matches!(side[..], [.., a, b] if (b.0 - a.0).perp_dot(next.0 - a.0) <= 1e-3) {
                    side.pop();
                }
                side.push(next);
            }
            side.pop();
            outline.extend(side.into_iter().map(|corner| corner.1));
            seen.reverse();
        }
        outline
    }
}

impl Drag {
    /// Adds the held part to a list, where the pointer has taken it, with a guide or a readout.
    pub fn draw(&self, list: &mut DrawList) {
        let start = &self.manipulator;
        match self.change {
            Change::Offset(offset) => {
                let moved = Manipulator { center: start.center + offset, ..*start };
                list.line([start.center, moved.center], 1.2, GUIDE);
                list.dot(start.center, 2.5, GUIDE);
                moved.draw_part(self.part, ACTIVE, list);
            }
            Change::Angle(angle) => {
                let ring = start.circle(self.axis(), start.ring_radius(self.part));
                rimmed(list, &ring, WIDTH, ACTIVE);
                self.draw_arc(angle, list);
                self.draw_readout(format!("{:.1}°", angle.to_degrees()), list);
            }
            Change::Factor(factor) => {
                Manipulator { size: start.size * factor, ..*start }
                    .draw_part(self.part, ACTIVE, list);
                self.draw_readout(format!("×{factor:.2}"), list);
            }
        }
    }

    /// The angle swept so far. Whole turns show as a full disc under it.
    fn draw_arc(&self, angle: f32, list: &mut DrawList) {
        const STEPS: usize = 24;
        let center = self.manipulator.center;
        let rim = |angle: f32| center + Quat::from_axis_angle(self.axis(), angle) * self.arm;
        let tint = ACTIVE.faded(0.25);
        if angle.abs() >= TAU {
            list.fill((0..2 * STEPS).map(|step| rim(TAU * step as f32 / (2 * STEPS) as f32)), tint);
        }
        // In two halves, since a wedge of more than half a turn is not convex.
        let half = (angle % TAU) / 2.0;
        for from in [0.0, half].into_iter().filter(|_| half.abs() > 0.01) {
            let arc = (0..=STEPS).map(|step| rim(from + half * step as f32 / STEPS as f32));
            list.fill(arc.chain([center]), tint);
        }
        list.line([center, rim(0.0)], 1.2, GUIDE);
        list.line([center, rim(angle)], 1.6, ACTIVE);
        list.dot(rim(angle), 4.0, ACTIVE);
    }

    fn draw_readout(&self, text: String, list: &mut DrawList) {
        let start = &self.manipulator;
        let above = Vec2::new(0.0, -start.ring_radius(Part::View) / start.pixels(1.0) - 14.0);
        list.label(start.center, above, text, HOVERED);
    }
}

fn rimmed(list: &mut DrawList, points: &[Vec3], width: f32, color: Color) {
    list.line(points.iter().copied(), width + 1.8, RIM);
    list.line(points.iter().copied(), width, color);
}
