//! Making control shapes: from a mesh, or by default.

use std::collections::BTreeMap;
use std::f32::consts::{PI, TAU};

use flexor::anatomy::Role;
use flexor::{Affine3A, ModelPose, Vec3};

use crate::rig::HandleKind;
use crate::{Character, Component, ControlShape, Handle, Kind, Mesh, Pivot, PosedHandle, Rig};

/// The segments of a ring.
const RING_SEGMENTS: u32 = 40;

impl ControlShape {
    /// Stores a mesh, given in the scene, in the space of a handle as it now stands. The shape stays
    /// where the mesh was, then moves with the handle, and needs the mesh no longer.
    ///
    /// Vertices in the same place become one. Triangles with a corner that is out of range or not
    /// finite are left out, as are vertices that no triangle uses.
    pub fn from_mesh(points: &[Vec3], triangles: &[[u32; 3]], handle: &PosedHandle) -> Self {
        let to_handle = placement(handle).inverse();
        let in_handle = |index: u32| Some(to_handle.transform_point3(*points.get(index as usize)?));
        Self::welded(triangles.iter().filter_map(|triangle| {
            let [a, b, c] = triangle.map(in_handle);
            Some([a?, b?, c?])
        }))
    }

    /// [`from_mesh`](Self::from_mesh) for some of a character's meshes, in a pose.
    pub fn from_character<'a>(
        character: &Character,
        meshes: impl IntoIterator<Item = &'a Mesh>,
        model: &ModelPose,
        handle: &PosedHandle,
    ) -> Self {
        let mut points = Vec::new();
        let mut triangles = Vec::new();
        for mesh in meshes {
            let first_vertex = points.len() as u32;
            let vertex_count = mesh.positions.len() as u32;
            for triangle in &mesh.triangles {
                // An index that is out of range must not reach into the next mesh.
                if triangle.iter().all(|&vertex| vertex < vertex_count) {
                    triangles.push(triangle.map(|vertex| first_vertex + vertex));
                }
            }
            points.extend(character.posed_positions(mesh, model));
        }
        Self::from_mesh(&points, &triangles, handle)
    }

    /// The shape of a component's handle: the one that it was given, or else a default sized from
    /// its limb. A joint is a ball, a wrist a cube, a foot its sole, and what only moves a diamond.
    /// The root, hips and head are rings, and the root's points forward.
    pub fn of(rig: &Rig, component: &Component, handle: &Handle) -> Self {
        let given = handle.shape().filter(|shape| !shape.triangles.is_empty());
        given.cloned().unwrap_or_else(|| DefaultShape::of(rig, component, handle).shape())
    }

    /// The lowest and highest corner of the box around it, in the handle's axes. An empty shape has
    /// none.
    pub fn bounds(&self) -> Option<[Vec3; 2]> {
        let boxes = self.points.iter().map(|&point| [Vec3::from(point); 2]);
        boxes.reduce(|[low, high], [point, _]| [low.min(point), high.max(point)])
    }

    /// The three corners of each triangle whose indices are in range.
    pub(super) fn corners(&self) -> impl Iterator<Item = [Vec3; 3]> + '_ {
        self.triangles.iter().filter_map(|triangle| {
            let [a, b, c] = triangle.map(|index| self.points.get(index as usize).copied());
            Some([a?, b?, c?].map(Vec3::from))
        })
    }

    /// A shape from loose triangles. Corners in the same place become one vertex, and triangles that
    /// are degenerate or not finite are left out.
    pub(super) fn welded(triangles: impl IntoIterator<Item = [Vec3; 3]>) -> Self {
        let mut shape = Self::default();
        let mut vertex_at = BTreeMap::new();
        let usable = |[a, b, c]: &[Vec3; 3]| (a + b + c).is_finite() && a != b && b != c && c != a;
        for corners in triangles.into_iter().filter(usable) {
            // Adding zero turns -0 into 0.
            let triangle = corners.map(|corner| (corner + 0.0).to_array()).map(|point| {
                *vertex_at.entry(point.map(f32::to_bits)).or_insert_with(|| {
                    shape.points.push(point);
                    shape.points.len() as u32 - 1
                })
            });
            shape.triangles.push(triangle);
        }
        shape
    }
}

/// From a handle's space to the scene.
pub(super) fn placement(handle: &PosedHandle) -> Affine3A {
    Affine3A::from_rotation_translation(handle.rotation, handle.position)
}

/// A default shape, in the handle's axes.
#[derive(Clone, Copy, Debug)]
pub(super) enum DefaultShape {
    /// By its radius.
    Ball(f32),
    /// An octahedron, by its radius.
    Diamond(f32),
    /// By half its width.
    Cube(f32),
    /// A flat band about X, with an arrow toward `front` if there is one.
    Ring { radius: f32, front: Option<Vec3> },
    /// A flat oval, by its middle and half its length and width.
    Sole { middle: Vec3, ahead: Vec3, aside: Vec3 },
}

impl DefaultShape {
    pub(super) fn of(rig: &Rig, component: &Component, handle: &Handle) -> Self {
        let size = component.size();
        let to_handle = handle.rest_rotation.inverse();
        // A share of the component's size, but never more than 1% of the whole figure's.
        let small = |share: f32| (share * size).min(0.01 * rig.figure().size as f32);
        let is_hips = component.role() == Role::Hips;
        match (component.kind(), handle.kind) {
            (Kind::Aim, HandleKind::Tip) => Self::Diamond(0.14 * size),
            (_, HandleKind::Pole | HandleKind::Tip) => Self::Diamond(1.4 * small(0.05)),
            (Kind::Aim, _) => Self::Ring { radius: 0.5 * size, front: None },
            (Kind::Bone, _) if component.is_root() => {
                Self::Ring { radius: 0.7 * size, front: Some(to_handle * rig.forward()) }
            }
            (Kind::Bone, _) if is_hips => Self::Ring { radius: 0.75 * size, front: None },
            (Kind::Bone, _) => Self::Ball(0.8 * small(0.15)),
            (Kind::Chain, _) => Self::Ball(0.8 * small(0.06)),
            _ if !handle.allows().moves => Self::Ball(small(0.04)),
            _ => Self::sole(component, to_handle * rig.up()).unwrap_or(Self::Cube(0.07 * size)),
        }
    }

    /// An oval a little larger than a leg's sole. `up` is in the handle's axes.
    fn sole(component: &Component, up: Vec3) -> Option<Self> {
        let limb = component.limb().filter(|_| component.has_foot())?;
        let point = |pivot| limb.pivot(pivot, &component.defaults) * component.size();
        let heel = point(Pivot::Heel);
        let toe = point(Pivot::Toe);
        let along = (toe - heel).try_normalize()?;
        let margin = 0.035 * component.size();
        let half_length = heel.distance(toe) / 2.0;
        let ahead = along * (half_length + margin);
        let aside = up.cross(along).try_normalize()? * (0.35 * half_length + 1.3 * margin);
        Some(Self::Sole { middle: heel.midpoint(toe), ahead, aside })
    }

    pub(super) fn shape(self) -> ControlShape {
        ControlShape::welded(match self {
            Self::Ball(radius) => globe(radius, 12, 6),
            Self::Diamond(radius) => globe(radius, 4, 2),
            Self::Cube(half) => cube(half),
            Self::Ring { radius, front } => ring(radius, front),
            Self::Sole { middle, ahead, aside } => {
                // A superellipse: a power below 1 pushes a circle out toward a square.
                let square = |value: f32| value.abs().powf(0.6).copysign(value);
                let rim = |step| {
                    let at = around_x(step, RING_SEGMENTS);
                    middle + ahead * square(at.y) + aside * square(at.z)
                };
                (0..RING_SEGMENTS).map(|step| [middle, rim(step), rim(step + 1)]).collect()
            }
        })
    }
}

/// A point of the unit circle in the YZ plane. The last step gives exactly the first.
fn around_x(step: u32, steps: u32) -> Vec3 {
    let (sin, cos) = (TAU * (step % steps) as f32 / steps as f32).sin_cos();
    Vec3::new(0.0, cos, sin)
}

fn quad([a, b, c, d]: [Vec3; 4]) -> [[Vec3; 3]; 2] {
    [[a, b, c], [a, c, d]]
}

/// A sphere whose poles are on X.
fn globe(radius: f32, meridians: u32, bands: u32) -> Vec<[Vec3; 3]> {
    let point = |meridian: u32, band: u32| {
        let (sin, cos) = (PI * band as f32 / bands as f32).sin_cos();
        // At the far pole the sine rounds to just below zero.
        (Vec3::X * cos + around_x(meridian, meridians) * sin.max(0.0)) * radius
    };
    let cells = (0..meridians).flat_map(|meridian| (0..bands).map(move |band| (meridian, band)));
    let cell = |(m, b)| quad([point(m, b), point(m, b + 1), point(m + 1, b + 1), point(m + 1, b)]);
    cells.flat_map(cell).collect()
}

fn cube(half: f32) -> Vec<[Vec3; 3]> {
    let faces = (0..3).flat_map(|axis| [(axis, 1.0), (axis, -1.0)]);
    let face = |(axis, sign): (usize, f32)| {
        let out = Vec3::AXES[axis] * half * sign;
        let u = Vec3::AXES[(axis + 1) % 3] * half;
        let v = Vec3::AXES[(axis + 2) % 3] * half * sign;
        quad([out + u + v, out - u + v, out - u - v, out + u - v])
    };
    faces.flat_map(face).collect()
}

fn ring(radius: f32, front: Option<Vec3>) -> Vec<[Vec3; 3]> {
    let piece = |step: u32| {
        let [from, to] = [step, step + 1].map(|step| around_x(step, RING_SEGMENTS) * radius);
        quad([from * 0.95, from, to, to * 0.95])
    };
    let arrow = front.map(|front| {
        let base = front * radius * 1.05;
        let aside = Vec3::X.cross(front) * radius * 0.13;
        [base - aside, front * radius * 1.24, base + aside]
    });
    (0..RING_SEGMENTS).flat_map(piece).chain(arrow).collect()
}
