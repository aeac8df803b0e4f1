//! Arrays that C passes as a pointer and a count. Each `count` or `capacity` here must be the one
//! that the header pairs with the pointer.

use std::ptr::NonNull;

use super::growable::{read, stride};
use super::{Argument, Check, Growable, Name, Report, Result, pointer};

/// An array to read. It may be null if it is empty.
#[derive(Debug)]
#[repr(transparent)]
pub(crate) struct Array<T>(*const T);

impl<T> Clone for Array<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Array<T> {}

impl<T> Check for Array<T> {}

impl<T> Argument for Array<T> {
    type Raw = *const T;

    unsafe fn accept(raw: *const T, _: &'static str) -> Result<Self> {
        Ok(Self(raw))
    }
}

impl<T> Array<T> {
    pub(crate) const NONE: Self = Self(std::ptr::null());

    /// For C to read. An empty list is null.
    pub(crate) fn lend(items: &[T]) -> Self {
        if items.is_empty() { Self::NONE } else { Self(items.as_ptr()) }
    }

    pub(crate) fn is_null(&self) -> bool {
        self.0.is_null()
    }
}

impl<T: Check> Array<T> {
    /// The items, each of which has passed its check.
    pub(crate) fn items(&self, name: Name<'_>, count: impl Into<u64>) -> Result<&[T]> {
        let count = count.into();
        if count == 0 {
            return Ok(&[]);
        }
        let start = start(self.0, name, count, size_of::<T>())?;
        // SAFETY: C gave `count` items, which last for the call, and `start` checked the rest.
        let items = unsafe { std::slice::from_raw_parts(start.as_ptr(), count as usize) };
        for (index, item) in items.iter().enumerate() {
            item.check(&format_args!("{name}[{index}]"))?;
        }
        Ok(items)
    }
}

impl<T: Growable> Array<T> {
    /// Visits structs that lie as far apart as the first one's size says.
    pub(crate) fn each(
        &self,
        name: Name<'_>,
        count: u32,
        mut visit: impl FnMut(usize, T) -> Result,
    ) -> Result {
        // SAFETY: C gave `count` structs.
        let (start, size) = unsafe { structs(self.0, name, count as usize) }?;
        (0..count as usize).try_for_each(|index| {
            // SAFETY: it is one of those structs.
            let item = unsafe {
                read(start.byte_add(index * size).as_ptr(), &format_args!("{name}[{index}]"))
            };
            visit(index, item?)
        })
    }

    /// Converts each struct, given what a message should call it.
    pub(crate) fn convert<U>(
        &self,
        name: Name<'_>,
        count: u32,
        mut convert: impl FnMut(T, Name<'_>) -> Result<U>,
    ) -> Result<Vec<U>> {
        let mut all = Vec::new();
        self.each(name, count, |index, item| {
            all.push(convert(item, &format_args!("{name}[{index}]"))?);
            Ok(())
        })?;
        Ok(all)
    }
}

fn start<T>(raw: *const T, name: Name<'_>, count: u64, size: usize) -> Result<NonNull<T>> {
    if count.checked_mul(size as u64).is_none_or(|bytes| bytes > isize::MAX as u64) {
        refuse!(OutOfRange, "{name} cannot have {count} items");
    }
    pointer(raw, name)
}

/// The start of an array of structs, and the size that all of them give.
///
/// # Safety
/// `raw` is null, or has `count` structs whose sizes are set.
unsafe fn structs<T: Growable>(
    raw: *const T,
    name: Name<'_>,
    count: usize,
) -> Result<(NonNull<T>, usize)> {
    if count == 0 {
        return Ok((NonNull::dangling(), 0));
    }
    // SAFETY: there is a first struct.
    let size = unsafe { stride(raw, name) }?;
    let start = start(raw, name, count as u64, size)?;
    for index in 1..count {
        // SAFETY: each struct before this one has had that size, and each starts with a `u32`.
        let own = unsafe { start.byte_add(index * size).cast::<u32>().read_unaligned() };
        if own as usize != size {
            refuse!(StructSize, "{name}[{index}].size is {own}, but that of {name}[0] is {size}");
        }
    }
    Ok((start, size))
}

/// An array to write.
pub(crate) struct OutArray<T> {
    raw: *mut T,
    name: &'static str,
}

impl<T> Argument for OutArray<T> {
    type Raw = *mut T;

    unsafe fn accept(raw: *mut T, name: &'static str) -> Result<Self> {
        Ok(Self { raw, name })
    }
}

/// An array that is known to have room.
pub(crate) struct Filling<T> {
    start: NonNull<T>,
    count: usize,
}

impl<T> OutArray<T> {
    pub(crate) fn room(self, capacity: u32, count: usize) -> Result<Filling<T>> {
        self.check_capacity(capacity, count)?;
        let start = if count == 0 { NonNull::dangling() } else { pointer(self.raw, &self.name)? };
        Ok(Filling { start, count })
    }

    pub(crate) fn fill(
        self,
        capacity: u32,
        items: impl ExactSizeIterator<Item = impl Into<T>>,
    ) -> Result {
        self.room(capacity, items.len())?.fill(items);
        Ok(())
    }

    fn check_capacity(&self, capacity: u32, count: usize) -> Result {
        if (capacity as usize) < count {
            refuse!(Capacity, "{} has room for {capacity}, but {count} are needed", self.name);
        }
        Ok(())
    }
}

impl<T: Growable> OutArray<T> {
    /// Fills structs that lie as far apart as the first one's size says.
    pub(crate) fn report(self, capacity: u32, items: &[T]) -> Result {
        self.check_capacity(capacity, items.len())?;
        // SAFETY: C gave at least that many structs.
        let (start, size) = unsafe { structs(self.raw, &self.name, items.len()) }?;
        items.iter().enumerate().try_for_each(|(index, item)| {
            // SAFETY: it is one of those structs.
            unsafe { Report::accept(start.byte_add(index * size).as_ptr(), self.name) }?.set(*item)
        })
    }
}

impl<T> Filling<T> {
    pub(crate) fn fill(&mut self, items: impl Iterator<Item = impl Into<T>>) {
        for (index, item) in items.take(self.count).enumerate() {
            // SAFETY: `room` checked the pointer, and that the capacity is at least `count`.
            unsafe { self.start.add(index).write(item.into()) };
        }
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        let (first, second) = if self.start <= other.start { (self, other) } else { (other, self) };
        second.start.addr().get() - first.start.addr().get() < first.count * size_of::<T>()
    }
}

impl Filling<flexor::Vec3> {
    /// The array as zeros, to work in. It must not [overlap](Self::overlaps) another in use.
    pub(crate) fn zeroed(&mut self) -> &mut [flexor::Vec3] {
        // SAFETY: `room` checked the pointer and the capacity, and zero bytes are a `Vec3`.
        unsafe {
            self.start.write_bytes(0, self.count);
            std::slice::from_raw_parts_mut(self.start.as_ptr(), self.count)
        }
    }
}
