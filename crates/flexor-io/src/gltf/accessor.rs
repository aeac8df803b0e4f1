//! Typed arrays within a document's buffers.

use super::GltfDocument;
use super::json::Json;
use crate::error::Result;
use crate::limits::Allowance;

/// How one number is stored, by glTF's code for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Component {
    I8 = 5120,
    U8 = 5121,
    I16 = 5122,
    U16 = 5123,
    U32 = 5125,
    F32 = 5126,
}

impl Component {
    fn of(owner: &Json<'_>) -> Result<Self> {
        let code = owner.get("componentType");
        let number = code.count()?;
        let all = [Self::I8, Self::U8, Self::I16, Self::U16, Self::U32, Self::F32];
        let known = all.into_iter().find(|component| *component as usize == number);
        known.ok_or_else(|| code.fault(format!("{number} is no component type")))
    }

    fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }

    /// The stored value that stands for 1 when it is normalised.
    fn full_scale(self) -> f64 {
        match self {
            Self::I8 => 127.0,
            Self::U8 => 255.0,
            Self::I16 => 32_767.0,
            Self::U16 => 65_535.0,
            Self::U32 => f64::from(u32::MAX),
            Self::F32 => 1.0,
        }
    }

    #[inline]
    fn read(self, bytes: &[u8]) -> f64 {
        match self {
            Self::I8 => f64::from(bytes[0].cast_signed()),
            Self::U8 => f64::from(bytes[0]),
            Self::I16 => f64::from(i16::from_le_bytes([bytes[0], bytes[1]])),
            Self::U16 => f64::from(u16::from_le_bytes([bytes[0], bytes[1]])),
            Self::U32 => f64::from(u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]])),
            Self::F32 => f64::from(f32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]])),
        }
    }
}

/// glTF's element types, and how many numbers each has.
pub(super) const TYPES: [(&str, usize); 7] =
    [("SCALAR", 1), ("VEC2", 2), ("VEC3", 3), ("VEC4", 4), ("MAT2", 4), ("MAT3", 9), ("MAT4", 16)];

/// Elements at even steps in bytes that are known to hold them all.
#[derive(Debug)]
struct Elements<'a> {
    bytes: &'a [u8],
    stride: usize,
    count: usize,
}

impl<'a> Elements<'a> {
    /// `owner` has a `bufferView` and a `byteOffset`.
    fn new(
        document: &'a GltfDocument,
        owner: &Json<'_>,
        count: usize,
        size: usize,
    ) -> Result<Self> {
        let view = owner.get("bufferView").follow(&document.list("bufferViews"))?;
        let bytes = document.view(&view)?;
        let stride = Some(view.get("byteStride").count_or(0)?).filter(|&s| s > 0).unwrap_or(size);
        if stride < size {
            return Err(
                view.fault(format!("its stride of {stride} is less than an element of {size}"))
            );
        }
        let offset = owner.get("byteOffset").count_or(0)?;
        let span =
            count.checked_sub(1).map_or(0, |n| n.saturating_mul(stride).saturating_add(size));
        let end = offset.saturating_add(span);
        let bytes = bytes.get(offset..end).ok_or_else(|| {
            owner.fault(format!(
                "its count of {count} is larger than its buffer: it needs {end} bytes, and {} has {}",
                view.place,
                bytes.len()
            ))
        })?;
        Ok(Self { bytes, stride, count })
    }

    fn iter(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        self.bytes.chunks(self.stride).take(self.count)
    }
}

/// An accessor whose data has been found and is all there.
#[derive(Debug)]
pub(super) struct Accessor<'a> {
    pub(super) json: Json<'a>,
    pub(super) count: usize,
    /// The numbers in each element.
    pub(super) width: usize,
    component: Component,
    /// All zeros if there is none.
    base: Option<Elements<'a>>,
    /// The type of a sparse accessor's indices, the indices, and the values that go there.
    patches: Option<(Component, Elements<'a>, Elements<'a>)>,
}

impl<'a> Accessor<'a> {
    /// The accessor that an index names.
    pub(super) fn at(document: &'a GltfDocument, index: &Json<'_>) -> Result<Self> {
        let json = index.follow(&document.list("accessors"))?;
        let Some(draco) = document.decompressed.attributes.get(&index.place) else {
            return Self::new(document, json);
        };
        let accessor = Self::new(document, Json { value: &draco.accessor, ..json })?;
        let stride = accessor.width * accessor.component.size();
        let base = Some(Elements { bytes: &draco.bytes, stride, count: accessor.count });
        Ok(Self { base, ..accessor })
    }

    pub(super) fn new(document: &'a GltfDocument, json: Json<'a>) -> Result<Self> {
        let (count, component) = (json.get("count").count()?, Component::of(&json)?);
        let kind = json.get("type");
        let known = TYPES.iter().find(|(name, _)| name.eq_ignore_ascii_case(kind.text()));
        let width = known.ok_or_else(|| kind.fault("is no accessor type"))?.1;
        let size = width * component.size();
        let base = json.get("bufferView").present();
        let base = base.map(|_| Elements::new(document, &json, count, size)).transpose()?;
        let patches = json.get("sparse").present().map(|sparse| -> Result<_> {
            let (count, indices) = (sparse.get("count").count()?, sparse.get("indices"));
            let index_type = Component::of(&indices)?;
            let indices = Elements::new(document, &indices, count, index_type.size())?;
            Ok((index_type, indices, Elements::new(document, &sparse.get("values"), count, size)?))
        });
        Ok(Self { count, width, component, base, patches: patches.transpose()?, json })
    }

    /// Passes on an accessor whose elements have this many numbers.
    pub(super) fn of_width(self, width: usize) -> Result<Self> {
        if self.width == width {
            return Ok(self);
        }
        Err(self
            .json
            .fault(format!("has elements of {} numbers where {width} are needed", self.width)))
    }

    /// Takes integers as fractions, as rotations, weights and colours must be.
    pub(super) fn fractions(&self, allowance: &Allowance) -> Result<Vec<f32>> {
        let scale = self.component.full_scale();
        if self.component == Component::F32 {
            return self.decode(allowance, |number| number as f32);
        }
        self.decode(allowance, |number| (number / scale).max(-1.0) as f32)
    }

    /// Whether its numbers are unsigned bytes that are not taken as fractions.
    pub(super) fn is_of_whole_bytes(&self) -> bool {
        self.component == Component::U8 && self.json.value["normalized"] != true
    }

    /// All its numbers, in order.
    pub(super) fn floats(&self, allowance: &Allowance) -> Result<Vec<f32>> {
        if self.json.value["normalized"] == true {
            return self.fractions(allowance);
        }
        self.decode(allowance, |number| number as f32)
    }

    /// The indices of the elements that it stores, and their numbers. The others are zero. A face has
    /// hundreds of sparse morph targets, which would be large if they were filled out.
    pub(super) fn stored_floats(mut self, allowance: &Allowance) -> Result<(Vec<u32>, Vec<f32>)> {
        if self.base.is_some() {
            let numbers = self.floats(allowance)?;
            return Ok(((0..self.count as u32).collect(), numbers));
        }
        let Some((index_type, indices, values)) = self.patches.take() else {
            return Ok(Default::default());
        };
        let indices: Vec<u32> = indices.iter().map(|index| index_type.read(index) as u32).collect();
        let count = self.count;
        if let Some(index) = indices.iter().find(|&&index| index as usize >= count) {
            let cause = format!("sparse index {index} is out of range: it has {count}");
            return Err(self.json.fault(cause));
        }
        self.count = values.count;
        self.base = Some(values);
        Ok((indices, self.floats(allowance)?))
    }

    /// All its numbers, as indices. One that is negative becomes too large for any list.
    pub(super) fn indices(&self, allowance: &Allowance) -> Result<Vec<u32>> {
        self.decode(allowance, |number| if number >= 0.0 { number as u32 } else { u32::MAX })
    }

    fn decode<T: Copy>(&self, allowance: &Allowance, convert: impl Fn(f64) -> T) -> Result<Vec<T>> {
        let patched = self.patches.as_ref().map_or(0, |patches| patches.1.count);
        let work = self.count.max(patched).saturating_mul(self.width);
        allowance.spend(work).map_err(|error| error.at(&self.json.place))?;
        let mut numbers = vec![convert(0.0); self.count * self.width];
        let (component, size) = (self.component, self.component.size());
        let fill = |element: &mut [T], bytes: &[u8]| {
            for (index, number) in element.iter_mut().enumerate() {
                *number = convert(component.read(&bytes[index * size..]));
            }
        };
        if let Some(base) = &self.base {
            numbers
                .chunks_exact_mut(self.width)
                .zip(base.iter())
                .for_each(|(to, from)| fill(to, from));
        }
        if let Some((index_type, indices, values)) = &self.patches {
            for (index, value) in indices.iter().zip(values.iter()) {
                let index = index_type.read(index) as usize;
                let element = numbers.chunks_exact_mut(self.width).nth(index).ok_or_else(|| {
                    let count = self.count;
                    self.json.fault(format!("sparse index {index} is out of range: it has {count}"))
                })?;
                fill(element, value);
            }
        }
        Ok(numbers)
    }
}
