//! Poses that stay in the program's own float arrays.

use glam::{Quat, Vec3};

use crate::{Bone, Error, PoseRead, PoseWrite, Transform};

/// Where the parts of a transform lie in each record of an [`InterleavedPose`], counted in floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    stride: usize,
    translation: usize,
    rotation: usize,
    scale: Option<FloatSpan>,
    w_first: bool,
}

/// Some floats that lie together in a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct FloatSpan {
    offset: usize,
    width: usize,
}

impl FloatSpan {
    fn end(self) -> usize {
        self.offset.saturating_add(self.width)
    }

    fn overlaps(self, other: Self) -> bool {
        other.offset < self.end() && self.offset < other.end()
    }
}

impl Layout {
    /// Ten floats: translation, rotation (x, y, z, w), scale.
    pub const TRS: Self = Self::new(10, 0, 3).with_scale(7);

    /// Records of `stride` floats, with a translation and an (x, y, z, w) rotation at these offsets.
    /// Scales read as 1, and writing one does nothing.
    pub const fn new(stride: usize, translation: usize, rotation: usize) -> Self {
        Self { stride, translation, rotation, scale: None, w_first: false }
    }

    /// With three floats of scale at this offset.
    #[must_use]
    pub const fn with_scale(self, offset: usize) -> Self {
        Self { scale: Some(FloatSpan { offset, width: 3 }), ..self }
    }

    /// With one float of scale at this offset. Writing a scale stores its X.
    #[must_use]
    pub const fn with_uniform_scale(self, offset: usize) -> Self {
        Self { scale: Some(FloatSpan { offset, width: 1 }), ..self }
    }

    /// With rotations stored as (w, x, y, z).
    #[must_use]
    pub const fn with_w_first(self) -> Self {
        Self { w_first: true, ..self }
    }

    fn check(&self) -> Result<(), Error> {
        let parts = [
            ("translation", FloatSpan { offset: self.translation, width: 3 }),
            ("rotation", FloatSpan { offset: self.rotation, width: 4 }),
            ("scale", self.scale.unwrap_or(FloatSpan { offset: 0, width: 0 })),
        ];
        for (index, &(name, span)) in parts.iter().enumerate() {
            let invalid = |problem: String| Error::invalid(format!("the layout's {name}"), problem);
            let end = span.end();
            if end > self.stride {
                return Err(invalid(format!("ends at {end}, past the stride of {}", self.stride)));
            }
            let overlapped = parts[..index].iter().find(|(_, earlier)| span.overlaps(*earlier));
            if let Some((other, _)) = overlapped {
                return Err(invalid(format!("overlaps its {other}")));
            }
        }
        Ok(())
    }
}

/// A pose in one array of floats, a record for each bone. Floats that the [`Layout`] does not name
/// are never touched. Over `&[f32]` it can be read, and over `&mut [f32]` also written.
#[derive(Clone, Copy, Debug)]
pub struct InterleavedPose<S> {
    floats: S,
    layout: Layout,
    bone_count: usize,
}

impl<S: AsRef<[f32]>> InterleavedPose<S> {
    /// Borrows the array. It is cheap enough to do every frame.
    ///
    /// # Errors
    /// The layout's parts overlap or pass its stride, or the array ends inside a record.
    pub fn new(floats: S, layout: Layout) -> Result<Self, Error> {
        layout.check()?;
        let bone_count = record_count("pose", floats.as_ref(), layout.stride)?;
        Ok(Self { floats, layout, bone_count })
    }
}

impl<S: AsRef<[f32]>> PoseRead for InterleavedPose<S> {
    #[inline]
    fn bone_count(&self) -> usize {
        self.bone_count
    }

    #[inline]
    fn local(&self, bone: Bone) -> Transform {
        let layout = &self.layout;
        let record = &self.floats.as_ref()[bone.index() * layout.stride..];
        Transform {
            translation: Vec3::from_slice(&record[layout.translation..]),
            rotation: read_rotation(&record[layout.rotation..], layout.w_first),
            scale: layout
                .scale
                .map_or(Vec3::ONE, |span| read_scale(&record[span.offset..], span.width)),
        }
    }
}

impl<S: AsMut<[f32]>> InterleavedPose<S> {
    /// The floats that start at `offset` in a bone's record.
    #[inline]
    fn floats_at(&mut self, bone: Bone, offset: usize) -> &mut [f32] {
        &mut self.floats.as_mut()[bone.index() * self.layout.stride + offset..]
    }
}

impl<S: AsRef<[f32]> + AsMut<[f32]>> PoseWrite for InterleavedPose<S> {
    #[inline]
    fn set_translation(&mut self, bone: Bone, translation: Vec3) {
        translation.write_to_slice(&mut self.floats_at(bone, self.layout.translation)[..3]);
    }

    #[inline]
    fn set_rotation(&mut self, bone: Bone, rotation: Quat) {
        let Layout { rotation: offset, w_first, .. } = self.layout;
        write_rotation(self.floats_at(bone, offset), w_first, rotation);
    }

    #[inline]
    fn set_scale(&mut self, bone: Bone, scale: Vec3) {
        if let Some(FloatSpan { offset, width }) = self.layout.scale {
            write_scale(self.floats_at(bone, offset), width, scale);
        }
    }
}

/// A pose in separate arrays of translations, rotations and, if there are any, scales. Over
/// `&[f32]` it can be read, and over `&mut [f32]` also written. For `[[f32; 3]]` and the like, pass
/// `as_flattened_mut()`.
#[derive(Clone, Copy, Debug)]
pub struct SeparatePose<S> {
    translations: StridedFloats<S>,
    rotations: S,
    scales: Option<StridedFloats<S>>,
    w_first: bool,
}

/// An array with `stride` floats for each bone.
#[derive(Clone, Copy, Debug)]
struct StridedFloats<S> {
    floats: S,
    stride: usize,
}

impl<S: AsRef<[f32]>> SeparatePose<S> {
    /// Borrows (x, y, z, w) rotations, and translations of three floats each or padded to four.
    /// Scales read as 1, and writing one does nothing.
    ///
    /// # Errors
    /// The arrays do not hold the same whole number of bones.
    pub fn new(translations: S, rotations: S) -> Result<Self, Error> {
        let bone_count = record_count("rotation", rotations.as_ref(), 4)?;
        let stride = stride_of("translation", translations.as_ref(), bone_count, &[3, 4])?;
        let translations = StridedFloats { floats: translations, stride };
        Ok(Self { translations, rotations, scales: None, w_first: false })
    }

    /// With scales of one float each, three, or three padded to four. Where there is one, writing a
    /// scale stores its X.
    ///
    /// # Errors
    /// The array does not hold one scale for each bone.
    pub fn with_scales(self, scales: S) -> Result<Self, Error> {
        let stride = stride_of("scale", scales.as_ref(), self.bone_count(), &[1, 3, 4])?;
        Ok(Self { scales: Some(StridedFloats { floats: scales, stride }), ..self })
    }

    /// With rotations stored as (w, x, y, z).
    #[must_use]
    pub fn with_w_first(self) -> Self {
        Self { w_first: true, ..self }
    }
}

impl<S: AsRef<[f32]>> PoseRead for SeparatePose<S> {
    #[inline]
    fn bone_count(&self) -> usize {
        self.rotations.as_ref().len() / 4
    }

    #[inline]
    fn local(&self, bone: Bone) -> Transform {
        let index = bone.index();
        let StridedFloats { floats, stride } = &self.translations;
        Transform {
            translation: Vec3::from_slice(&floats.as_ref()[index * stride..]),
            rotation: read_rotation(&self.rotations.as_ref()[index * 4..], self.w_first),
            scale: self.scales.as_ref().map_or(Vec3::ONE, |StridedFloats { floats, stride }| {
                read_scale(&floats.as_ref()[index * stride..], *stride)
            }),
        }
    }
}

impl<S: AsRef<[f32]> + AsMut<[f32]>> PoseWrite for SeparatePose<S> {
    #[inline]
    fn set_translation(&mut self, bone: Bone, translation: Vec3) {
        let StridedFloats { floats, stride } = &mut self.translations;
        translation.write_to_slice(&mut floats.as_mut()[bone.index() * *stride..][..3]);
    }

    #[inline]
    fn set_rotation(&mut self, bone: Bone, rotation: Quat) {
        write_rotation(&mut self.rotations.as_mut()[bone.index() * 4..], self.w_first, rotation);
    }

    #[inline]
    fn set_scale(&mut self, bone: Bone, scale: Vec3) {
        if let Some(StridedFloats { floats, stride }) = &mut self.scales {
            write_scale(&mut floats.as_mut()[bone.index() * *stride..], *stride, scale);
        }
    }
}

/// How many records of `stride` floats the array holds.
fn record_count(name: &str, floats: &[f32], stride: usize) -> Result<usize, Error> {
    if floats.len().is_multiple_of(stride) {
        return Ok(floats.len() / stride);
    }
    let problem = format!("has {} floats, which is not a multiple of {stride}", floats.len());
    Err(Error::Invalid { what: format!("the {name} array"), problem })
}

/// How many floats each bone has in the array, which must be one of `strides`.
fn stride_of(name: &str, floats: &[f32], bones: usize, strides: &[usize]) -> Result<usize, Error> {
    strides.iter().copied().find(|stride| stride * bones == floats.len()).ok_or_else(|| {
        let found = floats.len();
        let problem = format!("has {found} floats, but {bones} bones need one of {strides:?} each");
        Error::Invalid { what: format!("the {name} array"), problem }
    })
}

#[inline]
fn read_rotation(floats: &[f32], w_first: bool) -> Quat {
    let [a, b, c, d] = Quat::from_slice(floats).to_array();
    Quat::from_array(if w_first { [b, c, d, a] } else { [a, b, c, d] })
}

#[inline]
fn write_rotation(floats: &mut [f32], w_first: bool, rotation: Quat) {
    let [x, y, z, w] = rotation.to_array();
    floats[..4].copy_from_slice(&if w_first { [w, x, y, z] } else { [x, y, z, w] });
}

#[inline]
fn read_scale(floats: &[f32], width: usize) -> Vec3 {
    if width == 1 { Vec3::splat(floats[0]) } else { Vec3::from_slice(floats) }
}

#[inline]
fn write_scale(floats: &mut [f32], width: usize, scale: Vec3) {
    let width = width.min(3);
    floats[..width].copy_from_slice(&scale.to_array()[..width]);
}
