//! What it means for a consumer that a field differs between its schema and the writer's.

use serde::Serialize;

/// What a consumer gets of such a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Effect {
    /// Its value, perhaps under another name or as a wider type.
    Read,
    /// Nothing, since its schema lacks the field.
    Ignored,
    /// Its own default, since the data lacks the field.
    Default,
    /// Its own default, without an error, though the data has the field.
    Dropped,
    /// Another value for all or some values, without an error.
    Misread,
    /// An error, for all or some values.
    Fails,
}

/// How one field differs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct FieldChange {
    /// Its path, such as `lines.price`; empty for the whole value.
    pub field: String,
    /// What the data has; `None` if it lacks the field.
    pub written: Option<String>,
    /// What the consumer's schema has; `None` if it lacks the field.
    pub expected: Option<String>,
    /// What comes of that.
    pub effect: Effect,
}

impl FieldChange {
    /// The change and its effect, as a sentence.
    pub fn sentence(&self) -> String {
        let field = match self.field.as_str() {
            "" => "The value".into(),
            path => format!("`{path}`"),
        };
        let [written, expected] =
            [&self.written, &self.expected].map(|it| it.as_deref().unwrap_or("absent"));
        let effect = match self.effect {
            Effect::Read => "it is read",
            Effect::Ignored => "it is ignored",
            Effect::Default => "it gets its default",
            Effect::Dropped => "it is silently dropped",
            Effect::Misread => "it can be silently misread",
            Effect::Fails => "the consumer fails on it",
        };
        format!("{field} is {written} in the data and {expected} for the consumer: {effect}.")
    }
}
