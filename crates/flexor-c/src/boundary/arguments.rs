//! From what C passes to what a function's body may rely on.

use std::ffi::{CStr, CString, c_char};
use std::fmt::Display;
use std::ptr::NonNull;

use super::Result;

/// What a message calls a value, such as `goals[2].pole`.
pub(crate) type Name<'a> = &'a dyn Display;

/// What can be wrong with a value in itself: a NaN, or a number that its type does not allow.
pub(crate) trait Check {
    fn check(&self, _name: Name<'_>) -> Result {
        Ok(())
    }
}

/// A parameter of an exported function.
pub(crate) trait Argument: Sized {
    /// Its type in C.
    type Raw;

    /// # Safety
    /// `raw` keeps the header's contract, and the result does not outlive the call from C.
    unsafe fn accept(raw: Self::Raw, name: &'static str) -> Result<Self>;
}

pub(crate) trait Nullable: Copy {
    fn is_absent(self) -> bool;
}

impl<T> Nullable for *const T {
    fn is_absent(self) -> bool {
        self.is_null()
    }
}

impl<T> Nullable for *mut T {
    fn is_absent(self) -> bool {
        self.is_null()
    }
}

impl<A: Argument<Raw: Nullable>> Argument for Option<A> {
    type Raw = A::Raw;

    unsafe fn accept(raw: A::Raw, name: &'static str) -> Result<Self> {
        // SAFETY: the caller's promise is passed on.
        (!raw.is_absent()).then(|| unsafe { A::accept(raw, name) }).transpose()
    }
}

/// Passes on a pointer that is neither null nor misaligned.
pub(crate) fn pointer<T>(raw: *const T, name: Name<'_>) -> Result<NonNull<T>> {
    if !raw.is_aligned() {
        refuse!(Invalid, "{name} is not aligned to {} bytes", align_of::<T>());
    }
    NonNull::new(raw.cast_mut()).ok_or_else(|| failure!(Null, "{name} is NULL"))
}

/// Where one result goes.
pub(crate) struct Out<T>(NonNull<T>);

impl<T> Argument for Out<T> {
    type Raw = *mut T;

    unsafe fn accept(raw: *mut T, name: &'static str) -> Result<Self> {
        pointer(raw, &name).map(Self)
    }
}

impl<T> Out<T> {
    pub(crate) fn set(self, value: impl Into<T>) -> Result {
        // SAFETY: C gave room for one `T`, and `accept` checked the pointer.
        unsafe { self.0.write(value.into()) };
        Ok(())
    }
}

impl Argument for &str {
    type Raw = Text;

    unsafe fn accept(raw: Text, name: &'static str) -> Result<Self> {
        // SAFETY: the caller's promise is passed on.
        unsafe { utf8(raw.0, &name) }
    }
}

/// # Safety
/// `raw` is null, or a string that ends with a zero and lasts for `'a`.
unsafe fn utf8<'a>(raw: *const c_char, name: Name<'_>) -> Result<&'a str> {
    // SAFETY: it is not null, and the caller promises the rest.
    let text = unsafe { CStr::from_ptr(pointer(raw, name)?.as_ptr()) };
    text.to_str().map_err(|_| failure!(Invalid, "{name} is not UTF-8"))
}

/// A string in a struct or an array, or one that is handed to C.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(transparent)]
pub(crate) struct Text(*const c_char);

impl Check for Text {}

impl Default for Text {
    fn default() -> Self {
        Self::NONE
    }
}

impl Nullable for Text {
    fn is_absent(self) -> bool {
        self.0.is_null()
    }
}

impl Text {
    pub(crate) const NONE: Self = Self(std::ptr::null());

    /// Only for a text that came from C in this call.
    pub(crate) fn required(&self, name: Name<'_>) -> Result<&str> {
        // SAFETY: C's strings last for the call, as does the struct that this one was copied into.
        unsafe { utf8(self.0, name) }
    }

    pub(crate) fn optional(&self, name: Name<'_>) -> Result<Option<&str>> {
        (!self.0.is_null()).then(|| self.required(name)).transpose()
    }
}

impl From<&CString> for Text {
    fn from(text: &CString) -> Self {
        Self(text.as_ptr())
    }
}

/// The text for C, which would take a zero within it for its end.
pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default()
}
