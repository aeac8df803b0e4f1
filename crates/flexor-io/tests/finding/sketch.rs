//! Characters from a few lines of text, in `skeletons/`.
//!
//! - `Parent > Child PLACE > Grandchild PLACE` adds bones. `.` is no parent.
//! - A PLACE is `x,y,z` in centimetres, a [landmark](LANDMARKS), `from/to/fraction`, or a sum.
//! - A line with `{L|R}` is used for both sides. `* 3 line` repeats it, with `#` as 1, 2, 3.
//! - `~Bone` has no skin weights, `^Node` is not in the skin, and `@Node` holds a rigid mesh.
//! - `flesh 4` gives each bone with weights a box of skin, 4 cm to each side, as far as its first child.
//!   A `!Point` is such a child that is no node, and only says where the skin ends.
//! - `= component Bone...` says what must be found, as does `= component:field Bone...`. With
//!   `=?` it must be found only if the names are there.

use std::collections::BTreeMap;

use flexor::{Affine3A, Bone, Influences, Skeleton, Skin, Transform, Vec3};
use flexor_rig::{Character, Mesh};

use super::Expectation;

/// The left side of a person in a T-pose.
const LANDMARKS: &str = "origin 0,0,0; hips 0,98,0; waist 0,108,-1; ribs 0,120,-1; chest 0,133,-2; \
    neck 0,149,-3; head 0,159,0; crown 0,178,2; eye 3,166,8; collar 4,143,-1; shoulder 18,143,-3; \
    elbow 46,143,-4; wrist 72,143,-3; hip 9,92,0; knee 9,50,1; ankle 9,9,-2; ball 9,2,11; \
    toe 9,2,19; thumb 75,142,0; index 82,143,0; middle 82.4,143,-2; ring 82,143,-4; little 81,143,-6";

#[derive(Default)]
struct Sketch {
    names: Vec<String>,
    marks: Vec<char>,
    parents: Vec<Option<usize>>,
    places: Vec<Vec3>,
    indices: BTreeMap<String, usize>,
    /// Where each bone's skin ends, if not at the bone itself.
    skin_ends: BTreeMap<usize, Vec3>,
    flesh: Option<f32>,
}

pub(crate) fn sketch(text: &str) -> (Character, Vec<Expectation>) {
    let mut sketch = Sketch::default();
    let mut expectations = Vec::new();
    for (line, sign) in text.lines().filter(|line| !line.starts_with("//")).flat_map(expanded) {
        let words: Vec<_> = line.split_whitespace().collect();
        match words[..] {
            [] => {}
            ["flesh", radius] => sketch.flesh = Some(radius.parse::<f32>().unwrap() / 100.0),
            [mark @ ("=" | "=?"), what, ref bones @ ..] => expectations.push(Expectation {
                what: what.to_owned(),
                bones: bones.iter().map(|name| Bone::new(sketch.index(name))).collect(),
                needs_names: mark == "=?",
            }),
            [parent, ref bones @ ..] => sketch.add(parent, bones, sign),
        }
    }
    (sketch.character(), expectations)
}

/// The line for each repeat and side, with the sign of that side's x.
fn expanded(line: &str) -> Vec<(String, f32)> {
    if let Some((count, rest)) = line.strip_prefix("* ").and_then(|rest| rest.split_once(' ')) {
        let numbers = 1..=count.parse::<usize>().unwrap();
        return numbers
            .flat_map(|number| expanded(&rest.replace('#', &number.to_string())))
            .collect();
    }
    let side = |side: usize| {
        let pieces = line.split(['{', '}']).enumerate();
        pieces.map(|(at, piece)| piece.split('|').nth(at % 2 * side).unwrap()).collect()
    };
    if line.contains('{') {
        vec![(side(0), 1.0), (side(1), -1.0)]
    } else {
        vec![(line.into(), 1.0)]
    }
}

fn place(text: &str) -> Vec3 {
    let term = |term: &str| match term.split('/').collect::<Vec<_>>()[..] {
        [from, to, fraction] => place(from).lerp(place(to), fraction.parse().unwrap()),
        _ if term.contains(',') => {
            Vec3::from_slice(&term.split(',').map(|n| n.parse().unwrap()).collect::<Vec<_>>())
                / 100.0
        }
        _ => {
            let mut landmarks = LANDMARKS.split("; ").filter_map(|entry| entry.split_once(' '));
            place(landmarks.find(|entry| entry.0 == term).expect(term).1)
        }
    };
    text.split('+').map(term).sum()
}

impl Sketch {
    fn index(&self, name: &str) -> usize {
        *self.indices.get(name).expect(name)
    }

    fn add(&mut self, parent: &str, words: &[&str], sign: f32) {
        let mut parent = (parent != ".").then(|| self.index(parent));
        for bone in words.chunks(3) {
            let at = place(bone[2]) * Vec3::new(sign, 1.0, 1.0);
            if let Some(parent) = parent {
                self.skin_ends.entry(parent).or_insert(at);
            }
            if bone[1].starts_with('!') {
                self.skin_ends.insert(parent.unwrap(), at);
                return;
            }
            let name = bone[1].trim_start_matches(['~', '^', '@']);
            self.indices.insert(name.into(), self.names.len());
            self.names.push(name.replace('␣', " "));
            self.marks.push(bone[1].chars().next().unwrap());
            self.parents.push(parent);
            self.places.push(at);
            parent = Some(self.names.len() - 1);
        }
    }

    /// The corners of a bone's box, or with no flesh one vertex at its own place.
    fn skin_of(&self, bone: usize) -> Vec<Vec3> {
        let start = self.places[bone];
        let Some(radius) = self.flesh else { return vec![start] };
        let end = self.skin_ends.get(&bone).copied().unwrap_or(start + Vec3::Z * radius);
        let along = (end - start).normalize_or(Vec3::Y);
        let first = along.cross(Vec3::X).normalize_or(Vec3::Y);
        let across = [first, along.cross(first)].map(|axis| axis * radius);
        let ring =
            |centre: Vec3| [across[0], across[1], -across[0], -across[1]].map(|to| centre + to);
        [ring(start), ring(end)].concat()
    }

    fn character(&self) -> Character {
        let offset = |bone: usize| {
            self.places[bone] - self.parents[bone].map_or(Vec3::ZERO, |parent| self.places[parent])
        };
        let rest: Vec<_> = (0..self.names.len()).map(|bone| Transform::at(offset(bone))).collect();
        let mut character =
            Character::new(Skeleton::named(&self.parents, &rest, &self.names).unwrap());
        let (mut joints, mut binds, mut weighted, mut vertices) = (vec![], vec![], vec![], vec![]);
        for bone in character.skeleton.bones() {
            let (mark, place) = (self.marks[bone.index()], self.places[bone.index()]);
            match mark {
                '@' => character.meshes.push(Mesh::new(bone, vec![Vec3::ZERO; 3], vec![[0, 1, 2]])),
                '^' => {}
                _ => {
                    if mark != '~' {
                        vertices.extend(self.skin_of(bone.index()));
                        weighted.resize(vertices.len(), joints.len() as u16);
                    }
                    joints.push(bone);
                    binds.push(Affine3A::from_translation(-place));
                }
            }
        }
        if !vertices.is_empty() {
            let mut mesh = Mesh::new(Bone::new(0), vertices, Vec::new());
            let weights = vec![1.0; weighted.len()];
            (mesh.skin, mesh.influences) =
                (Some(0), Some(Influences::new(1, weighted, weights).unwrap()));
            character.skins.push(Skin::new(&character.skeleton, joints, binds).unwrap());
            character.meshes.push(mesh);
        }
        character
    }
}
