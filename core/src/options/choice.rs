//! An option that takes one value or several.

use std::borrow::Borrow;

/// Some topics or partitions. The default names none, and so admits any.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Choice<T>(Vec<T>);

impl<T: Clone> Choice<T> {
    /// Whether it names none.
    pub fn is_any(&self) -> bool {
        self.0.is_empty()
    }

    /// The one that it names, if it names just one.
    pub fn only(&self) -> Option<&T> {
        self.0.first().filter(|_| self.0.len() == 1)
    }

    /// Whether it names `value`, or none.
    pub fn admits<B: PartialEq + ?Sized>(&self, value: Option<&B>) -> bool
    where
        T: Borrow<B>,
    {
        self.is_any() || self.0.iter().any(|own| Some(own.borrow()) == value)
    }

    /// Itself, or `default` if it names none.
    pub fn or(&self, default: &Self) -> Self {
        if self.is_any() { default.clone() } else { self.clone() }
    }
}

impl<T> From<Option<T>> for Choice<T> {
    fn from(value: Option<T>) -> Self {
        Self(value.into_iter().collect())
    }
}

impl From<&str> for Choice<String> {
    fn from(topic: &str) -> Self {
        Self(vec![topic.into()])
    }
}

impl From<i32> for Choice<i32> {
    fn from(partition: i32) -> Self {
        Self(vec![partition])
    }
}

impl<T> FromIterator<T> for Choice<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Self(values.into_iter().collect())
    }
}
