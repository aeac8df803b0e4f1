//! Mending skin weights that are negative or no number, as some converters leave a few.

use flexor::Vec3;

/// Exporters leave rounding errors as far below zero as this. They are taken as zero with no warning.
const ROUNDING: f32 = 1e-3;
/// The weights of a vertex must add up without overflow.
const LARGEST: f32 = 1e30;
/// A vertex keeps its sound weights if they add up to this, out of 1.
const ENOUGH: f32 = 0.5;
/// The search for neighbours measures at most this many distances for each vertex of the mesh.
const SEARCH_BUDGET: usize = 256;
/// How many vertices a warning lists.
const LISTED: usize = 8;

pub(crate) fn is_damaged(weight: f32) -> bool {
    !(-ROUNDING..LARGEST).contains(&weight)
}

/// A mesh's joints and weights as a file has them, with `per_vertex` of each for every vertex.
#[derive(Debug)]
pub(crate) struct RawWeights {
    pub(crate) per_vertex: usize,
    pub(crate) joints: Vec<u16>,
    pub(crate) weights: Vec<f32>,
}

impl RawWeights {
    /// Drops the bad weights of the `damaged` vertices, which are in rising order. One that is left
    /// with too little is weighted as the nearest sound vertex is, so it stays with the surface.
    pub(crate) fn mend(&mut self, damaged: &[usize], positions: &[Vec3]) {
        if damaged.is_empty() {
            return;
        }
        let width = self.per_vertex;
        let slots = |vertex: usize| vertex * width..(vertex + 1) * width;
        let is_sound = |vertex: &usize| {
            damaged.binary_search(vertex).is_err()
                && self.weights[slots(*vertex)].iter().any(|&weight| weight > 0.0)
        };
        let stride = damaged.len().div_ceil(SEARCH_BUDGET);
        let sound: Vec<usize> = (0..positions.len()).filter(is_sound).step_by(stride).collect();
        for &vertex in damaged {
            let own = &mut self.weights[slots(vertex)];
            own.iter_mut().filter(|weight| is_damaged(**weight)).for_each(|weight| *weight = 0.0);
            let total: f32 = own.iter().sum();
            if total >= ENOUGH {
                continue;
            }
            let distance = |other: usize| positions[other].distance_squared(positions[vertex]);
            match sound.iter().min_by(|&&a, &&b| distance(a).total_cmp(&distance(b))) {
                Some(&nearest) => {
                    self.joints.copy_within(slots(nearest), vertex * width);
                    self.weights.copy_within(slots(nearest), vertex * width);
                }
                None if total == 0.0 => own[0] = 1.0,
                None => {}
            }
        }
    }
}

/// What to say of a mesh that had these vertices mended.
pub(crate) fn warning(mesh: &str, vertices: &[usize]) -> String {
    let mut list: Vec<String> = vertices.iter().take(LISTED).map(usize::to_string).collect();
    if vertices.len() > LISTED {
        list.push(format!("and {} more", vertices.len() - LISTED));
    }
    let noun = if vertices.len() == 1 { "vertex" } else { "vertices" };
    format!(
        "{mesh}: skin weights that are negative or not finite were mended, on {noun} {}",
        list.join(", ")
    )
}
