//! What sways on the built-in figures. Nothing has gravity, so a figure at rest keeps its shape.

use flexor::spring::{Collider, JointSettings, SpringChain, SpringJoint};
use flexor::{Skeleton, Vec3};
use flexor_character::Character;

pub(super) fn with_ponytail(mut mannequin: Character) -> Character {
    let skeleton = &mannequin.skeleton;
    let on = |name, from: [f32; 3], to: [f32; 3], radius| {
        skeleton.find(name).map(|bone| Collider::capsule(bone, from, to, radius))
    };
    let body = [
        skeleton.find("Head").map(|head| Collider::sphere(head, [0.0, 0.09, 0.0], 0.09)),
        on("Neck", [0.0; 3], [0.0, 0.1, 0.015], 0.045),
        on("Chest", [-0.07, 0.06, 0.0], [0.07, 0.06, 0.0], 0.1),
    ];
    let group = mannequin.springs.add_collider_group(body.into_iter().flatten());
    let hair = JointSettings::default().with_drag(0.25).with_hit_radius(0.025);
    let ponytail = chain(skeleton, "Ponytail1", hair, &[2.5, 0.8, 0.5, 0.4]);
    mannequin.springs.chains.push(ponytail.with_name("Ponytail").with_collider_groups([group]));
    mannequin
}

pub(super) fn with_ears_and_tail(mut dog: Character) -> Character {
    let (skeleton, fur) =
        (&dog.skeleton, JointSettings::default().with_drag(0.2).with_hit_radius(0.01));
    let ball = |name, center: Vec3, radius| {
        skeleton.find(name).map(|bone| Collider::sphere(bone, center, radius))
    };
    let skull = dog.springs.add_collider_group(ball("Head", Vec3::new(0.0, 0.017, 0.033), 0.063));
    let rump = dog.springs.add_collider_group(ball("Hips", Vec3::new(0.0, -0.035, -0.01), 0.082));
    for side in ["L", "R"] {
        let ear = chain(skeleton, &format!("Ear1.{side}"), fur, &[1.6, 0.8]);
        dog.springs.chains.push(ear.with_name(format!("Ear.{side}")).with_collider_groups([skull]));
    }
    let tail = chain(skeleton, "Tail1", fur, &[2.0, 1.5, 1.2, 1.0]);
    dog.springs.chains.push(tail.with_name("Tail").with_collider_groups([rump]));
    dog
}

/// The bone with this name and those below it, with a stiffness for each but the last.
fn chain(
    skeleton: &Skeleton,
    top: &str,
    settings: JointSettings,
    stiffness: &[f32],
) -> SpringChain {
    let bones = skeleton.find(top).map_or(&[][..], |top| skeleton.subtree(top));
    let joints = bones.iter().zip(stiffness.iter().chain([&0.0]));
    let mut chain = SpringChain::default();
    chain.joints.extend(
        joints
            .map(|(&bone, &stiffness)| SpringJoint::new(bone, settings.with_stiffness(stiffness))),
    );
    chain
}
