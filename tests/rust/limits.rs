//! Past a limit the answer is a refusal, in bounded memory. The benchmark times these.

use recordscope_fuzz::past_limits::CASES;

use crate::support::*;

#[cfg(target_os = "linux")]
#[test]
fn each_input_past_a_limit_is_refused_within_1_gib() {
    let mut wrong = Vec::new();
    for case in CASES.iter().filter(|case| !case.is_heavy) {
        let scratch = Scratch::new();
        let command = case.command(&format!("'{BINARY}'"), scratch.path("").as_ref());
        let ran = Ran::of(&mut command.unwrap(), b"");
        if ran.status > 2 || !ran.stdout.contains(case.refusal) {
            wrong.push(format!("{}: status {}: {:.600}", case.name, ran.status, ran.stdout));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}
