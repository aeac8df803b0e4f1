//! Floats that stay in the program's memory. They are only ever copied in and out, so several poses
//! may show the same memory.

use std::ffi::c_void;
use std::ptr::NonNull;

use super::{Check, Name, Result};

/// An array that C lends for longer than one call.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub(crate) struct Borrowed(pub(super) *mut c_void);

impl Borrowed {
    pub(crate) const NONE: Self = Self(std::ptr::null_mut());

    pub(crate) fn is_null(self) -> bool {
        self.0.is_null()
    }
}

impl Check for Borrowed {}

/// `count` runs of `N` floats, `stride` bytes apart.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Strided<const N: usize> {
    start: NonNull<u8>,
    stride: usize,
    count: usize,
}

// SAFETY: the header has C keep other threads from the memory during a call that uses it.
unsafe impl<const N: usize> Send for Strided<N> {}
// SAFETY: as above, and through a shared reference it is only read.
unsafe impl<const N: usize> Sync for Strided<N> {}

impl<const N: usize> Strided<N> {
    const WIDTH: usize = N * size_of::<f32>();

    /// A stride of 0 means no gaps. `count` is the number of bones, which C's array must have.
    pub(crate) fn new(array: Borrowed, stride: u32, count: usize, name: Name<'_>) -> Result<Self> {
        let start = NonNull::new(array.0.cast()).ok_or_else(|| failure!(Null, "{name} is NULL"))?;
        let stride = if stride == 0 { Self::WIDTH } else { stride as usize };
        if stride < Self::WIDTH {
            let width = Self::WIDTH;
            refuse!(OutOfRange, "the stride of {name} is {stride} bytes, but each takes {width}");
        }
        if stride.checked_mul(count).is_none_or(|bytes| bytes > isize::MAX as usize) {
            refuse!(OutOfRange, "the stride of {name} is {stride} bytes, which is too many");
        }
        Ok(Self { start, stride, count })
    }

    fn at(&self, index: usize) -> NonNull<[f32; N]> {
        assert!(index < self.count, "bone {index} is outside the pose");
        // SAFETY: the offset is within C's array of `count` items.
        unsafe { self.start.add(index * self.stride) }.cast()
    }

    pub(crate) fn get(&self, index: usize) -> [f32; N] {
        // SAFETY: the header has C keep the array alive while the pose is used.
        unsafe { self.at(index).read_unaligned() }
    }

    pub(crate) fn set(&mut self, index: usize, floats: [f32; N]) {
        // SAFETY: as in `get`, and the array is writable if C lets the pose be changed.
        unsafe { self.at(index).write_unaligned(floats) }
    }

    /// Whether the first item of either array shares a byte with any item of the other.
    pub(crate) fn overlaps<const M: usize>(&self, other: &Strided<M>) -> bool {
        self.meets_first_of(other) || other.meets_first_of(self)
    }

    fn meets_first_of<const M: usize>(&self, other: &Strided<M>) -> bool {
        other.start.addr().get().checked_sub(self.start.addr().get()).is_some_and(|offset| {
            let index = offset / self.stride;
            let within = offset % self.stride;
            (index < self.count && within < Self::WIDTH)
                || (index + 1 < self.count && within + Strided::<M>::WIDTH > self.stride)
        })
    }
}
