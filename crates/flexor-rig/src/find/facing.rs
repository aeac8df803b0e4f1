//! Which way a figure faces, and so which side is its left.

use flexor::{ModelPose, Vec3};

use super::body::{Body, Limb, Role};
use super::label::{Part, Side};
use super::tree::{Tree, best, mean};
use crate::Character;

/// Evidence of facing beyond this overrules the sides that names give. Only feet supply so much.
const CONVINCING: f32 = 1.6;

/// The nearest scene axis if that is within so many degrees, else the direction itself.
pub(super) fn snapped(direction: Vec3, degrees: f32) -> Vec3 {
    let axes = [Vec3::Y, Vec3::Z, Vec3::X, Vec3::NEG_Y, Vec3::NEG_Z, Vec3::NEG_X];
    let nearest = best(axes, |axis| axis.dot(direction));
    nearest.filter(|axis| axis.dot(direction) >= degrees.to_radians().cos()).unwrap_or(direction)
}

/// Settles `up`, `forward` and the limbs' sides. With `sides_given`, the sides stay as they are.
/// Returns whether the names had left and right the wrong way round.
pub(super) fn orient(
    body: &mut Body,
    tree: &Tree,
    (character, model): (&Character, &ModelPose),
    sides_given: bool,
) -> bool {
    let Some(left) = square_up(body, tree) else { return false };
    let ahead = left.cross(body.up);
    let shape = if body.is_quadruped() {
        2.0 * CONVINCING * ahead.dot(body.forward).signum()
    } else {
        anatomy_along(body, tree, ahead) + soles_along(body, tree, (character, model), ahead)
    };
    // A mirroring parent turns the left hand into a right one, but it is still called the left.
    let hips = body.limbs.first().and_then(|limb| character.skeleton.parent(limb.top));
    let handedness = hips.map_or(1.0, |hips| model[hips].matrix3.determinant().signum());
    let names = if sides_given { 1.0 } else { named_sides(body, tree) };

    let facing =
        (shape + CONVINCING * names * handedness + 0.05 * ahead.z + 0.01 * ahead.x).signum();
    body.forward = ahead * facing + Vec3::ZERO;
    let misnamed = !sides_given && names * facing < 0.0 && handedness > 0.0;
    let keep = if names != 0.0 && !misnamed { names } else { facing * handedness };
    if keep < 0.0 {
        body.limbs.iter_mut().for_each(|limb| limb.side = limb.side.other());
    }
    misnamed
}

/// Refines `up`, and returns the direction of the limbs now called left, at right angles to it.
fn square_up(body: &mut Body, tree: &Tree) -> Option<Vec3> {
    let pairs: Vec<[&Limb; 2]> = body
        .roles()
        .into_iter()
        .filter_map(|role| Some([body.limb(role, Side::Left)?, body.limb(role, Side::Right)?]))
        .collect();
    let across = |[left, right]: &[&Limb; 2], joint: fn(&Limb) -> flexor::Bone| {
        tree[joint(left)].at - tree[joint(right)].at
    };
    let left = mean(pairs.iter().map(|pair| across(pair, Limb::upper).normalize_or_zero()))?
        .try_normalize()?;
    let symmetric = pairs
        .iter()
        .all(|pair| across(pair, Limb::end).reject_from(left).length() < 0.02 * tree.scale);

    let [legs, arms] = body.roles();
    let feet = mean(body.of(legs).map(|leg| tree[leg.end()].at));
    let mut up = body.up;
    if let (None, Some(arm), Some(shoulders)) = (feet, body.limbs.first(), body.between(tree, arms))
    {
        let hips = tree.links.ancestors(arm.top).find(|&bone| tree[bone].label.part == Part::Hips);
        up = hips.map_or(up, |hips| (shoulders - tree[hips].at).normalize_or(up));
    }
    // In a stride the legs lean, but the line from the feet to the shoulders hardly does.
    if let (Role::Leg, Some(feet), Some(shoulders)) = (legs, feet, body.between(tree, arms)) {
        let line = (shoulders - feet).normalize_or(up);
        let on_axis = up.abs().max_element() == 1.0;
        if line.y > up.y || (!on_axis && line.dot(up) > 0.85) {
            up = line;
        }
    }
    let unsnapped = up;
    up = snapped(up, if up.y > 0.75 { 42.0 } else { 25.0 });
    // A symmetric pose shows its plane exactly; any other only roughly.
    if symmetric && up.dot(left).abs() > 0.03 {
        up = unsnapped.reject_from(left).try_normalize()?;
    }
    body.up = up;
    let left = snapped(left.reject_from(up).try_normalize()?, if symmetric { 2.0 } else { 25.0 });
    left.reject_from(up).try_normalize()
}

/// 1 if the names agree with the limbs' sides, -1 if they are the other way round, else 0.
fn named_sides(body: &Body, tree: &Tree) -> f32 {
    let votes = body.limbs.iter().flat_map(|limb| {
        limb.joints.iter().map(|&joint| match tree[joint].label.side {
            Some(side) if side == limb.side => 1.0,
            Some(_) => -1.0,
            None => 0.0,
        })
    });
    let (sum, count) = votes.fold((0.0_f32, 0.0), |(sum, count), vote| (sum + vote, count + 1.0));
    if sum.abs() > 0.6 * count { sum.signum() } else { 0.0 }
}

/// Toes point forward, knees bend forward, elbows back, and thumbs are in front.
fn anatomy_along(body: &Body, tree: &Tree, ahead: Vec3) -> f32 {
    let evidence = body.limbs.iter().map(|limb| {
        let [upper, middle, end] =
            [limb.upper(), limb.joints[1], limb.end()].map(|bone| tree[bone].at);
        let length = tree.length(&limb.joints);
        let bulge =
            (middle - upper).reject_from((end - upper).normalize_or(Vec3::Y)).dot(ahead) / length;
        let bend = (bulge * 10.0).clamp(-0.3, 0.3);
        if limb.role == Role::Leg {
            let foot = (tree[limb.tip].at - end).reject_from((end - middle).normalize_or(Vec3::Y));
            bend + (foot.dot(ahead) / length * 12.0).clamp(-1.0, 1.0)
        } else {
            let thumb = tree
                .links
                .subtree(limb.end())
                .iter()
                .rfind(|&&bone| tree[bone].label.part == Part::Finger(Some(0)));
            let thumb = thumb
                .filter(|_| body.named)
                .map_or(0.0, |&thumb| (tree[thumb].at - end).dot(ahead).signum());
            0.1 * thumb - 0.5 * bend
        }
    });
    evidence.filter(|evidence| evidence.is_finite()).sum()
}

/// Where there are no toe bones, a foot's skin still lies mostly ahead of its ankle.
fn soles_along(
    body: &Body,
    tree: &Tree,
    (character, model): (&Character, &ModelPose),
    ahead: Vec3,
) -> f32 {
    let Some(ankles) = mean(body.of(Role::Leg).map(|leg| tree[leg.end()].at)) else { return 0.0 };
    if body.of(Role::Leg).all(|leg| leg.toes.is_some()) {
        return 0.0;
    }
    let points = character.meshes.iter().flat_map(|mesh| character.posed_positions(mesh, model));
    let near = points.map(|point| point - ankles).filter(|offset| {
        offset.dot(body.up) < 0.02 * tree.scale && offset.length() < 0.6 * tree.scale
    });
    mean(near).map_or(0.0, |centre| (centre.dot(ahead) / tree.scale * 20.0).clamp(-1.0, 1.0))
}
