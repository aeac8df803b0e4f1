//! Functions that C gives to be called back.

use std::ffi::c_void;

use super::{Argument, Result};

type Function<Q, A> = unsafe extern "C" fn(*mut c_void, *const Q, *mut A);

/// A function that is given a question `Q` and fills in an answer `A`. It may be null.
#[repr(transparent)]
pub(crate) struct Callback<Q, A>(Option<Function<Q, A>>);

/// A pointer that is only handed back.
#[derive(Clone, Copy)]
pub(crate) struct UserData(*mut c_void);

impl<Q, A> Argument for Callback<Q, A> {
    type Raw = Self;

    unsafe fn accept(raw: Self, _: &'static str) -> Result<Self> {
        Ok(raw)
    }
}

impl Argument for UserData {
    type Raw = *mut c_void;

    unsafe fn accept(raw: *mut c_void, _: &'static str) -> Result<Self> {
        Ok(Self(raw))
    }
}

impl<Q, A: Default> Callback<Q, A> {
    pub(crate) fn is_null(&self) -> bool {
        self.0.is_none()
    }

    /// With no function, the answer is the default.
    pub(crate) fn ask(&self, user: UserData, question: &Q) -> A {
        let mut answer = A::default();
        if let Some(function) = self.0 {
            // SAFETY: C gave a function of this type that returns, and both structs outlive it.
            unsafe { function(user.0, question, &raw mut answer) };
        }
        answer
    }
}
