//! Compiles the sorted rules into the kernel's moves.

use anml_kernel::{Formula, Meaning, Move, Node, ProgramNode, Protocol, Term, deep};
use anml_syntax::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::chart::{chart, declared_states};
use super::hierarchy::{BadEffect, Change, Hierarchy};
use super::rules::about_states;
use super::sorted::{SortedRules, WrittenMove};
use crate::fault::{Elaborated, Fault, fail, optional};
use crate::ground::grounder::Grounder;
use crate::ground::protocol::{CompiledProtocol, DerivedMeaning, LabelledRules};
use crate::ground::vocabulary::Generated;
use crate::print::print_formula;
use crate::statechart::{State, Statechart};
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
}

pub(super) fn compile<'a>(
    grounder: &mut Grounder<'a>,
    written: &typed::Protocol,
    sorted: &SortedRules<'a>,
) -> Elaborated<CompiledProtocol> {
    let closed: Formula = closed(grounder, written.span)?;
    let states: Vec<State> = declared_states(grounder, sorted, written.span)?;
    let mut basic: Vec<Formula> =
        states.iter().map(|state| state.atom).filter(|&atom| sorted.is_basic(atom)).collect();
    let start = (grounder.vocabulary.start(), !grounder.terms().any(basic.iter().copied()));
    let mut compiler = Compiler {
        grounder,
        sorted,
        lowering: FxHashMap::from_iter([start]),
        moves: Vec::new(),
        origins: Vec::new(),
        midway: Vec::new(),
        labelled: sorted.labelled.clone(),
    };
    let mut entered: FxHashSet<Formula> = FxHashSet::default();
    sorted.definitions.keys().try_for_each(|&state| compiler.lower_derived(state, &mut entered))?;
    compiler.compile_moves()?;
    let Compiler { mut lowering, moves, origins, midway, labelled, .. } = compiler;

    basic.extend(midway);
    lowering.insert(grounder.vocabulary.initial(), !grounder.terms().any(basic.iter().copied()));
    let actions = moves.iter().map(|compiled| compiled.action).collect();
    grounder.require_moves(sorted.boxed_actions.iter(), &actions)?;
    let terms = grounder.terms();
    let lowered =
        |meaning: &Meaning| Meaning { state: terms.substitute(meaning.state, &mut lowering), ..*meaning };
    let meanings: Vec<Meaning> = sorted.meanings.iter().map(lowered).collect();
    let kernel = Protocol::new(terms, basic, moves, meanings)
        .or_else(|rejection| fail(written.span, rejection.to_string(), "check the rules"))?;
    let well_defined: Formula = terms.all(sorted.conditions.iter().map(|condition| condition.formula));
    let lowered_closed: Formula = terms.substitute(closed, &mut lowering);
    let statechart = Statechart {
        origins,
        closed: Some(lowered_closed),
        ..chart(grounder, written, sorted, states, &mut lowering)
    };
    let mut compiled = CompiledProtocol {
        kernel,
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
        for part in self.grounder.terms().subterms([definition.formula]).into_iter().filter_map(Term::formula)
        {
            deep(|| self.lower_derived(part, entered))?;
        }
        let lowered: Formula = self.grounder.terms().substitute(definition.formula, &mut self.lowering);
        self.lowering.insert(state, lowered);
        Ok(())
    }

    fn compile_moves(&mut self) -> Elaborated<()> {
        let hierarchy = Hierarchy::new(self.sorted);
        let mut faults: Vec<Fault> = Vec::new();
        for (position, written) in self.sorted.moves.iter().enumerate() {
            let first: usize = self.moves.len();
            faults.extend(optional(self.compile_move(written, &hierarchy))?.err());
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
        let Change { enters, leaves, cost } =
            hierarchy.change(&written.effect).or_else(|bad| self.bad_effect(&bad, written.places.effect))?;
        self.grounder.meter.spend(cost, written.places.effect)?;
        let guard: Formula = self.grounder.terms().substitute(written.guard, &mut self.lowering);
        self.split_move(Move { action: written.program, guard, enters, leaves }, written.places.program)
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
        self.grounder.meter.spend(1 + whole.enters.len() + whole.leaves.len(), span)?;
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
                let mut rest =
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
                let help = "put a test in the guard, and make a loop with a rule that stays possible";
                return fail(span, "a move's program is an action, a choice or a sequence", help);
            }
        };
        parts.into_iter().try_for_each(|part| deep(|| self.split_move(part, span)))
    }
}
