//! The pack that a game loads. Its clips go by their indices.

use flexor::pack::{Animation, Event, Pack};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::batch::{FlatArray, PoseArray, row_major, sampled};
use crate::convert::{FloatTriple, MatrixRows, finite, invalid, rows};
use crate::motion::{PyBaked, PyClip};
use crate::move_set::PyBakedSet;
use crate::skeleton::{PyPose, PySkeleton};

#[pyclass(name = "Pack", frozen, module = "flexor._native")]
pub(crate) struct PyPack(pub(crate) Pack);

#[pymethods]
impl PyPack {
    #[new]
    fn new(py: Python<'_>, data: &[u8]) -> PyResult<Self> {
        py.detach(|| Pack::from_bytes(data)).map(Self).map_err(invalid)
    }

    #[staticmethod]
    fn of_bake(py: Python<'_>, baked: &PyBaked) -> PyResult<(Self, Vec<String>)> {
        let (pack, warnings) = py.detach(|| baked.document.pack(&baked.baked)).map_err(invalid)?;
        Ok((Self(pack), warnings))
    }

    #[staticmethod]
    fn of_set(py: Python<'_>, baked: &PyBakedSet) -> PyResult<(Self, Vec<String>)> {
        let (pack, warnings) =
            py.detach(|| baked.document.pack_all(&baked.set)).map_err(invalid)?;
        Ok((Self(pack), warnings))
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, &self.0.to_bytes())
    }

    fn with_clip(&self, py: Python<'_>, clip: &PyClip) -> PyResult<Self> {
        let (ours, theirs) = (self.0.skeleton(), &clip.skeleton);
        let has_parents = ours.bones().all(|bone| ours.parent(bone) == theirs.parent(bone));
        if !has_parents || ours.rest() != theirs.rest() {
            let name = clip.clip.name();
            return Err(invalid(format!("clip `{name}` was made for another skeleton")));
        }
        py.detach(|| self.0.clone().with_clip(&clip.clip)).map(Self).map_err(invalid)
    }

    fn with_event(&self, clip: &str, seconds: f32, name: &str) -> PyResult<Self> {
        self.0.clone().with_event(clip, Event::new(seconds, name)).map(Self).map_err(invalid)
    }

    fn skeleton(&self) -> PySkeleton {
        PySkeleton(self.0.skeleton().clone())
    }

    fn parts(&self) -> Vec<(String, Vec<&str>)> {
        let anatomy = self.0.anatomy();
        let name = |bone| self.0.skeleton().name(bone);
        let singles = [("hips", anatomy.hips), ("head", anatomy.head)].into_iter();
        let singles = singles.filter_map(|(part, bone)| Some((part.into(), vec![name(bone?)])));
        let limbs = anatomy.limbs.iter();
        let limbs = limbs.map(|limb| (limb.part.to_string(), limb.bones().map(name).collect()));
        let chains = anatomy
            .chains
            .iter()
            .map(|chain| (chain.part.to_string(), chain.bones.iter().copied().map(name).collect()));
        singles.chain(limbs).chain(chains).collect()
    }

    fn skins(&self) -> Vec<(Vec<usize>, Vec<MatrixRows>)> {
        let record = |skin: &flexor::Skin| {
            let joints = skin.joints().iter().map(|joint| joint.index()).collect();
            (joints, skin.inverse_binds().iter().copied().map(rows).collect())
        };
        self.0.skins().iter().map(record).collect()
    }

    fn clip_names(&self) -> Vec<&str> {
        self.0.animations().iter().map(Animation::name).collect()
    }

    fn find(&self, name: &str) -> PyResult<usize> {
        self.0.animation(name).map_err(invalid)?;
        Ok(self.0.find(name).unwrap_or_default())
    }

    /// A clip's length, whether it loops, and its velocity.
    fn timing(&self, clip: u32) -> PyResult<(f32, bool, FloatTriple)> {
        let animation = self.animation(clip)?;
        Ok((animation.seconds(), animation.is_looping(), animation.velocity().into()))
    }

    fn contacts(&self, clip: u32) -> PyResult<Vec<(String, f32, f32)>> {
        let limbs = &self.0.anatomy().limbs;
        let contacts = self.animation(clip)?.contacts().iter();
        Ok(contacts.map(|stay| (limbs[stay.limb].part.to_string(), stay.start, stay.end)).collect())
    }

    fn events(&self, clip: u32, span: Option<(f32, f32)>) -> PyResult<Vec<(f32, &str)>> {
        let animation = self.animation(clip)?;
        let events: Vec<&Event> = match span {
            Some((start, end)) => {
                animation.events_between(finite(start, "start")?, finite(end, "end")?).collect()
            }
            None => animation.events().iter().collect(),
        };
        Ok(events.iter().map(|event| (event.time, &*event.name)).collect())
    }

    fn morph_weights(&self, clip: u32, seconds: f32) -> PyResult<Vec<(&str, f32)>> {
        let animation = self.animation(clip)?;
        let time = animation.clip_time(finite(seconds, "seconds")?);
        let morphs = self.0.morphs().iter();
        let mut weights: Vec<_> = morphs.map(|morph| (&*morph.name, morph.weight)).collect();
        for (morph, curve) in animation.morph_curves() {
            weights[*morph].1 = curve.sample(time);
        }
        Ok(weights)
    }

    fn pose(&self, clip: u32, seconds: f32) -> PyResult<PyPose> {
        Ok(PyPose(self.sample(self.animation(clip)?, finite(seconds, "seconds")?)))
    }

    fn poses<'py>(
        &self,
        clip: u32,
        seconds: PyReadonlyArray1<'py, f32>,
    ) -> PyResult<PoseArray<'py>> {
        let animation = self.animation(clip)?;
        let sample =
            |times: &[f32]| times.iter().map(|&time| self.sample(animation, time)).collect();
        sampled(&seconds, self.0.skeleton(), sample)
    }

    /// Sixteen floats, row by row, for each clip and its pair of times.
    fn travel<'py>(
        &self,
        clips: PyReadonlyArray1<'py, u32>,
        spans: PyReadonlyArray1<'py, f32>,
    ) -> PyResult<FlatArray<'py>> {
        let py = clips.py();
        let animations = self.animations(clips.as_slice()?)?;
        let (spans, _) = spans.as_slice()?.as_chunks();
        let travel = |(animation, &[start, end]): (&&Animation, &[f32; 2])| {
            row_major(animation.travel(start, end).to_matrix())
        };
        let floats = py.detach(|| animations.iter().zip(spans).flat_map(travel).collect());
        Ok(PyArray1::from_vec(py, floats))
    }
}

impl PyPack {
    fn animation(&self, clip: u32) -> PyResult<&Animation> {
        let all = self.0.animations();
        let missing = || invalid(format!("there is no clip {clip}: the pack has {}", all.len()));
        all.get(clip as usize).ok_or_else(missing)
    }

    pub(crate) fn animations(&self, clips: &[u32]) -> PyResult<Vec<&Animation>> {
        clips.iter().map(|&clip| self.animation(clip)).collect()
    }

    fn sample(&self, animation: &Animation, seconds: f32) -> flexor::Pose {
        let mut pose = self.0.skeleton().rest_pose();
        animation.clip().sample(animation.clip_time(seconds), &mut pose);
        pose
    }
}
