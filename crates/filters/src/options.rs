//! A variant's own settings: as a struct for programs, and by name for files and flags.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::Error;
use crate::error::invalid;

/// The option that holds how long an expiring filter keeps a key.
pub const WINDOW: &str = "window";

/// Declares a variant's options struct, with each field's default and a setter for it.
///
/// The fields' names, types and
/// doc comments then also serve specs, flags and `bloomlab list`.
///
/// ```
/// bloomlab::options! {
///     /// The settings of my layout.
///     #[derive(Clone, Copy, Debug)]
///     pub struct MyOptions {
///         /// The words that a key's bits are spread over.
///         pub words: u32 = 2,
///     }
/// }
/// assert_eq!(MyOptions::default().words, 2);
/// assert_eq!(MyOptions::default().words(4).words, 4);
/// ```
#[macro_export]
macro_rules! options {
    ($(#[$meta:meta])* pub struct $name:ident {
        $($(#[doc = $help:literal])+ pub $field:ident: $type:ty = $default:expr,)*
    }) => {
        $(#[$meta])*
        pub struct $name {
            $($(#[doc = $help])+ pub $field: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl $name {
            $(#[doc = concat!("Sets `", stringify!($field), "`.")]
            #[must_use]
            pub fn $field(mut self, $field: $type) -> Self {
                self.$field = $field;
                self
            })*
        }

        impl $crate::options::Settings for $name {
            const SPECS: &[$crate::options::OptionSpec] = &[$($crate::options::OptionSpec {
                name: stringify!($field),
                help: concat!($($help),+).trim_ascii(),
                kind: <$type as $crate::options::OptionType>::KIND,
            },)*];

            fn read(options: &$crate::options::Options) -> Result<Self, $crate::Error> {
                Ok(Self { $($field: options.get(stringify!($field))?.unwrap_or($default),)* })
            }

            fn source(&self) -> String {
                use $crate::options::OptionType;
                let mut source = concat!(stringify!($name), "::default()").to_owned();
                $(if self.$field.source() != Self::default().$field.source() {
                    source += &format!(".{}({})", stringify!($field), self.$field.source());
                })*
                source
            }
        }
    };
}

/// An options struct that can be filled by name. [`options!`](crate::options!) implements it.
pub trait Settings: Default {
    /// Its fields.
    const SPECS: &[OptionSpec] = &[];

    /// The defaults, but for the fields that `options` names.
    fn read(_options: &Options) -> Result<Self, Error> {
        Ok(Self::default())
    }

    /// These settings for keys that are strings of this mean length.
    fn for_strings(self, _mean_key_bytes: f64) -> Self {
        self
    }

    /// A Rust expression that makes these settings.
    fn source(&self) -> String;
}

impl Settings for () {
    fn source(&self) -> String {
        "()".into()
    }
}

/// One setting that a variant takes.
#[derive(Clone, Copy, Debug)]
pub struct OptionSpec {
    /// In lower case, with underscores.
    pub name: &'static str,
    /// What it means, with its range and default.
    pub help: &'static str,
    /// What its values are.
    pub kind: OptionKind,
}

/// The type of an option's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OptionKind {
    /// A whole number.
    Count,
    /// Any number.
    Number,
    /// A length of time.
    Duration,
    /// One of these names.
    Choice(&'static [&'static str]),
}

/// The value of an option. It converts from what each variant holds.
#[derive(Clone, Debug, PartialEq)]
pub enum OptionValue {
    /// A whole number.
    Count(u64),
    /// Any number.
    Number(f64),
    /// A length of time.
    Duration(Duration),
    /// A name.
    Choice(String),
}

/// The type of a field of an options struct.
pub trait OptionType: Sized + std::fmt::Debug {
    /// What is given for it.
    const KIND: OptionKind;

    /// `value`, if it is of this type.
    fn from_value(value: &OptionValue) -> Option<Self>;

    /// A Rust expression for it.
    fn source(&self) -> String {
        format!("{self:?}")
    }
}

impl OptionType for u64 {
    const KIND: OptionKind = OptionKind::Count;

    fn from_value(value: &OptionValue) -> Option<Self> {
        let &OptionValue::Count(count) = value else {
            return None;
        };
        Some(count)
    }
}

impl OptionType for u32 {
    const KIND: OptionKind = OptionKind::Count;

    /// A count that is too large stays too large, so that the variant names the valid ones.
    fn from_value(value: &OptionValue) -> Option<Self> {
        u64::from_value(value).map(|count| count.try_into().unwrap_or(Self::MAX))
    }
}

impl OptionType for f64 {
    const KIND: OptionKind = OptionKind::Number;

    fn from_value(value: &OptionValue) -> Option<Self> {
        match *value {
            OptionValue::Number(number) => Some(number),
            _ => u64::from_value(value).map(|count| count as f64),
        }
    }
}

impl OptionType for Duration {
    const KIND: OptionKind = OptionKind::Duration;

    fn from_value(value: &OptionValue) -> Option<Self> {
        let &OptionValue::Duration(duration) = value else {
            return None;
        };
        Some(duration)
    }

    fn source(&self) -> String {
        match self.subsec_nanos() {
            0 => format!("std::time::Duration::from_secs({})", self.as_secs()),
            _ => format!("std::time::Duration::from_nanos({})", self.as_nanos()),
        }
    }
}

impl<T: OptionType> OptionType for Option<T> {
    const KIND: OptionKind = T::KIND;

    fn from_value(value: &OptionValue) -> Option<Self> {
        T::from_value(value).map(Some)
    }

    fn source(&self) -> String {
        (self.as_ref()).map_or("None".into(), |value| format!("Some({})", value.source()))
    }
}

/// Makes an enum an [`OptionType`], given its path from the prelude and each variant's name.
#[macro_export]
macro_rules! choices {
    ($path:literal, $type:ty { $($name:literal => $variant:ident),* }) => {
        impl $crate::options::OptionType for $type {
            const KIND: $crate::options::OptionKind = $crate::options::OptionKind::Choice(&[$($name),*]);

            fn from_value(value: &$crate::options::OptionValue) -> Option<Self> {
                let mut choices = [$(($name, Self::$variant)),*].into_iter();
                choices.find_map(|(name, choice)| (*value == name.into()).then_some(choice))
            }

            fn source(&self) -> String {
                format!("{}::{self:?}", $path)
            }
        }
    };
}

macro_rules! values_from {
    ($($type:ty => $variant:ident),*) => {$(
        impl From<$type> for OptionValue {
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}
values_from!(u64 => Count, f64 => Number, Duration => Duration, &str => Choice);

/// Settings by name. They print as `growth=4 initial=1000`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options(BTreeMap<String, OptionValue>);

impl Options {
    /// Sets one option.
    #[must_use]
    pub fn with(mut self, name: &str, value: impl Into<OptionValue>) -> Self {
        self.0.insert(name.to_owned(), value.into());
        self
    }

    /// Each option, in the order of their names.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &OptionValue)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value))
    }

    /// Whether none is set.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The option called `name`, if it is set. Fails if its value is of another type.
    pub fn get<T: OptionType>(&self, name: &'static str) -> Result<Option<T>, Error> {
        let expected = || match T::KIND {
            OptionKind::Count => "a whole number".to_owned(),
            OptionKind::Number => "a number".to_owned(),
            OptionKind::Duration => "a length of time".to_owned(),
            OptionKind::Choice(names) => format!("one of {}", names.join(", ")),
        };
        let read = |value| {
            T::from_value(value).ok_or_else(|| invalid(name, format!("{value:?}"), &expected()))
        };
        self.0.get(name).map(read).transpose()
    }

    /// The option called `name`, if it is a length of time.
    pub fn duration(&self, name: &'static str) -> Option<Duration> {
        self.get(name).ok()?
    }
}

#[cfg(feature = "any")]
impl std::fmt::Display for Options {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let pairs = self.iter().map(|(name, value)| match value {
            OptionValue::Count(count) => format!("{name}={count}"),
            OptionValue::Number(number) => format!("{name}={number}"),
            OptionValue::Duration(span) => format!("{name}={}", humantime::format_duration(*span)),
            OptionValue::Choice(choice) => format!("{name}={choice}"),
        });
        f.pad(&Vec::from_iter(pairs).join(" "))
    }
}
