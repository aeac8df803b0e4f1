//! One node's meshes as one FBX mesh, with its blend shapes.

use std::collections::BTreeMap;

use flexor::Vec3;
use flexor::glam::{DAffine2, DAffine3, DMat3, DVec2, DVec3};
use flexor_character::{Face, Mesh};

use super::materials::uv_set_name;
use super::records::{Field, Id, Objects, Properties, Record};
use crate::convert::names::Names;
use crate::gltf::UvSets;

/// One material's triangles.
pub(super) struct Part<'a> {
    pub(super) mesh: &'a Mesh,
    pub(super) uv_sets: UvSets,
    /// For each set, what is still to be applied to it.
    pub(super) uv_transforms: Vec<DAffine2>,
    /// An index into the node's own materials.
    pub(super) slot: i32,
}

/// The parts with their vertices numbered as one. Parts often share a list of vertices, and use only some.
pub(super) struct Geometry<'a> {
    pub(super) parts: Vec<Part<'a>>,
    /// For each vertex, its part and its index there.
    pub(super) vertices: Vec<(usize, usize)>,
    /// For each part and each of its vertices, the index among all, if it is used.
    numbers: Vec<Vec<Option<i32>>>,
    /// From the meshes' own space to the model's.
    to_model: DAffine3,
}

impl<'a> Geometry<'a> {
    pub(super) fn new(parts: Vec<Part<'a>>, to_model: DAffine3) -> Self {
        let mut vertices = Vec::new();
        let mut numbers = Vec::new();
        for (index, part) in parts.iter().enumerate() {
            let mut own = vec![None; part.mesh.positions.len()];
            part.mesh
                .triangles
                .as_flattened()
                .iter()
                .for_each(|&corner| own[corner as usize] = Some(0));
            for (vertex, number) in
                own.iter_mut().enumerate().filter(|(_, number)| number.is_some())
            {
                *number = Some(vertices.len() as i32);
                vertices.push((index, vertex));
            }
            numbers.push(own);
        }
        Self { parts, vertices, numbers, to_model }
    }

    /// What turns a normal to the model's space. It keeps lengths, unless the scale is uneven.
    fn normal_matrix(&self) -> DMat3 {
        let axes = self.to_model.matrix3;
        let matrix = axes.inverse().transpose() * axes.determinant().abs().cbrt();
        if matrix.is_finite() { matrix } else { DMat3::IDENTITY }
    }

    /// Adds the mesh. Returns it, and the channel of each morph's blend shape by the morph's index.
    pub(super) fn add(
        &self,
        objects: &mut Objects,
        name: &str,
        face: &Face,
    ) -> (Id, Vec<(usize, Id)>) {
        let shapes = self.shapes();
        let of_each = |get: fn(&Mesh, usize) -> Option<&Vec3>| -> Vec<DVec3> {
            let own =
                |&(part, vertex): &(usize, usize)| get(self.parts[part].mesh, vertex).copied();
            self.vertices.iter().map(|vertex| own(vertex).unwrap_or_default().as_dvec3()).collect()
        };
        let mut positions = of_each(|mesh, vertex| mesh.positions.get(vertex));
        let mut normals = of_each(|mesh, vertex| mesh.normals.get(vertex));
        // A mesh has its morphs' weights at rest in it, and FBX adds those itself.
        for (&morph, offsets) in &shapes {
            let weight = f64::from(face.morphs[morph].weight);
            for (&vertex, [position, normal]) in offsets {
                positions[vertex as usize] -= position * weight;
                normals[vertex as usize] -= normal * weight;
            }
        }

        let corners = self.corners();
        // A polygon ends at a corner whose bits are flipped.
        let ended = corners
            .iter()
            .enumerate()
            .map(|(at, &vertex)| if at % 3 == 2 { !vertex } else { vertex });
        let mut children = vec![
            Record::of("GeometryVersion", 124),
            Record::of(
                "Vertices",
                flat(positions.iter().map(|&point| self.to_model.transform_point3(point))),
            ),
            Record::of("PolygonVertexIndex", ended.collect::<Vec<_>>()),
        ];
        children.extend(self.layers(&corners, normals, &positions));
        let id = objects.add(["Geometry", "Geometry", "Mesh"], name, children);
        (id, self.add_shapes(objects, id, name, &shapes, face))
    }

    /// Three for each triangle. A mirror turns a triangle inside out, so then they are reversed.
    fn corners(&self) -> Vec<i32> {
        let order = if self.to_model.matrix3.determinant() < 0.0 { [0, 2, 1] } else { [0, 1, 2] };
        let mut corners = Vec::new();
        for (part, numbers) in self.parts.iter().zip(&self.numbers) {
            for triangle in &part.mesh.triangles {
                corners
                    .extend(order.iter().filter_map(|&corner| numbers[triangle[corner] as usize]));
            }
        }
        corners
    }

    /// The normals, colours, texture coordinates and materials, and then the layers that list them.
    fn layers(&self, corners: &[i32], mut normals: Vec<DVec3>, positions: &[DVec3]) -> Vec<Record> {
        let element =
            |kind, index: usize, name: &str, [mapping, reference]: [&str; 2], data: Vec<Record>| {
                let header = [
                    Record::of("Version", 101),
                    Record::of("Name", name),
                    Record::of("MappingInformationType", mapping),
                    Record::of("ReferenceInformationType", reference),
                ];
                (index, Record::of(kind, index as i32).with(header).with(data))
            };
        let by_corner = ["ByPolygonVertex", "IndexToDirect"];
        let mut elements = Vec::new();
        if self.parts.iter().any(|part| !part.mesh.normals.is_empty()) {
            self.add_missing_normals(&mut normals, positions);
            let matrix = self.normal_matrix();
            let normals =
                flat(normals.iter().map(|&normal| (matrix * normal).normalize_or(DVec3::Y)));
            let data = vec![Record::of("Normals", normals)];
            elements.push(element("LayerElementNormal", 0, "", ["ByVertice", "Direct"], data));
        }
        if self.parts.iter().any(|part| !part.mesh.colors.is_empty()) {
            let color = |&(part, vertex): &(usize, usize)| {
                self.parts[part].mesh.colors.get(vertex).unwrap_or(&[1.0; 4]).map(f64::from)
            };
            let colors: Vec<f64> = self.vertices.iter().flat_map(color).collect();
            let data =
                vec![Record::of("Colors", colors), Record::of("ColorIndex", corners.to_vec())];
            elements.push(element("LayerElementColor", 0, "Color", by_corner, data));
        }
        let sets = self.parts.iter().map(|part| part.uv_sets.len()).max().unwrap_or(0);
        for set in 0..sets {
            let uv = |&(part, vertex): &(usize, usize)| {
                let part = &self.parts[part];
                let Some(&[u, v]) = part.uv_sets.get(set).and_then(|all| all.get(vertex)) else {
                    return [0.0; 2];
                };
                let uv = part.uv_transforms[set].transform_point2(DVec2::new(u.into(), v.into()));
                // FBX measures from a picture's bottom, and glTF from its top.
                if uv.is_finite() { [uv.x, 1.0 - uv.y] } else { [0.0; 2] }
            };
            let uvs: Vec<f64> = self.vertices.iter().flat_map(uv).collect();
            let data = vec![Record::of("UV", uvs), Record::of("UVIndex", corners.to_vec())];
            elements.push(element("LayerElementUV", set, &uv_set_name(set), by_corner, data));
        }
        let slots = self
            .parts
            .iter()
            .flat_map(|part| std::iter::repeat_n(part.slot, part.mesh.triangles.len()));
        let (mapping, slots) = match self.parts.iter().all(|part| part.slot == 0) {
            true => ("AllSame", vec![0]),
            false => ("ByPolygon", slots.collect()),
        };
        let data = vec![Record::of("Materials", slots)];
        elements.push(element("LayerElementMaterial", 0, "", [mapping, "IndexToDirect"], data));

        let mut layers = Vec::new();
        for layer in 0..sets.max(1) {
            layers.push(Record::of("Layer", layer as i32).with([Record::of("Version", 100)]));
        }
        for (index, element) in &elements {
            let entry =
                [Record::of("Type", element.name()), Record::of("TypedIndex", *index as i32)];
            layers[*index] = layers[*index].clone().with([Record::group("LayerElement", entry)]);
        }
        elements.into_iter().map(|(_, element)| element).chain(layers).collect()
    }

    /// In FBX all parts have normals or none does. A part that lacks them takes its triangles' own.
    fn add_missing_normals(&self, normals: &mut [DVec3], positions: &[DVec3]) {
        for (part, numbers) in self.parts.iter().zip(&self.numbers) {
            for triangle in part.mesh.triangles.iter().filter(|_| part.mesh.normals.is_empty()) {
                let corners = triangle.map(|corner| numbers[corner as usize].unwrap_or(0) as usize);
                let [a, b, c] = corners.map(|corner| positions[corner]);
                corners.into_iter().for_each(|corner| normals[corner] += (b - a).cross(c - a));
            }
        }
    }

    /// For each morph and each vertex that it changes, what it adds to the position and to the normal.
    fn shapes(&self) -> Shapes {
        let mut shapes = Shapes::new();
        for (part, numbers) in self.parts.iter().zip(&self.numbers) {
            for target in &part.mesh.targets {
                let shape = shapes.entry(target.morph).or_default();
                for (which, offsets) in [&target.positions, &target.normals].into_iter().enumerate()
                {
                    for &(vertex, offset) in offsets.iter() {
                        if let Some(number) = numbers[vertex as usize] {
                            shape.entry(number).or_default()[which] = offset.as_dvec3();
                        }
                    }
                }
            }
        }
        shapes
    }

    fn add_shapes(
        &self,
        objects: &mut Objects,
        mesh: Id,
        name: &str,
        shapes: &Shapes,
        face: &Face,
    ) -> Vec<(usize, Id)> {
        if shapes.is_empty() {
            return Vec::new();
        }
        let deformer =
            objects.add(["Deformer", "Deformer", "BlendShape"], name, [Record::of("Version", 100)]);
        objects.connect(deformer, mesh);
        let normal_matrix = self.normal_matrix();
        let mut names = Names::new(|_| true);
        // Some readers fail on a shape with no vertices.
        let unchanged = BTreeMap::from([(0, [DVec3::ZERO; 2])]);
        let mut channels = Vec::new();
        for (number, (&index, offsets)) in shapes.iter().enumerate() {
            let morph = &face.morphs[index];
            let name = names.give(&morph.given_name, &format!("shape{number}"));
            let offsets = if offsets.is_empty() { &unchanged } else { offsets };
            let children = [
                Record::of("Version", 100),
                Record::of("Indexes", offsets.keys().copied().collect::<Vec<_>>()),
                Record::of(
                    "Vertices",
                    flat(offsets.values().map(|both| self.to_model.matrix3 * both[0])),
                ),
                Record::of("Normals", flat(offsets.values().map(|both| normal_matrix * both[1]))),
            ];
            let shape = objects.add(["Geometry", "Geometry", "Shape"], &name, children);
            let percent = 100.0 * f64::from(morph.weight);
            let children = [
                Record::of("Version", 100),
                Properties::default().number("DeformPercent", percent).record(),
                Record::of("DeformPercent", percent),
                Record::of("FullWeights", vec![100.0_f64]),
            ];
            let channel =
                objects.add(["Deformer", "SubDeformer", "BlendShapeChannel"], &name, children);
            objects.connect(channel, deformer);
            objects.connect(shape, channel);
            channels.push((index, channel));
        }
        channels
    }
}

type Shapes = BTreeMap<usize, BTreeMap<i32, [DVec3; 2]>>;

fn flat(vectors: impl Iterator<Item = DVec3>) -> Field {
    Field::F64s(vectors.flat_map(|vector| vector.to_array()).collect())
}
