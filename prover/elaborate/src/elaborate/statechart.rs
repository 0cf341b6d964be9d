//! Compiles the sorted rules into the kernel's moves.

use anml_kernel::{Formula, Meaning, Move, Program, ProgramNode, Protocol, Term, deep};
use anml_syntax::Span;
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::expand::Closure;
use super::hierarchy::{BadEffect, Change, Hierarchy};
use super::names::Thing;
use super::rules::{Labelled, Rules, WrittenMove};
use super::{Elaborated, Elaborator, Fault, fail};
use crate::print::{print_formula, print_program};
use crate::statechart::Statechart;

/// What claims about a protocol are read with.
pub(super) struct Compiled {
    pub(super) protocol: Protocol,
    pub(super) statechart: Statechart,
    /// Replaces derived states and `start` by formulas over basic states.
    pub(super) lowering: FxHashMap<Formula, Formula>,
    pub(super) labels: FxHashSet<Program>,
    pub(super) labelled: IndexMap<Box<str>, Labelled>,
    /// The meanings that mention each state.
    pub(super) meanings_of: FxHashMap<Term, Vec<Formula>>,
    pub(super) closed: Formula,
    pub(super) well_defined: Formula,
}

/// The moves so far, and the hidden states that mark a place inside a sequence.
#[derive(Default)]
struct Moves {
    moves: Vec<Move>,
    /// By move: the written move that it is a part of.
    origins: Vec<usize>,
    midway: Vec<Formula>,
    labelled: IndexMap<Box<str>, Labelled>,
}

impl<'t> Elaborator<'t> {
    /// Stands for `start` until the basic states are known. No declared name is spelt like it.
    pub(super) fn start(&mut self) -> Formula {
        self.terms.atom("(start)")
    }

    /// Stands for `start` with no sequence under way.
    pub(super) fn initial(&mut self) -> Formula {
        self.terms.atom("(initial)")
    }

    pub(super) fn compile_protocol(&mut self, place: Span) -> Elaborated<Compiled> {
        let closed: Formula = self.closed(place)?;
        let rules: Rules = std::mem::take(&mut self.rules);
        let mut states: Vec<Formula> = Vec::new();
        for family in 0..self.families.len() {
            if self.families[family].is_state {
                states.extend(self.all_instances(family, place)?);
            }
        }
        let mut basic: Vec<Formula> =
            states.iter().copied().filter(|state| !rules.definitions.contains_key(state)).collect();
        let mut lowering: FxHashMap<Formula, Formula> =
            FxHashMap::from_iter([(self.start(), !self.terms.any(basic.iter().copied()))]);
        let mut entered: FxHashSet<Formula> = FxHashSet::default();
        for &state in rules.definitions.keys() {
            self.lower_derived(state, &rules, &mut lowering, &mut entered)?;
        }
        let Moves { moves, origins, midway, labelled } = self.compile_moves(&rules, &mut lowering)?;
        basic.extend(midway);
        lowering.insert(self.initial(), !self.terms.any(basic.iter().copied()));
        let labels: FxHashSet<Program> = moves.iter().map(|made| made.action).collect();
        self.require_moves(&rules.boxed_actions, &labels)?;
        let mut meanings_of: FxHashMap<Term, Vec<Formula>> = FxHashMap::default();
        for meaning in &rules.meanings {
            self.terms
                .subterms([meaning.state])
                .into_iter()
                .for_each(|part| meanings_of.entry(part).or_default().push(meaning.formula));
        }
        let meant_states: Vec<String> =
            rules.meanings.iter().map(|meaning| print_formula(&self.terms, meaning.state)).collect();
        let meanings: Vec<Meaning> = rules
            .meanings
            .iter()
            .map(|&meaning| Meaning { state: self.terms.substitute(meaning.state, &mut lowering), ..meaning })
            .collect();
        let protocol: Protocol = Protocol::new(&mut self.terms, basic, moves, meanings)
            .or_else(|rejection| fail(place, rejection.to_string(), "check the rules"))?;
        let well_defined: Formula = self.terms.all(rules.conditions.iter().map(|condition| condition.1));
        let statechart: Statechart = Statechart {
            origins,
            meant_states,
            closed: Some(self.terms.substitute(closed, &mut lowering)),
            ..self.chart(&states, rules, &mut lowering)
        };
        Ok(Compiled { protocol, statechart, lowering, labels, labelled, meanings_of, closed, well_defined })
    }

    fn closed(&mut self, place: Span) -> Elaborated<Formula> {
        match self.names.thing("closed") {
            Some((&Thing::Family(family), span)) if self.families[family].is_state => {
                let instances: Vec<Formula> = self.all_instances(family, span)?;
                Ok(self.terms.any(instances))
            }
            Some((Thing::Define(define), _)) if define.parameters.is_empty() => {
                Ok(self.about_states(Closure::closed(define.body))?.0)
            }
            Some((Thing::Broken, _)) => Err(Fault::Reported),
            None if self.session.main.is_some() => Ok(Formula::FALSE),
            _ => fail(
                place,
                "this protocol has no state or definition named `closed`",
                "say where a run may properly stop: `states closed`, or `define closed = …`",
            ),
        }
    }

    /// Lowers a derived state after those that it is derived from.
    fn lower_derived(
        &mut self,
        state: Formula,
        rules: &Rules,
        lowering: &mut FxHashMap<Formula, Formula>,
        entered: &mut FxHashSet<Formula>,
    ) -> Elaborated<()> {
        let Some(definition) = rules.definitions.get(&state).filter(|_| !lowering.contains_key(&state))
        else {
            return Ok(());
        };
        if !entered.insert(state) {
            let message: String = format!("`{}` is derived from itself", print_formula(&self.terms, state));
            return fail(
                definition.span,
                message,
                "the first `<->` rule about a state defines it; write a mere condition as an `invariant`",
            );
        }
        for term in self.terms.subterms([definition.formula]) {
            if let Term::Formula(part) = term {
                deep(|| self.lower_derived(part, rules, lowering, entered))?;
            }
        }
        let lowered: Formula = self.terms.substitute(definition.formula, lowering);
        lowering.insert(state, lowered);
        Ok(())
    }

    fn compile_moves(
        &mut self,
        rules: &Rules,
        lowering: &mut FxHashMap<Formula, Formula>,
    ) -> Elaborated<Moves> {
        let hierarchy: Hierarchy<'_> = Hierarchy::new(rules);
        let errors: usize = self.errors.len();
        let mut compiled: Moves = Moves { labelled: rules.labelled.clone(), ..Moves::default() };
        for (position, written) in rules.moves.iter().enumerate() {
            self.attempt(|this| {
                let change: Change =
                    hierarchy.change(&written.effect).or_else(|bad| this.bad_effect(&bad, written))?;
                this.spend(change.cost, written.effect_span)?;
                let guard: Formula = this.terms.substitute(written.guard, lowering);
                let whole: Move =
                    Move { action: written.program, guard, enters: change.enters, leaves: change.leaves };
                let first: usize = compiled.moves.len();
                this.split_move(whole, written.program_span, &mut compiled)?;
                compiled.origins.resize(compiled.moves.len(), position);
                if let Some(rule) =
                    rules.label(written.rule).and_then(|label| compiled.labelled.get_mut(label))
                {
                    rule.moves.extend(first..compiled.moves.len());
                }
                Ok(())
            });
        }
        let is_midway: FxHashSet<Formula> = compiled.midway.iter().copied().collect();
        let between_moves: Formula = !self.terms.any(compiled.midway.iter().copied());
        for made in compiled.moves.iter_mut().filter(|made| !is_midway.contains(&made.guard)) {
            made.guard = self.terms.all([made.guard, between_moves]);
        }
        if self.errors.len() > errors { Err(Fault::Reported) } else { Ok(compiled) }
    }

    fn bad_effect<T>(&self, bad: &BadEffect, written: &WrittenMove) -> Elaborated<T> {
        let name = |state: &Formula| print_formula(&self.terms, *state);
        match bad {
            BadEffect::EntersDerived(state) => fail(
                written.effect_span,
                format!("this enters `{}`, which is derived from other states", name(state)),
                "enter one of those instead",
            ),
            BadEffect::EntersNegated(state) => fail(
                written.effect_span,
                format!("this both enters and negates `{}`", name(state)),
                "drop one; entering a state also enters those above it",
            ),
        }
    }

    /// Adds `whole`, whose action is still a program, as moves of one action each.
    fn split_move(&mut self, whole: Move, span: Span, compiled: &mut Moves) -> Elaborated<()> {
        self.spend(1 + whole.enters.len() + whole.leaves.len(), span)?;
        let parts: Vec<Move> = match *self.terms.program_node(whole.action) {
            ProgramNode::Action(_) => {
                compiled.moves.push(whole);
                return Ok(());
            }
            // What `any` makes of an empty group.
            ProgramNode::Test(Formula::FALSE) => Vec::new(),
            ProgramNode::Choice(ref options) => {
                options.iter().map(|&action| Move { action, ..whole.clone() }).collect()
            }
            ProgramNode::Sequence(first, second) => {
                let midway: Formula = self.terms.atom(&format!("(midway {})", compiled.midway.len()));
                // A move that starts midway is guarded by just that state, and leaves it.
                let passed: Option<Formula> =
                    Some(whole.guard).filter(|guard| compiled.midway.binary_search(guard).is_ok());
                compiled.midway.push(midway);
                let mut rest: Move =
                    Move { action: second, guard: midway, enters: whole.enters, leaves: whole.leaves };
                rest.leaves.push(midway);
                vec![
                    Move {
                        action: first,
                        guard: whole.guard,
                        enters: vec![midway],
                        leaves: passed.into_iter().collect(),
                    },
                    rest,
                ]
            }
            _ => {
                return fail(
                    span,
                    "a move's program is an action, a choice or a sequence",
                    "put a test in the guard, and make a loop with a rule that stays possible",
                );
            }
        };
        parts.into_iter().try_for_each(|part| deep(|| self.split_move(part, span, compiled)))
    }

    /// A box over an action that labels no move would hold for no good reason.
    pub(super) fn require_moves(
        &self,
        actions: &[(Program, Span)],
        labels: &FxHashSet<Program>,
    ) -> Elaborated<()> {
        let Some(&(action, span)) = actions.iter().find(|action| !labels.contains(&action.0)) else {
            return Ok(());
        };
        let name = |program: Program| self.terms.as_action(program).map(|action| action.name);
        let namesake: Option<Program> =
            labels.iter().copied().filter(|&label| name(label) == name(action)).min();
        let help: String = match namesake {
            Some(label) => format!(
                "did you mean `{}`? The performer and the arguments are part of an action",
                print_program(&self.terms, label)
            ),
            None => "add a rule with that move, or use `step` for any move".to_owned(),
        };
        fail(span, format!("no move is labelled `{}`", print_program(&self.terms, action)), help)
    }

    /// Rewrites a formula about the protocol over its basic states.
    pub(super) fn lower(&mut self, formula: Formula) -> Formula {
        let formula: Formula = self.spelt_out(formula);
        self.compiled
            .as_mut()
            .map_or(formula, |compiled| self.terms.substitute(formula, &mut compiled.lowering))
    }
}
