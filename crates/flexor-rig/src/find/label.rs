//! What a bone's name claims. Nothing here is believed until shape agrees.

use std::collections::{BTreeMap, BTreeSet};

use flexor::{Bone, Skeleton};

use super::words::words;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Side {
    Left,
    Right,
}

impl Side {
    pub(super) const BOTH: [Self; 2] = [Self::Left, Self::Right];

    pub(super) fn other(self) -> Self {
        if self == Self::Left { Self::Right } else { Self::Left }
    }

    /// The name of this side's component: `arm.L`.
    pub(super) fn name(self, stem: &str) -> String {
        format!("{stem}.{}", if self == Self::Left { 'L' } else { 'R' })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Family {
    Arm,
    Leg,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Part {
    #[default]
    Unknown,
    Root,
    Hips,
    Spine,
    Neck,
    Head,
    Tail,
    /// A clavicle, a shoulder blade or half a pelvis.
    Girdle,
    /// "Shoulder" or "hip": the girdle in some rigs, the upper bone in others.
    Socket,
    Upper,
    /// "Arm" or "leg": the upper bone in some rigs, the lower in others.
    Segment,
    Lower,
    /// A hand or a foot.
    End,
    Toe,
    Palm,
    /// With its number from the thumb, where the name says which.
    Finger(Option<usize>),
    Twist,
    /// Hair, cloth, a wing, a prop, a muscle: no part of the rig.
    Extra,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Label {
    pub part: Part,
    pub family: Option<Family>,
    pub side: Option<Side>,
    /// 1 for a foreleg, -1 for a hind leg, else 0.
    pub frontness: f32,
    /// It belongs to a control rig.
    pub control: bool,
    /// It only marks where its parent ends.
    pub tip: bool,
    /// The one bone whose name differs only in side.
    pub twin: Option<Bone>,
}

const ARM: Option<Family> = Some(Family::Arm);
const LEG: Option<Family> = Some(Family::Leg);

/// The first row that has one of a name's words decides.
const PARTS: &[(Part, Option<Family>, &str)] = &[
    (Part::Extra, None, "hair pony ponytail twintail braid bang bangs skirt dress coat cape cloak"),
    (Part::Extra, None, "cloth sleeve ribbon scarf wing wings feather ear horn antler antenna"),
    (Part::Extra, None, "eye jaw tongue breast bust pouch bag backpack weapon sword shield prop"),
    (Part::Extra, None, "slot socket attach hold dummy camera heel pad armor armour rigmesh"),
    (Part::Extra, None, "cor corrective share muscle bicep tricep jiggle sec"),
    (Part::Neck, None, "neck"),
    (Part::Twist, None, "twist roll"),
    (Part::Toe, LEG, "toe toes ball"),
    (Part::Palm, ARM, "palm metacarpal carpal"),
    (Part::Finger(Some(0)), ARM, "thumb"),
    (Part::Finger(Some(1)), ARM, "index pointer"),
    (Part::Finger(Some(3)), ARM, "ring"),
    (Part::Finger(Some(4)), ARM, "little pinky pinkie"),
    (Part::Finger(None), ARM, "finger fingers digit"),
    (Part::Tail, None, "tail"),
    (Part::Girdle, ARM, "clavicle clav collar scapula blade"),
    (Part::End, ARM, "hand wrist"),
    (Part::End, LEG, "foot ankle paw hoof"),
    (Part::Lower, ARM, "elbow radius ulna"),
    (Part::Lower, LEG, "shin calf knee tibia"),
    (Part::Upper, ARM, "humerus shldr"),
    (Part::Upper, LEG, "thigh femur"),
    (Part::Segment, ARM, "arm"),
    (Part::Segment, LEG, "leg"),
    (Part::Socket, ARM, "shoulder"),
    (Part::Head, None, "head skull"),
    (Part::Hips, None, "hips hip pelvis"),
    (Part::Spine, None, "spine chest torso abdomen waist thorax"),
    (Part::Root, None, "root reference master"),
];
const LEFT: &str = "left l lf lft";
const RIGHT: &str = "right r rf rt rgt";
const UPPER: &str = "upper up upr";
const LOWER: &str = "lower low lo lwr fore";
const MIDDLE: &str = "middle mid";
const FRONT: &str = "front fore";
const BACK: &str = "back hind rear";
const CONTROL: &str = "ik fk ctrl ctl control pole target mch org tweak vis wgt effector";
const TIP: &str = "end tip nub leaf site top";

/// A label for each bone.
pub(super) fn labels(skeleton: &Skeleton) -> Vec<Label> {
    let lists = [LEFT, RIGHT, UPPER, LOWER, MIDDLE, FRONT, BACK, CONTROL, TIP];
    let lists = lists.into_iter().chain(PARTS.iter().map(|row| row.2));
    let vocabulary: BTreeSet<&str> = lists.flat_map(|list| list.split(' ')).collect();
    let mut names: Vec<_> =
        skeleton.bones().map(|bone| words(skeleton.given_name(bone), &vocabulary)).collect();
    drop_shared_words(&mut names);
    let mut labels: Vec<_> = names.iter().map(|name| read(name, &vocabulary)).collect();

    pair_twins(&names, &mut labels);
    // Some exporters end every name with a number of its own.
    for name in &mut names {
        name.pop_if(|word| word.chars().all(char::is_numeric));
    }
    pair_twins(&names, &mut labels);
    if twins_agree(skeleton, &labels) { labels } else { vec![Label::default(); labels.len()] }
}

fn pair_twins(names: &[Vec<String>], labels: &mut [Label]) {
    let mut by_stem = BTreeMap::<Vec<&str>, Vec<usize>>::new();
    let single =
        |(bone, _): &(usize, _)| labels[*bone].side.is_some() && labels[*bone].twin.is_none();
    for (bone, name) in names.iter().enumerate().filter(single) {
        let sideless = |word: &&str| !listed(LEFT, word) && !listed(RIGHT, word);
        let stem = name.iter().map(String::as_str).filter(sideless).collect();
        by_stem.entry(stem).or_default().push(bone);
    }
    for bones in by_stem.values() {
        if let [a, b] = bones[..]
            && labels[a].side != labels[b].side
        {
            labels[a].twin = Some(Bone::new(b));
            labels[b].twin = Some(Bone::new(a));
        }
    }
}

/// Twins hang from one bone or from twins. If few do, the names are on the wrong bones.
fn twins_agree(skeleton: &Skeleton, labels: &[Label]) -> bool {
    let twins: Vec<_> =
        skeleton.bones().filter_map(|bone| Some((bone, labels[bone.index()].twin?))).collect();
    let agreeing = twins.iter().filter(|&&(bone, twin)| {
        // An exporter may have put a few nodes between the bones.
        let above = skeleton.ancestors(bone).take(4).find_map(|above| labels[above.index()].twin);
        skeleton.parent(bone) == skeleton.parent(twin)
            || skeleton.ancestors(twin).take(4).any(|other| Some(other) == above)
    });
    agreeing.count() * 2 >= twins.len()
}

/// A word in nearly every name is the character's or the rig's, and says nothing of a bone.
fn drop_shared_words(names: &mut [Vec<String>]) {
    let mut counts = BTreeMap::<String, usize>::new();
    for word in names.iter().flat_map(BTreeSet::from_iter) {
        *counts.entry(word.clone()).or_default() += 1;
    }
    let most = (names.len() * 9 / 10).max(12);
    let sided = |word: &str| listed(LEFT, word) || listed(RIGHT, word);
    let is_limb = |word: &str| PARTS.iter().any(|row| row.1.is_some() && listed(row.2, word));
    for name in names {
        name.retain(|word| counts[word] <= most || sided(word) || is_limb(word));
    }
}

fn listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

fn read(name: &[String], vocabulary: &BTreeSet<&str>) -> Label {
    // That converter's pivot nodes repeat the name of the bone below them.
    if name.iter().any(|word| word == "assimp") {
        return Label::default();
    }
    let known: Vec<_> = name.iter().filter(|word| vocabulary.contains(word.as_str())).collect();
    let has = |list: &str| known.iter().any(|word| listed(list, word));
    let side = match (has(LEFT), has(RIGHT)) {
        (true, false) => Some(Side::Left),
        (false, true) => Some(Side::Right),
        _ => None,
    };
    let (part, family) =
        PARTS.iter().find(|row| has(row.2)).map_or((Part::Unknown, None), |row| (row.0, row.1));
    let (part, family) = match (part, family) {
        (Part::Finger(None) | Part::End | Part::Unknown, ARM | None)
            if has(MIDDLE) && side.is_some() =>
        {
            (Part::Finger(Some(2)), ARM)
        }
        (Part::Segment, _) if has(UPPER) => (Part::Upper, family),
        (Part::Segment, ARM) if has(LOWER) => (Part::Lower, family),
        (Part::Segment, LEG) if has(LOWER) && !has(FRONT) => (Part::Lower, family),
        (Part::Hips, _) if side.is_some() && has("pelvis") => (Part::Girdle, LEG),
        (Part::Hips, _) if side.is_some() => (Part::Socket, LEG),
        other => other,
    };
    let frontness = match family {
        LEG => f32::from(has(FRONT)) - f32::from(has(BACK)),
        _ => 0.0,
    };
    Label { part, family, side, frontness, control: has(CONTROL), tip: has(TIP), twin: None }
}
