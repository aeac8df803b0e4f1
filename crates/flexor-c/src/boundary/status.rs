//! Status codes, the message that goes with one, and the guard that stops panics.

use std::cell::RefCell;
use std::ffi::c_char;
use std::fmt::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Returns from the function with a status and a formatted message.
macro_rules! refuse {
    ($status:ident, $($message:tt)*) => {
        return Err(failure!($status, $($message)*))
    };
}

macro_rules! failure {
    ($status:ident, $($message:tt)*) => {
        $crate::boundary::Status::$status.because(format_args!($($message)*))
    };
}

pub(crate) type Result<T = ()> = std::result::Result<T, Status>;

/// The header's `FlexorStatus`, where each value is explained.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub(crate) enum Status {
    Ok = 0,
    Null = 1,
    NotFinite = 2,
    OutOfRange = 3,
    Mismatch = 4,
    Invalid = 5,
    StructSize = 6,
    Capacity = 7,
    NotFound = 8,
    Busy = 9,
    File = 10,
    Internal = 11,
}

impl Status {
    /// The same status, with this thread's message set.
    pub(crate) fn because(self, reason: fmt::Arguments<'_>) -> Self {
        MESSAGE.with_borrow_mut(|message| message.set(reason));
        self
    }
}

impl From<flexor::Error> for Status {
    fn from(error: flexor::Error) -> Self {
        match error {
            flexor::Error::BoneOutOfRange { .. } => failure!(OutOfRange, "{error}"),
            flexor::Error::CountMismatch { .. } => failure!(Mismatch, "{error}"),
            _ => failure!(Invalid, "{error}"),
        }
    }
}

impl From<flexor::Refused> for Status {
    fn from(refused: flexor::Refused) -> Self {
        match refused {
            flexor::Refused::TooShort | flexor::Refused::Mismatch => {
                failure!(Mismatch, "{refused}")
            }
            flexor::Refused::NoSuchPart => failure!(NotFound, "{refused}"),
            _ => failure!(Invalid, "{refused}"),
        }
    }
}

const LONGEST_MESSAGE: usize = 2047;

/// Text of a fixed size, so that a failure allocates nothing and a thread has nothing to free.
#[derive(Clone)]
struct Message {
    bytes: [u8; LONGEST_MESSAGE + 1],
    length: usize,
}

thread_local! {
    static MESSAGE: RefCell<Message> =
        const { RefCell::new(Message { bytes: [0; LONGEST_MESSAGE + 1], length: 0 }) };
}

impl Message {
    fn set(&mut self, text: fmt::Arguments<'_>) {
        self.length = 0;
        // The only error is running out of room, which leaves the start of the text.
        let _ = self.write_fmt(text);
        self.bytes[self.length] = 0;
    }

    fn text(&self) -> &str {
        std::str::from_utf8(&self.bytes[..self.length]).unwrap_or_default()
    }
}

impl Write for Message {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let kept = text.floor_char_boundary(LONGEST_MESSAGE - self.length);
        for byte in text.bytes().take(kept) {
            self.bytes[self.length] = if byte == 0 { b'?' } else { byte };
            self.length += 1;
        }
        if kept == text.len() { Ok(()) } else { Err(fmt::Error) }
    }
}

/// Runs the body of the C function `function`, whose name then starts any message.
pub(crate) fn guard(function: &str, body: impl FnOnce() -> Result) -> Status {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => Status::Ok,
        Ok(Err(status)) => {
            let reason = MESSAGE.with_borrow(Message::clone);
            status.because(format_args!("{function}: {}", reason.text()))
        }
        Err(panic) => {
            let formatted = panic.downcast_ref::<String>().map(String::as_str);
            let reason = formatted.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
            failure!(Internal, "{function}: a fault in Flexor: {reason}")
        }
    }
}

// SAFETY: every exported name starts with `flexor_`, which the header reserves.
#[unsafe(no_mangle)]
pub(super) extern "C" fn flexor_error_message() -> *const c_char {
    MESSAGE.with_borrow(|message| message.bytes.as_ptr().cast())
}

// SAFETY: as above.
#[unsafe(no_mangle)]
extern "C" fn flexor_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
