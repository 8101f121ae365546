//! Output for people: aligned, coloured on a terminal, the verdict first.

mod audit;
pub(crate) mod batches;
pub(crate) mod columns;
mod compat;
mod explain;
mod file;
pub(crate) mod groups;
pub(crate) mod hex;
mod inspect;
mod look;
mod messages;
mod page;
mod profiles;
pub(crate) mod records;
mod reframe;
mod replicas;
pub(crate) mod requests;
mod salvage;
mod titles;
mod topic;
mod traffic;
mod transactions;
mod verify;

use recordscope_core::api::{Answer, BuildReport, ConvertReport, OffsetsReport};
use recordscope_core::log::Form;
use recordscope_core::text::range;
use recordscope_native::ExportReport;

pub(crate) use look::Look;
pub(crate) use page::{Align, Page};
pub(crate) use titles::Titles;

/// A report, for people.
pub(crate) trait Show: Answer {
    /// Whether the user of the output needs it, so that it is shown even beside standard output.
    const GOES_WITH_OUTPUT: bool = false;

    /// Draws what comes after the verdict.
    fn show(&self, page: &mut Page) {
        page.findings(self.findings());
    }
}

impl Show for BuildReport {}
impl Show for ConvertReport {}
impl Show for ExportReport {}
impl Show for OffsetsReport {}
impl Show for recordscope_core::api::PullReport {}

/// Says what was taken off the input, after a report on it.
fn form(page: &mut Page, form: &[Form]) {
    if let Some(form) = Form::describe(form) {
        page.line("");
        page.paragraph(0, &format!("The input is read as {form}."));
    }
}
