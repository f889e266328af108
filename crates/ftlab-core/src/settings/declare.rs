//! How a setting is declared, once, for parsing, defaults, help, warnings and the manual.

use std::any::Any;
use std::marker::PhantomData;

use dyn_clone::DynClone;
use serde_json::Value;

use super::{Parts, Settings};

/// What a declaration may say of its setting besides its values.
#[derive(Clone, Copy)]
pub enum Rule {
    /// It plays a part only if this holds: `key=value`, `key=a, b or c`, or a key alone, which
    /// must differ from its default. Several may be joined by `or`.
    Needs(&'static str),
    /// The same, for a condition that takes code, with the reason to give if it fails.
    Only(fn(&Settings) -> bool, &'static str),
    /// While the condition holds, it leaves these other keys no part to play.
    Overrules(&'static [&'static str], fn(&Settings) -> bool, &'static str),
    /// It states the same thing as this other key, which goes back to `auto` when it is set.
    InPlaceOf(&'static str),
    /// It can't shape the drive that the plain page map ages, so runs that differ in it share one.
    AfterAgeing,
}

pub struct Declaration {
    pub key: &'static str,
    pub default: &'static str,
    pub help: &'static str,
    /// Those of its whole table, and its own.
    pub rules: [&'static [Rule]; 2],
}

impl Declaration {
    pub fn rules(&self) -> impl Iterator<Item = &'static Rule> + use<> {
        self.rules.into_iter().flatten()
    }
}

/// The settings of one part. Each method gives `None` for a key that is not among them.
pub trait Table: Any + DynClone + Send + Sync {
    fn declarations(&self) -> &'static [Declaration];
    fn get(&self, key: &str) -> Option<Value>;
    /// The error is that of [`Kind::read`](super::Kind::read).
    fn set(&mut self, key: &str, text: &str) -> Option<Result<(), String>>;
    fn takes(&self, key: &str) -> Option<String>;

    /// For a setting that chooses among registered parts.
    fn parts(&self) -> Option<&dyn Parts> {
        None
    }
}

dyn_clone::clone_trait_object!(Table);

/// Names a table, as in `settings[GC].paced`. That is a search, so keep it off a request's path.
pub struct Handle<T>(pub PhantomData<fn() -> T>);

/// The handle of any table.
pub trait AnyHandle: Sync {
    fn defaults(&self) -> Box<dyn Table>;

    fn declares(&self, key: &str) -> bool {
        let all = self.defaults().declarations();
        all.iter().any(|declared| declared.key == key)
    }
}

impl<T: Table + Default> AnyHandle for Handle<T> {
    fn defaults(&self) -> Box<dyn Table> {
        Box::new(T::default())
    }
}

/// Declares a table: its handle, its type, the start of its keys, and any [`Rule`]s for all of
/// them. Each setting is its help, then `name: Type = "default", kind`, and any rules of its own.
#[macro_export]
macro_rules! settings {
    ($handle:ident: $name:ident, $prefix:literal $(, $shared:expr)* => {
        $($(#[doc = $help:literal])+
        $field:ident: $type:ty = $default:literal, $kind:expr $(, $rule:expr)*;)*
    }) => {
        pub const $handle: $crate::settings::Handle<$name> =
            $crate::settings::Handle(std::marker::PhantomData);

        #[derive(Clone)]
        pub struct $name {
            $($(#[doc = $help])+ pub $field: $type,)*
        }

        const _: () = {
            #[allow(unused_imports)]
            use $crate::settings::{Declaration, Rule, Rule::*, Table, Value, kinds::*};

            impl Default for $name {
                fn default() -> Self {
                    Self { $($field: $kind.parse($default).expect("a default is legal"),)* }
                }
            }

            impl Table for $name {
                fn declarations(&self) -> &'static [Declaration] {
                    const SHARED: &[Rule] = &[$($shared),*];
                    const ALL: &[Declaration] = &[$(Declaration {
                        key: concat!($prefix, stringify!($field)),
                        default: $default,
                        help: concat!($($help),+),
                        rules: [SHARED, &[$($rule),*]],
                    }),*];
                    ALL
                }

                fn get(&self, key: &str) -> Option<Value> {
                    match key.strip_prefix($prefix)? {
                        $(stringify!($field) => Some($kind.show(&self.$field)),)*
                        _ => None,
                    }
                }

                fn set(&mut self, key: &str, text: &str) -> Option<std::result::Result<(), String>> {
                    match key.strip_prefix($prefix)? {
                        $(stringify!($field) => Some($kind.read(text).map(|it| self.$field = it)),)*
                        _ => None,
                    }
                }

                fn takes(&self, key: &str) -> Option<String> {
                    match key.strip_prefix($prefix)? {
                        $(stringify!($field) => Some($kind.takes()),)*
                        _ => None,
                    }
                }
            }
        };
    };
}

/// Declares an enum whose variants a user picks by name.
#[macro_export]
macro_rules! choices {
    ($(#[$attribute:meta])* $name:ident { $($variant:ident = $text:literal),* $(,)? }) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($variant),* }

        impl $crate::settings::Named for $name {
            fn all() -> &'static [Self] {
                &[$(Self::$variant),*]
            }

            fn name(self) -> &'static str {
                match self { $(Self::$variant => $text),* }
            }
        }
    };
}
