use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::Cli;
use crate::console::Console;
use crate::failure::Failure;

const EXAMPLES: &str = "\
Examples:
  source <(recordscope completions bash)
  recordscope completions zsh > ~/.zfunc/_recordscope
  recordscope completions fish > ~/.config/fish/completions/recordscope.fish";

/// Print a script that makes a shell complete commands and flags
#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(self, console: &mut Console) -> Result<(), Failure> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "recordscope", &mut script);
        console.write(&script)
    }
}
