//! Which way each of the character's bones points, from the way the source's do.

use flexor::Bone;
use flexor::glam::{DQuat, DVec3};

use super::figure::{Build, Figure, facing, tops, turn_to};
use crate::motion::sole::{end_of, rest_scene};
use crate::rotation::{frame_along, slerp, twist_about};
use crate::scene::ScenePose;
use crate::{Component, Kind, Posed, Rig, Shot};

/// A bone takes a blend of two source bones' turns from rest.
struct Link {
    bone: Bone,
    from: [Bone; 2],
    blend: f64,
    /// The bone's rotation when the source is at rest, in the source's scene.
    matched: DQuat,
}

/// A bone that takes a share of the twist at its segment's far end.
struct Twist {
    bone: Bone,
    segment: [Bone; 2],
    share: f64,
}

pub(super) struct Turns {
    /// From the source's scene to the character's.
    pub(super) facing: DQuat,
    pub(super) scale: f64,
    source_rest: Vec<DQuat>,
    rest: Vec<DQuat>,
    links: Vec<Link>,
    twists: Vec<Twist>,
    /// Bones that hang elsewhere, each with the one that it goes with.
    carried: Vec<(Bone, Bone)>,
    at_rest: ScenePose,
}

/// One of the two rigs at rest.
struct Side<'a> {
    rig: &'a Rig,
    scene: ScenePose,
    posed: Posed,
}

impl<'a> Side<'a> {
    fn new(rig: &'a Rig) -> Self {
        Self { rig, scene: rest_scene(rig), posed: Shot::new(rig.clone()).evaluate(0.0) }
    }

    fn rotations(&mut self) -> Vec<DQuat> {
        self.rig.skeleton().bones().map(|bone| self.scene.get(bone).rotation).collect()
    }

    /// X along the bone and Z the hinge.
    fn frame(&self, limb: &Component, joint: usize) -> DQuat {
        let handle =
            limb.handles().iter().find(|handle| handle.bone() == limb.bones().get(joint).copied());
        let posed = handle.and_then(|handle| self.posed.handle(handle.path()));
        posed.map_or(DQuat::IDENTITY, |handle| handle.rest_rotation.as_dquat().normalize())
    }

    /// X toward the knuckles and Z across them.
    fn palm(&mut self, arm: &Component) -> Option<DQuat> {
        let side = arm.name().strip_prefix("arm")?;
        let [index, little] =
            tops(self.rig, &mut self.scene, [&format!("index{side}"), &format!("little{side}")])?;
        let (along, across) =
            (index.midpoint(little) - self.scene.get(end_of(arm)).position(), index - little);
        (along.cross(across).length() > 1e-3 * f64::from(arm.size()).powi(2))
            .then(|| frame_along(along, across))
    }

    /// How far along the chain each of its bones ends, from 0 to 1.
    fn ends(&mut self, chain: &Component) -> Vec<f64> {
        let mut gone = 0.0;
        let end = |pair: &[Bone]| {
            gone += self.scene.get(pair[0]).position().distance(self.scene.get(pair[1]).position());
            gone / f64::from(chain.size())
        };
        chain.bones().windows(2).map(end).chain([1.0]).collect()
    }

    fn named(
        &self,
        component: &Component,
        pick: impl Fn(&crate::ComponentDescription) -> Vec<String>,
    ) -> Vec<Bone> {
        let names = self.rig.description().components.get(component.name()).map(pick);
        names.iter().flatten().filter_map(|name| self.rig.skeleton().find(name)).collect()
    }
}

impl Turns {
    pub(super) fn new(source: &Figure, target: &Figure) -> Self {
        let (mut from, mut to) = (Side::new(&source.rig), Side::new(&target.rig));
        let mut turns = Self {
            facing: facing(to.rig) * facing(from.rig).inverse(),
            scale: target.build.leg_length(to.rig) / source.build.leg_length(from.rig),
            source_rest: from.rotations(),
            rest: to.rotations(),
            links: Vec::new(),
            twists: Vec::new(),
            carried: Vec::new(),
            at_rest: rest_scene(to.rig),
        };
        for own in target.rig.components().iter().filter(|own| own.name() != "root") {
            let is_limb =
                |component: &Component| matches!(component.kind(), Kind::Limb | Kind::Fold);
            match source.rig.component(own.name()) {
                Some(other) if is_limb(own) && is_limb(other) => {
                    turns.link_limb((&mut from, other), (&mut to, own), target.build);
                }
                Some(other) => turns.link_chain((&mut from, other), (&mut to, own)),
                None => {}
            }
            if is_limb(own) {
                turns.add_riders(&mut to, own);
            }
        }
        let skeleton = target.rig.skeleton();
        turns.links.sort_by_cached_key(|link| skeleton.ancestors(link.bone).count());
        turns.twists.sort_by_cached_key(|twist| skeleton.ancestors(twist.bone).count());
        turns
    }

    pub(super) fn used(&self) -> Vec<Bone> {
        self.links.iter().flat_map(|link| link.from).collect()
    }

    /// `alignment` turns the bone from its own rest to the source's, in the character's scene.
    fn link(&mut self, bone: Bone, from: [Bone; 2], blend: f64, alignment: DQuat) {
        let matched = self.facing.inverse() * alignment * self.rest[bone.index()];
        self.links.push(Link { bone, from, blend, matched });
    }

    /// A biped's limbs point where the source's do, which makes a T-pose and an A-pose alike. Feet, and
    /// an animal's legs, turn from their own rest instead. Segments with no match are left to the solve.
    fn link_limb(
        &mut self,
        (from, other): (&mut Side<'_>, &Component),
        (to, own): (&mut Side<'_>, &Component),
        build: Build,
    ) {
        let (end, facing) = (own.bones().len() - 1, self.facing);
        let align = |theirs: DQuat, ours: DQuat| match build {
            Build::Biped => facing * theirs * ours.inverse(),
            Build::Quadruped => DQuat::IDENTITY,
        };
        if own.bones().len() == other.bones().len() {
            for joint in 0..end {
                let alignment = align(from.frame(other, joint), to.frame(own, joint));
                self.link(own.bones()[joint], [other.bones()[joint]; 2], 0.0, alignment);
            }
        }
        let alignment = match from.palm(other).zip(to.palm(own)) {
            _ if own.has_foot() => DQuat::IDENTITY,
            Some((theirs, ours)) => align(theirs, ours),
            None => align(from.frame(other, other.bones().len() - 1), to.frame(own, end)),
        };
        self.link(end_of(own), [end_of(other); 2], 0.0, alignment);
        if let Some(side) = own.name().strip_prefix("arm") {
            let fingers =
                ["thumb", "index", "middle", "ring", "little"].map(|name| format!("{name}{side}"));
            for (theirs, ours) in fingers
                .iter()
                .filter_map(|name| from.rig.component(name).zip(to.rig.component(name)))
            {
                self.link_along((from, theirs), (to, ours), alignment);
            }
        }
        let blade = |fields: &crate::ComponentDescription| fields.blade.iter().cloned().collect();
        for (ours, theirs) in to.named(own, blade).into_iter().zip(from.named(other, blade)) {
            self.link(ours, [theirs; 2], 0.0, DQuat::IDENTITY);
        }
    }

    fn link_chain(
        &mut self,
        source: (&mut Side<'_>, &Component),
        target: (&mut Side<'_>, &Component),
    ) {
        // Fingers have been linked with their hands.
        if !self.links.iter().any(|link| link.bone == target.1.bones()[0]) {
            self.link_along(source, target, DQuat::IDENTITY);
        }
    }

    /// Each bone takes the turn that the source has built up by as far along its own chain.
    fn link_along(
        &mut self,
        (from, other): (&mut Side<'_>, &Component),
        (to, own): (&mut Side<'_>, &Component),
        alignment: DQuat,
    ) {
        let (theirs, knots) = (other.bones(), from.ends(other));
        let above = from.rig.skeleton().parent(theirs[0]).unwrap_or(theirs[0]);
        for (index, (&bone, end)) in own.bones().iter().zip(to.ends(own)).enumerate() {
            let end = if theirs.len() == own.bones().len() { knots[index] } else { end };
            let next = knots.partition_point(|knot| *knot < end).min(knots.len() - 1);
            let (before, start) =
                next.checked_sub(1).map_or((above, 0.0), |at| (theirs[at], knots[at]));
            let blend =
                if knots[next] > start { (end - start) / (knots[next] - start) } else { 1.0 };
            self.link(bone, [before, theirs[next]], blend, alignment);
        }
    }

    fn add_riders(&mut self, to: &mut Side<'_>, limb: &Component) {
        let (skeleton, bones) = (to.rig.skeleton(), limb.bones());
        let segment = [bones[bones.len() - 2], end_of(limb)];
        if !skeleton.is_below(segment[1], segment[0]) {
            self.carried.push((segment[1], segment[0]));
        }
        let followers = to.named(limb, |fields| fields.followers.clone().unwrap_or_default());
        self.carried.extend(followers.into_iter().map(|bone| (bone, segment[1])));
        for bone in to.named(limb, |fields| fields.twist_bones.clone().unwrap_or_default()) {
            let [at, start, end] =
                [bone, segment[0], segment[1]].map(|bone| to.scene.get(bone).position());
            let along =
                ((at - start).dot(end - start) / start.distance_squared(end)).clamp(0.0, 1.0);
            if skeleton.is_below(bone, segment[0]) {
                self.twists.push(Twist {
                    bone,
                    segment,
                    share: if along < 0.05 { 0.5 } else { along },
                });
            }
        }
    }

    /// A bone's turn from rest in the source, about the character's axes.
    pub(super) fn turn_of(&self, source: &mut ScenePose, bone: Bone) -> DQuat {
        self.facing
            * source.get(bone).rotation
            * self.source_rest[bone.index()].inverse()
            * self.facing.inverse()
    }

    /// The character turned as the source is, with its hips still where they rest.
    pub(super) fn pose(&self, source: &mut ScenePose) -> ScenePose {
        let mut scene = self.at_rest.clone();
        for link in &self.links {
            let [first, second] = link.from.map(|bone| self.turn_of(source, bone));
            turn_to(
                &mut scene,
                link.bone,
                slerp(first, second, link.blend) * self.facing * link.matched,
            );
        }
        for twist in &self.twists {
            self.share_twist(&mut scene, twist);
        }
        scene
    }

    fn share_twist(&self, scene: &mut ScenePose, twist: &Twist) {
        let [near, far] = twist.segment.map(|bone| scene.get(bone));
        let turned = |rotation: DQuat, bone: Bone| rotation * self.rest[bone.index()].inverse();
        let [segment, end] =
            [turned(near.rotation, twist.segment[0]), turned(far.rotation, twist.segment[1])];
        let mut at_rest = self.at_rest.clone();
        let [start, finish] = twist.segment.map(|bone| at_rest.get(bone).position());
        let axis = (finish - start).normalize_or(DVec3::X);
        let degrees = twist.share * twist_about(segment.inverse() * end, axis);
        let rotation = segment
            * DQuat::from_axis_angle(axis, degrees.to_radians())
            * self.rest[twist.bone.index()];
        turn_to(scene, twist.bone, rotation);
        turn_to(scene, twist.segment[1], far.rotation);
    }

    /// Brings a hand or foot that hangs elsewhere to the end of its limb.
    pub(super) fn gather(&self, scene: &mut ScenePose) {
        let mut at_rest = self.at_rest.clone();
        for &(bone, with) in &self.carried {
            let placed = scene.get(with) * at_rest.get(with).inverse() * at_rest.get(bone);
            let is_linked = self.links.iter().any(|link| link.bone == bone);
            let rotation = if is_linked { scene.get(bone).rotation } else { placed.rotation };
            scene.place(bone, placed.position(), rotation, 0.0);
        }
    }
}
