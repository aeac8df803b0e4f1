//! Declarations that give both the code and, in tests, the header's text.

/// Exports functions. Each parameter is an [`Argument`](super::Argument), checked before the body
/// runs, and each body runs inside the [`guard`](super::guard).
macro_rules! export {
    ($(
        $(#[doc = $doc:literal])+
        fn $function:ident($($name:ident: $type:ty),* $(,)?) -> Result $body:block
    )+) => {
        $(
            // SAFETY: every exported name starts with `flexor_`, which the header reserves.
            #[allow(unsafe_code)]
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $function(
                $($name: <$type as $crate::boundary::Argument>::Raw),*
            ) -> $crate::boundary::Status {
                $crate::boundary::guard(stringify!($function), || -> Result {
                    $(
                        // SAFETY: the value is C's own, and what it gives ends with this call.
                        #[allow(unused_mut)]
                        let mut $name = unsafe {
                            <$type as $crate::boundary::Argument>::accept($name, stringify!($name))
                        }?;
                    )*
                    $body
                })
            }
        )+

        #[cfg(all(test, feature = "documents"))]
        pub(crate) fn functions() -> String {
            use $crate::boundary::{Argument, describe};
            [$(describe::function(
                &[$($doc),+],
                stringify!($function),
                &[$(describe::declaration::<<$type as Argument>::Raw>(stringify!($name))),*],
            )),+].concat()
        }
    };
}

/// Lets a type be passed by value, once its [`Check`](super::Check) has passed.
macro_rules! by_value {
    ($($type:ty),+) => {$(
        #[allow(unsafe_code)]
        impl $crate::boundary::Argument for $type {
            type Raw = Self;

            unsafe fn accept(raw: Self, name: &'static str) -> $crate::boundary::Result<Self> {
                $crate::boundary::Check::check(&raw, &name).map(|()| raw)
            }
        }
    )+};
}

/// Gives a type the name that C knows it by, and perhaps the text that defines it there.
macro_rules! c_name {
    ($type:ty, $name:expr $(, $definition:expr)?) => {
        #[cfg(all(test, feature = "documents"))]
        impl $crate::boundary::describe::CType for $type {
            fn name() -> String {
                $name.into()
            }
            $(fn definition() -> String {
                $definition
            })?
        }
    };
}

/// Checks a struct by checking each field, and names the one at fault.
macro_rules! check_fields {
    ($struct:ident: $($field:ident)+) => {
        impl $crate::boundary::Check for $struct {
            fn check(&self, name: $crate::boundary::Name<'_>) -> $crate::boundary::Result {
                $($crate::boundary::Check::check(
                    &self.$field,
                    &format_args!("{name}.{}", stringify!($field)),
                )?;)+
                Ok(())
            }
        }
    };
}

/// A struct that can never change, and so needs no size.
macro_rules! fixed {
    (
        $(#[doc = $doc:literal])+
        struct $struct:ident { $($(#[doc = $field_doc:literal])* $field:ident: $type:ty,)+ }
    ) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        #[repr(C)]
        pub(crate) struct $struct { $(pub(crate) $field: $type,)+ }

        check_fields!($struct: $($field)+);
        c_name!($struct, concat!("Flexor", stringify!($struct)), {
            use $crate::boundary::describe;
            let fields = [$(describe::field::<$type>(&[$($field_doc),*], stringify!($field))),+];
            describe::fixed::<Self>(&[$($doc),+], &fields)
        });
    };
}

/// A struct that starts with its size, with `flexor_STEM_init` to give it these defaults.
macro_rules! growable {
    (
        $(#[doc = $doc:literal])+
        struct $struct:ident as $stem:literal {
            $($(#[doc = $field_doc:literal])+ $field:ident: $type:ty = $default:expr,)+
        }
    ) => {
        #[derive(Clone, Copy)]
        #[repr(C)]
        pub(crate) struct $struct { pub(crate) size: u32, $(pub(crate) $field: $type,)+ }

        impl Default for $struct {
            fn default() -> Self {
                Self { size: size_of::<Self>() as u32, $($field: $default,)+ }
            }
        }

        check_fields!($struct: $($field)+);
        c_name!($struct, concat!("Flexor", stringify!($struct)), {
            use $crate::boundary::describe;
            let fields = [$(describe::field::<$type>(&[$($field_doc),+], stringify!($field))),+];
            describe::growable::<Self>(&[$($doc),+], $stem, &fields)
        });

        #[allow(unsafe_code)]
        const _: () = {
            use $crate::boundary::{Argument, Growable, Result, Status};

            const ENDS: &[usize] =
                &[4, $(std::mem::offset_of!($struct, $field) + size_of::<$type>()),+];
            assert!(
                ENDS[ENDS.len() - 1] == size_of::<$struct>(),
                "padding at the end would hide the next field to be added"
            );

            // SAFETY: it is `repr(C)`, starts with its size, and has only numbers and pointers.
            unsafe impl Growable for $struct {
                const FIELD_ENDS: &[usize] = ENDS;
            }

            impl Argument for $struct {
                type Raw = *const Self;

                unsafe fn accept(raw: *const Self, name: &'static str) -> Result<Self> {
                    // SAFETY: the caller passes on C's pointer.
                    unsafe { $crate::boundary::read(raw, &name) }
                }
            }

            // SAFETY: every exported name starts with `flexor_`, which the header reserves.
            #[unsafe(export_name = concat!("flexor_", $stem, "_init"))]
            unsafe extern "C" fn init(value: *mut $struct, size: usize) -> Status {
                $crate::boundary::guard(concat!("flexor_", $stem, "_init"), || {
                    // SAFETY: C says that there are `size` bytes at `value`.
                    unsafe { $crate::boundary::initialize(value, size) }
                })
            }
        };
    };
}

/// Named integers. Any other number is refused, so a `match` may let `_` stand for the last.
macro_rules! enumeration {
    (
        $(#[doc = $doc:literal])+
        enum $enum:ident as $prefix:literal {
            $($(#[doc = $value_doc:literal])+ $value:ident = $number:literal,)+
        }
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(transparent)]
        pub(crate) struct $enum(i32);

        impl $enum {
            $(pub(crate) const $value: Self = Self($number);)+
        }

        impl $crate::boundary::Check for $enum {
            fn check(&self, name: $crate::boundary::Name<'_>) -> $crate::boundary::Result {
                if ![$(Self::$value),+].contains(self) {
                    refuse!(OutOfRange, "{name} is {}, which is no Flexor{}", self.0, stringify!($enum));
                }
                Ok(())
            }
        }

        c_name!($enum, concat!("Flexor", stringify!($enum)), {
            let values = [$((&[$($value_doc),+][..], stringify!($value), $number)),+];
            $crate::boundary::describe::enumeration::<Self>(&[$($doc),+], $prefix, &values)
        });
    };
}

/// A struct that C holds by an opaque pointer, with `flexor_STEM_free`. One that is `locked` can be
/// changed, and is passed as [`Read`](super::Read) or [`Write`](super::Write). One that is
/// `constant` is passed as a reference, so that threads that share it write to no common memory.
macro_rules! handle {
    (
        $(#[doc = $doc:literal])+
        $(#[derive($derive:ident)])?
        $access:ident struct $struct:ident as $stem:literal { $($fields:tt)+ }
    ) => {
        $(#[derive($derive)])?
        pub(crate) struct $struct { $($fields)+ }

        c_name!($crate::boundary::Handle<$struct>, concat!("Flexor", stringify!($struct)), {
            $crate::boundary::describe::handle::<Self>(&[$($doc),+], $stem)
        });

        impl $crate::boundary::Kind for $struct {
            const NAME: &str = concat!("Flexor", stringify!($struct));
            type Stored = handle!(@$access);
        }

        // SAFETY: every exported name starts with `flexor_`, which the header reserves.
        #[allow(unsafe_code)]
        const _: () = {
            #[unsafe(export_name = concat!("flexor_", $stem, "_free"))]
            unsafe extern "C" fn free(
                handle: *mut $crate::boundary::Handle<$struct>,
            ) -> $crate::boundary::Status {
                $crate::boundary::guard(concat!("flexor_", $stem, "_free"), || {
                    // SAFETY: C gives the handle up.
                    unsafe { $crate::boundary::free(handle) }
                })
            }
        };
    };
    (@constant) => { Self };
    (@locked) => { std::sync::RwLock<Self> };
}
