use flexor::Influences;

use crate::boundary::{Array, New, OutArray, Read, Report, Result, Vec3};
use crate::skin::Skin;

handle! {
    /// Vertices that are bound to the joints of a skin. It never changes.
    constant struct Mesh as "mesh" {
        positions: Vec<Vec3>,
        normals: Vec<Vec3>,
        triangles: Vec<u32>,
        influences: Influences,
        /// Those of `influences`, as C reads them.
        joints: Vec<u16>,
        weights: Vec<f32>,
        /// How many joints a skin needs to have.
        joints_used: usize,
    }
}

growable! {
    /// A mesh as it was bound.
    struct MeshData as "mesh_data" {
        /// How many vertices there are.
        vertex_count: u32 = 0,
        /// How many joints each vertex lists. The default is 4.
        joints_per_vertex: u32 = 4,
        /// It may be 0, since skinning needs no triangles.
        triangle_count: u32 = 0,
        /// One for each vertex.
        positions: Array<Vec3> = Array::NONE,
        /// One for each vertex, or NULL.
        normals: Array<Vec3> = Array::NONE,
        /// For each vertex in turn, indices into the skin's joints.
        joints: Array<u16> = Array::NONE,
        /// One for each of `joints`. A vertex's weights are scaled to total 1.
        weights: Array<f32> = Array::NONE,
        /// Three vertex indices for each, anticlockwise from outside.
        triangles: Array<u32> = Array::NONE,
    }
}

impl Mesh {
    pub(crate) fn new(
        positions: &[Vec3],
        normals: &[Vec3],
        triangles: &[u32],
        influences: Influences,
    ) -> Self {
        let (joints, weights): (Vec<u16>, Vec<f32>) =
            influences.vertices().flat_map(|(joints, weights)| joints.iter().zip(weights)).unzip();
        // Files pad a vertex's list with any joint at weight 0.
        let used = joints.iter().zip(&weights).filter(|(_, weight)| **weight > 0.0);
        let joints_used = used.map(|(&joint, _)| usize::from(joint) + 1).max().unwrap_or(0);
        let positions = positions.into();
        let normals = normals.into();
        let triangles = triangles.into();
        Self { positions, normals, triangles, influences, joints, weights, joints_used }
    }
}

export!(
    /// Builds a mesh.
    fn flexor_mesh_new(data: MeshData, mesh: New<Mesh>) -> Result {
        let vertices = data.vertex_count;
        let positions = data.positions.items(&"data.positions", vertices)?;
        let normal_count = if data.normals.is_null() { 0 } else { vertices };
        let normals = data.normals.items(&"data.normals", normal_count)?;
        let triangles =
            data.triangles.items(&"data.triangles", 3 * u64::from(data.triangle_count))?;
        if let Some(index) = triangles.iter().find(|&&index| index >= vertices) {
            refuse!(OutOfRange, "data.triangles lists vertex {index}, but there are {vertices}");
        }
        let count = u64::from(vertices) * u64::from(data.joints_per_vertex);
        let influences = Influences::new(
            data.joints_per_vertex as usize,
            data.joints.items(&"data.joints", count)?.to_vec(),
            data.weights.items(&"data.weights", count)?.to_vec(),
        )?;
        mesh.set(Mesh::new(positions, normals, triangles, influences))
    }

    /// The mesh's own arrays, which last as long as it does.
    fn flexor_mesh_data(mesh: &Mesh, data: Report<MeshData>) -> Result {
        data.set(MeshData {
            vertex_count: mesh.positions.len() as u32,
            joints_per_vertex: mesh.influences.per_vertex() as u32,
            triangle_count: (mesh.triangles.len() / 3) as u32,
            positions: Array::lend(&mesh.positions),
            normals: Array::lend(&mesh.normals),
            joints: Array::lend(&mesh.joints),
            weights: Array::lend(&mesh.weights),
            triangles: Array::lend(&mesh.triangles),
            ..MeshData::default()
        })
    }

    /// Writes each vertex as the skin's matrices move it. `normals` may be NULL; they are not
    /// brought back to length 1.
    fn flexor_mesh_deform(
        mesh: &Mesh,
        skin: Read<Skin>,
        positions: OutArray<Vec3>,
        normals: Option<OutArray<Vec3>>,
        capacity: u32,
    ) -> Result {
        let has = skin.matrices.len();
        let needs = mesh.joints_used;
        if has < needs {
            refuse!(Mismatch, "skin has {has} joints, but the mesh uses {needs}");
        }
        let mut positions = positions.room(capacity, mesh.positions.len())?;
        let Some(normals) = normals else {
            mesh.influences.skin_positions(&skin.matrices, &mesh.positions, positions.zeroed());
            return Ok(());
        };
        if mesh.normals.len() != mesh.positions.len() {
            refuse!(Mismatch, "normals is given, but the mesh has none");
        }
        let mut normals = normals.room(capacity, mesh.normals.len())?;
        if positions.overlaps(&normals) {
            refuse!(Invalid, "positions and normals overlap");
        }
        let bound = (&*mesh.positions, &*mesh.normals);
        let posed = (positions.zeroed(), normals.zeroed());
        mesh.influences.skin_vertices(&skin.matrices, bound, posed);
        Ok(())
    }
);
