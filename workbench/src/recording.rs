//! Sets up a monitor from the flags that say how a log is read.

use anml_elaborate::{Options, Origin, Theory};
use anml_prover::Limits;
use anml_syntax::log::{BadRecord, Field, Fields};
use anml_syntax::{Sources, normalise};

use crate::monitor::{Halt, Mapping, Monitor, NewScratch, Pin, Resources, Rulebook};
use crate::refusal::{Refusal, require_parameters};
use crate::resize::Resizer;

/// Past this many, the records that cannot be read are only counted.
const MAX_SHOWN: usize = 50;

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Reading a log of ACL messages or flat JSON records")]
pub struct LogArgs {
    /// Read a performative of the log as an action of the protocol; repeatable
    #[arg(long = "map", value_name = "PERFORMATIVE=ACTION", value_parser = renaming)]
    renamings: Vec<(String, String)>,
    /// Drop this from the start of each performative, as with TASK_STATE_
    #[arg(long, value_name = "TEXT")]
    strip_prefix: Option<String>,
    /// Skip the messages with this performative; repeatable
    #[arg(long = "ignore", value_name = "PERFORMATIVE")]
    ignored: Vec<String>,
    /// Where a record has its sender, receiver, performative, conversation, argument, argument2 and so on, as in
    /// performative=status.state; if one is given several paths, the first that is there counts
    #[arg(long = "field", value_name = "FIELD=PATH", value_parser = field)]
    paths: Vec<(Field, String)>,
    /// The value of a field that a record lacks, as in sender=server; repeatable
    #[arg(long = "default", value_name = "FIELD=VALUE", value_parser = field)]
    defaults: Vec<(Field, String)>,
    /// Let only this name of the log play an agent or a group of the theory, as in Bank=payments; repeatable
    #[arg(long = "role", value_name = "AGENT=NAME", value_parser = pin)]
    pins: Vec<Pin>,
    /// Judge the ACL messages with this `:protocol`, and pass over those with another; repeatable [default: the theory's name]
    #[arg(long = "protocol", value_name = "NAME")]
    protocols: Vec<String>,
}

fn renaming(text: &str) -> Result<(String, String), &'static str> {
    let pair =
        text.rsplit_once('=').map(|(logged, action)| (normalise(logged.trim()), normalise(action.trim())));
    pair.ok_or("expected two names, as in accept-proposal=accept")
}

fn field(text: &str) -> Result<(Field, String), &'static str> {
    let (name, value): (&str, &str) = text.split_once('=').unwrap_or_default();
    Field::named(name.trim())
        .map(|field| (field, value.trim().to_owned()))
        .ok_or("expected sender, receiver, performative, conversation, argument, argument2 or the like, and then `=`")
}

fn pin(text: &str) -> Result<Pin, &'static str> {
    let pin = text
        .split_once('=')
        .map(|(role, name)| Pin { role: normalise(role.trim()), name: normalise(name.trim()) });
    pin.ok_or("expected an agent of the theory and a name in the log, as in Bank=payments")
}

/// The theory that a log is to be judged by, as it has been read.
pub struct Protocol<'a> {
    pub name: &'a str,
    pub theory: Theory,
    pub sources: &'a Sources,
    /// With the options, this serves to read it again at other sizes.
    pub origin: Origin,
    pub options: Options<'static>,
}

impl LogArgs {
    /// Returns the last `--protocol`, for a caller that has the same flag choose what to import.
    pub fn protocol(&self) -> Option<&str> {
        self.protocols.last().map(String::as_str)
    }

    pub fn monitor(
        &self,
        protocol: Protocol<'_>,
        limits: Limits,
        new_scratch: NewScratch,
    ) -> Result<Monitor, Refusal> {
        let Protocol { name, theory, sources, origin, options } = protocol;
        require_parameters(&options, [&theory])?;
        let is_free = |name: &&String| options.settings.iter().all(|setting| setting.0 != **name);
        let free: Vec<&String> = theory.parameters.iter().map(|it| &it.name).filter(is_free).collect();
        let resizer = Resizer::new(origin, options, free.into_iter());
        let resources =
            Resources { memory_used: limits.gauges.memory_used, memory_mb: limits.memory_mb, new_scratch };
        let fields = Fields { paths: self.paths.clone(), defaults: self.defaults.clone() };
        let mapping = Mapping {
            renamings: self.renamings.clone(),
            prefix: self.strip_prefix.clone(),
            ignored: self.ignored.iter().map(|word| normalise(word)).collect(),
            pins: self.pins.clone(),
            protocols: self.protocols.clone(),
        };
        Monitor::new(Rulebook { name, theory, sources, resizer }, fields, mapping, resources)
            .map_err(|halt| refusal_of_halt(name, halt))
    }
}

/// Says why the file called `name` cannot be judged, or serve to judge.
pub fn refusal_of_halt(name: &str, halt: Halt) -> Refusal {
    match halt {
        Halt::Refused { line: Some(line), message, help } => {
            Refusal::new(format!("{name}:{line}: {message}"), help)
        }
        Halt::Refused { line: None, message, help } => Refusal::new(message, help),
        Halt::Output(error) => Refusal::new(error.to_string(), "check the temporary folder"),
    }
}

/// Says what is wrong with a record of the log called `name`, unless too many `earlier` ones could not be read either.
pub fn refusal_of_record(
    name: &str,
    BadRecord { line, message, help }: &BadRecord,
    earlier: usize,
) -> Option<Refusal> {
    let (message, help): (&str, &str) = match earlier {
        ..MAX_SHOWN => (message, help),
        MAX_SHOWN => ("more records cannot be read", "from here on they are only counted"),
        _ => return None,
    };
    Some(Refusal::new(format!("{name}:{line}: {message}"), help))
}
