//! Takes, evaluated on every frame, since glTF has no Euler curves, layers, pivots or cycles.

use std::collections::BTreeSet;
use std::sync::Arc;

use flexor::{Bone, Clip, Curve, Interpolation, Keyable, Skeleton, Track, Transform, Vec3};
use flexor_character::{Character, visibility_curve};

use super::blend_shapes::{NodeChannel, shape_weights};
use super::load::PARSED;
use super::steps::Steps;
use super::{bone, transform};
use crate::ReadOptions;
use crate::error::{Error, Result};
use crate::limits::{self, Allowance};
use crate::morphs::{MorphCurves, compact, name_and_animate};

/// The most samples for each frame, where a capture has keys between the scene's frames.
const MOST_SUBFRAMES: f64 = 16.0;

/// ufbx's `IGNORE_SCALE_HELPER | IGNORE_COMPONENTWISE_SCALE`, which its Rust type will not give as bits.
const WITHOUT_HELPERS: u32 = 0x1 | 0x2;

/// What a take may animate besides transforms.
#[derive(Clone, Copy)]
pub(super) struct Animated<'a> {
    pub(super) channels: &'a [NodeChannel<'a>],
    /// The nodes whose visibility counts.
    pub(super) switchable: &'a BTreeSet<Bone>,
}

/// Gives the character its clips, and names its morphs.
pub(super) fn read(
    scene: &ufbx::Scene,
    character: &mut Character,
    animated: Animated<'_>,
    options: &ReadOptions,
) -> Result<()> {
    let skeleton = &character.skeleton;
    let (keys, count) = (Allowance::keys(), scene.anim_stacks.len() as f32);
    let read = |(index, take): (usize, &ufbx::AnimStack)| {
        let report =
            |part: f32| options.report(PARSED + (1.0 - PARSED) * (index as f32 + part) / count);
        let clip = clip(scene, take, skeleton, animated, &keys, report);
        clip.map_err(|error| error.at(format!("take `{}`", take.element.name)))
    };
    let takes = (&scene.anim_stacks).into_iter().enumerate();
    let (clips, morph_curves) = takes.map(read).collect::<Result<_>>()?;
    character.clips = clips;
    name_and_animate(character, morph_curves);
    Ok(())
}

fn clip(
    scene: &ufbx::Scene,
    take: &ufbx::AnimStack,
    skeleton: &Skeleton,
    animated: Animated<'_>,
    keys: &Allowance,
    report: impl Fn(f32),
) -> Result<(Clip, MorphCurves)> {
    let rate = Some(scene.settings.frames_per_second)
        .filter(|rate| (1.0..=1e4).contains(rate))
        .unwrap_or(30.0);
    let (begin, seconds) = span(take);
    let step = 1.0 / (rate * subframes(take, rate));
    let samples = ((seconds / step - 1e-3).ceil() as usize).saturating_add(1);
    let nodes = moving_nodes(scene, take, skeleton);
    limits::check(samples, limits::FRAMES, "frames")?;
    keys.spend(samples.saturating_mul(nodes.len().max(1)))?;
    let time = |sample: usize| if sample + 1 == samples { seconds } else { sample as f64 * step };
    let times: Arc<[f32]> = (0..samples).map(|sample| time(sample) as f32).collect();
    let changing = curves(take).filter(|keys| keys.iter().any(|key| key.value != keys[0].value));
    let first_key = changing.map(|keys| keys[0].time - begin).reduce(f64::min).unwrap_or(0.0);
    let waited = ((first_key / step + 1e-3) as usize).min(samples - 1);
    let times = SampleTimes { from_first_key: times[waited..].into(), all: times };
    let steps = Steps::of(take, begin, rate, keys)?;
    let mut tracks = Vec::new();
    for (done, node) in nodes.iter().enumerate() {
        report(done as f32 / nodes.len() as f32);
        let locals: Vec<Transform> =
            (0..samples).map(|sample| local_at(take, node, begin + time(sample))).collect();
        let sampled = SampledNode { take, node, times: &times, locals: &locals, steps: &steps };
        let blame = |error: Error| error.at(format!("node `{}`", skeleton.name(bone(node))));
        let mut track = Track::new(bone(node));
        track.translation =
            sampled.curve("Lcl Translation", |local| local.translation).map_err(blame)?;
        track.rotation = sampled.curve("Lcl Rotation", |local| local.rotation).map_err(blame)?;
        track.scale = sampled.curve("Lcl Scaling", |local| local.scale).map_err(blame)?;
        if track.key_times().next().is_some() {
            tracks.push(track);
        }
    }
    let in_file: Vec<f64> = (0..samples).map(|sample| begin + time(sample)).collect();
    let sampler =
        PropertySampler { take, in_file: &in_file, times: &times.all, steps: &steps, keys };
    let clip =
        Clip::new(&*take.element.name, tracks).lasting(seconds as f32).with_frame_rate(rate as f32);
    let visible = sampler.visibility(scene, skeleton, animated.switchable)?;
    Ok((clip.with_named_curves(visible), sampler.morph_curves(animated.channels)?))
}

/// Evaluates what a take animates besides transforms.
struct PropertySampler<'a> {
    take: &'a ufbx::AnimStack,
    /// The time of each sample in the file, and in the clip.
    in_file: &'a [f64],
    times: &'a Arc<[f32]>,
    steps: &'a Steps<'a>,
    keys: &'a Allowance,
}

impl PropertySampler<'_> {
    /// The `typed_id` of each element of this kind whose property of this name has a curve.
    fn animating(&self, kind: ufbx::ElementType, name: &str) -> BTreeSet<u32> {
        let all = self.take.layers.iter().flat_map(|layer| layer.anim_props.iter());
        let own =
            all.filter(|property| property.element.type_ == kind && property.prop_name == name);
        own.map(|property| property.element.typed_id).collect()
    }

    fn morph_curves(&self, channels: &[NodeChannel<'_>]) -> Result<MorphCurves> {
        let animated = self.animating(ufbx::ElementType::BlendChannel, "DeformPercent");
        let mut curves = MorphCurves::new();
        for &NodeChannel { channel, first_morph } in channels {
            if !animated.contains(&channel.element.typed_id) {
                continue;
            }
            self.keys.spend(self.times.len().saturating_mul(channel.keyframes.len()))?;
            let mut by_shape = vec![Vec::new(); channel.keyframes.len()];
            let weights_at = |time: f64| {
                shape_weights(channel, channel.evaluate_blend_weight(&self.take.anim, time))
            };
            for &time in self.in_file {
                let weights = weights_at(time);
                by_shape.iter_mut().zip(weights).for_each(|(values, weight)| values.push(weight));
            }
            for (shape, values) in by_shape.into_iter().enumerate() {
                let at = |time| weights_at(time)[shape];
                let property = (&channel.element, "DeformPercent");
                let curve = self.steps.curve(property, (self.times, &values), at).transpose();
                let curve = curve.unwrap_or_else(|| {
                    Ok(Curve::new(Interpolation::Linear, self.times.clone(), values)?)
                });
                let place = || format!("blend shape `{}`", channel.element.name);
                curves.insert(
                    first_morph + shape,
                    compact(curve.map_err(|error| error.at(place()))?),
                );
            }
        }
        Ok(curves)
    }

    /// A named curve for each node that is ever otherwise than at rest.
    fn visibility(
        &self,
        scene: &ufbx::Scene,
        skeleton: &Skeleton,
        switchable: &BTreeSet<Bone>,
    ) -> Result<Vec<(String, Curve<f32>)>> {
        let animated = self.animating(ufbx::ElementType::Node, "Visibility");
        let nodes = animated.into_iter().map(|node| &scene.nodes[node as usize]);
        let mut curves = Vec::new();
        for node in nodes.filter(|node| switchable.contains(&bone(node))) {
            self.keys.spend(self.times.len())?;
            let at = |&time: &f64| {
                let property =
                    ufbx::evaluate_prop(&self.take.anim, &node.element, "Visibility", time);
                f32::from(property.value_vec4.x > 0.0)
            };
            let values: Vec<f32> = self.in_file.iter().map(at).collect();
            if values.iter().any(|&value| value != f32::from(node.visible)) {
                let curve = Curve::new(Interpolation::Step, self.times.clone(), values)?;
                curves.push((visibility_curve(skeleton, bone(node)), curve));
            }
        }
        Ok(curves)
    }
}

/// A node's transform in its parent. Where scale is not inherited plainly it sits on helper nodes,
/// and is multiplied in here: ufbx's own product is zero if a node leaves its scale unstated.
fn local_at(take: &ufbx::AnimStack, node: &ufbx::Node, time: f64) -> Transform {
    let own = |node: &ufbx::Node| {
        transform(&ufbx::evaluate_transform_flags(&take.anim, node, time, WITHOUT_HELPERS))
    };
    let mut local = own(node);
    let sources =
        std::iter::successors(node.parent.as_deref(), |node| node.inherit_scale_node.as_deref());
    let scales =
        sources.map_while(|source| source.scale_helper.as_deref()).map(|helper| own(helper).scale);
    if node.is_scale_helper {
        local.scale = scales.product();
    } else {
        local.translation *= scales.product::<Vec3>();
    }
    local
}

/// The keys of each of a take's curves.
fn curves(take: &ufbx::AnimStack) -> impl Iterator<Item = &[ufbx::Keyframe]> {
    let values = take.layers.iter().flat_map(|layer| layer.anim_values.iter());
    values.flat_map(|value| value.curves.iter().flatten()).map(|curve| &*curve.keyframes)
}

/// When a take begins and how long it lasts. One that does not say lasts as long as its keys.
fn span(take: &ufbx::AnimStack) -> (f64, f64) {
    if take.time_end > take.time_begin {
        return (take.time_begin, take.time_end - take.time_begin);
    }
    let times = || curves(take).flatten().map(|key| key.time);
    let begin = times().reduce(f64::min).unwrap_or(0.0);
    (begin, times().reduce(f64::max).map_or(0.0, |end| end - begin))
}

fn subframes(take: &ufbx::AnimStack, rate: f64) -> f64 {
    let densest = curves(take).max_by_key(|keys| keys.len()).filter(|keys| keys.len() > 8);
    let keys_per_frame = densest.map_or(1.0, |keys| {
        (keys.len() - 1) as f64 / ((keys[keys.len() - 1].time - keys[0].time) * rate)
    });
    if keys_per_frame > 1.0 { keys_per_frame.round().min(MOST_SUBFRAMES) } else { 1.0 }
}

/// The nodes that have curves, and those whose transforms make up for such a node's scale.
fn moving_nodes<'a>(
    scene: &'a ufbx::Scene,
    take: &ufbx::AnimStack,
    skeleton: &Skeleton,
) -> Vec<&'a ufbx::Node> {
    let mut moves = vec![false; scene.nodes.len()];
    let properties = take.layers.iter().flat_map(|layer| layer.anim_props.iter());
    for property in properties.filter(|property| property.element.type_ == ufbx::ElementType::Node)
    {
        moves[property.element.typed_id as usize] = true;
    }
    for &child in skeleton.order() {
        let passes_on = |parent: usize| {
            let helper = scene.nodes[parent].scale_helper.as_ref();
            helper.is_some_and(|helper| moves[parent] || moves[bone(helper).index()])
        };
        moves[child.index()] |=
            skeleton.parent(child).is_some_and(|parent| passes_on(parent.index()));
    }
    (&scene.nodes).into_iter().filter(|node| moves[bone(node).index()] && !node.is_root).collect()
}

/// The times at which a take is evaluated.
struct SampleTimes {
    all: Arc<[f32]>,
    /// A curve that waits for the take's first key starts there, which shows where a cycle does.
    from_first_key: Arc<[f32]>,
}

/// A node's transform at each of a take's samples.
struct SampledNode<'a> {
    take: &'a ufbx::AnimStack,
    node: &'a ufbx::Node,
    times: &'a SampleTimes,
    locals: &'a [Transform],
    steps: &'a Steps<'a>,
}

impl SampledNode<'_> {
    /// A property that never changes gets one key, or none if it is as the node stores it.
    fn curve<T: Keyable + PartialEq>(
        &self,
        property: &'static str,
        part: fn(&Transform) -> T,
    ) -> Result<Option<Curve<T>>> {
        let Self { take, node, times, locals, steps } = *self;
        let mut values: Vec<T> = locals.iter().map(part).collect();
        let at = |time| part(&local_at(take, node, time));
        if let Some(curve) = steps.curve((&node.element, property), (&times.all, &values), at)? {
            return Ok(Some(curve));
        }
        if values.iter().any(|value| *value != values[0]) {
            let waited = times.all.len() - times.from_first_key.len();
            let waits = values[..=waited].iter().all(|value| *value == values[0]);
            let times = if waits { &times.from_first_key } else { &times.all };
            values.drain(..values.len() - times.len());
            return Ok(Some(Curve::new(Interpolation::Linear, times.clone(), values)?));
        }
        let is_moved = values[0] != part(&transform(&node.local_transform));
        Ok(is_moved
            .then(|| Curve::new(Interpolation::Linear, [0.0], vec![values[0]]))
            .transpose()?)
    }
}
