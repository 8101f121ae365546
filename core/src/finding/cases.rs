//! Many cases of one finding: how many they are, a few of them, and their likely cause.

use serde::Serialize;

use super::Finding;

const LISTED_EXAMPLES: usize = 5;

/// What a finding of `audit` or `diff --content` rests on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Cases {
    /// Which kind of its code it is, such as `new-producer`.
    pub kind: Option<&'static str>,
    /// How many there are of what the message counts.
    pub count: u64,
    /// Whether there may be more, as memory did not hold all the records.
    pub is_lower_bound: bool,
    /// What most likely led to it.
    pub likely_cause: String,
    /// The first few.
    pub examples: Vec<Example>,
}

/// One record that shows a finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Example {
    /// Its partition, if the input tells.
    pub partition: Option<i32>,
    /// Its offset, if the input tells.
    pub offset: Option<i64>,
    /// What there is to see.
    pub text: String,
    #[serde(skip)]
    pub(crate) file: Option<String>,
}

impl Example {
    /// Such as `partition 2, offset 7`.
    pub fn place(&self) -> String {
        place(self.partition, self.offset)
    }
}

pub(crate) fn place(partition: Option<i32>, offset: Option<i64>) -> String {
    let parts =
        [partition.map(|it| format!("partition {it}")), offset.map(|it| format!("offset {it}"))];
    Vec::from_iter(parts.into_iter().flatten()).join(", ")
}

impl Cases {
    pub(crate) fn add(&mut self, count: u64, example: impl FnOnce() -> Example) {
        self.count += count;
        if self.examples.len() < LISTED_EXAMPLES {
            self.examples.push(example());
        }
    }

    pub(crate) fn of_kind(self, kind: &'static str) -> Self {
        Self { kind: Some(kind), ..self }
    }

    pub(crate) fn at_least(self, is_lower_bound: bool) -> Self {
        Self { is_lower_bound, ..self }
    }

    /// `None` without a case. `describe` gets the count in words, such as `At least 3 records`.
    pub(crate) fn finding(
        self,
        noun: &'static str,
        likely_cause: impl Into<String>,
        describe: impl FnOnce(String) -> Finding,
    ) -> Option<Finding> {
        let first = self.examples.first()?;
        let bound = if self.is_lower_bound { "At least " } else { "" };
        let finding = describe(format!("{bound}{}", crate::text::Count(self.count, noun)));
        let finding = finding.in_file(first.file.clone()).offsets(first.offset, first.offset);
        let cases = Self { likely_cause: likely_cause.into(), ..self };
        Some(Finding { cases: Some(cases.into()), ..finding })
    }
}
