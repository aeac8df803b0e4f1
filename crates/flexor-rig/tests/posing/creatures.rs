//! Figures that are not built like a person or a dog. A bone named `…End` marks a tip for the tests
//! to measure, and is no joint of any component.

use flexor_rig::Kind;

use super::fixture::{Plan, skeleton};

fn with_trunk(rows: &[(&str, &str, [f32; 3])]) -> Plan {
    let mut plan = Plan::new(skeleton(rows));
    plan.add("root", Kind::Bone, &["Root"], |_, _| {});
    plan.add("hips", Kind::Bone, &["Hips"], |_, _| {});
    plan
}

/// Eight arched legs with no foot bones. The front and back pairs have two segments of 0.5, and the
/// others three. Its body is at a height of 0.2, and every foot is 0.8 from its hip, on the floor.
pub(crate) fn spider() -> Plan {
    let mut rows = vec![
        ("Root".to_owned(), String::new(), [0.0; 3]),
        ("Hips".to_owned(), "Root".to_owned(), [0.0, 0.2, 0.0]),
    ];
    let mut legs = Vec::new();
    for (number, degrees) in (1..).zip([50.0_f32, 15.0, -15.0, -50.0]) {
        let (ahead, aside) = degrees.to_radians().sin_cos();
        let arch: &[[f32; 2]] = match number {
            1 | 4 => &[[0.1, 0.2], [0.5623, 0.3905], [0.8746, 0.0]],
            _ => &[[0.1, 0.2], [0.35, 0.5], [0.7, 0.4], [0.8746, 0.0]],
        };
        let mut bones = vec!["Hips".to_owned()];
        for (index, &[out, up]) in arch.iter().enumerate() {
            let joint =
                if index + 1 == arch.len() { "End".to_owned() } else { format!("_{index}") };
            bones.push(format!("Leg{number}{joint}.{{}}"));
            rows.push((
                bones[index + 1].clone(),
                bones[index].clone(),
                [out * aside, up, out * ahead],
            ));
        }
        legs.push((number, bones[1..arch.len()].to_vec(), [0.8746 * aside, 0.0, 0.8746 * ahead]));
    }
    let rows: Vec<_> =
        rows.iter().map(|(name, parent, at)| (&name[..], &parent[..], *at)).collect();
    let mut plan = with_trunk(&rows);
    for (number, bones, tip) in legs {
        let bones: Vec<&str> = bones.iter().map(String::as_str).collect();
        let kind = if bones.len() == 2 { Kind::Limb } else { Kind::Fold };
        plan.add(&format!("leg{number}.{{}}"), kind, &bones, |leg, side| {
            leg.tip = (kind == Kind::Fold).then(|| on_side(side, tip));
        });
    }
    plan
}

fn on_side(side: &str, [x, y, z]: [f32; 3]) -> [f32; 3] {
    [if side == "L" { x } else { -x }, y, z]
}

/// Arms and legs of one bone, each 0.5 long and hanging straight down.
pub(crate) fn blocks() -> Plan {
    let mut plan = with_trunk(&[
        ("Root", "", [0.0; 3]),
        ("Hips", "Root", [0.0, 0.55, 0.0]),
        ("Leg.{}", "Hips", [0.1, 0.5, 0.0]),
        ("LegEnd.{}", "Leg.{}", [0.1, 0.0, 0.0]),
        ("Arm.{}", "Hips", [0.3, 1.0, 0.0]),
        ("ArmEnd.{}", "Arm.{}", [0.3, 0.5, 0.0]),
    ]);
    plan.add("leg.{}", Kind::Limb, &["Leg.{}"], |_, _| {});
    plan.add("arm.{}", Kind::Limb, &["Arm.{}"], |_, _| {});
    plan
}

pub(crate) const WING: [&str; 6] =
    ["Wing1.L", "Wing2.L", "Wing3.L", "Wing4.L", "Wing5.L", "WingEnd.L"];

/// Wings of five segments of 0.2, spread straight out from a height of 1, and legs of 0.5 and 0.5
/// with no foot bone.
pub(crate) fn bird() -> Plan {
    let mut plan = with_trunk(&[
        ("Root", "", [0.0; 3]),
        ("Hips", "Root", [0.0, 0.85, 0.0]),
        ("Wing1.{}", "Hips", [0.1, 1.0, 0.0]),
        ("Wing2.{}", "Wing1.{}", [0.3, 1.0, 0.0]),
        ("Wing3.{}", "Wing2.{}", [0.5, 1.0, 0.0]),
        ("Wing4.{}", "Wing3.{}", [0.7, 1.0, 0.0]),
        ("Wing5.{}", "Wing4.{}", [0.9, 1.0, 0.0]),
        ("WingEnd.{}", "Wing5.{}", [1.1, 1.0, 0.0]),
        ("Thigh.{}", "Hips", [0.1, 0.8, 0.0]),
        ("Shin.{}", "Thigh.{}", [0.1, 0.4, 0.3]),
        ("ShinEnd.{}", "Shin.{}", [0.1, 0.0, 0.0]),
    ]);
    let wing = ["Wing1.{}", "Wing2.{}", "Wing3.{}", "Wing4.{}", "Wing5.{}"];
    plan.add("wing.{}", Kind::Fold, &wing, |wing, side| {
        wing.tip = Some(on_side(side, [1.1, 1.0, 0.0]))
    });
    plan.add("leg.{}", Kind::Limb, &["Thigh.{}", "Shin.{}"], |_, _| {});
    plan
}

/// A head, and behind it a straight tail of 20 segments of 0.1. It has no hips.
pub(crate) fn snake() -> Plan {
    let names: Vec<String> = (0..=20).map(|index| format!("Tail{index}")).collect();
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    let mut rows = vec![("Root", "", [0.0; 3]), ("Head", "Root", [0.0, 0.05, 0.1])];
    for (index, name) in names.iter().enumerate() {
        let parent = index.checked_sub(1).map_or("Root", |above| names[above]);
        rows.push((name, parent, [0.0, 0.05, -0.1 * index as f32]));
    }
    let mut plan = Plan::new(skeleton(&rows));
    plan.add("root", Kind::Bone, &["Root"], |_, _| {});
    plan.add("head", Kind::Aim, &["Head"], |_, _| {});
    plan.add("tail", Kind::Chain, &names[..20], |tail, _| tail.tip = Some([0.0, 0.05, -2.0]));
    plan
}

/// One figure, with its bones hung from one another, or else `is_scattered` as an exported control
/// rig has them.
pub(crate) fn control_rig(is_scattered: bool) -> Plan {
    let or = |usual, elsewhere| if is_scattered { elsewhere } else { usual };
    let mut plan = with_trunk(&[
        ("Root", "", [0.0; 3]),
        ("Hips", "Root", [0.0, 1.05, 0.0]),
        ("Spine", "Hips", [0.0, 1.15, 0.01]),
        ("Waist", or("Spine", "Root"), [0.0, 1.3, 0.05]),
        ("Chest", or("Waist", "Root"), [0.0, 1.45, 0.02]),
        ("Clavicle.{}", "Chest", [0.05, 1.5, 0.0]),
        ("UpperArm.{}", or("Clavicle.{}", "Root"), [0.2, 1.5, 0.0]),
        ("Forearm.{}", or("UpperArm.{}", "Root"), [0.5, 1.5, -0.1]),
        ("ForearmTwist.{}", "Forearm.{}", [0.65, 1.5, -0.05]),
        ("Hand.{}", "ForearmTwist.{}", [0.8, 1.5, 0.0]),
        ("Index.{}", or("Hand.{}", "Root"), [0.9, 1.5, 0.0]),
        ("IndexEnd.{}", "Index.{}", [1.0, 1.5, 0.0]),
        ("Thigh.{}", "Hips", [0.1, 1.0, 0.0]),
        ("Shin.{}", or("Thigh.{}", "Root"), [0.1, 0.7, 0.2]),
        ("Calf.{}", or("Shin.{}", "Thigh.{}"), [0.1, 0.55, 0.0]),
        ("Hock.{}", or("Shin.{}", "Root"), [0.1, 0.4, -0.1]),
        ("Foot.{}", or("Hock.{}", "Thigh.{}"), [0.1, 0.1, 0.0]),
        ("Toes.{}", "Foot.{}", [0.1, 0.0, 0.15]),
    ]);
    let carried_by = |carrier: &'static str| {
        move |one: &mut flexor_rig::ComponentDescription, side: &str| {
            one.carried_by = is_scattered.then(|| carrier.replace("{}", side));
        }
    };
    plan.add("spine", Kind::Chain, &["Spine", "Waist", "Chest"], |spine, _| {
        spine.tip = Some([0.0, 1.6, 0.0]);
    });
    plan.add("clavicle.{}", Kind::Bone, &["Clavicle.{}"], |_, _| {});
    plan.add("arm.{}", Kind::Limb, &["UpperArm.{}", "Forearm.{}", "Hand.{}"], |arm, side| {
        arm.twist_bones = Some(vec![format!("ForearmTwist.{side}")]);
        carried_by("Clavicle.{}")(arm, side);
    });
    plan.add("index.{}", Kind::Chain, &["Index.{}"], carried_by("Hand.{}"));
    plan.add("leg.{}", Kind::Fold, &["Thigh.{}", "Shin.{}", "Hock.{}", "Foot.{}"], |leg, side| {
        leg.ball = Some(format!("Toes.{side}"));
    });
    plan.add("calf.{}", Kind::Bone, &["Calf.{}"], carried_by("Shin.{}"));
    plan.add("toes.{}", Kind::Bone, &["Toes.{}"], |_, _| {});
    plan
}
