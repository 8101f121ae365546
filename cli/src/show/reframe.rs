//! The report of `reframe`.

use recordscope_core::ops::reframe::ReframeReport;

use super::{Page, Show};

impl Show for ReframeReport {
    const GOES_WITH_OUTPUT: bool = true;

    fn show(&self, page: &mut Page) {
        page.first_findings(&self.findings, 20);
        if !self.headers.is_empty() {
            page.heading("Send it with these headers, whose values are given in base64");
        }
        for (name, value) in &self.headers {
            page.line(&format!("  {name}={}", base64_simd::STANDARD.encode_to_string(value)));
        }
        for registration in &self.registrations {
            page.heading("This request registers the schema; recordscope has not sent it");
            page.line(&format!("  {}", registration.command));
        }
    }
}
