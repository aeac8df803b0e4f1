//! IK keys, straight in-betweens and arcs, measured in the written file against plain geometry.

use std::path::Path;

use flexor::{Quat, Vec3};
use serde_json::Value;

use crate::harness::{Folder, Played, assert_near, point, shared, validator_errors};

const BIPED: [&str; 4] = ["arm.L", "arm.R", "leg.L", "leg.R"];
const QUADRUPED: [&str; 4] = ["fore.L", "fore.R", "hind.L", "hind.R"];
const TURN_DEGREES: f32 = 40.0;

/// A limb that goes straight from `from` to `to` over frames 0 to 10, then swings about `axis` until 20.
struct Route {
    component: String,
    bones: Vec<String>,
    handles: [String; 2],
    lengths: Vec<f32>,
    start: Vec3,
    from: Vec3,
    to: Vec3,
    axis: Vec3,
}

impl Route {
    fn new(report: &Value, component: &str) -> Self {
        let found = &report["components"][component];
        let bones: Vec<String> = serde_json::from_value(found["bones"].clone()).unwrap();
        let all = report["bones"].as_array().unwrap();
        let rest = |name: &String| {
            point(&all.iter().find(|bone| bone["name"] == **name).unwrap()["position"])
        };
        let joints: Vec<Vec3> = bones.iter().map(rest).collect();
        let lengths: Vec<f32> = joints.windows(2).map(|pair| pair[0].distance(pair[1])).collect();
        let (start, length) = (joints[0], lengths.iter().sum::<f32>());
        let (along, forward) =
            ((joints[joints.len() - 1] - start).normalize(), point(&report["forward"]));
        let aside = along.cross(forward);
        let reach = |direction: Vec3, share: f32| start + direction.normalize() * length * share;
        Self {
            component: component.to_owned(),
            handles: [0, bones.len() - 1]
                .map(|joint| found["handles"][joint].as_str().unwrap().into()),
            from: reach(along + 0.2 * forward - 0.2 * aside, 0.93),
            to: reach(along + 0.8 * forward + 0.3 * aside, 0.75),
            axis: (aside + 0.4 * forward + 0.2 * along).normalize(),
            bones,
            lengths,
            start,
        }
    }

    fn script(&self, ease: &str) -> String {
        let Self { component, handles: [upper, end], from, to, axis, .. } = self;
        let edits = [
            (0, component, "set = { path = 1 }".to_owned()),
            (0, end, format!("move_to = {from}")),
            (10, end, format!("move_to = {to}")),
            (10, component, "set = { path = 0 }".to_owned()),
            (20, upper, format!("rotate_by = {{ axis = {axis}, degrees = {TURN_DEGREES} }}")),
        ];
        let entry = |(frame, on, does)| {
            format!("[[edit]]\nframe = {frame}\non = '{on}'\n{does}\nease = '{ease}'\n")
        };
        edits.map(entry).concat()
    }

    /// The point that is a share `t` along the line, or for a later frame along the arc.
    fn expected(&self, frame: usize, t: f32, centre: Vec3) -> Vec3 {
        let turn = Quat::from_axis_angle(self.axis, (t * TURN_DEGREES).to_radians());
        if frame < 10 { self.from.lerp(self.to, t) } else { centre + turn * (self.to - centre) }
    }

    /// The share at which [`expected`](Self::expected) is nearest to `end`.
    fn share(&self, frame: usize, end: Vec3, centre: Vec3) -> f32 {
        if frame < 10 {
            return (end - self.from).dot(self.to - self.from)
                / self.to.distance_squared(self.from);
        }
        let [a, b] = [self.to, end].map(|at| (at - centre).reject_from_normalized(self.axis));
        a.cross(b).dot(self.axis).atan2(a.dot(b)).to_degrees() / TURN_DEGREES
    }

    fn check(&self, played: &Played, ease: &str, input: &str) {
        let tolerance = 1e-4 * self.lengths.iter().sum::<f32>();
        // A foreleg's first joint rides on its shoulder blade, which follows a reach.
        let has_blade = self.component.starts_with("fore");
        let centre = if has_blade { played.at(&self.bones[0], 10) } else { self.start };
        for frame in 0..=20 {
            let what = format!("{input}, {} at frame {frame}, {ease}", self.component);
            let joints: Vec<Vec3> = self.bones.iter().map(|bone| played.at(bone, frame)).collect();
            let end = joints[joints.len() - 1];
            let even = (if frame < 10 { frame } else { frame - 10 }) as f32 / 10.0;
            let t = if ease == "linear" || frame % 5 == 0 {
                even
            } else {
                self.share(frame, end, centre)
            };
            assert!((t - even).abs() < 0.2, "{what}: it is {t} of the way");
            assert_near(end, self.expected(frame, t, centre), tolerance, &what);
            if frame >= 10 || !has_blade {
                assert_near(joints[0], centre, tolerance, &what);
            }
            for (pair, length) in joints.windows(2).zip(&self.lengths) {
                assert!(
                    (pair[0].distance(pair[1]) - length).abs() <= tolerance,
                    "{what}: a length"
                );
            }
        }
    }
}

/// Leaves the last result in the folder as `out.glb`.
fn check_routes(
    folder: &Folder,
    input: &str,
    limbs: [&str; 4],
    play: fn(&Path, f32) -> Played,
) -> Vec<Route> {
    let report = folder.inspect(&[input]);
    let routes = limbs.map(|limb| Route::new(&report, limb));
    for ease in ["linear", "smooth"] {
        folder.write(
            "routes.toml",
            routes.iter().map(|route| route.script(ease)).collect::<String>(),
        );
        let said = folder.ok(&["bake", input, "--edits", "routes.toml", "-o", "out.glb"]);
        assert!(!said.contains("routes.toml"), "{input}: {said}");
        let played = play(&folder.path("out.glb"), 30.0);
        assert_eq!(played.frames.len(), 21);
        routes.iter().for_each(|route| route.check(&played, ease, input));
    }
    routes.into()
}

#[test]
fn the_built_in_characters_follow_lines_and_arcs() {
    check_routes(&Folder::new(), "demo:mannequin", BIPED, Played::by_flexor);
    check_routes(&Folder::new(), "demo:dog", QUADRUPED, Played::by_flexor);
}

/// Every glTF and VRM file for which chains.json lists these limbs.
fn check_real_characters(limbs: [&str; 4], at_least: usize) {
    let chains: Value =
        serde_json::from_slice(&std::fs::read(shared("chains.json")).unwrap()).unwrap();
    let is_gltf = |file: &str| file.starts_with("gltf/") || file.starts_with("vrm/");
    let all = chains.as_object().unwrap().iter();
    let chosen: Vec<_> =
        all.filter(|(file, known)| is_gltf(file) && known[limbs[0]].is_array()).collect();
    assert!(chosen.len() >= at_least, "only {} characters", chosen.len());
    for (file, known) in chosen {
        let (folder, input) = (Folder::new(), shared(file));
        for route in check_routes(&folder, &input, limbs, Played::by_three_js) {
            assert_eq!(known[&route.component], serde_json::json!(route.bones), "{file}");
        }
        let before = validator_errors(Path::new(&input));
        let mut after = validator_errors(&folder.path("out.glb"));
        after.retain(|error| !before.contains(error));
        assert_eq!(after, [""; 0], "{file}");
    }
}

#[test]
#[ignore = "needs ../shared/characters and the npm packages of .ci/node"]
fn real_bipeds_follow_lines_and_arcs_in_three_js() {
    check_real_characters(BIPED, 9);
}

#[test]
#[ignore = "needs ../shared/characters and the npm packages of .ci/node"]
fn real_quadrupeds_follow_lines_and_arcs_in_three_js() {
    check_real_characters(QUADRUPED, 3);
}

#[test]
#[ignore = "needs ../shared/characters and the npm packages of .ci/node"]
fn real_quadrupeds_straighten_toward_a_goal_out_of_reach() {
    for file in ["gltf/horse-animations.glb", "gltf/fox-animations.glb", "gltf/Fox.glb"] {
        let (folder, input) = (Folder::new(), shared(file));
        let report = folder.inspect(&[&input]);
        let routes = QUADRUPED.map(|leg| Route::new(&report, leg));
        let stretch = |route: &Route| {
            let far = route.start.lerp(route.from, 1.5);
            format!("[[edit]]\nframe = 0\non = '{}'\nmove_to = {far}\n", route.handles[1])
        };
        folder.write("far.toml", routes.iter().map(stretch).collect::<String>());
        let said = folder.ok(&["bake", &input, "--edits", "far.toml", "-o", "out.glb"]);
        assert_eq!(said.matches("out of reach").count(), 4, "{said}");
        let played = Played::by_three_js(&folder.path("out.glb"), 30.0);
        for joints in routes.iter().flat_map(|route| route.bones.windows(3)) {
            let [a, b, c] = [0, 1, 2].map(|joint| played.at(&joints[joint], 0));
            let bend = (b - a).cross(c - b).length().atan2((b - a).dot(c - b)).to_degrees();
            assert!(bend < 0.2, "{file}: {} is bent by {bend} degrees", joints[1]);
        }
    }
}
