//! Fields that take one of a few words.

/// An enum whose variants a manifest spells as words.
pub(crate) trait Keyword: Copy + 'static {
    /// Every accepted spelling.
    const WORDS: &'static [(&'static str, Self)];
}

/// Declares a [`Keyword`]. A variant is shown by its first spelling.
macro_rules! keyword {
    ($(#[$about:meta])* $name:ident {
        $($(#[$note:meta])* $variant:ident = $word:literal $(| $other:literal)*,)+
    }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name {
            $($(#[$note])* $variant,)+
        }

        impl $name {
            /// The word for it in a manifest.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }
        }

        impl $crate::keyword::Keyword for $name {
            const WORDS: &'static [(&'static str, Self)] =
                &[$(($word, Self::$variant), $(($other, Self::$variant),)*)+];
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }
    };
}

pub(crate) use keyword;
