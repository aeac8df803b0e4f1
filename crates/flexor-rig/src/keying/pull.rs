//! The whole body following a dragged handle. The result is ordinary keys.

use flexor::glam::{DQuat, DVec3};
use flexor::ik::{Body, Effector, Goal, HumanoidLimits, Limits, Restarts};
use flexor::{Bone, ModelPose, Pose, Skeleton, Transform};

use super::keying::Sides;
use crate::evaluate::order::hangs_from;
use crate::rig::{Component, HandleKind, LimbSolver, Rig};
use crate::shot::track::Approach;
use crate::values::{ComponentChannels, ResolvedSpace, Setting};
use crate::{Ease, EditError, Shot};

/// Against 1 for a planted foot, so that the feet win when both cannot be met.
const DRAG_STRENGTH: f32 = 0.3;
const TRUNK_STIFFNESS: f32 = 0.5;
/// How far a joint of an animal's leg folds, in degrees.
const DEEPEST_BEND: f64 = 150.0;

/// The handles that take part, as a skeleton of their own. It has no scale, no mirroring and no loose
/// feet, whatever the character has.
struct Puppet<'a> {
    joints: Vec<PuppetJoint<'a>>,
    /// Its positions are from here, so that `f32` is enough far from the origin.
    origin: DVec3,
}

struct PuppetJoint<'a> {
    component: &'a Component,
    part: HandleKind,
    parent: Option<usize>,
    rest: (DVec3, DQuat),
    now: (DVec3, DQuat),
}

impl Shot {
    /// Brings the body to where these ends can reach their targets. The caller then moves the ends.
    pub(super) fn pull(
        &mut self,
        frame: u32,
        reaches: &[(&Component, DVec3)],
        ease: Option<Ease>,
    ) -> Result<(), EditError> {
        let rig = self.rig.clone();
        let Some(hips) = rig.hips() else { return Ok(()) };
        let on_body =
            |component: &Component| component.limb().is_some() && hangs_from(&rig, component, hips);
        let reaches: Vec<_> =
            reaches.iter().copied().filter(|(component, _)| on_body(component)).collect();
        let is_dragged =
            |component: &Component| reaches.iter().any(|(dragged, _)| dragged.id == component.id);
        let values = self.values(f64::from(frame), Approach::Leaving, None);
        let stays = |one: &&Component| {
            on_body(one)
                && !is_dragged(one)
                && is_planted(one, values.get(&one.id).unwrap_or(&one.defaults))
        };
        let planted: Vec<&Component> = rig.components().iter().filter(stays).collect();
        let ends =
            || planted.iter().copied().chain(reaches.iter().map(|(component, _)| *component));
        let takes_part = |one: &&Component| {
            let carries_an_end = ends().any(|end| end.id == one.id || hangs_from(&rig, end, one));
            one.id == hips.id || (carries_an_end && hangs_from(&rig, one, hips))
        };
        let parts: Vec<&Component> = rig.components().iter().filter(takes_part).collect();
        let puppet = self.puppet(&parts, frame)?;
        let is_there = |(component, to): &(&Component, DVec3)| {
            puppet.end_of(component).1.now.0.distance(*to) <= 1e-5 * component.size
        };
        if reaches.iter().all(is_there) {
            return Ok(());
        }

        let solved = puppet.solve(&rig, &planted, &reaches).map_err(|error| {
            EditError::invalid("pull", format!("cannot move this body: {error}"))
        })?;
        for component in
            parts.iter().filter(|one| !planted.iter().any(|planted| planted.id == one.id))
        {
            self.fence(component, frame, &reaches)?;
            let stage = self.stage(component, frame, Approach::Leaving)?;
            let mut values = stage.settled(&stage.values);
            for (joint, solved) in puppet
                .joints
                .iter()
                .zip(&solved)
                .filter(|(joint, _)| joint.component.id == component.id)
            {
                let HandleKind::Joint(index) = joint.part else { continue };
                if component.id == hips.id {
                    values = stage.moved(&values, joint.part, solved.0);
                }
                if component.limb().is_some_and(|limb| index == limb.segment_count()) {
                    values = stage.turned_to(&values, index, joint.now.1);
                } else if !component.is_layered() {
                    values = stage.turned_to(&values, index, solved.1);
                }
            }
            self.release_if_moved(&stage, frame, &values)?;
            self.write_key(&stage, frame, &values, Sides::Ik, ease)?;
        }
        self.replant(hips, &planted, &puppet, frame)
    }

    /// A component holds its outermost keys. So on a side where it has none, it is keyed as it stands
    /// where the dragged limb next is, and the pull goes no further in time than the drag does.
    fn fence(
        &mut self,
        component: &Component,
        frame: u32,
        reaches: &[(&Component, DVec3)],
    ) -> Result<(), EditError> {
        for (dragged, _) in reaches {
            let neighbours = |one: &Component| {
                self.tracks.get(&one.id).map_or([None; 2], |track| track.neighbours(frame))
            };
            let open_sides = neighbours(dragged)
                .into_iter()
                .zip(neighbours(component))
                .filter(|(_, own)| own.is_none());
            for keyed in open_sides.filter_map(|(keyed, _)| keyed) {
                let stage = self.stage(component, keyed, Approach::Leaving)?;
                self.write_key(&stage, keyed, &stage.settled(&stage.values), Sides::Both, None)?;
            }
        }
        Ok(())
    }

    fn puppet<'a>(&self, parts: &[&'a Component], frame: u32) -> Result<Puppet<'a>, EditError> {
        let figure = self.rig.figure();
        let mut joints: Vec<PuppetJoint<'a>> = Vec::new();
        for &component in parts {
            let stage = self.stage(component, frame, Approach::Leaving)?;
            let joint_on = |bone| {
                joints.iter().rposition(|joint| {
                    joint.component.bones().get(index_of(joint.part)) == Some(&bone)
                })
            };
            let top = component.carrier.unwrap_or(component.bones()[0]);
            let mut parent =
                std::iter::once(top).chain(figure.skeleton.ancestors(top)).find_map(joint_on);
            for (handle, now) in component.handles().iter().zip(stage.places(&stage.values)) {
                let tip =
                    component.limb().and_then(|limb| Some((limb.joints.last()?.bone, limb.tip?)));
                let position = match (handle.part, handle.bone(), tip) {
                    (HandleKind::Joint(_), Some(bone), _) => figure.position(bone),
                    (HandleKind::Tip, _, Some((bone, tip))) => {
                        figure.rest(bone).matrix.transform_point3(tip)
                    }
                    _ => continue,
                };
                let rest = (position, handle.rest_rotation.as_dquat());
                joints.push(PuppetJoint { component, part: handle.part, parent, rest, now });
                parent = Some(joints.len() - 1);
            }
        }
        Ok(Puppet { origin: joints.first().map_or(DVec3::ZERO, |hips| hips.now.0), joints })
    }

    /// The body solver stops near its goals, and a straight leg cannot make up the rest. The hips do.
    fn replant(
        &mut self,
        hips: &Component,
        planted: &[&Component],
        puppet: &Puppet<'_>,
        frame: u32,
    ) -> Result<(), EditError> {
        for _ in 0..24 {
            let mut worst = DVec3::ZERO;
            for component in planted {
                let stage = self.stage(component, frame, Approach::Leaving)?;
                let miss = puppet.end_of(component).1.now.0
                    - stage.place(&stage.values, component.end_handle().part).0;
                let is_off =
                    miss.length() > 1e-5 * component.size && stage.overreach(&stage.values) > 0.0;
                worst = if is_off && miss.length() > worst.length() { miss } else { worst };
            }
            if worst == DVec3::ZERO {
                break;
            }
            let (stage, part) = (self.stage(hips, frame, Approach::Leaving)?, HandleKind::Joint(0));
            let values = stage.moved(
                &stage.settled(&stage.values),
                part,
                stage.place(&stage.values, part).0 + worst * 1.2,
            );
            self.write_key(&stage, frame, &values, Sides::Ik, None)?;
        }
        Ok(())
    }
}

fn is_planted(component: &Component, values: &ComponentChannels) -> bool {
    let goes_by_goal = component.is_layered() || values.settings[Setting::Path] >= 1.0;
    let is_pinned = values.hold.is_some_and(|hold| hold.to.is_none() && hold.weight >= 1.0);
    is_pinned || (values.space == ResolvedSpace::World && goes_by_goal)
}

fn index_of(part: HandleKind) -> usize {
    if let HandleKind::Joint(index) = part { index } else { usize::MAX }
}

impl<'a> Puppet<'a> {
    fn bones_of(&self, component: &Component) -> Vec<Bone> {
        (0..self.joints.len())
            .filter(|&index| self.joints[index].component.id == component.id)
            .map(Bone::new)
            .collect()
    }

    fn end_of(&self, component: &Component) -> (Bone, &PuppetJoint<'a>) {
        let index =
            self.joints.iter().rposition(|joint| joint.component.id == component.id).unwrap_or(0);
        (Bone::new(index), &self.joints[index])
    }

    fn locals(
        &self,
        place: impl Fn(&PuppetJoint<'a>) -> (DVec3, DQuat),
        origin: DVec3,
    ) -> Vec<Transform> {
        let local = |joint: &PuppetJoint<'a>| {
            let (position, frame) = place(joint);
            let (from, above) = joint
                .parent
                .map_or((origin, DQuat::IDENTITY), |parent| place(&self.joints[parent]));
            Transform::at((above.inverse() * (position - from)).as_vec3())
                .with_rotation((above.inverse() * frame).normalize().as_quat())
        };
        self.joints.iter().map(local).collect()
    }

    /// Each joint's place in the scene, with the body reaching.
    fn solve(
        &self,
        rig: &Rig,
        planted: &[&Component],
        reaches: &[(&Component, DVec3)],
    ) -> Result<Vec<(DVec3, DQuat)>, flexor::Error> {
        let parents: Vec<_> = self.joints.iter().map(|joint| joint.parent).collect();
        let skeleton =
            Skeleton::new(&parents, &self.locals(|joint| joint.rest, self.joints[0].rest.0))?;

        let mut body = Body::builder(&skeleton, Bone::new(0))
            .free_top()
            .all_limits(self.limits(rig, &skeleton)?)
            .lenient_limits()
            .restarts(Restarts::Never)
            .tolerance(2e-5);
        let in_trunk =
            |joint: &PuppetJoint<'_>| joint.component.limb().is_none_or(|limb| limb.is_chain());
        for (index, _) in self.joints.iter().enumerate().filter(|(_, joint)| in_trunk(joint)) {
            body = body.stiffness(Bone::new(index), TRUNK_STIFFNESS);
        }
        let mut goals = Vec::new();
        for component in planted {
            let (bone, end) = self.end_of(component);
            body = body.effector(bone);
            goals.push(Goal::at((end.now.0 - self.origin).as_vec3()));
        }
        for (component, to) in reaches {
            body =
                body.effector(Effector::new(self.end_of(component).0).with_strength(DRAG_STRENGTH));
            goals.push(Goal::at((*to - self.origin).as_vec3()));
        }
        let (body, mut pose) =
            (body.build()?, Pose::from(self.locals(|joint| joint.now, self.origin)));
        body.solve(&mut pose, &goals, &mut body.scratch());
        let model = ModelPose::new(&skeleton, &pose);
        Ok(skeleton
            .bones()
            .map(|bone| {
                (self.origin + model.position(bone).as_dvec3(), model.rotation(bone).as_dquat())
            })
            .collect())
    }

    fn limits(&self, rig: &Rig, skeleton: &Skeleton) -> Result<Vec<(Bone, Limits)>, flexor::Error> {
        let (mut human, mut hinges) =
            (HumanoidLimits::new(skeleton, rig.forward(), rig.up()), Vec::new());
        let firsts = self.joints.iter().skip(1).filter(|joint| joint.part == HandleKind::Joint(0));
        for component in firsts.map(|joint| joint.component) {
            let (bones, name) = (self.bones_of(component), component.name().to_lowercase());
            human = match (component.limb(), &bones[..]) {
                (None, _) => human.clavicle(bones[0]),
                (Some(limb), [joints @ .., _]) if matches!(limb.shape, LimbSolver::Chain(_)) => {
                    human.spine(joints)
                }
                (_, &[top, middle, end]) if name.starts_with("arm") => {
                    human.arm([top, middle, end])
                }
                (_, &[top, middle, end]) if name.starts_with("leg") => {
                    human.leg([top, middle, end])
                }
                (Some(limb), _) => {
                    for (joint, pair) in limb.joints.iter().zip(bones[..bones.len() - 1].windows(2))
                    {
                        let axis = self.joints[pair[0].index()].rest.1.as_quat() * joint.next_hinge;
                        let at_rest = 2.0 * joint.next_bend.atan();
                        let range = (
                            (-at_rest).min(0.0),
                            (DEEPEST_BEND.to_radians() as f32 - at_rest).max(0.0),
                        );
                        hinges.push((pair[1], Limits::hinge(axis, range.0, range.1)));
                    }
                    human
                }
            };
        }
        Ok(human.build()?.into_iter().chain(hinges).collect())
    }
}
