use flexor::{Bone, Vec3};
use flexor_character::Character;

use super::blob::Blob;
use super::figure::{Figure, Paint, Side, middle};

/// How far the arms hang below the horizontal.
const ARM_DROP_DEGREES: f32 = 48.0;

struct Mannequin {
    figure: Figure,
    shell: Paint,
    joint: Paint,
    hair: Paint,
}

/// Directions at a wrist: along the hand, out of its back, and toward its thumb.
#[derive(Clone, Copy)]
struct HandAxes {
    along: Vec3,
    back: Vec3,
    thumb: Vec3,
}

pub(super) fn build() -> Character {
    let (mut figure, root) = Figure::with_root();
    let shell = figure.paint("Shell", [0.80, 0.72, 0.60]);
    let joint = figure.paint("Joints", [0.035, 0.09, 0.12]);
    let hair = figure.paint("Hair", [0.62, 0.15, 0.045]);
    let trunk = figure.chain(
        root,
        [
            ("Hips", middle(0.97, -0.005)),
            ("Spine", middle(1.06, -0.005)),
            ("Spine1", middle(1.17, -0.005)),
            ("Chest", middle(1.29, -0.01)),
            ("Neck", middle(1.465, -0.025)),
            ("Head", middle(1.565, -0.01)),
        ],
    );
    let [hips, _, _, chest, _, head] = trunk;
    let mut mannequin = Mannequin { figure, shell, joint, hair };
    mannequin.head(head);
    let clavicles = Side::BOTH.map(|side| mannequin.arm(side, chest));
    for side in Side::BOTH {
        mannequin.leg(side, hips);
    }
    mannequin.torso(trunk, clavicles);
    super::springs::with_ponytail(mannequin.figure.finish("Mannequin"))
}

impl Mannequin {
    fn torso(&mut self, trunk: [Bone; 6], clavicles: [Bone; 2]) {
        let [hips, spine, ribs, chest, neck, head] = trunk;
        let mut cage = vec![
            Blob::cone(ribs, (middle(1.2, 0.003), 0.089), (middle(1.325, 0.003), 0.11))
                .scaled(Vec3::X, 1.3)
                .ending_on(chest),
        ];
        let mut pelvis = vec![
            Blob::cone(hips, (middle(0.985, -0.003), 0.088), (middle(0.895, -0.003), 0.045))
                .scaled(Vec3::X, 1.25),
        ];
        for (side, clavicle) in Side::BOTH.into_iter().zip(clavicles) {
            let shoulder = (side.point(0.13, 1.405, -0.018), 0.048);
            let nape = (side.point(0.012, 1.43, -0.027), 0.056);
            cage.push(Blob::cone(chest, nape, shoulder).ending_on(clavicle));
            let breast = side.point(0.058, 1.335, 0.05);
            cage.push(Blob::ball(chest, breast, 0.07).scaled(Vec3::Z, 0.8));
            let flank = (side.point(0.055, 1.24, -0.015), 0.05);
            cage.push(
                Blob::cone(ribs, flank, (side.point(0.095, 1.35, -0.025), 0.06)).ending_on(chest),
            );
            let crest = (side.point(0.072, 0.985, -0.003), 0.06);
            pelvis.push(Blob::cone(hips, crest, (side.point(0.042, 0.945, -0.03), 0.068)));
        }
        self.figure.fuse(self.shell, &cage, 0.05, 0.016);
        self.figure.fuse(self.shell, &pelvis, 0.04, 0.014);

        let waist = (middle(1.1, 0.002), 0.074);
        let belly = [
            Blob::cone(hips, (middle(1.0, -0.003), 0.078), waist).ending_on(spine),
            Blob::cone(spine, waist, (middle(1.2, 0.003), 0.08)).ending_on(ribs),
        ];
        self.figure.fuse(self.joint, &belly.map(|blob| blob.scaled(Vec3::X, 1.3)), 0.005, 0.016);
        self.figure.add(self.joint, self.figure.segment((neck, 0.046), (head, 0.041)));
    }

    fn head(&mut self, head: Bone) {
        let figure = &mut self.figure;
        figure.bone("Head_end", head, middle(1.75, 0.0));
        let skull = [
            Blob::ball(head, middle(1.648, 0.003), 0.092).scaled(Vec3::X, 0.86),
            Blob::cone(head, (middle(1.615, 0.018), 0.075), (middle(1.556, 0.048), 0.038))
                .scaled(Vec3::X, 0.92),
            Blob::cone(head, (middle(1.62, 0.088), 0.003), (middle(1.598, 0.095), 0.008)),
        ];
        figure.fuse(self.shell, &skull, 0.02, 0.008);
        let mut cap = vec![Blob::ball(head, middle(1.653, -0.013), 0.097).scaled(Vec3::X, 0.9)];
        for side in Side::BOTH {
            let eye = Blob::ball(head, side.point(0.032, 1.628, 0.0855), 0.009);
            figure.add(self.joint, eye.scaled(Vec3::Y, 1.35).scaled(Vec3::Z, 0.7));
            let parting = (side.point(0.014, 1.703, 0.05), 0.034);
            cap.push(Blob::cone(head, parting, (side.point(0.062, 1.645, 0.016), 0.024)));
        }
        figure.fuse(self.hair, &cap, 0.015, 0.009);

        let tail = figure.chain(
            head,
            [
                ("Ponytail1", middle(1.7, -0.095)),
                ("Ponytail2", middle(1.69, -0.155)),
                ("Ponytail3", middle(1.62, -0.185)),
                ("Ponytail4", middle(1.54, -0.185)),
                ("Ponytail_end", middle(1.45, -0.17)),
            ],
        );
        let radii = [0.016, 0.03, 0.036, 0.027, 0.007];
        let locks = Blob::tube(
            &[0, 1, 2, 3, 4].map(|at| (tail[at.min(3)], figure.at(tail[at]), radii[at])),
        );
        figure.fuse(self.hair, &locks, 0.012, 0.008);
        let band = Blob::ball(head, middle(1.7, -0.104), 0.025).scaled(Vec3::Z, 0.5);
        figure.add(self.joint, band);
    }

    /// Returns the clavicle.
    fn arm(&mut self, side: Side, chest: Bone) -> Bone {
        let (sin, cos) = ARM_DROP_DEGREES.to_radians().sin_cos();
        let (down, back) = (side.point(cos, -sin, 0.0), side.point(sin, cos, 0.0));
        let along = (down + Vec3::Z * 0.16).normalize();
        let shoulder = side.point(0.182, 1.405, -0.018);
        let elbow = shoulder + (down - Vec3::Z * 0.04).normalize() * 0.285;
        let wrist = elbow + along * 0.25;
        let bones = [
            ("Clavicle", side.point(0.03, 1.425, -0.005)),
            ("UpperArm", shoulder),
            ("Forearm", elbow),
            ("Hand", wrist),
        ];
        let [clavicle, upper, lower, hand] =
            self.figure.chain(chest, bones.map(|(stem, at)| (side.name(stem), at)));
        let upper_twist =
            self.figure.bone(side.name("UpperArmTwist"), upper, shoulder.lerp(elbow, 0.3));
        let lower_twist =
            self.figure.bone(side.name("ForearmTwist"), lower, elbow.lerp(wrist, 0.75));

        let profile = [(0.2, 0.043), (0.45, 0.043), (0.84, 0.032)];
        self.muscle([upper_twist, upper], [shoulder, elbow], profile, (back, 0.94));
        let profile = [(0.16, 0.033), (0.33, 0.038), (0.88, 0.024)];
        self.muscle([lower, lower_twist], [elbow, wrist], profile, (back, 0.86));
        for (bone, radius) in [(upper, 0.048), (lower, 0.032), (hand, 0.021)] {
            self.ball_joint(bone, radius);
        }
        let thumb = Vec3::Z.reject_from(along).normalize();
        self.hand(side, hand, HandAxes { along, back, thumb });
        clavicle
    }

    fn hand(&mut self, side: Side, hand: Bone, axes: HandAxes) {
        let wrist = self.figure.at(hand);
        let place = |along: f32, across: f32, back: f32| {
            wrist + axes.along * along + axes.thumb * across + axes.back * back
        };
        let mut palm = Vec::new();
        let fingers = [
            ("Index", 0.094, 0.029, 0.076),
            ("Middle", 0.097, 0.009, 0.083),
            ("Ring", 0.093, -0.011, 0.077),
            ("Little", 0.085, -0.029, 0.061),
        ];
        for (stem, along, across, length) in fingers {
            let knuckle = place(along, across, 0.002);
            let heel = (place(0.026, across * 0.45, 0.0), 0.015);
            palm.push(Blob::cone(hand, heel, (knuckle - axes.along * 0.01, 0.0105)));
            let pointing = (axes.along + axes.thumb * across * 3.0).normalize();
            self.finger((side, stem), hand, knuckle, pointing * length, -axes.back);
        }
        self.figure.fuse(self.shell, &palm, 0.012, 0.006);
        let pointing = (axes.along * 0.72 + axes.thumb * 0.62 - axes.back * 0.25).normalize();
        let curl = (-axes.back - axes.thumb).reject_from(pointing).normalize();
        self.finger((side, "Thumb"), hand, place(0.028, 0.018, -0.006), pointing * 0.09, curl);
    }

    /// Three slightly curled bones that together are as long as `reach`.
    fn finger(&mut self, name: (Side, &str), hand: Bone, knuckle: Vec3, reach: Vec3, curl: Vec3) {
        let (side, stem) = name;
        let base_radius = if stem == "Thumb" { 0.0125 } else { 0.0092 };
        let radii = [base_radius, base_radius * 0.5 + 0.0042, 0.008, 0.0072];
        let mut bone = self.figure.bone(side.name(&format!("{stem}1")), hand, knuckle);
        for (index, (next, share)) in
            [("2", 0.44), ("3", 0.31), ("_end", 0.25)].into_iter().enumerate()
        {
            let (sin, cos) = (0.08 + 0.12 * index as f32).sin_cos();
            let place = self.figure.at(bone) + (reach * cos + curl * reach.length() * sin) * share;
            let next = self.figure.bone(side.name(&format!("{stem}{next}")), bone, place);
            let phalanx = self.figure.segment((bone, radii[index]), (next, radii[index + 1]));
            self.figure.add(self.shell, phalanx);
            bone = next;
        }
    }

    fn leg(&mut self, side: Side, hips: Bone) {
        let hip = side.point(0.088, 0.915, 0.0);
        let knee = side.point(0.098, 0.5, 0.016);
        let ankle = side.point(0.105, 0.085, -0.018);
        let bones = [
            ("Thigh", hip),
            ("Shin", knee),
            ("Foot", ankle),
            ("Toes", side.point(0.11, 0.024, 0.11)),
            ("Toes_end", side.point(0.11, 0.02, 0.175)),
        ];
        let [thigh, shin, foot, toes, _] =
            self.figure.chain(hips, bones.map(|(stem, at)| (side.name(stem), at)));
        let twist = self.figure.bone(side.name("ThighTwist"), thigh, hip.lerp(knee, 0.3));
        let profile = [(0.17, 0.071), (0.38, 0.071), (0.86, 0.048)];
        self.muscle([twist, thigh], [hip, knee], profile, (Vec3::Z, 1.06));
        let profile = [(0.13, 0.045), (0.32, 0.052), (0.9, 0.028)];
        self.muscle([shin, shin], [knee, ankle], profile, (Vec3::Z, 1.08));
        for (bone, radius) in [(thigh, 0.062), (shin, 0.046), (foot, 0.03)] {
            self.ball_joint(bone, radius);
        }

        let ball = |out: f32| (side.point(0.11 + out, 0.022, 0.092), 0.0205);
        let heel = (side.point(0.105, 0.034, -0.036), 0.032);
        let instep = (side.point(0.105, 0.05, 0.005), 0.031);
        let sole = [(heel, ball(-0.02)), (heel, ball(0.02)), (instep, ball(0.0))];
        let sole = sole.map(|(from, to)| Blob::cone(foot, from, to));
        self.figure.fuse(self.shell, &sole, 0.012, 0.009);
        let cap = (side.point(0.11, 0.02, 0.128), 0.02);
        let cap = Blob::cone(toes, cap, (side.point(0.107, 0.016, 0.158), 0.016));
        self.figure.add(self.shell, cap.scaled(Vec3::X, 2.0));
        let hinge = |out: f32| (side.point(0.11 + out, 0.021, 0.11), 0.018);
        self.figure.add(self.joint, Blob::cone(toes, hinge(-0.02), hinge(0.02)));
    }

    /// A limb's segment, with three radii at fractions of its length. The first bone carries its
    /// start and the second its end.
    fn muscle(
        &mut self,
        bones: [Bone; 2],
        [from, to]: [Vec3; 2],
        profile: [(f32, f32); 3],
        (axis, factor): (Vec3, f32),
    ) {
        let carriers = [bones[0], bones[0], bones[1]];
        let rings = [0, 1, 2].map(|at| (carriers[at], from.lerp(to, profile[at].0), profile[at].1));
        let blobs: Vec<_> =
            Blob::tube(&rings).into_iter().map(|blob| blob.scaled(axis, factor)).collect();
        self.figure.fuse(self.shell, &blobs, 0.001, profile[1].1 * 0.36);
    }

    fn ball_joint(&mut self, bone: Bone, radius: f32) {
        self.figure.add(self.joint, Blob::ball(bone, self.figure.at(bone), radius));
    }
}
