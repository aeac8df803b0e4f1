//! Which bones get a body, and what each hangs from.

use std::ops::Range;

use flexor::ragdoll::Posture;
use flexor::{Bone, Error, ModelPose, Skeleton, Vec3};

use crate::{ComponentDescription, Kind, RigDescription};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Hips,
    Spine,
    Neck,
    Head,
    Tail,
    Limb,
    /// A hand or a foot.
    End,
}

#[derive(Clone, Debug)]
pub(super) struct Segment {
    pub(super) bone: Bone,
    pub(super) role: Role,
    pub(super) parent: Option<usize>,
    pub(super) start: Vec3,
    /// Where the next one starts, or else the furthest joint below it, or else `start`.
    pub(super) end: Vec3,
    pub(super) followers: Vec<Bone>,
}

#[derive(Clone, Debug)]
pub(super) struct Limb {
    /// Its component's name without the side, such as `hind`.
    pub(super) stem: String,
    pub(super) segments: Range<usize>,
    pub(super) bends_toward: Option<Vec3>,
}

pub(super) struct Figure<'a> {
    pub(super) skeleton: &'a Skeleton,
    pub(super) rest: ModelPose,
    pub(super) forward: Vec3,
    pub(super) up: Vec3,
    pub(super) posture: Posture,
    /// The hips come first.
    pub(super) segments: Vec<Segment>,
    pub(super) limbs: Vec<Limb>,
    /// The length of its longest limb.
    pub(super) size: f32,
}

fn refusal(problem: String) -> Error {
    Error::invalid("no ragdoll can be made: the rig", problem)
}

impl<'a> Figure<'a> {
    pub(super) fn new(skeleton: &'a Skeleton, rig: &RigDescription) -> Result<Self, Error> {
        let up = rig.up.map_or(Vec3::Y, Vec3::from).normalize_or(Vec3::Y);
        let forward = rig.forward.map_or(Vec3::Z, Vec3::from).reject_from_normalized(up);
        let mut figure = Self {
            skeleton,
            rest: ModelPose::rest(skeleton),
            forward: forward.normalize_or(up.any_orthonormal_vector()),
            up,
            posture: Posture::Upright,
            segments: Vec::new(),
            limbs: Vec::new(),
            size: 0.0,
        };
        let mut limbs = Vec::new();
        for (name, component) in &rig.components {
            let bones = figure.find(&component.bones)?;
            if matches!(component.kind, Some(Kind::Limb | Kind::Fold)) && bones.len() >= 3 {
                figure.size = figure.size.max(figure.length(&bones));
                limbs.push((name.to_lowercase(), component, bones));
            }
        }
        if !figure.size.is_normal() {
            return Err(refusal("has no arms or legs".to_owned()));
        }
        let legs =
            limbs.iter().filter(|(name, ..)| name.starts_with("leg") || name.starts_with("hind"));
        figure.add_trunk(rig, &legs.map(|(.., bones)| bones[0]).collect::<Vec<_>>())?;
        for (name, component, bones) in limbs {
            figure.add_limb(&name, component, &bones)?;
        }
        figure.connect();
        Ok(figure)
    }

    pub(super) fn left(&self) -> Vec3 {
        self.up.cross(self.forward)
    }

    fn find(&self, names: &Option<Vec<String>>) -> Result<Vec<Bone>, Error> {
        let find = |name: &String| {
            self.skeleton
                .find(name)
                .ok_or_else(|| refusal(format!("names `{name}`, which is not a bone")))
        };
        names.iter().flatten().map(find).collect()
    }

    fn length(&self, bones: &[Bone]) -> f32 {
        bones
            .windows(2)
            .map(|ends| self.rest.position(ends[0]).distance(self.rest.position(ends[1])))
            .sum()
    }

    /// The furthest joint at or below a bone.
    fn extremity(&self, bone: Bone) -> Vec3 {
        let start = self.rest.position(bone);
        let below = self.skeleton.subtree(bone).iter().map(|&below| self.rest.position(below));
        below.max_by(|a, b| a.distance(start).total_cmp(&b.distance(start))).unwrap_or(start)
    }

    fn add_trunk(&mut self, rig: &RigDescription, thighs: &[Bone]) -> Result<(), Error> {
        let part = |name: &str| {
            let mut components = rig.components.iter();
            let component = components.find(|(other, _)| other.eq_ignore_ascii_case(name));
            component.map_or(Ok(Vec::new()), |(_, component)| self.find(&component.bones))
        };
        let (mut spine, neck, head, tail) =
            (part("spine")?, part("neck")?, part("head")?, part("tail")?);
        let hips = part("hips")?.first().or(spine.first()).copied();
        let hips = hips.ok_or_else(|| refusal("has no hips and no spine".to_owned()))?;
        let place = |bone: Option<&Bone>| bone.map(|&bone| self.rest.position(bone));
        let beyond = |bones: &[Bone]| bones.last().map(|&last| self.extremity(last));
        let skull = place(head.first()).or(beyond(&neck));
        let shoulders =
            place(neck.first()).or(skull).or(place(spine.last())).unwrap_or(self.extremity(hips));
        let (crown, tail_tip) = (beyond(&head), beyond(&tail));
        // Some rigs hang the legs from the first bone of the spine, which is then part of the hips.
        spine.retain(|&bone| !thighs.iter().any(|&thigh| self.skeleton.is_below(thigh, bone)));
        spine.insert(0, hips);
        let back = self.rest.position(hips).distance(shoulders);
        self.add_chain(&spine, shoulders, Role::Spine, 0.22 * back, None);
        self.segments[0].role = Role::Hips;
        if let Some((start, skull)) = neck.first().map(|&bone| self.rest.position(bone)).zip(skull)
        {
            let length = start.distance(skull);
            // A short neck would be a tiny body between two heavy ones, which no solver holds well.
            if length > 0.25 * self.size || head.is_empty() {
                self.add_chain(
                    &neck,
                    skull,
                    Role::Neck,
                    0.35 * length,
                    Some(self.segments.len() - 1),
                );
            }
        }
        if let Some(crown) = crown {
            self.add_chain(&head[..1], crown, Role::Head, 0.0, Some(self.segments.len() - 1));
        }
        if let Some(tip) = tail_tip {
            let length = self.rest.position(tail[0]).distance(tip);
            if length > 0.2 * self.size {
                self.add_chain(
                    &tail,
                    tip,
                    Role::Tail,
                    (0.28 * length).max(0.15 * self.size),
                    Some(0),
                );
            }
        }
        Ok(())
    }

    /// Adds the first bone, and those after it that leave no body much shorter than `shortest`.
    fn add_chain(
        &mut self,
        bones: &[Bone],
        end: Vec3,
        role: Role,
        shortest: f32,
        mut parent: Option<usize>,
    ) {
        let first = self.segments.len();
        for &bone in bones {
            let start = self.rest.position(bone);
            let crowded = |last: &Segment| {
                start.distance(last.start) < shortest || start.distance(end) < 0.7 * shortest
            };
            if self.segments[first..].last().is_some_and(crowded) || self.index_of(bone).is_some() {
                continue;
            }
            if let Some(last) = self.segments[first..].last_mut() {
                last.end = start;
            }
            self.segments.push(Segment { bone, role, parent, start, end, followers: Vec::new() });
            parent = Some(self.segments.len() - 1);
        }
    }

    fn add_limb(
        &mut self,
        name: &str,
        component: &ComponentDescription,
        bones: &[Bone],
    ) -> Result<(), Error> {
        let Some((&end, upper)) = bones.split_last() else { return Ok(()) };
        let (first, top) = (self.segments.len(), self.rest.position(bones[0]));
        let trunk = (0..first)
            .filter(|&index| matches!(self.segments[index].role, Role::Hips | Role::Spine));
        let distance = |index: &usize| self.segments[*index].start.distance(top);
        let nearest = trunk.min_by(|a, b| distance(a).total_cmp(&distance(b)));
        self.add_chain(
            upper,
            self.rest.position(end),
            Role::Limb,
            0.08 * self.length(bones),
            nearest,
        );
        self.add_chain(&[end], self.extremity(end), Role::End, 0.0, Some(self.segments.len() - 1));
        let followers = self.find(&component.followers)?;
        if let Some(last) = self.segments[first..].last_mut() {
            last.followers = followers;
        }
        let stem = name.split('.').next().unwrap_or(name).to_owned();
        if stem == "fore" {
            self.posture = Posture::AllFours;
        }
        let bends_toward = component.bends_toward.map(Vec3::from);
        self.limbs.push(Limb { stem, segments: first..self.segments.len(), bends_toward });
        Ok(())
    }

    pub(super) fn index_of(&self, bone: Bone) -> Option<usize> {
        self.segments.iter().position(|segment| segment.bone == bone)
    }

    /// Hangs each body from the one above it in the skeleton, where there is one. Hands and feet stay
    /// on their limbs, and whatever is above the hips hangs from nothing.
    fn connect(&mut self) {
        let hips = self.segments[0].bone;
        for index in 0..self.segments.len() {
            let Segment { bone, role, parent, .. } = self.segments[index];
            let above = self.skeleton.ancestors(bone).find_map(|above| self.index_of(above));
            self.segments[index].parent = match role {
                Role::End => parent,
                _ if self.skeleton.is_below(hips, bone) => above,
                _ => above.or(parent),
            };
        }
    }
}
