use flexor::{Bone, Vec3};
use flexor_character::Character;

use super::blob::Blob;
use super::figure::{Figure, Paint, Side, middle};

const GINGER: Vec3 = Vec3::new(0.62, 0.25, 0.06);
const SADDLE: Vec3 = Vec3::new(0.36, 0.12, 0.03);
const CREAM: Vec3 = Vec3::new(0.88, 0.80, 0.66);

struct Dog {
    figure: Figure,
    /// What is melted into one skin.
    body: Vec<Blob>,
    coat: Paint,
    dark: Paint,
}

pub(super) fn build() -> Character {
    let (mut figure, root) = Figure::with_root();
    let coat = figure.paint("Coat", [1.0; 3]);
    let dark = figure.paint("Eyes and nose", [0.012, 0.01, 0.01]);
    let trunk = figure.chain(
        root,
        [
            ("Hips", middle(0.52, -0.24)),
            ("Spine", middle(0.53, -0.14)),
            ("Spine1", middle(0.53, -0.02)),
            ("Chest", middle(0.53, 0.1)),
            ("Neck", middle(0.545, 0.23)),
            ("Neck1", middle(0.615, 0.29)),
            ("Head", middle(0.695, 0.335)),
        ],
    );
    let [hips, _, _, chest, _, _, head] = trunk;
    let mut dog = Dog { figure, body: Vec::new(), coat, dark };
    dog.trunk(trunk);
    dog.head(head);
    dog.tail(hips);
    for side in Side::BOTH {
        dog.foreleg(side, chest);
        dog.hind_leg(side, hips);
    }
    dog.figure.fuse(coat, &dog.body, 0.03, 0.0115);
    dog.figure.tint(coat, markings);
    super::springs::with_ears_and_tail(dog.figure.finish("Dog"))
}

impl Dog {
    fn trunk(&mut self, [hips, loin, ribs, chest, neck, nape, head]: [Bone; 7]) {
        let rings = [
            (hips, middle(0.485, -0.25), 0.085),
            (loin, middle(0.49, -0.12), 0.087),
            (ribs, middle(0.462, 0.01), 0.118),
            (chest, middle(0.45, 0.14), 0.134),
            (neck, middle(0.52, 0.235), 0.098),
            (nape, middle(0.615, 0.29), 0.081),
            (head, middle(0.685, 0.335), 0.064),
        ];
        self.body.extend(Blob::tube(&rings).into_iter().map(|blob| blob.scaled(Vec3::X, 0.86)));
        self.body.push(Blob::ball(chest, middle(0.44, 0.235), 0.066));
    }

    fn head(&mut self, head: Bone) {
        let figure = &mut self.figure;
        figure.bone("Head_end", head, middle(0.695, 0.52));
        let [jaw, chin] =
            figure.chain(head, [("Jaw", middle(0.668, 0.385)), ("Jaw_end", middle(0.66, 0.485))]);
        self.body.extend([
            Blob::ball(head, middle(0.714, 0.368), 0.067),
            Blob::cone(head, (middle(0.698, 0.415), 0.037), (middle(0.69, 0.495), 0.024)),
            figure.segment((jaw, 0.03), (chin, 0.012)).scaled(Vec3::X, 1.2),
        ]);
        let nose = Blob::ball(head, middle(0.699, 0.514), 0.014).scaled(Vec3::X, 1.25);
        figure.add(self.dark, nose);
        for side in Side::BOTH {
            self.body.push(Blob::ball(head, side.point(0.036, 0.686, 0.358), 0.041));
            figure.add(self.dark, Blob::ball(head, side.point(0.032, 0.733, 0.4165), 0.0108));
            let bones = [
                ("Ear1", side.point(0.038, 0.758, 0.345)),
                ("Ear2", side.point(0.05, 0.797, 0.346)),
                ("Ear_end", side.point(0.061, 0.836, 0.352)),
            ];
            let [base, fold, tip] =
                figure.chain(head, bones.map(|(stem, at)| (side.name(stem), at)));
            let facing = side.point(0.45, 0.0, 0.9).normalize();
            let ear = [
                figure.segment((base, 0.029), (fold, 0.02)).ending_on(fold),
                figure.segment((fold, 0.02), (tip, 0.006)),
            ];
            figure.fuse(self.coat, &ear.map(|blob| blob.scaled(facing, 0.5)), 0.002, 0.005);
        }
    }

    fn tail(&mut self, hips: Bone) {
        let bones = self.figure.chain(
            hips,
            [
                ("Tail1", middle(0.535, -0.315)),
                ("Tail2", middle(0.555, -0.38)),
                ("Tail3", middle(0.59, -0.44)),
                ("Tail4", middle(0.645, -0.48)),
                ("Tail_end", middle(0.725, -0.49)),
            ],
        );
        let radii = [0.023, 0.028, 0.036, 0.034, 0.01];
        let rings =
            [0, 1, 2, 3, 4].map(|at| (bones[at.min(3)], self.figure.at(bones[at]), radii[at]));
        self.body.extend(Blob::tube(&rings));
    }

    fn foreleg(&mut self, side: Side, chest: Bone) {
        let bones = [
            ("Blade", side.point(0.045, 0.545, 0.16)),
            ("UpperArm", side.point(0.068, 0.43, 0.235)),
            ("Forearm", side.point(0.078, 0.305, 0.155)),
            ("Pastern", side.point(0.074, 0.115, 0.17)),
            ("ForePaw", side.point(0.074, 0.035, 0.192)),
            ("ForePaw_end", side.point(0.074, 0.018, 0.245)),
        ];
        let [blade, upper, lower, pastern, paw, _] =
            self.figure.chain(chest, bones.map(|(stem, at)| (side.name(stem), at)));
        self.taper([blade, upper, lower, pastern, paw], [0.034, 0.04, 0.033, 0.02, 0.02]);
        self.paw(paw);
    }

    fn hind_leg(&mut self, side: Side, hips: Bone) {
        let bones = [
            ("Thigh", side.point(0.058, 0.475, -0.265)),
            ("Shin", side.point(0.08, 0.31, -0.195)),
            ("Hock", side.point(0.08, 0.165, -0.33)),
            ("HindPaw", side.point(0.08, 0.035, -0.312)),
            ("HindPaw_end", side.point(0.08, 0.018, -0.259)),
        ];
        let [thigh, shin, hock, paw, _] =
            self.figure.chain(hips, bones.map(|(stem, at)| (side.name(stem), at)));
        let haunch = (side.point(0.058, 0.455, -0.255), 0.082);
        let stifle = (side.point(0.08, 0.32, -0.215), 0.048);
        self.body.push(Blob::cone(thigh, haunch, stifle).scaled(Vec3::X, 0.62));
        let calf = Blob::cone(shin, stifle, (self.figure.at(hock), 0.022));
        self.body.push(calf.scaled(Vec3::X, 0.7));
        self.taper([hock, paw], [0.02, 0.019]);
        self.paw(paw);
    }

    fn paw(&mut self, paw: Bone) {
        let ground = self.figure.at(paw).with_y(0.0);
        let pad = (ground + middle(0.023, 0.006), 0.022);
        let toes = (ground + middle(0.02, 0.034), 0.02);
        self.body.push(Blob::cone(paw, pad, toes).scaled(Vec3::X, 1.3));
    }

    /// A cone from each bone to the next. They are melted, so the weights blend at each joint.
    fn taper<const N: usize>(&mut self, bones: [Bone; N], radii: [f32; N]) {
        let joint = |at: usize| (bones[at], radii[at]);
        self.body.extend((1..N).map(|at| self.figure.segment(joint(at - 1), joint(at))));
    }
}

/// A ginger coat, darker along the back, with cream socks, belly, bib, muzzle and tail tip.
fn markings(at: Vec3, normal: Vec3) -> Vec3 {
    let ramp = |value: f32, from: f32, to: f32| {
        let t = ((value - from) / (to - from)).clamp(0.0, 1.0);
        t * t * (3.0 - 2.0 * t)
    };
    let central = ramp(at.x.abs(), 0.058, 0.04);
    let socks = ramp(at.y, 0.15, 0.11);
    let belly = ramp(normal.y, -0.45, -0.75) * ramp(at.z, -0.25, -0.18) * central;
    let bib = ramp(normal.z - normal.y, 0.65, 0.9) * ramp(at.z, 0.2, 0.25) * ramp(at.y, 0.7, 0.68);
    let muzzle = ramp(at.z, 0.36, 0.39) * ramp(at.y, 0.712, 0.696);
    let tail_tip = ramp(at.z, -0.4, -0.42) * ramp(at.y, 0.655, 0.68);
    let inner_ear =
        ramp(at.y, 0.772, 0.78) * ramp(normal.z + normal.x * at.x.signum() * 0.5, 0.95, 1.08);
    let marks = [socks, belly, bib * central, muzzle, tail_tip, inner_ear];
    let saddle = ramp(normal.y, 0.35, 0.95) * ramp(at.y, 0.5, 0.55) * ramp(at.z, 0.3, 0.15);
    GINGER.lerp(SADDLE, saddle).lerp(CREAM, marks.into_iter().fold(0.0, f32::max))
}
