//! Compiles the sorted rules into the kernel's moves.

use std::sync::Arc;

use anml_kernel::{
    Definition, Formula, Meaning, Move, Node, Program, ProgramNode, System, Term, Terms, Write, deep,
};
use anml_syntax::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::super::settings::FirstStates;
use super::chart::{chart, declared_states};
use super::hierarchy::{BadEffect, Change, Hierarchy};
use super::rules::about_states;
use super::silent::silent_moves;
use super::sorted::{SortedRules, WrittenMove};
use crate::cast::{Checked, Update};
use crate::fault::{Elaborated, Fault, fail, optional};
use crate::ground::grounder::Grounder;
use crate::ground::protocol::{CompiledProtocol, DerivedMeaning, LabelledRules, MovePlaces};
use crate::ground::vocabulary::Generated;
use crate::hazard::{Hazard, Moment, Problem, safety};
use crate::print::print_formula;
use crate::statechart::{State, Statechart};
use crate::symmetry::symmetry;
use crate::typed::declarations::{self as typed, Closed};
use crate::typed::expressions::LabelId;

struct Compiler<'c, 'a> {
    grounder: &'c mut Grounder<'a>,
    sorted: &'c SortedRules<'a>,
    /// Replaces derived states and `start` by formulas over the basic states.
    lowering: FxHashMap<Formula, Formula>,
    moves: Vec<Move>,
    /// For each move, the written move that it is a part of.
    origins: Vec<usize>,
    /// The hidden states that mark a place inside a sequence, in order.
    midway: Vec<Formula>,
    labelled: FxHashMap<LabelId, LabelledRules>,
    hazards: Vec<Hazard>,
}

/// Rewrites a formula of a rule over the bits. It may still have undefined parts.
fn spell_out(
    grounder: &mut Grounder<'_>,
    formula: Formula,
    lowering: &mut FxHashMap<Formula, Formula>,
) -> Formula {
    let formula: Formula = grounder.with_comparisons_spelt(formula);
    grounder.terms().substitute(formula, lowering)
}

pub(super) fn compile<'a>(
    grounder: &mut Grounder<'a>,
    written: &typed::Protocol,
    sorted: &SortedRules<'a>,
    first: &[FirstStates],
) -> Elaborated<CompiledProtocol> {
    let closed: Formula = closed(grounder, written.span)?;
    let states: Vec<State> = declared_states(grounder, sorted, written.span)?;
    let mut hierarchy = Hierarchy::new(sorted);
    let mut compiler = Compiler {
        grounder,
        sorted,
        lowering: FxHashMap::default(),
        moves: Vec::new(),
        origins: Vec::new(),
        midway: Vec::new(),
        labelled: sorted.labelled.clone(),
        hazards: Vec::new(),
    };
    let mut at_first: Vec<Formula> = compiler.first_literals(&states, first, &hierarchy)?;
    let is_one_machine: bool = compiler.grounder.may_compact
        && !compiler.grounder.theory.is_staged()
        && hierarchy.compact(&at_first);
    if compiler.grounder.theory.has_network {
        at_first.push(!compiler.grounder.in_flight_atom(None));
    }
    let start: Formula = compiler.grounder.terms().all(at_first.iter().copied());
    compiler.lowering.insert(compiler.grounder.vocabulary.start(), start);
    let mut entered: FxHashSet<Formula> = FxHashSet::default();
    sorted.definitions.keys().try_for_each(|&state| compiler.lower_derived(state, &mut entered))?;
    compiler.compile_moves(&hierarchy)?;
    let may_lack_value: bool = !compiler.grounder.deferred.undefined.is_empty();
    let conditions = sorted.conditions.iter().filter(|_| may_lack_value).map(|condition| &condition.formula);
    for &formula in sorted.strays.iter().chain(conditions).chain([&closed]) {
        compiler.lower(formula);
    }
    let lowered = |meaning: &Meaning| Meaning { state: compiler.lower(meaning.state), ..*meaning };
    let meanings: Vec<Meaning> = sorted.meanings.iter().map(lowered).collect();
    let lowered_closed: Formula = compiler.lower(closed);
    let Compiler { mut lowering, moves, origins, midway, labelled, hazards, .. } = compiler;
    at_first.extend(midway.iter().map(|&state| !state));
    // These are bits until the channels are known.
    at_first
        .extend(grounder.deferred.in_flight.iter().filter(|entry| entry.1.is_some()).map(|entry| !*entry.0));
    let initial: Formula = grounder.terms().all(at_first.iter().copied());
    lowering.insert(grounder.vocabulary.initial(), initial);
    let actions = moves.iter().map(|compiled| compiled.action).collect();
    grounder.require_moves(sorted.boxed_actions.iter(), &actions)?;
    let silent: Vec<Program> = silent_moves(grounder, &sorted.silent, &actions)?;
    let terms = grounder.terms();
    let bits: Vec<Formula> = at_first.into_iter().map(Formula::unsigned).collect();
    let definition = Definition { initial, meanings, ..Definition::plain(terms, bits, moves) };
    let kernel = System::new(terms, definition)
        .map(Arc::new)
        .or_else(|rejection| fail(written.span, rejection.to_string(), "check the rules"))?;
    let well_defined: Formula = terms.all(sorted.conditions.iter().map(|condition| condition.formula));
    let mut lower = |grounder: &mut Grounder<'_>, formula: Formula| {
        grounder
            .checked(formula, &mut |grounder, formula| spell_out(grounder, formula, &mut lowering))
            .formula
    };
    let places: Vec<MovePlaces> = origins.iter().map(|&origin| sorted.moves[origin].places).collect();
    let statechart = Statechart {
        origins,
        silent,
        symmetry: Arc::new(symmetry(grounder.theory)),
        closed: Some(lowered_closed),
        start: Some(start),
        midway,
        is_one_machine,
        ..chart(grounder, written, sorted, states, &mut lower)
    };
    let mut compiled = CompiledProtocol {
        kernel,
        places,
        hazards,
        statechart,
        lowering,
        actions,
        labelled,
        meanings_of: FxHashMap::default(),
        derived_meanings: Vec::new(),
        closed,
        well_defined,
    };
    index_meanings(grounder, sorted, &mut compiled);
    Ok(compiled)
}

fn closed(grounder: &mut Grounder<'_>, place: Span) -> Elaborated<Formula> {
    match grounder.theory.closed {
        Closed::State(family) => {
            let instances: Vec<Formula> = grounder.all_instances(&grounder.theory.symbols[family], place)?;
            Ok(grounder.terms().any(instances))
        }
        Closed::Defined(body) => about_states(grounder, body).map(|(closed, _)| closed),
        Closed::NotYet => Ok(Formula::FALSE),
        Closed::Broken => Err(Fault::Reported),
        Closed::Missing => fail(
            place,
            "this protocol has no state or definition named `closed`",
            "say where a run may properly stop: `states closed`, or `define closed = …`",
        ),
    }
}

/// Files each meaning under the states that it is about, for `justified`.
fn index_meanings(grounder: &Grounder<'_>, sorted: &SortedRules<'_>, compiled: &mut CompiledProtocol) {
    let terms = &grounder.vocabulary.terms;
    for (meaning, lowered) in sorted.meanings.iter().zip(compiled.kernel.meanings()) {
        // `asked(Y)` says of some members that they are not asked, so it is entered as a derived state is.
        let is_conjunction = matches!(terms.node(meaning.state), Node::And(_));
        if is_conjunction != meaning.state.is_negated() {
            let (state, support) = (lowered.state, terms.atoms([lowered.state]));
            compiled.derived_meanings.push(DerivedMeaning { state, support, meaning: meaning.formula });
            continue;
        }
        for state in terms.atoms([meaning.state]) {
            if sorted.is_basic(state) {
                compiled.meanings_of.entry(state).or_default().push(meaning.formula);
            } else {
                let state: Formula = compiled.lowering[&state];
                let derived =
                    DerivedMeaning { state, support: terms.atoms([state]), meaning: meaning.formula };
                compiled.derived_meanings.push(derived);
            }
        }
    }
}

impl Compiler<'_, '_> {
    /// The literals that hold at first of the basic states and of the protocol's variables.
    fn first_literals(
        &self,
        states: &[State],
        first: &[FirstStates],
        hierarchy: &Hierarchy<'_>,
    ) -> Elaborated<Vec<Formula>> {
        let mut said: Vec<Formula> = Vec::new();
        let mut entered: FxHashSet<Formula> = FxHashSet::default();
        for FirstStates { literals, span } in first {
            said.extend(literals);
            entered.extend(hierarchy.change(&said).or_else(|bad| self.bad_effect(&bad, *span))?.enters);
        }
        let basic = states.iter().map(|state| state.atom).filter(|&atom| self.sorted.is_basic(atom));
        let variables = self.grounder.agents.variables.first_literals(|block| block.is_none());
        Ok(basic.map(|state| state.negated_if(!entered.contains(&state))).chain(variables).collect())
    }

    /// Lowers a formula that is read in every state.
    fn lower(&mut self, formula: Formula) -> Formula {
        let lowering = &mut self.lowering;
        let Checked { formula, hazards } =
            self.grounder.checked(formula, &mut |grounder, it| spell_out(grounder, it, lowering));
        self.hazards.extend(hazards);
        formula
    }

    /// Lowers a derived state after those that it is derived from.
    fn lower_derived(&mut self, state: Formula, entered: &mut FxHashSet<Formula>) -> Elaborated<()> {
        let Some(definition) =
            self.sorted.definitions.get(&state).filter(|_| !self.lowering.contains_key(&state))
        else {
            return Ok(());
        };
        if !entered.insert(state) {
            return fail(
                definition.span,
                format!("`{}` is derived from itself", print_formula(self.grounder.terms(), state)),
                "the first `<->` rule about a state defines it; write a mere condition as an `invariant`",
            );
        }
        let formula: Formula = self.grounder.with_comparisons_spelt(definition.formula);
        for part in self.grounder.terms().subterms([formula]).into_iter().filter_map(Term::formula) {
            deep(|| self.lower_derived(part, entered))?;
        }
        let lowered: Formula = self.grounder.terms().substitute(formula, &mut self.lowering);
        self.lowering.insert(state, lowered);
        Ok(())
    }

    fn compile_moves(&mut self, hierarchy: &Hierarchy<'_>) -> Elaborated<()> {
        let mut faults: Vec<Fault> = Vec::new();
        for (position, written) in self.sorted.moves.iter().enumerate() {
            let first: usize = self.moves.len();
            faults.extend(optional(self.compile_move(written, hierarchy))?.err());
            self.origins.resize(self.moves.len(), position);
            if let Some(rules) =
                self.sorted.rules[written.rule].label.and_then(|label| self.labelled.get_mut(&label))
            {
                rules.moves.extend(first..self.moves.len());
            }
        }
        // While a sequence is under way, only its next part is possible.
        let terms = self.grounder.terms();
        let between_moves: Formula = !terms.any(self.midway.iter().copied());
        for compiled in
            self.moves.iter_mut().filter(|compiled| self.midway.binary_search(&compiled.guard).is_err())
        {
            compiled.guard = terms.all([compiled.guard, between_moves]);
        }
        Fault::of_all(faults)
    }

    fn compile_move(&mut self, written: &WrittenMove, hierarchy: &Hierarchy<'_>) -> Elaborated<()> {
        let start: Formula = self.grounder.vocabulary.start();
        let Change { enters, leaves, cost } = match hierarchy.change_by(self.grounder.terms(), written, start)
        {
            Err(BadEffect::EntersNegated(state)) if written.is_case => {
                return self.compile_clash(written, state);
            }
            change => change.or_else(|bad| self.bad_effect(&bad, written.places.effect))?,
        };
        // Its writes are counted as it is split.
        self.grounder.meter.spend(cost.saturating_sub(2 * leaves.len()), written.places.effect)?;
        let mut guard: Formula = self.lower(written.guard);
        let left = leaves.into_iter().map(|state| !state);
        let mut writes: Vec<Write> = enters.into_iter().chain(left).map(Write::of).collect();
        if !written.effect.assignments.is_empty() {
            let (source, lowering) = (self.grounder.quote(written.places.effect), &mut self.lowering);
            let mut lower =
                |grounder: &mut Grounder<'_>, formula: Formula| spell_out(grounder, formula, lowering);
            let Update { writes: assigned, hazards, .. } =
                self.grounder.update(&written.effect.assignments, &source, &mut lower);
            // Nothing that a sequence reads changes while it is under way, so it errs or not from the outset.
            let terms = self.grounder.terms();
            for first in first_actions(terms, written.program) {
                self.hazards
                    .extend(hazards.iter().filter_map(|it| it.within(terms, guard, Moment::Step(first))));
            }
            let is_safe: Formula = safety(terms, &hazards);
            guard = terms.all([guard, is_safe]);
            writes.extend(assigned.into_iter().filter(|write| write.bit != write.value));
        }
        self.split_move(
            Move { action: written.program, guard, writes, choices: Vec::new() },
            written.places.program,
        )
    }

    /// A case that both enters and negates a state is an error only if a run gets to it.
    fn compile_clash(&mut self, written: &WrittenMove, state: Formula) -> Elaborated<()> {
        let (condition, source) = (self.lower(written.guard), self.grounder.quote(written.places.effect));
        let terms: &Terms = self.grounder.terms();
        let problem = Problem::Undefined(
            format!("it both enters and negates `{}`", print_formula(terms, state)).into(),
        );
        let hazard = Hazard { condition, problem, source, moment: Moment::Now };
        let first_actions = first_actions(terms, written.program).into_iter();
        self.hazards
            .extend(first_actions.map(|first| Hazard { moment: Moment::Step(first), ..hazard.clone() }));
        let never =
            Move { action: written.program, guard: Formula::FALSE, writes: Vec::new(), choices: Vec::new() };
        self.split_move(never, written.places.program)
    }

    fn bad_effect<T>(&self, bad: &BadEffect, span: Span) -> Elaborated<T> {
        let name = |state: &Formula| print_formula(&self.grounder.vocabulary.terms, *state);
        match bad {
            BadEffect::EntersDerived(state) => fail(
                span,
                format!("this enters `{}`, which is derived from other states", name(state)),
                "enter one of those instead",
            ),
            BadEffect::NegatesDerived(state) => fail(
                span,
                format!(
                    "this negates `{}`, which is derived from a formula and has no sub-states",
                    name(state)
                ),
                "name the states to leave or enter instead",
            ),
            BadEffect::EntersNegated(state) => fail(
                span,
                format!("this both enters and negates `{}`", name(state)),
                "drop one; entering a state also enters those above it",
            ),
        }
    }

    /// Adds `whole`, whose action is still a program, as moves of one action each.
    fn split_move(&mut self, whole: Move, span: Span) -> Elaborated<()> {
        self.grounder.meter.spend(1 + whole.writes.len(), span)?;
        let parts: Vec<Move> = match *self.grounder.terms().program_node(whole.action) {
            ProgramNode::Action(_) => {
                self.moves.push(whole);
                return Ok(());
            }
            // This is what `any` makes of an empty group.
            ProgramNode::Test(Formula::FALSE) => Vec::new(),
            ProgramNode::Choice(ref options) => {
                options.iter().map(|&action| Move { action, ..whole.clone() }).collect()
            }
            ProgramNode::Sequence(first, second) => {
                let number: usize = self.midway.len();
                let midway: Formula = self
                    .grounder
                    .vocabulary
                    .generated(Generated::Midway(number), |_| format!("(midway {number})"));
                // A move that starts midway is guarded by just that state, and leaves it.
                let passed = self.midway.binary_search(&whole.guard).is_ok().then_some(whole.guard);
                self.midway.push(midway);
                let opening: Vec<Write> =
                    [midway].into_iter().chain(passed.map(|it| !it)).map(Write::of).collect();
                let mut rest = Move { action: second, guard: midway, ..whole.clone() };
                rest.writes.push(Write::of(!midway));
                vec![Move { action: first, writes: opening, ..whole }, rest]
            }
            _ => {
                let help = "put a test in the guard, and make a loop with a rule that stays possible";
                return fail(span, "a move's program is an action, a choice or a sequence", help);
            }
        };
        parts.into_iter().try_for_each(|part| deep(|| self.split_move(part, span)))
    }
}

/// The actions with which the program of a move may begin.
fn first_actions(terms: &Terms, program: Program) -> Vec<Program> {
    match terms.program_node(program) {
        ProgramNode::Action(_) => vec![program],
        &ProgramNode::Sequence(first, _) => deep(|| first_actions(terms, first)),
        ProgramNode::Choice(options) => {
            options.iter().flat_map(|&it| deep(|| first_actions(terms, it))).collect()
        }
        _ => Vec::new(),
    }
}
