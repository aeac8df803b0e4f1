//! Values that C holds by opaque pointers.

use std::fmt::Display;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{RwLock, RwLockReadGuard, RwLockWriteGuard, TryLockError, TryLockResult};

use super::{Argument, Check, Out, Result, pointer};

/// What a handle holds.
pub(crate) trait Kind: Send + Sync + Sized + 'static {
    /// Its type in C.
    const NAME: &str;
    /// Tells the kinds apart: the FNV-1a hash of the name.
    const TAG: u64 = {
        let mut hash = 0xcbf2_9ce4_8422_2325_u64;
        let mut index = 0;
        while index < Self::NAME.len() {
            hash = (hash ^ Self::NAME.as_bytes()[index] as u64).wrapping_mul(0x100_0000_01b3);
            index += 1;
        }
        hash
    };
    /// Itself, or itself in a lock.
    type Stored: From<Self> + Store<Self>;
}

pub(crate) trait Store<T> {
    fn is_busy(&self) -> bool;
}

impl<T: Kind> Store<T> for T {
    fn is_busy(&self) -> bool {
        false
    }
}

impl<T: Kind> Store<T> for RwLock<T> {
    fn is_busy(&self) -> bool {
        matches!(self.try_write(), Err(TryLockError::WouldBlock))
    }
}

#[repr(C)]
pub(crate) struct Handle<T: Kind> {
    tag: u64,
    stored: T::Stored,
}

/// # Safety
/// `raw` is null, or a handle of any kind that lives for `'a`.
unsafe fn open<'a, T: Kind>(raw: *const Handle<T>, name: impl Display) -> Result<&'a T::Stored> {
    let tag = pointer(raw.cast::<u64>(), &name)?;
    // SAFETY: a handle of any kind starts with its tag.
    if unsafe { tag.read() } != T::TAG {
        refuse!(Mismatch, "{name} is not a {}", T::NAME);
    }
    // SAFETY: by its tag it is a `Handle<T>`, and those are only ever shared until they are freed.
    Ok(unsafe { &(*raw).stored })
}

/// # Safety
/// `raw` is null, or a handle of any kind that C does not use again.
pub(crate) unsafe fn free<T: Kind>(raw: *mut Handle<T>) -> Result {
    if raw.is_null() {
        return Ok(());
    }
    // SAFETY: the caller's promise is passed on.
    if unsafe { open(raw, "the handle") }?.is_busy() {
        refuse!(Busy, "the handle is in use");
    }
    // SAFETY: it came from `Box::into_raw` in `New::set`, and nothing has borrowed it.
    drop(unsafe { Box::from_raw(raw) });
    Ok(())
}

impl<T: Kind<Stored = T>> Argument for &T {
    type Raw = *const Handle<T>;

    unsafe fn accept(raw: Self::Raw, name: &'static str) -> Result<Self> {
        // SAFETY: the caller's promise is passed on.
        unsafe { open(raw, name) }
    }
}

/// A handle that can change, held to be read.
pub(crate) type Read<T> = RwLockReadGuard<'static, T>;
/// A handle held to be changed. Nothing ever waits for one: a second use of it is an error.
pub(crate) type Write<T> = RwLockWriteGuard<'static, T>;

impl<T: Kind<Stored = RwLock<T>>> Argument for Read<T> {
    type Raw = *const Handle<T>;

    unsafe fn accept(raw: Self::Raw, name: &'static str) -> Result<Self> {
        // SAFETY: the caller drops the guard before C can free the handle.
        held(unsafe { open(raw, name) }?.try_read(), name)
    }
}

impl<T: Kind<Stored = RwLock<T>>> Argument for Write<T> {
    type Raw = *mut Handle<T>;

    unsafe fn accept(raw: Self::Raw, name: &'static str) -> Result<Self> {
        // SAFETY: the caller drops the guard before C can free the handle.
        held(unsafe { open(raw, name) }?.try_write(), name)
    }
}

fn held<G>(attempt: TryLockResult<G>, name: impl Display) -> Result<G> {
    attempt.map_err(|error| match error {
        TryLockError::WouldBlock => {
            failure!(Busy, "{name} is in use, as another argument or by another call")
        }
        TryLockError::Poisoned(_) => {
            failure!(Internal, "{name} was left unusable by an earlier fault; free it")
        }
    })
}

/// An array of handles that can change.
pub(crate) struct Handles<T: Kind> {
    raw: *const *mut Handle<T>,
    name: &'static str,
}

impl<T: Kind> Argument for Handles<T> {
    type Raw = *const *mut Handle<T>;

    unsafe fn accept(raw: Self::Raw, name: &'static str) -> Result<Self> {
        Ok(Self { raw, name })
    }
}

impl<T: Kind<Stored = RwLock<T>>> Handles<T> {
    /// Holds one to be changed. The index must be below the count that the header pairs with the array.
    pub(crate) fn write(&self, index: usize) -> Result<RwLockWriteGuard<'_, T>> {
        let name = format_args!("{}[{index}]", self.name);
        let start = pointer(self.raw, &self.name)?;
        // SAFETY: C gave more than `index` handles, and keeps them for the call, which `self` ends with.
        held(unsafe { open(start.add(index).read(), name) }?.try_write(), name)
    }
}

/// Where a new handle goes.
pub(crate) struct New<T: Kind>(Out<*mut Handle<T>>);

impl<T: Kind> Argument for New<T> {
    type Raw = *mut *mut Handle<T>;

    unsafe fn accept(raw: Self::Raw, name: &'static str) -> Result<Self> {
        // SAFETY: the caller's promise is passed on.
        unsafe { Out::accept(raw, name) }.map(Self)
    }
}

impl<T: Kind> New<T> {
    pub(crate) fn set(self, value: T) -> Result {
        self.0.set(Box::into_raw(Box::new(Handle { tag: T::TAG, stored: value.into() })))
    }
}

/// Ties a state to the one thing that it was made for. It is never 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Identity(pub(crate) u32);

impl Identity {
    pub(crate) fn unique() -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        Self(COUNT.fetch_add(1, Ordering::Relaxed) % u32::MAX + 1)
    }

    pub(crate) fn owns(self, owner: Self, name: &str, kind: &str) -> Result {
        if self != owner {
            refuse!(Mismatch, "{name} was made for another {kind}");
        }
        Ok(())
    }
}

/// A constant handle in a struct that came from C in this call.
#[repr(transparent)]
pub(crate) struct Ref<T: Kind>(*const Handle<T>);

impl<T: Kind<Stored = T>> Ref<T> {
    pub(crate) const NONE: Self = Self(std::ptr::null());

    pub(crate) fn get(&self, name: &str) -> Result<&T> {
        // SAFETY: C keeps its handles for the call, as long as the struct that this was copied into.
        unsafe { open(self.0, name) }
    }
}

impl<T: Kind> Clone for Ref<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Kind> Copy for Ref<T> {}

impl<T: Kind> Check for Ref<T> {}
