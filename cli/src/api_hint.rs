//! What the user says a lone response is.

use clap::{Arg, ArgMatches, Args, Command, Error, FromArgMatches, value_parser};

/// `--api-version`, and the `--api` that some commands have among their filters.
///
/// The filters take their value away when they are parsed, so a command's input must come first.
#[derive(Clone, Debug)]
pub(crate) struct ApiHint {
    pub api: Option<String>,
    pub version: Option<i16>,
}

impl FromArgMatches for ApiHint {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, Error> {
        let api = matches.try_get_one::<String>("api").ok().flatten().cloned();
        Ok(Self { api, version: matches.get_one("api_version").copied() })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), Error> {
        Self::from_arg_matches(matches).map(|hint| *self = hint)
    }
}

impl Args for ApiHint {
    fn augment_args(command: Command) -> Command {
        command.arg(
            Arg::new("api_version")
                .long("api-version")
                .value_name("N")
                .value_parser(value_parser!(i16).range(0..))
                .help("The version of a lone response, which does not say [default: inferred]")
                .help_heading("Reading"),
        )
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}
