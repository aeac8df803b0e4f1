//! What a bone's name claims. Nothing here is believed until shape agrees.

use std::collections::{BTreeMap, BTreeSet};

use flexor::anatomy::Side;
use flexor::{Bone, Skeleton};

use super::words::words;

/// Which kind of limb a name's words are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LimbFamily {
    Arm,
    Leg,
    Wing,
    Fin,
}

/// What a name says that its bone is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum NamedPart {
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
    /// A thigh or an upper arm.
    Upper,
    /// "Arm" or "leg": the upper bone in some rigs, the lower in others.
    Segment,
    /// A shin or a forearm.
    Lower,
    /// A hand or a foot.
    End,
    Toe,
    Palm,
    /// With its number from the thumb, where the name says which.
    Finger(Option<usize>),
    Twist,
    /// Any bone of a wing or a fin.
    Vane,
    /// Hair, cloth, a feather, a prop, a muscle: no part of the rig.
    Extra,
}

impl NamedPart {
    pub(super) const THUMB: Self = Self::Finger(Some(0));

    pub(super) fn is_finger(self) -> bool {
        matches!(self, Self::Finger(_))
    }
}

/// All that one bone's name says.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct BoneLabel {
    pub part: NamedPart,
    pub family: Option<LimbFamily>,
    pub side: Option<Side>,
    /// 1 for a foreleg, -1 for a hind leg, else 0.
    pub frontness: f32,
    /// It belongs to a control rig.
    pub is_control: bool,
    /// It only marks where its parent ends.
    pub is_marker: bool,
    /// It is called a foot, which "ankle" need not mean in a leg with a hock.
    pub is_foot: bool,
    /// It is an eye, a jaw or the like, which shows where the front is.
    pub is_facial: bool,
    /// The one bone whose name differs only in side.
    pub twin: Option<Bone>,
}

impl BoneLabel {
    pub(super) fn is_of_head(&self) -> bool {
        self.part == NamedPart::Head || self.is_facial
    }
}

const ARM: Option<LimbFamily> = Some(LimbFamily::Arm);
const LEG: Option<LimbFamily> = Some(LimbFamily::Leg);
const WING: Option<LimbFamily> = Some(LimbFamily::Wing);
const FIN: Option<LimbFamily> = Some(LimbFamily::Fin);

/// Words, apart by spaces, that each name one part.
struct PartWords {
    part: NamedPart,
    family: Option<LimbFamily>,
    words: &'static str,
}

const fn row(part: NamedPart, family: Option<LimbFamily>, words: &'static str) -> PartWords {
    PartWords { part, family, words }
}

/// The first row that has one of a name's words decides.
const PARTS: &[PartWords] = {
    use NamedPart::{
        End, Extra, Finger, Girdle, Head, Hips, Lower, Neck, Palm, Root, Segment, Socket, Spine,
        Tail, Toe, Twist, Upper, Vane,
    };
    &[
        row(
            Extra,
            None,
            "hair pony ponytail twintail braid bang bangs skirt dress coat cape cloak",
        ),
        row(Extra, None, "cloth sleeve ribbon scarf feather feathers ear horn antler antenna"),
        row(Extra, None, "tentacle feeler whisker mandible fang pedipalp palp"),
        row(Extra, None, "eye jaw tongue breast bust pouch bag backpack weapon sword shield prop"),
        row(Extra, None, "slot socket attach hold dummy camera heel pad armor armour rigmesh"),
        row(Vane, WING, "wing wings"),
        row(Extra, None, "cor corrective share muscle bicep tricep jiggle sec"),
        row(Vane, FIN, "fin fins flipper"),
        row(Neck, None, "neck"),
        row(Twist, None, "twist roll"),
        row(Toe, LEG, "toe toes ball"),
        row(Palm, ARM, "palm metacarpal carpal"),
        row(Finger(Some(0)), ARM, "thumb"),
        row(Finger(Some(1)), ARM, "index pointer"),
        row(Finger(Some(3)), ARM, "ring"),
        row(Finger(Some(4)), ARM, "little pinky pinkie"),
        row(Finger(None), ARM, "finger fingers digit"),
        row(Tail, None, "tail"),
        row(Girdle, ARM, "clavicle clav collar scapula blade"),
        row(End, ARM, "hand wrist fist"),
        row(End, LEG, "foot feet ankle paw hoof tarsus"),
        row(Lower, ARM, "elbow radius ulna"),
        row(Lower, LEG, "shin calf knee tibia"),
        row(Upper, ARM, "humerus shldr"),
        row(Upper, LEG, "thigh femur"),
        row(Segment, ARM, "arm"),
        row(Segment, LEG, "leg hock cannon"),
        row(Socket, ARM, "shoulder"),
        row(Head, None, "head skull"),
        row(Hips, None, "hips hip pelvis"),
        row(Spine, None, "spine chest torso abdomen waist thorax"),
        row(Root, None, "root reference master neutral"),
    ]
};

const LEFT: &str = "left l lf lft";
const RIGHT: &str = "right r rf rt rgt";
const UPPER: &str = "upper up upr";
const LOWER: &str = "lower low lo lwr fore";
const MIDDLE: &str = "middle mid";
const FRONT: &str = "front fore forward";
const BACK: &str = "back hind rear backward";
const CONTROL: &str = "ik fk ctrl ctl control pole target mch org tweak vis wgt effector";
/// These say nothing, but may be run together with a word that does.
const FILLER: &str = "def bone joint jnt bip bn";
const FACIAL: &str = "eye eyes jaw mouth tongue nose snout beak fang fangs mandible antenna pincer";
const MARKER: &str = "end tip nub leaf site top";

/// A label for each bone. They are all blank if the names are plainly on the wrong bones.
pub(super) fn label_bones(skeleton: &Skeleton) -> Vec<BoneLabel> {
    let vocabulary = vocabulary();
    let mut names: Vec<_> =
        skeleton.bones().map(|bone| words(skeleton.given_name(bone), &vocabulary)).collect();
    drop_shared_words(&mut names);
    let mut labels: Vec<_> = names.iter().map(|name| read_label(name, &vocabulary)).collect();

    pair_twins(&names, &mut labels);
    // Some exporters end every name with a number of its own.
    for name in &mut names {
        name.pop_if(|word| word.chars().all(char::is_numeric));
    }
    pair_twins(&names, &mut labels);
    if twins_agree(skeleton, &labels) { labels } else { vec![BoneLabel::default(); labels.len()] }
}

fn vocabulary() -> BTreeSet<&'static str> {
    let lists = [LEFT, RIGHT, UPPER, LOWER, MIDDLE, FRONT, BACK, CONTROL, MARKER, FILLER, FACIAL];
    let lists = lists.into_iter().chain(PARTS.iter().map(|row| row.words));
    lists.flat_map(|list| list.split(' ')).collect()
}

/// What a chain that starts with a bone of this name is called: `Ear_01.L` gives `ear`.
pub(super) fn chain_stem(name: &str) -> String {
    let mut words = words(name, &BTreeSet::new());
    let is_filler = |word: &str| is_listed(FILLER, word) || word.len() < 2;
    words.retain(|word| {
        !is_side_word(word) && !is_filler(word) && word.chars().all(char::is_alphabetic)
    });
    words.join("_")
}

fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

fn is_side_word(word: &str) -> bool {
    is_listed(LEFT, word) || is_listed(RIGHT, word)
}

/// Pairs each two bones, of those with no twin yet, whose names differ only in side.
fn pair_twins(names: &[Vec<String>], labels: &mut [BoneLabel]) {
    let mut by_stem = BTreeMap::<Vec<&str>, Vec<usize>>::new();
    for (bone, name) in names.iter().enumerate() {
        if labels[bone].side.is_some() && labels[bone].twin.is_none() {
            let stem = name.iter().map(String::as_str).filter(|word| !is_side_word(word));
            by_stem.entry(stem.collect()).or_default().push(bone);
        }
    }
    for bones in by_stem.values() {
        if let [one, other] = bones[..]
            && labels[one].side != labels[other].side
        {
            labels[one].twin = Some(Bone::new(other));
            labels[other].twin = Some(Bone::new(one));
        }
    }
}

/// Twins hang from one bone or from twins, or start like branches. If fewer than half do, the names are on the wrong bones.
fn twins_agree(skeleton: &Skeleton, labels: &[BoneLabel]) -> bool {
    let twin_of = |bone: Bone| labels[bone.index()].twin;
    let mut twin_count = 0;
    let mut agreeing = 0;
    for bone in skeleton.bones() {
        let Some(twin) = twin_of(bone) else { continue };
        // An exporter may have put a few nodes between the bones.
        let twin_above = skeleton.ancestors(bone).take(4).find_map(twin_of);
        let [own, other] = [bone, twin].map(|bone| skeleton.ancestors(bone).take(64).count());
        let are_alike =
            own == other && skeleton.subtree(bone).len() == skeleton.subtree(twin).len();
        let agrees = skeleton.parent(bone) == skeleton.parent(twin)
            || are_alike
            || skeleton.ancestors(twin).take(4).any(|above| Some(above) == twin_above);
        twin_count += 1;
        agreeing += usize::from(agrees);
    }
    agreeing * 2 >= twin_count
}

/// A word in nearly every name that has a side is the character's or the rig's, and says nothing of a
/// bone. Meshes and cameras seldom have a side, so they do not count.
fn drop_shared_words(names: &mut [Vec<String>]) {
    let mut counts = BTreeMap::<String, usize>::new();
    let sided = || names.iter().filter(|name| name.iter().any(|word| is_side_word(word)));
    let counted: Vec<_> =
        if sided().count() > 12 { sided().collect() } else { names.iter().collect() };
    for word in counted.iter().flat_map(|&name| BTreeSet::from_iter(name)) {
        *counts.entry(word.clone()).or_default() += 1;
    }
    let most = (counted.len() * 9 / 10).max(12);
    let is_limb_word =
        |word: &str| PARTS.iter().any(|row| row.family.is_some() && is_listed(row.words, word));
    for name in names {
        let is_rare = |word: &String| counts.get(word).is_none_or(|&count| count <= most);
        name.retain(|word| is_rare(word) || is_side_word(word) || is_limb_word(word));
    }
}

fn read_label(name: &[String], vocabulary: &BTreeSet<&str>) -> BoneLabel {
    // Assimp's pivot nodes repeat the name of the bone below them.
    if name.iter().any(|word| word == "assimp") {
        return BoneLabel::default();
    }
    let known: Vec<_> = name.iter().filter(|word| vocabulary.contains(word.as_str())).collect();
    let has = |list: &str| known.iter().any(|word| is_listed(list, word));
    // The last decides, since the first letter of `RLeg.L` stands for rear.
    let side = known.iter().rfind(|word| is_side_word(word));
    let side = side.map(|word| if is_listed(LEFT, word) { Side::Left } else { Side::Right });
    let row = PARTS.iter().find(|row| has(row.words));
    let mut part = row.map_or(NamedPart::Unknown, |row| row.part);
    let mut family = row.and_then(|row| row.family);

    // Other words can change what the main one means.
    match part {
        NamedPart::Finger(None) | NamedPart::End | NamedPart::Unknown
            if family != LEG && has(MIDDLE) && side.is_some() =>
        {
            part = NamedPart::Finger(Some(2));
            family = ARM;
        }
        NamedPart::Neck if has("head") => part = NamedPart::Head,
        // A tail fin or a dorsal one is no limb.
        NamedPart::Vane if side.is_none() && has("tail") => {
            part = NamedPart::Tail;
            family = None;
        }
        NamedPart::Segment if has("pelvis") => part = NamedPart::Girdle,
        NamedPart::Segment if family == LEG && has("shoulder") => part = NamedPart::Socket,
        NamedPart::Segment if has(UPPER) => part = NamedPart::Upper,
        // A forearm is a lower bone, but a foreleg is not.
        NamedPart::Segment if has(LOWER) && (family == ARM || !has(FRONT)) => {
            part = NamedPart::Lower
        }
        NamedPart::Hips if side.is_some() => {
            part = if has("pelvis") { NamedPart::Girdle } else { NamedPart::Socket };
            family = LEG;
        }
        _ => {}
    }
    let may_be_leg = family == LEG || (part == NamedPart::Unknown && side.is_some());
    let frontness = if may_be_leg { f32::from(has(FRONT)) - f32::from(has(BACK)) } else { 0.0 };
    let is_control = has(CONTROL);
    let is_marker = has(MARKER);
    let is_foot = has("foot feet paw hoof");
    let is_facial = has(FACIAL);
    BoneLabel {
        part,
        family,
        side,
        frontness,
        is_control,
        is_marker,
        is_foot,
        is_facial,
        twin: None,
    }
}
