//! How manipulators and drags look. Widths, and the radii of dots, are in pixels.

use std::f32::consts::TAU;

use flexor::glam::Vec2;
use flexor::sort::CompactSort;
use flexor::{Quat, Vec3};

use super::drag::DragAmount;
use super::draw::{HIGHLIGHT, RIM};
use super::manipulator::{COLLAR_PIXELS, CUBE_PIXELS};
use super::{Color, Drag, DrawList, Manipulator, Part, Tool};

/// The part that is being dragged.
const ACTIVE: Color = Color::rgb(255, 232, 64);
/// Marks of where a drag started.
const GUIDE: Color = Color([255, 255, 255, 150]);
const LINE_WIDTH: f32 = 2.4;
/// Where an arrow's head starts, as a share of the arrow's length.
const HEAD_START: f32 = 0.78;
/// The radius of an arrow's head, as a share of the head's length.
const HEAD_RADIUS: f32 = 0.32;

/// One of the three faces of a cube that are turned toward the viewer.
struct CubeFace {
    /// In the scene.
    corners: [Vec3; 4],
    /// The cosine between its normal and the line of sight.
    facing: f32,
}

/// A point of the scene, with the pixel at which it appears.
#[derive(Clone, Copy)]
struct ProjectedPoint {
    point: Vec3,
    pixel: Vec2,
}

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
        let depth = |part: Part| self.unit(part).map_or(0.0, |_| self.axis(part).dot(self.sight()));
        let mut parts = Part::ALL;
        parts.order_by(|a, b| depth(*b).total_cmp(&depth(*a)));
        for part in parts {
            let color = if hovered == Some(part) { HIGHLIGHT } else { part.color() };
            self.draw_part(part, color, list);
        }
    }

    fn draw_part(&self, part: Part, color: Color, list: &mut DrawList) {
        let tip = self.center + self.axis(part) * self.size;
        match (self.tool, part) {
            (Tool::Rotate, Part::View) => rimmed(list, &self.line(part), 0.7 * LINE_WIDTH, color),
            (Tool::Rotate, _) => rimmed(list, &self.line(part), LINE_WIDTH, color),
            (_, Part::View) => self.draw_cube(self.center, color, list),
            _ if self.is_end_on(part) => self.draw_collar(part, color, list),
            (Tool::Move, _) => {
                let base = self.center.lerp(tip, HEAD_START);
                rimmed(list, &[self.line(part)[0], base], LINE_WIDTH, color);
                self.draw_cone(base, tip, color, list);
            }
            (Tool::Scale, _) => {
                rimmed(list, &self.line(part), LINE_WIDTH, color);
                self.draw_cube(tip, color, list);
            }
        }
    }

    /// An axis seen end on: a collar around the centre, with marks for the way to drag.
    fn draw_collar(&self, part: Part, color: Color, list: &mut DrawList) {
        rimmed(list, &self.line(part), LINE_WIDTH, color);
        for sign in [-1.0, 1.0] {
            let corners = [[-4.5, COLLAR_PIXELS], [4.5, COLLAR_PIXELS], [0.0, COLLAR_PIXELS + 7.0]];
            let place = |at| self.camera.in_view_plane(Vec2::from(at) * sign, self.center);
            list.fill(corners.map(|corner| self.center + place(corner)), color);
        }
    }

    fn draw_cone(&self, base: Vec3, tip: Vec3, color: Color, list: &mut DrawList) {
        let axis = (tip - base).normalize_or_zero();
        let circle = Self { center: base, ..*self }.circle(axis, HEAD_RADIUS * base.distance(tip));
        // So small a circle needs only a quarter of a ring's points.
        let circle: Vec<Vec3> = circle.into_iter().skip(1).step_by(4).collect();
        self.draw_silhouette(&[&circle[..], &[tip]].concat(), color, list);
        let shows_base = axis.dot(self.camera.sight(base)) > 0.05;
        if shows_base {
            list.fill(circle, color.shaded(0.7));
        }
    }

    fn draw_cube(&self, center: Vec3, color: Color, list: &mut DrawList) {
        let half_width = CUBE_PIXELS * self.camera.pixel_size(center);
        let half_edges = Vec3::AXES.map(|unit| self.axes * unit * half_width);
        let sight = self.camera.sight(center);
        let faces = [0, 1, 2].map(|axis| {
            let normal = half_edges[axis];
            let u = half_edges[(axis + 1) % 3];
            let v = half_edges[(axis + 2) % 3];
            let middle = center - normal * normal.dot(sight).signum();
            CubeFace {
                corners: [u + v, u - v, -u - v, v - u].map(|corner| middle + corner),
                facing: normal.dot(sight).abs() / half_width,
            }
        });
        let corners: Vec<Vec3> = faces.iter().flat_map(|face| face.corners).collect();
        self.draw_silhouette(&corners, color.shaded(0.65), list);
        for face in faces.into_iter().filter(|face| face.facing > 0.1) {
            list.fill(face.corners, color.shaded(0.6 + 0.4 * face.facing));
        }
    }

    /// Fills the convex hull of some points as the camera sees them, and gives it a rim.
    fn draw_silhouette(&self, points: &[Vec3], color: Color, list: &mut DrawList) {
        let project =
            |&point: &Vec3| Some(ProjectedPoint { point, pixel: self.camera.project(point)? });
        let hull = convex_hull(points.iter().filter_map(project).collect());
        list.line(hull.iter().chain(hull.first()).copied(), 2.0, RIM);
        list.fill(hull, color);
    }
}

/// The points whose pixels make the convex hull, in order, by Andrew's monotone chain: one side
/// going right, then the other coming back.
fn convex_hull(mut points: Vec<ProjectedPoint>) -> Vec<Vec3> {
    points.order_by(|a, b| a.pixel.x.total_cmp(&b.pixel.x).then(a.pixel.y.total_cmp(&b.pixel.y)));
    let mut hull = Vec::new();
    for _ in 0..2 {
        let mut side: Vec<ProjectedPoint> = Vec::new();
        for &next in &points {
            while let [.., before, last] = side[..]
                && (last.pixel - before.pixel).perp_dot(next.pixel - before.pixel) <= 1e-3
            {
                side.pop();
            }
            side.push(next);
        }
        // The other side starts with this one's last point.
        side.pop();
        hull.extend(side.into_iter().map(|corner| corner.point));
        points.reverse();
    }
    hull
}

impl Drag {
    /// Adds the held part to a list, where the pointer has taken it, with a guide or a readout.
    pub fn draw(&self, list: &mut DrawList) {
        let start = &self.manipulator;
        match self.amount {
            DragAmount::Offset(offset) => {
                let moved = Manipulator { center: start.center + offset, ..*start };
                list.line([start.center, moved.center], 1.2, GUIDE);
                list.dot(start.center, 2.5, GUIDE);
                moved.draw_part(self.part, ACTIVE, list);
            }
            DragAmount::Angle(angle) => {
                let ring = start.circle(self.axis(), start.ring_radius(self.part));
                rimmed(list, &ring, LINE_WIDTH, ACTIVE);
                self.draw_arc(angle, list);
                self.draw_readout(format!("{:.1}°", angle.to_degrees()), list);
            }
            DragAmount::Factor(factor) => {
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
        let rim =
            |angle: f32| center + Quat::from_axis_angle(self.axis(), angle) * self.grab_offset;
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
        let outer_ring_pixels = start.ring_radius(Part::View) / start.length_of_pixels(1.0);
        let above = Vec2::new(0.0, -outer_ring_pixels - 14.0);
        list.label(start.center, above, text, HIGHLIGHT);
    }
}

/// A line with a dark rim under it.
fn rimmed(list: &mut DrawList, points: &[Vec3], width: f32, color: Color) {
    list.line(points.iter().copied(), width + 1.8, RIM);
    list.line(points.iter().copied(), width, color);
}
