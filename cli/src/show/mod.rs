//! Output for people: aligned, coloured on a terminal, the verdict first.

pub(crate) mod batches;
pub(crate) mod compat;
pub(crate) mod explain;
pub(crate) mod file;
pub(crate) mod groups;
pub(crate) mod hex;
pub(crate) mod inspect;
mod look;
mod messages;
pub(crate) mod offsets;
mod page;
mod profiles;
pub(crate) mod records;
pub(crate) mod reframe;
pub(crate) mod replicas;
pub(crate) mod requests;
pub(crate) mod salvage;
pub(crate) mod topic;
mod traffic;
pub(crate) mod transactions;
pub(crate) mod verify;

use recordscope_core::log::Form;

pub(crate) use look::Look;
pub(crate) use page::{Align, Listing, Page};

/// Says what was taken off the input, after a report on it.
pub(crate) fn form(page: &mut Page, form: &[Form]) {
    if let Some(form) = Form::describe(form) {
        page.line("");
        page.paragraph(0, &format!("The input is read as {form}."));
    }
}

/// `first` alone if it equals `last`, else both with `between` them.
pub(crate) fn range<T: std::fmt::Display>(first: T, between: &str, last: T) -> String {
    let (first, last) = (first.to_string(), last.to_string());
    if first == last { first } else { format!("{first}{between}{last}") }
}
