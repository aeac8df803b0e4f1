//! Structs that start with their size, so that a program and a library of different releases agree.

use std::ptr::NonNull;

use super::{Argument, Check, Name, Result, pointer};

/// A larger size is taken for one that was never set. No struct will grow to it.
const LARGEST: usize = 4096;

/// # Safety
/// The type is `repr(C)`, starts with a `u32` size, and is valid whatever its bytes are.
pub(crate) unsafe trait Growable: Check + Copy + Default {
    /// Where each field ends, in bytes. An older struct stops at one of these.
    const FIELD_ENDS: &[usize];
}

fn check_size<T: Growable>(size: usize, name: Name<'_>) -> Result<usize> {
    let newer = (size_of::<T>()..=LARGEST).contains(&size) && size.is_multiple_of(align_of::<T>());
    if !newer && !T::FIELD_ENDS.contains(&size) {
        refuse!(StructSize, "{name}.size is {size}; start from the struct's defaults");
    }
    Ok(size)
}

/// The size that a struct gives.
///
/// # Safety
/// `raw` is null, or points to a struct whose size is set.
pub(super) unsafe fn stride<T: Growable>(raw: *const T, name: Name<'_>) -> Result<usize> {
    let start = pointer(raw.cast::<u32>(), name)?;
    // SAFETY: the pointer is checked, and every such struct starts with a `u32`.
    check_size::<T>(unsafe { start.read() } as usize, name)
}

/// Copies a struct from C and checks it. Fields that C's lacks have their defaults.
///
/// # Safety
/// `raw` is null, or points to as many bytes as its size says.
pub(crate) unsafe fn read<T: Growable>(raw: *const T, name: Name<'_>) -> Result<T> {
    // SAFETY: the caller's promise is passed on.
    let size = unsafe { stride(raw, name) }?;
    let known = size.min(size_of::<T>());
    let mut value = T::default();
    // SAFETY: both have `known` bytes, any bytes are a `T`, and C's goes on to `size`.
    let unknown = unsafe {
        (&raw mut value).cast::<u8>().copy_from_nonoverlapping(raw.cast(), known);
        std::slice::from_raw_parts(raw.cast::<u8>().add(known), size - known)
    };
    if unknown.iter().any(|&byte| byte != 0) {
        let version = env!("CARGO_PKG_VERSION");
        refuse!(StructSize, "{name} sets a field that is newer than Flexor {version}");
    }
    value.check(name).map(|()| value)
}

/// Gives C's struct its size and its defaults.
///
/// # Safety
/// `raw` is null, or has room for `size` bytes.
pub(crate) unsafe fn initialize<T: Growable>(raw: *mut T, size: usize) -> Result {
    let start = pointer(raw.cast::<u32>(), &"value")?.cast::<T>();
    Report { start, size: check_size::<T>(size, &"value")? }.set(T::default())
}

/// A struct that C gave to be filled.
pub(crate) struct Report<T> {
    start: NonNull<T>,
    size: usize,
}

impl<T: Growable> Argument for Report<T> {
    type Raw = *mut T;

    unsafe fn accept(raw: *mut T, name: &'static str) -> Result<Self> {
        // SAFETY: the caller's promise is passed on.
        let size = unsafe { stride(raw, &name) }?;
        Ok(Self { start: pointer(raw.cast::<u32>(), &name)?.cast(), size })
    }
}

impl<T: Growable> Report<T> {
    /// Writes the fields that C's struct has, and zeros in any that this release lacks.
    pub(crate) fn set(self, value: impl Into<T>) -> Result {
        let (value, start): (T, _) = (value.into(), self.start.cast::<u8>().as_ptr());
        let known = self.size.min(size_of::<T>());
        // SAFETY: C's struct has `size` bytes, of which the first four are an aligned `u32`.
        unsafe {
            start.copy_from_nonoverlapping((&raw const value).cast(), known);
            start.add(known).write_bytes(0, self.size - known);
            start.cast::<u32>().write(self.size as u32);
        }
        Ok(())
    }
}
