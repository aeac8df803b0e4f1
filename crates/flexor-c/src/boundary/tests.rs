//! What a C program cannot bring about: a fault inside the library.

use std::ffi::CStr;

use super::status::flexor_error_message;
use super::{Handle, New, Result, Status, Write, free};

handle! {
    /// Holds a number.
    locked struct Counter as "test_counter" {
        count: u32,
    }
}

export!(
    /// Starts at 0.
    fn flexor_test_counter_new(counter: New<Counter>) -> Result {
        counter.set(Counter { count: 0 })
    }

    /// Panics if `divisor` is 0.
    fn flexor_test_counter_divide(counter: Write<Counter>, divisor: u32) -> Result {
        counter.count /= divisor;
        Ok(())
    }
);

fn message() -> String {
    // SAFETY: the message ends with a zero, and is copied before the next call.
    unsafe { CStr::from_ptr(flexor_error_message()) }.to_string_lossy().into_owned()
}

#[test]
fn a_panic_becomes_a_status_and_leaves_a_handle_that_can_only_be_freed() {
    let mut counter: *mut Handle<Counter> = std::ptr::null_mut();
    // SAFETY: the handle is used as the header asks.
    unsafe {
        assert_eq!(flexor_test_counter_new(&raw mut counter), Status::Ok);
        assert_eq!(flexor_test_counter_divide(counter, 2), Status::Ok);
        assert_eq!(flexor_test_counter_divide(counter, 0), Status::Internal);
        let expected = "flexor_test_counter_divide: a fault in Flexor: attempt to divide by zero";
        assert_eq!(message(), expected);
        assert_eq!(flexor_test_counter_divide(counter, 2), Status::Internal);
        assert!(message().ends_with("free it"));
        assert_eq!(free(counter), Ok(()));
    }
}

#[test]
fn a_long_message_is_cut_between_characters_and_a_zero_does_not_end_it() {
    let status = super::guard("ab", || refuse!(Invalid, "\0x{}", "é".repeat(5000)));
    assert_eq!(status, Status::Invalid);
    assert_eq!(message(), format!("ab: ?x{}", "é".repeat(1020)));
}

#[test]
fn a_function_is_declared_with_its_comment() {
    let expected =
        "/** Starts at 0. */\nFlexorStatus flexor_test_counter_new(FlexorCounter **counter);";
    assert!(functions().starts_with(expected));
}
