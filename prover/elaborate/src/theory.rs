//! A theory as the elaborator leaves it: frozen, and ready for its claims to be checked in parallel.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, OnceLock};

use anml_kernel::{Formula, Law, Parameter, Proved, Symbol};
use anml_syntax::{FileId, Span};
use rustc_hash::FxHashMap;

use crate::cast::Cast;
use crate::hazard::Hazard;
use crate::names::builtin::Builtin;
use crate::network::{Link, Wiring};
use crate::notation::Notation;
use crate::roles::{Roles, TooLarge};
use crate::script::Script;
use crate::sizes::{Param, Sizes};
use crate::statechart::Statechart;
use crate::systems::{self, Lowered, Parts, Scenario, Staging};
use crate::text::Text;
use crate::typed::expressions::Standard;
use crate::variables::Variables;
use crate::warning::Warning;

/// What is known of the work that it takes to list a system's states.
#[derive(Clone, Copy, Debug, Default)]
pub struct Listing {
    /// The largest allowance that is not worth a try.
    pub too_little: u64,
    /// The least allowance that is enough, once one has been.
    pub needed: Option<u64>,
}

#[derive(Debug)]
pub struct Theory {
    /// Its system is the protocol alone, unless it has a `staging`.
    pub kernel: anml_kernel::Theory,
    pub labels: Labels,
    /// The agents that schemas speak of, whose beliefs every countermodel lists.
    pub believers: Vec<Symbol>,
    pub statechart: Option<Statechart>,
    pub cast: Arc<Cast>,
    pub variables: Arc<Variables>,
    /// The errors that a run of its system may meet.
    pub hazards: Vec<Hazard>,
    /// Only one of the `systems` has this.
    pub staging: Option<Staging>,
    /// Only one of the `systems` that has channels has this.
    pub wiring: Option<Wiring>,
    /// The same with twice the slots.
    pub(crate) wider: OnceLock<Box<Theory>>,
    pub(crate) roles: OnceLock<Result<Roles, TooLarge>>,
    /// The theory with each system that some claim needs. With blocks or a network, the first is that of them all.
    pub(crate) systems: Vec<(Scenario, OnceLock<Theory>)>,
    /// It is held while all the states of its system are listed, so that this happens once.
    pub listing: Mutex<Listing>,
    pub agents: Vec<String>,
    pub groups: Vec<Group>,
    /// For each name in an action that stands for an agent or a group, the positions of its members in `agents`.
    pub members: FxHashMap<Symbol, Vec<usize>>,
    /// Those that were selected.
    pub claims: Vec<Claim>,
    /// Each says that a message can never be sent. There are none unless all claims were selected.
    pub probes: Vec<Claim>,
    /// The names of the claims that were not selected.
    pub skipped: Vec<String>,
    pub acts: Vec<Act>,
    /// What reading has found about the declarations that are no claims.
    pub warnings: Vec<Warning>,
    pub parameters: Vec<Param>,
    /// What it was read from, if it has a `param` and so can be read again.
    pub(crate) text: Option<Arc<Text>>,
    /// Empty unless a script, a session or the options asked for it.
    pub notation: Notation,
    /// The theorems that scripts cite.
    pub lemmas: Vec<Lemma>,
    pub session: SessionNames,
    /// Some theorem is the word `false`, by which a file says that its axioms clash.
    pub states_inconsistency: bool,
    /// The theory as those claims see it that have other laws. The terms are the same in each.
    pub(crate) variants: Vec<Theory>,
}

impl Theory {
    /// The theory that `claim` is judged in, with its laws and its system.
    pub fn of(&self, claim: &Claim) -> &Self {
        let laws: &Self = self.laws_of(claim);
        claim.system.map_or(laws, |position| laws.system(position))
    }

    /// The theory with the laws that `claim` is judged with. Its schemas also cover the groups and strangers that
    /// the claim names, and it lacks the laws that the claim leaves out.
    pub fn laws_of(&self, claim: &Claim) -> &Self {
        // A variant has no variants, and so stands for itself.
        claim.variant.checked_sub(1).and_then(|position| self.variants.get(position)).unwrap_or(self)
    }

    /// The theory with the system in which all the blocks take part, and which has the channels.
    pub fn whole(&self) -> &Self {
        if self.is_staged() { self.system(0) } else { self }
    }

    /// The same system with at least so many slots in each channel, or as many as it can have. Each formula and each
    /// position of a move means there what it does here.
    pub fn with_slots(&self, slots: usize) -> &Self {
        let (Some(wiring), Some(chart), Some(staging)) = (&self.wiring, &self.statechart, &self.staging)
        else {
            return self;
        };
        if wiring.slots >= slots || !wiring.can_widen() {
            return self;
        }
        let widen = || {
            let (terms, slots) = (self.kernel.terms().clone(), 2 * wiring.slots);
            let lowered = systems::with_slots(
                &self.kernel,
                terms,
                &wiring.unwired,
                slots,
                chart.clone(),
                staging.clone(),
            );
            Box::new(self.with_system(lowered))
        };
        self.wider.get_or_init(widen).with_slots(slots)
    }

    /// The number of slots in each channel of its system. Without channels it is 0.
    pub fn slots(&self) -> usize {
        self.wiring.as_ref().map_or(0, |wiring| wiring.slots)
    }

    /// The roles of its protocol, if it has one and no network.
    pub fn roles(&self) -> Option<Result<&Roles, TooLarge>> {
        let (system, chart) =
            self.kernel.system().zip(self.statechart.as_ref()).filter(|_| !self.has_network())?;
        let roles = self.roles.get_or_init(|| Roles::of(self.kernel.terms(), system, chart, &self.cast));
        Some(roles.as_ref().map_err(|&too_large| too_large))
    }

    /// The channels that its claims about delay ask for.
    pub fn delay_links(&self) -> impl Iterator<Item = Link> {
        self.systems
            .iter()
            .filter_map(|(it, _)| if let Scenario::Delay(delay) = it { Some(delay.link) } else { None })
    }

    /// The theory with one of its systems. That has none of its own, and so stands for itself.
    pub fn system(&self, position: usize) -> &Self {
        self.systems
            .get(position)
            .map_or(self, |(scenario, lowered)| lowered.get_or_init(|| self.lower(scenario)))
    }

    fn lower(&self, scenario: &Scenario) -> Self {
        let parts = Parts {
            cast: &self.cast,
            variables: &self.variables,
            protocol: self.kernel.system().map(Arc::as_ref),
            chart: self.statechart.as_ref(),
            hazards: &self.hazards,
            roles: matches!(scenario, Scenario::Delay(_)).then(|| self.roles()).flatten(),
        };
        self.with_system(systems::lower(&self.kernel, parts, scenario))
    }

    fn with_system(&self, Lowered { kernel, chart, hazards, staging, wiring }: Lowered) -> Self {
        let laws: Self = self.with_laws(kernel, self.labels.clone());
        Self { statechart: Some(chart), hazards, staging: Some(staging), wiring, systems: Vec::new(), ..laws }
    }

    /// A copy with other laws, and with no claims.
    pub(crate) fn with_laws(&self, kernel: anml_kernel::Theory, labels: Labels) -> Self {
        Self {
            kernel,
            labels,
            believers: self.believers.clone(),
            statechart: self.statechart.clone(),
            cast: Arc::clone(&self.cast),
            variables: Arc::clone(&self.variables),
            hazards: self.hazards.clone(),
            staging: None,
            wiring: None,
            wider: OnceLock::new(),
            roles: OnceLock::new(),
            listing: Mutex::default(),
            systems: self.systems.iter().map(|(scenario, _)| (scenario.clone(), OnceLock::new())).collect(),
            agents: self.agents.clone(),
            members: self.members.clone(),
            groups: self.groups.clone(),
            claims: Vec::new(),
            probes: Vec::new(),
            skipped: Vec::new(),
            acts: self.acts.clone(),
            warnings: Vec::new(),
            parameters: self.parameters.clone(),
            text: self.text.clone(),
            notation: self.notation.clone(),
            lemmas: self.lemmas.clone(),
            session: SessionNames::default(),
            states_inconsistency: self.states_inconsistency,
            variants: Vec::new(),
        }
    }

    pub fn has_agent_blocks(&self) -> bool {
        !self.cast.blocks.is_empty()
    }

    pub fn has_network(&self) -> bool {
        self.cast.network.is_some()
    }

    /// Tells whether its runs are more than the moves of its rules.
    pub fn is_staged(&self) -> bool {
        self.has_agent_blocks() || self.has_network()
    }

    /// Tells whether `claim` is one of its own, as the text has it. A caller may have changed the goal.
    pub fn states(&self, claim: &Claim) -> bool {
        self.claims
            .iter()
            .any(|it| (&it.name, it.is_default, &it.goal) == (&claim.name, claim.is_default, &claim.goal))
    }

    /// The atoms in `formula` that are true or false of the whole theory.
    pub fn properties_in(&self, formula: Formula) -> Vec<Formula> {
        let properties = &self.cast.properties;
        let atoms = self.kernel.terms().atoms((!properties.is_empty()).then_some(formula));
        atoms.into_iter().filter(|atom| properties.contains_key(atom)).collect()
    }
}

/// What only a session is told of its theory.
#[derive(Debug, Default)]
pub struct SessionNames {
    pub inferred: Vec<Inferred>,
    /// The names that it sees, and the labels of laws and theorems.
    pub visible: BTreeSet<String>,
    /// Where the declarations stand that its imports keep to themselves.
    pub hidden: BTreeSet<Span>,
    /// What stands before the names of each file that it imports under an alias.
    pub prefixes: FxHashMap<FileId, Box<str>>,
}

/// A declaration that a session's text lacks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inferred {
    /// Where the declaration that first needs it starts.
    pub offset: usize,
    pub keyword: &'static str,
    pub name: String,
    /// For a family, its domains in parentheses.
    pub domains: String,
}

/// The labels of axioms and schemas. One written schema is many of the kernel's.
#[derive(Clone, Debug, Default)]
pub struct Labels {
    /// In the order of the text.
    pub names: Vec<String>,
    /// The positions of the names that were made up for axioms without a label, which no script can cite.
    pub generated: BTreeSet<usize>,
    pub of_law: BTreeMap<Law, usize>,
    /// Those that the claim at hand names after `without`.
    pub left_out: BTreeSet<String>,
}

impl Labels {
    pub fn cited(&self, proved: &Proved) -> BTreeSet<usize> {
        proved.laws().iter().map(|law| self.of_law[law]).collect()
    }

    pub fn names_cited(&self, proved: &Proved) -> Vec<String> {
        self.cited(proved).into_iter().map(|label| self.names[label].clone()).collect()
    }
}

/// A `message` or an `act`, as it was written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Act {
    pub name: String,
    /// Its name with those of its parameters, as in `s.inform(r, A)`.
    pub form: String,
    /// Its FP and its RE.
    pub written: [String; 2],
    /// The same, with the FPs and REs that they cite written out.
    pub expanded: [String; 2],
    /// Both, with definitions written out too.
    pub whole_text: String,
}

/// Two versions of a theory in one.
#[derive(Debug)]
pub struct Comparison {
    /// It has the laws that the versions share.
    pub theory: Theory,
    /// The acts that both have, with the same sorts.
    pub acts: Vec<ActPair>,
}

#[derive(Debug)]
pub struct ActPair {
    pub name: String,
    /// For its FP and its RE, unless they differ in text, and no instance can be read in both versions.
    pub clauses: Option<[Implications; 2]>,
    /// They speak of what agents know or will do. The laws say too little of that for a model to show a difference.
    pub needs_system: bool,
}

#[derive(Debug)]
pub struct Implications {
    pub new_implies_old: Claim,
    pub old_implies_new: Claim,
}

/// A declared group of agents.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Group {
    pub name: String,
    pub members: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Claim {
    pub name: String,
    /// Otherwise its name was made up, and may change when the file is edited.
    pub has_label: bool,
    /// Its parameters and what it leaves out, as they stand after its label.
    pub heading: String,
    /// The values of a `param` that it is about. The rest of this is the claim at the value in force.
    pub sizes: Option<Sizes>,
    /// As it was written, on one line.
    pub statement: String,
    /// Otherwise it is a `nontheorem`.
    pub is_theorem: bool,
    /// The file does not state it, but is checked for it unasked.
    pub is_default: bool,
    pub goal: Goal,
    /// It asks what the meanings of states imply.
    pub is_about_meanings: bool,
    /// A goal that must hold before this claim about meanings may pass.
    pub coherence: Option<Goal>,
    pub cautions: Vec<Caution>,
    /// Where it has no value.
    pub hazards: Vec<Hazard>,
    pub timing: Timing,
    /// This is `start`, if the claim may have been meant of the start alone.
    pub start: Option<Formula>,
    /// What reading it has found.
    pub warnings: Vec<Warning>,
    /// With parameters, this is the script of the first instance.
    pub script: Option<Script>,
    /// With parameters, the goal is the conjunction of these. The first is the most general.
    pub instances: Vec<Instance>,
    /// A group that is larger than those of its instances may still refute it, so no proof of them proves it.
    pub lacks_cutoff: bool,
    /// Which list of laws it is judged with; see [`Theory::of`]. The theory's own is 0.
    pub variant: usize,
    /// Likewise its system, unless that is the protocol alone.
    pub system: Option<usize>,
}

/// What the text of a claim says of time. No verdict depends on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Timing {
    #[default]
    Untimed,
    /// It has `terminates`, which is about the fair runs.
    Terminates,
    /// It has a temporal operator.
    Temporal,
}

/// A claim at some values of its parameters.
#[derive(Clone, Debug)]
pub struct Instance {
    pub formula: Formula,
    pub script: Option<Script>,
    /// As a user would write it.
    pub name: String,
}

/// A theorem that a script cites, at one choice of its agents.
#[derive(Clone, Debug)]
pub struct Lemma {
    pub claim: Claim,
    /// Those that are still open in it.
    pub parameters: Vec<Parameter>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Goal {
    /// It holds in every world of every model of the theory.
    Valid(Formula),
    /// It holds in every reachable state of its system.
    Reachable(Formula),
}

impl Goal {
    pub fn formula(&self) -> Formula {
        let (Self::Valid(formula) | Self::Reachable(formula)) = *self;
        formula
    }
}

/// A warning that depends on whether a formula can hold.
#[derive(Clone, Debug)]
pub struct Caution {
    pub formula: Formula,
    /// Otherwise it warns if the claim is proved and the formula can never hold.
    pub warns_if_possible: bool,
    /// The position of an earlier caution of the claim. If that one warns, this one need not.
    pub within: Option<usize>,
    pub warning: Warning,
}

impl Claim {
    /// One that a file is checked for unasked.
    pub fn built_in(name: String, goal: Goal) -> Self {
        Self {
            statement: name.clone(),
            name,
            is_theorem: true,
            has_label: true,
            is_default: true,
            goal,
            is_about_meanings: false,
            coherence: None,
            cautions: Vec::new(),
            heading: String::new(),
            sizes: None,
            warnings: Vec::new(),
            script: None,
            instances: Vec::new(),
            lacks_cutoff: false,
            variant: 0,
            system: None,
            hazards: Vec::new(),
            timing: Timing::default(),
            start: None,
        }
    }

    /// `coherent`, by its name alone. It serves to read a sample, and has no goal to judge.
    pub fn coherent() -> Self {
        Self::built_in(
            Builtin::Standard(Standard::Coherent).name().to_owned(),
            Goal::Reachable(Formula::FALSE),
        )
    }

    /// Its name with its heading.
    pub fn title(&self) -> String {
        format!("{}{}", self.name, self.heading)
    }

    pub fn has_script(&self) -> bool {
        self.script.is_some()
    }
}

/// Whether `only`, a list of labels and line numbers, is empty or has the claim with this name.
pub fn is_selected(name: &str, only: &[String]) -> bool {
    only.is_empty() || only.iter().any(|wanted| wanted == name || name.strip_prefix("line ") == Some(wanted))
}
