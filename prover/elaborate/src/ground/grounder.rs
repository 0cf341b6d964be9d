//! The state of grounding, and the values of bound variables.

use anml_kernel::{Formula, Frames, Program, Symbol, Terms, deep};
use anml_syntax::{Sources, Span};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::agents::Agents;
use super::mentions::Mentions;
use super::parties::Parties;
use super::protocol::CompiledProtocol;
use super::quantity::Assumptions;
use super::quantity::WrittenAssignment;
use super::vocabulary::{Coming, Temporal, Vocabulary};
use crate::cast::Source;
use crate::fault::{Elaborated, fail};
use crate::hazard::Hazard;
use crate::meter::Meter;
use crate::notation::Notes;
use crate::statechart::Rule;
use crate::theory::{Caution, Timing};
use crate::typed::declarations::TypedTheory;
use crate::typed::evaluate::{self, Environment, count_subsets};
use crate::typed::expressions::{Binder, DataId, Expressions, Level, ProgramId, Role};
use crate::typed::symbols::{Sort, Symbols};
use crate::typed::value::{Member, Members, Value, subset};

/// The value of a bound variable. A formula or a program is in the form that it has inside a name.
#[derive(Clone, Debug)]
pub(crate) enum Binding {
    Data(Value),
    Formula(Formula),
    Program(Program),
}

/// How far the theory has been read. A built-in can only ask about what has been read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    Rules,
    Blocks,
    /// The FPs that acts need.
    Preconditions,
    Claims,
}

/// Whether making a part of a schema true can only make the whole instance weaker.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Polarity {
    Positive,
    Negative,
    /// The part counts both ways, or it is in no schema.
    #[default]
    Neither,
}

/// What surrounds the expression at hand.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Context {
    /// It is inside `done` or an action, where it is a name: nothing is folded away.
    pub(crate) is_name: bool,
    /// It is a part of a rule, and of no message in that rule.
    pub(crate) is_in_rule: bool,
    /// It is an effect, or a conjunct of one.
    pub(crate) is_effect: bool,
    /// It is a program that runs, so each of its actions reads its arguments where it is taken.
    pub(crate) is_run: bool,
    /// A comparison that the ranges of its variables settle is not folded away.
    pub(crate) ignores_ranges: bool,
    pub(crate) is_in_schema: bool,
    pub(crate) is_in_closed: bool,
    pub(crate) is_under_attitude: bool,
    pub(crate) polarity: Polarity,
    /// How many FPs and REs it is inside.
    pub(crate) citations: usize,
}

/// What grounding has found beside the term. It belongs to the declaration at hand, and no other.
#[derive(Default)]
pub(crate) struct Findings {
    pub(crate) cautions: Vec<Caution>,
    /// Where a claim has no value.
    pub(crate) hazards: Vec<Hazard>,
    /// The conditions under which a claim draws on the meanings in force.
    pub(crate) reliances: Vec<Formula>,
    pub(crate) is_about_meanings: bool,
    pub(crate) timing: Timing,
    pub(crate) parties: Parties,
    /// The names of the actions in a schema that are no acts, and whose FP or RE was asked for.
    pub(crate) asked_actions: Vec<Symbol>,
    /// A schema may need a message to be possible.
    pub(crate) demands_message: bool,
}

/// What stands as an atom for a while, and what it is spelt out as.
#[derive(Default)]
pub(crate) struct Deferred {
    /// Those that are not spelt out yet, operands first.
    pub(super) pending: Vec<(Temporal, Formula)>,
    /// How often such an atom has been asked for.
    pub(super) uses: usize,
    pub(super) spellings: FxHashMap<Formula, Formula>,
    /// What each of the kernel's `does` asks, of those that have been spelt out.
    pub(super) comings: FxHashMap<Formula, Coming>,
    /// What stands for the steps that are not optional, until those are known.
    pub(super) required: Option<Program>,
    /// Each unsigned formula, with its parts about states settled; see `every_run`.
    pub(super) settled: FxHashMap<Formula, Formula>,
    /// For each of those that is about a run, that it holds of every fair one.
    pub(super) universal: FxHashMap<Formula, Formula>,
    /// Replaces what is known only once all the commands are: `due`, `in-flight`, the first states, and `done`
    /// of a choice.
    pub(crate) of_agents: FxHashMap<Formula, Formula>,
    /// Each `in-flight` that was read before the channels were known, with its message.
    pub(crate) in_flight: IndexMap<Formula, Option<Program>>,
    pub(super) comparisons: FxHashMap<Formula, Formula>,
    /// The ranges of its variables have settled some comparison.
    pub(super) has_settled_comparison: bool,
    pub(super) assignments: Vec<Vec<WrittenAssignment>>,
    pub(crate) undefined: FxHashMap<Formula, Hazard>,
}

pub(crate) struct Grounder<'a> {
    pub(crate) theory: &'a TypedTheory,
    pub(crate) sources: &'a Sources,
    pub(crate) vocabulary: Vocabulary<'a>,
    pub(crate) meter: Meter,
    pub(crate) stage: Stage,
    /// Some declaration had an error, so what is missing may have been declared there.
    pub(crate) has_errors: bool,
    /// Where an FP or an RE was first left opaque.
    pub(crate) opaque_clause: Option<Span>,
    pub(crate) protocol: Option<CompiledProtocol>,
    pub(crate) agents: Agents,
    /// They are known once the protocol and the agents are.
    pub(crate) frames: Frames,
    pub(crate) deferred: Deferred,
    pub(super) assumptions: Assumptions,
    /// Each formula that is an argument, in the form that it has outside a name.
    pub(super) plain_forms: FxHashMap<Formula, Formula>,
    pub(crate) notes: Option<Notes>,
    /// Whether a large claim or move may take a shorter form than its text has, with the same meaning.
    pub(crate) may_compact: bool,
    /// Whether any schema depends on the groups that are named.
    tracks_parties: bool,

    bindings: Vec<Binding>,
    /// The position in `bindings` of the first level. The clause of an act has levels of its own.
    base: usize,
    pub(crate) context: Context,
    pub(crate) mentions: Mentions,
    pub(crate) findings: Findings,
}

impl<'a> Environment<'a> for Grounder<'a> {
    fn symbols(&self) -> &'a Symbols {
        &self.theory.symbols
    }

    fn expressions(&self) -> &'a Expressions {
        &self.theory.expressions
    }

    fn meter(&mut self) -> &mut Meter {
        &mut self.meter
    }

    fn bound(&self, level: Level) -> Value {
        match self.binding(level) {
            Binding::Data(value) => value.clone(),
            _ => unreachable!("the sort of this variable is data"),
        }
    }

    fn party(&mut self, role: Role, message: ProgramId) -> Elaborated<Value> {
        self.party_of(role, message)
    }

    fn varying(&mut self, data: DataId) -> Elaborated<Value> {
        self.assumed_value(data)
    }
}

impl<'a> Grounder<'a> {
    pub(crate) fn new(
        theory: &'a TypedTheory,
        sources: &'a Sources,
        meter: Meter,
        keeps_notation: bool,
    ) -> Self {
        let ranges_over_acts = |sort: &Sort| matches!(sort, Sort::Message | Sort::Action);
        Self {
            theory,
            sources,
            vocabulary: Vocabulary::new(&theory.symbols),
            meter,
            stage: Stage::Rules,
            has_errors: false,
            opaque_clause: None,
            protocol: None,
            agents: Agents::default(),
            frames: Frames::default(),
            deferred: Deferred::default(),
            assumptions: Assumptions::default(),
            plain_forms: FxHashMap::default(),
            notes: keeps_notation.then(Notes::default),
            may_compact: false,
            tracks_parties: theory.schemas.iter().any(|schema| schema.sorts.iter().any(ranges_over_acts))
                && theory.symbols.signatures.iter().zip(&theory.acts).any(|(signature, act)| {
                    signature.is_message
                        && (theory.symbols[signature.action].is_in_use
                            || act.as_ref().is_some_and(|act| act.is_stranger))
                }),
            bindings: Vec::new(),
            base: 0,
            context: Context::default(),
            mentions: Mentions::default(),
            findings: Findings::default(),
        }
    }

    pub(crate) fn terms(&mut self) -> &mut Terms {
        &mut self.vocabulary.terms
    }

    pub(crate) fn binding(&self, level: Level) -> &Binding {
        &self.bindings[self.base + level.0]
    }

    /// The values of the variables in scope, outermost first.
    pub(crate) fn bindings(&self) -> &[Binding] {
        &self.bindings[self.base..]
    }

    /// Runs `work` with `bindings` as the only variables.
    pub(crate) fn with_bindings<T>(
        &mut self,
        bindings: impl IntoIterator<Item = Binding>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = std::mem::replace(&mut self.base, self.bindings.len());
        self.bindings.extend(bindings);
        let result: T = work(self);
        self.bindings.truncate(self.base);
        self.base = outer;
        result
    }

    pub(crate) fn in_context<T>(&mut self, context: Context, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        let result: T = work(self);
        self.context = outer;
        result
    }

    /// Runs `work`, and returns what it mentions instead of adding that to the mentions so far.
    pub(crate) fn with_mentions<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Elaborated<T>,
    ) -> Elaborated<(T, Mentions)> {
        let outer = std::mem::take(&mut self.mentions);
        let result: Elaborated<T> = work(self);
        let mentions = std::mem::replace(&mut self.mentions, outer);
        Ok((result?, mentions))
    }

    /// Runs `work`, and returns what it finds instead of adding that to the findings so far.
    pub(crate) fn with_findings<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Elaborated<T>,
    ) -> Elaborated<(T, Findings)> {
        let outer = std::mem::take(&mut self.findings);
        let result: Elaborated<T> = work(self);
        let findings = std::mem::replace(&mut self.findings, outer);
        Ok((result?, findings))
    }

    /// Calls `visit` once for each instance of `binders`, with their variables bound.
    pub(crate) fn for_instances(
        &mut self,
        binders: &[Binder],
        visit: &mut dyn FnMut(&mut Self) -> Elaborated<()>,
    ) -> Elaborated<()> {
        let Some((binder, inner)) = binders.split_first() else { return visit(self) };
        let span: Span = self.theory.expressions[binder.domain].span;
        let members: Members = self.value(binder.domain)?.members();
        let values: usize = if binder.over_subsets { count_subsets(&members, span)? } else { members.len() };
        let value = |index: usize| {
            if binder.over_subsets { Value::Set(subset(&members, index)) } else { Value::One(members[index]) }
        };
        let names = binder.names.len() as u32;
        let instances: usize = values.saturating_pow(names);
        self.meter.spend(instances, span)?;
        let height: usize = self.bindings.len();
        for instance in 0..instances {
            // The instance is a number with a digit for each name, and the last name counts fastest.
            let digits = (0..names).rev().map(|place| instance / values.pow(place) % values);
            self.bindings.extend(digits.map(|digit| Binding::Data(value(digit))));
            let visited: Elaborated<()> = deep(|| self.for_instances(inner, visit));
            self.bindings.truncate(height);
            visited?;
        }
        Ok(())
    }

    /// Tells whether binders range over the same members in every state.
    pub(crate) fn are_fixed(&self, binders: &[Binder]) -> bool {
        binders.iter().all(|binder| !self.theory.expressions[binder.domain].node.varies)
    }

    /// What `ground` makes of each instance of `binders`.
    pub(crate) fn instances<T>(
        &mut self,
        binders: &[Binder],
        mut ground: impl FnMut(&mut Self) -> Elaborated<T>,
    ) -> Elaborated<Vec<T>> {
        let mut all: Vec<T> = Vec::new();
        self.for_instances(binders, &mut |this| ground(this).map(|instance| all.push(instance)))?;
        Ok(all)
    }

    pub(crate) fn value(&mut self, data: DataId) -> Elaborated<Value> {
        let value: Value = evaluate::value(self, data)?;
        if let Value::Set(members) = &value
            && self.theory.expressions[data].node.is_constant
        {
            self.note_group(members);
        }
        Ok(value)
    }

    /// Notes a line that makes steps and is no rule, and returns its position among the sources.
    pub(crate) fn add_source(&mut self, span: Span, guard: Option<Span>) -> usize {
        let (texts, sources) = (self.sources, &mut self.agents.cast.sources);
        let (file, line) = (texts.get(span.file).name.clone(), texts.line(span));
        let rule = Rule { file, line, text: texts.one_line(span), ..Rule::default() };
        sources.push(Source { rule, guard: texts.one_line(guard.unwrap_or(span)) });
        sources.len() - 1
    }

    pub(crate) fn note_group(&mut self, members: &Members) {
        if self.tracks_parties {
            self.findings.parties.add_named(members);
        }
    }

    pub(super) fn note_party(&mut self, role: Role, party: Symbol) {
        if self.tracks_parties {
            self.findings.parties.add(role, self.vocabulary.members(party));
        }
    }

    /// The name of an agent or a number, or of a group that acts as one more agent.
    pub(crate) fn name(&mut self, data: DataId) -> Elaborated<Symbol> {
        let members: Members = self.value(data)?.members();
        self.meter.spend(members.len(), self.theory.expressions[data].span)?;
        Ok(self.vocabulary.name(&members))
    }

    /// The name of an agent or a group. The sort of a variable shows only here.
    pub(crate) fn party_name(&mut self, data: DataId) -> Elaborated<Symbol> {
        let name: Symbol = self.name(data)?;
        match self.vocabulary.members(name).first() {
            None | Some(Member::Agent(_)) => Ok(name),
            Some(other) => {
                let message =
                    format!("expected an agent or a group, but this is {}", other.kind().describe());
                fail(
                    self.theory.expressions[data].span,
                    message,
                    "an action that is declared with `actions` takes any arguments",
                )
            }
        }
    }

    /// The name of each member.
    pub(crate) fn names(&mut self, data: DataId) -> Elaborated<Vec<Symbol>> {
        let members: Members = self.value(data)?.members();
        self.meter.spend(members.len(), self.theory.expressions[data].span)?;
        Ok(members.iter().map(|&member| self.vocabulary.name_of_one(member)).collect())
    }
}
