//! Which of a shot's faults are new, and how much of a shot is checked.

use flexor::Vec3;
use flexor_document::BakeSettings;
use flexor_rig::{Ease, Edit, Fault, FaultKind, Operation, Shot, added_faults};

use crate::mannequin;

/// A shot with no keys, over a clip in which the left elbow bends between frames 0 and 10.
fn bending(ease: Ease) -> Shot {
    let mut document = mannequin();
    let edits = [
        Edit::new(0, "arm.L", Operation::Key).with_ease(ease),
        Edit::new(10, "arm.L.wrist", Operation::MoveBy(Vec3::new(-0.15, 0.1, 0.1))),
        Edit::new(20, "arm.L", Operation::Key),
    ];
    document.apply_all(&edits).unwrap();
    let mut shot = Shot::new(document.rig().clone());
    shot.set_base(Some(document.bake().unwrap().clip));
    shot
}

#[test]
fn a_fit_is_blamed_only_for_what_its_source_lacks() {
    let [smooth, popping] = [Ease::Smooth, Ease::Step].map(bending);
    let mut fitted = popping.clone();
    fitted.apply(&Edit::new(0, "head", Operation::Key)).unwrap();
    let added = added_faults(&fitted, 1, Some(&smooth), 20);
    let [Fault { kind: FaultKind::Pop, frame: Some(10), .. }] = added.by_fit[..] else {
        panic!("{added:?}")
    };
    assert_eq!(added.by_keys, []);
    assert_eq!(added_faults(&fitted, 1, Some(&popping), 20).by_fit, []);
}

#[test]
fn a_shot_that_is_too_long_to_check_still_bakes_at_a_low_rate_and_says_so() {
    let mut document = mannequin();
    document.apply(&Edit::new(3_000_000, "head", Operation::Key)).unwrap();
    assert!(document.try_check().unwrap_err().cause().contains("frames times bones"));
    document.set_bake_settings(BakeSettings::default().with_fps(0.01)).unwrap();
    let warnings = document.bake().unwrap().warnings;
    assert!(warnings[0].starts_with("no faults were looked for"), "{warnings:?}");
}
